// Package answer works out free answers from any release: filtered tables, shares,
// quantiles, running totals and the largest cells. It sees only what was published,
// so nothing here costs any privacy.
package answer

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/dphist/dphist/domain"
	"github.com/dphist/dphist/internal/expr"
	"github.com/dphist/dphist/internal/result"
	"github.com/dphist/dphist/internal/usage"
	"github.com/dphist/dphist/threads"
)

// A Question asks for a table. It has at most one of Share, Quantile and Cumulative.
type Question struct {
	Table      []string `yaml:"table" json:"table,omitempty" split:"," help:"subtotals by these <COLUMNS>"`
	Where      string   `yaml:"where" json:"where,omitempty" help:"count only the cells that meet this <EXPRESSION>"`
	Share      string   `yaml:"share" json:"share,omitempty" help:"the part of each subtotal that meets this <EXPRESSION>"`
	Quantile   []string `yaml:"quantile" json:"quantile,omitempty" help:"quantiles of an ordered axis, as <AXIS@LEVELS> such as age@0.5,0.9"`
	Cumulative string   `yaml:"cumulative" json:"cumulative,omitempty" help:"running totals along this ordered <AXIS>"`
	Top        int      `yaml:"top" json:"top,omitempty" help:"only the <K> largest rows, largest first"`
	Confidence float64  `yaml:"confidence" json:"confidence,omitempty" help:"the <LEVEL> of the intervals, such as 0.9 (default: the release's)"`
}

// AsksForTable reports whether anything but the confidence is set.
func (q Question) AsksForTable() bool {
	return len(q.Table)+len(q.Quantile) > 0 || q.Where+q.Share+q.Cumulative != "" || q.Top != 0
}

func (q Question) check() error {
	var kinds []string
	for i, given := range []bool{q.Share != "", len(q.Quantile) > 0, q.Cumulative != ""} {
		if given {
			kinds = append(kinds, []string{"--share", "--quantile", "--cumulative"}[i])
		}
	}
	switch {
	case len(kinds) > 1:
		return usage.Errorf("%s ask for different tables; give one at a time", strings.Join(kinds, " and "))
	case q.Top < 0:
		return usage.Errorf("--top is %d; it must be 1 or more", q.Top)
	case q.Top > 0 && q.Cumulative != "":
		return usage.Errorf("--top would break the order of --cumulative; give one at a time")
	}
	return nil
}

// Ask returns the table that answers q. With no columns it has one row, for all that
// the question covers. A fault in the question is a [usage] error.
func Ask(ctx context.Context, r result.Result, q Question) (*result.Table, error) {
	if err := q.check(); err != nil {
		return nil, err
	}
	r, err := atConfidence(r, q.Confidence)
	if err != nil {
		return nil, err
	}
	if q.Top > 0 {
		return top(ctx, r, q)
	}
	rows, err := newRows(ctx, r, q)
	if err != nil {
		return nil, err
	}
	return rows.answer(ctx, r, q)
}

// answer returns the table with these rows.
func (rows *rows) answer(ctx context.Context, r result.Result, q Question) (*result.Table, error) {
	if rows.subtotals != nil {
		return rows.subtotals, nil
	}
	t := &result.Table{Domain: rows.domain, Thresholded: rows.listed != nil}
	m := r.Describe()
	t.Confidence, t.Ranked = m.Confidence, m.Ranked
	switch {
	case q.Share != "":
		return t, fillShares(ctx, t, r, rows, q)
	case len(q.Quantile) > 0:
		return t, fillQuantiles(ctx, t, r, rows, q)
	}
	return t, fillSums(ctx, t, r, rows, q)
}

// Counts answers expressions such as "age >= 30 and sex = Female", on all threads. Its
// error is that of the first to have one. A confidence of 0 keeps the release's own.
func Counts(ctx context.Context, r result.Result, expressions []string, confidence float64) ([]result.Answer, error) {
	r, err := atConfidence(r, confidence)
	if err != nil {
		return nil, err
	}
	const piece = 256
	answers, errs := make([]result.Answer, len(expressions)), make([]error, len(expressions)/piece+1)
	err = threads.For(ctx, len(expressions), piece, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			var err error
			if answers[i], err = count(ctx, r, expressions[i]); err == nil {
				answers[i].Count = result.Tidy(answers[i].Count)
				continue
			}
			if len(expressions) > 1 {
				err = fmt.Errorf("query %d, %.80q: %w", i+1, expressions[i], err)
			}
			errs[lo/piece] = err
			return
		}
	})
	if err := cmp.Or(err, cmp.Or(errs...)); err != nil {
		return nil, err
	}
	return answers, nil
}

func count(ctx context.Context, r result.Result, expression string) (result.Answer, error) {
	if q, ok := r.(querier); ok {
		return q.Query(ctx, expression)
	}
	e, err := expr.Parse(expression)
	if err != nil {
		return result.Answer{}, usage.Mark(err)
	}
	s, err := newScope(r, e)
	if err != nil {
		return result.Answer{}, err
	}
	return s.sum(ctx, nil)
}

func atConfidence(r result.Result, level float64) (result.Result, error) {
	if level == 0 {
		return r, nil
	}
	if err := result.CheckConfidence(level); err != nil {
		return nil, err
	}
	return r.AtConfidence(level)
}

// Edges returns those of an ordered axis's bins, but for a last (missing) and (other),
// or nil for categories. Dates and times are days from 1970-01-01.
func Edges(a *domain.Axis) []float64 {
	if !a.Ordered() {
		return nil
	}
	edges := make([]float64, a.OrderedLen()+1)
	for i := range edges {
		edges[i] = a.Edge(i)
	}
	return edges
}
