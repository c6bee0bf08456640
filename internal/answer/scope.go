package answer

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dphist/dphist/domain"
	"github.com/dphist/dphist/internal/expr"
	"github.com/dphist/dphist/internal/result"
	"github.com/dphist/dphist/internal/usage"
)

// A scope is the part of a release that an expression selects.
type scope struct {
	result result.Result
	e      expr.Expr
	region domain.Region
}

// A querier needs the expression itself. Marginals are one: a row that has no bin on an
// axis is left out just when that axis is named, which a region does not show.
type querier interface {
	Query(ctx context.Context, expression string) (result.Answer, error)
}

func newScope(r result.Result, e expr.Expr) (scope, error) {
	region, err := r.Describe().Domain.SelectQuery(e)
	return scope{r, e, region}, explain(r, err)
}

// explain marks an error in the names or bounds of a question.
func explain(r result.Result, err error) error {
	if m := r.Describe(); err != nil && m.Ranked {
		err = fmt.Errorf("a %s release is a sorted list of counts without their labels: %w", m.Method, err)
	}
	return usage.Mark(err)
}

// parse reads the expression of an option. An empty one selects everything.
func parse(option, text string) (expr.Expr, error) {
	if strings.TrimSpace(text) == "" {
		return expr.All{}, nil
	}
	e, err := expr.Parse(text)
	if err != nil {
		return nil, usage.Errorf("%s: %w", option, err)
	}
	return e, nil
}

func whereScope(r result.Result, q Question) (scope, error) {
	e, err := parse("--where", q.Where)
	if err != nil {
		return scope{}, err
	}
	return newScope(r, e)
}

// and joins expressions. "all" is left out, since it parses only alone.
func and(terms ...expr.Expr) expr.Expr {
	terms = slices.DeleteFunc(terms, func(e expr.Expr) bool { return isAll(e) })
	switch len(terms) {
	case 0:
		return expr.All{}
	case 1:
		return terms[0]
	}
	return expr.And(terms)
}

func isAll(e expr.Expr) bool {
	_, all := e.(expr.All)
	return all
}

// A limit narrows one axis to a run of bins: any run on an ordered axis, and on
// categories that of one label, on the level with this many columns.
type limit struct {
	axis, columns int
	domain.Run
}

// narrow returns the scope's cells that are within all the limits.
func (s scope) narrow(limits []limit) (region domain.Region) {
	if len(limits) == 0 {
		return s.region
	}
boxes:
	for _, box := range s.region {
		box = slices.Clone(box)
		for _, l := range limits {
			box[l.axis] = clip(box[l.axis], l.Run)
			if len(box[l.axis]) == 0 {
				continue boxes
			}
		}
		region = append(region, box)
	}
	return region
}

func clip(runs []domain.Run, to domain.Run) (clipped []domain.Run) {
	first, _ := slices.BinarySearchFunc(runs, to.Lo+1, func(r domain.Run, end int) int { return r.Hi - end })
	for _, r := range runs[first:] {
		if r.Lo >= to.Hi || to.Lo == to.Hi {
			break
		}
		clipped = append(clipped, domain.Run{Lo: max(r.Lo, to.Lo), Hi: min(r.Hi, to.Hi)})
	}
	return clipped
}

// sum answers for the scope's cells that are within all the limits.
func (s scope) sum(ctx context.Context, limits []limit) (result.Answer, error) {
	m, region := s.result.Describe(), s.narrow(limits)
	if q, ok := s.result.(querier); ok {
		if len(region) == 0 {
			return result.Answer{}, nil
		}
		terms := []expr.Expr{s.e}
		for _, l := range limits {
			terms = l.appendConditions(terms, m.Domain.Axes()[l.axis])
		}
		return q.Query(ctx, and(terms...).String())
	}
	a, err := s.result.Select(ctx, region)
	if m.Threshold > 0 && expr.Negates(s.e) { // hidden labels share a bin, so excluding one excludes them all
		a.Low, a.High = math.NaN(), math.NaN()
		for i := range a.Others {
			a.Others[i].Low, a.Others[i].High = math.NaN(), math.NaN()
		}
	}
	return a, err
}

func (l limit) appendConditions(terms []expr.Expr, a *domain.Axis) []expr.Expr {
	condition := func(column int, op expr.Op, bin int) expr.Expr {
		return expr.Condition{Name: a.Columns()[column], Op: op, Values: []string{a.Label(column, bin)}}
	}
	if a.Ordered() && l.Hi-l.Lo > 1 {
		return append(terms, condition(0, expr.Ge, l.Lo), condition(0, expr.Le, l.Hi-1))
	}
	for column := range l.columns {
		terms = append(terms, condition(column, expr.Eq, l.Lo))
	}
	return terms
}

// orderedAxis finds the axis that an option names.
func orderedAxis(r result.Result, option, name string) (int, error) {
	d := r.Describe().Domain
	p, err := d.Project(name)
	if err != nil {
		return 0, explain(r, fmt.Errorf("%s: %w", option, err))
	}
	axis := p.Sources[0].Axis
	if !d.Axes()[axis].Ordered() {
		return 0, usage.Errorf("%s needs an axis of numbers or dates, but %s has categories, which have no order", option, name)
	}
	return axis, nil
}
