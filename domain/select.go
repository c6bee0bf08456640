package domain

import (
	"fmt"
	"slices"

	"github.com/dphist/dphist/internal/expr"
)

// maxBoxes is the most boxes that [Domain.Select] returns.
const maxBoxes = 1 << 14

// Select returns exactly the cells for which e holds. A bound that cuts through a
// bin is an error, and so is an unknown name or label. Bounds beyond the ends of an
// axis are not. A whole number v stands for the bin [v,v+1) where the axis has that
// bin, and a date, month, quarter or year for all of its days.
func (d *Domain) Select(e expr.Expr) (Region, error) { return d.selectCells(e, false) }

// SelectQuery is [Domain.Select] for a question about the rows. To name a value that has no
// bin, such as age = 150 on an axis that ends at 100, is an error, as an unknown label is:
// rows may well have that value, and a release does not say how many.
func (d *Domain) SelectQuery(e expr.Expr) (Region, error) { return d.selectCells(e, true) }

func (d *Domain) selectCells(e expr.Expr, query bool) (Region, error) {
	if region, ok := d.selectRange(e); ok {
		return region, nil
	}
	s := selector{d, query, d.columnFinder(), newDiagram(d.Shape())}
	root, err := s.node(e)
	if err != nil {
		return nil, err
	}
	if s.exhausted() || s.boxes(root) > maxBoxes {
		return nil, fmt.Errorf("the expression cuts the cells into too many pieces (the limit is %d boxes); "+
			"split it into simpler queries", maxBoxes)
	}
	return s.appendBoxes(nil, root, d.All()[0]), nil
}

// selectRange is a short cut for the commonest query, in which each of some conditions
// narrows one axis to one run.
func (d *Domain) selectRange(e expr.Expr) (_ Region, ok bool) {
	terms, ok := e.(expr.And)
	if !ok {
		terms = expr.And{e}
	}
	region, find := d.All(), d.columnFinder()
	for _, term := range terms {
		condition, ok := term.(expr.Condition)
		if !ok || condition.Op.Negates() || len(condition.Values) > 1 {
			return nil, false
		}
		axis, runs, err := d.runsOf(find, condition)
		if err != nil || len(runs) != 1 {
			return nil, false
		}
		run := &region[0][axis][0]
		run.Lo, run.Hi = max(run.Lo, runs[0].Lo), min(run.Hi, runs[0].Hi)
		if run.Lo >= run.Hi {
			return nil, false
		}
	}
	return region, len(terms) > 0
}

// runsOf returns a condition's axis, and its bins as [Axis.runs] gives them.
func (d *Domain) runsOf(find func(name string) (column, error), e expr.Condition) (axis int, runs []Run, err error) {
	if err := e.Check(); err != nil {
		return 0, nil, err
	}
	c, err := find(e.Name)
	if err != nil {
		return 0, nil, err
	}
	runs, err = d.axes[c.axis].runs(c.depth, e)
	if err != nil {
		err = fmt.Errorf("%.80v: %w", e, err)
	}
	return c.axis, runs, err
}

type selector struct {
	domain *Domain
	query  bool // whether each value that is named must have a bin
	find   func(name string) (column, error)
	*diagram
}

func (s selector) node(e expr.Expr) (nodeID, error) {
	if s.exhausted() {
		return nothing, nil // Select refuses it
	}
	switch e := e.(type) {
	case expr.All:
		return everything, nil
	case expr.And:
		return s.join(intersection, e)
	case expr.Or:
		return s.join(union, e)
	case expr.Not:
		x, err := s.node(e.X)
		return s.combine(difference, everything, x), err
	case expr.Condition:
		axis, runs, err := s.domain.runsOf(s.find, e)
		if err != nil {
			return nothing, err
		}
		names := e.Op == expr.Eq || e.Op == expr.In
		if s.query && names && slices.ContainsFunc(runs, func(r Run) bool { return r.Lo == r.Hi }) {
			return nothing, fmt.Errorf("%.80v: %w", e, s.domain.axes[axis].errBeyond())
		}
		x := s.fromRuns(axis, runs)
		if e.Op.Negates() {
			x = s.combine(difference, everything, x)
		}
		return x, nil
	}
	return nothing, expr.ErrEmpty
}

// join combines halves, so that a long list costs n log n and not n².
func (s selector) join(op setOp, terms []expr.Expr) (nodeID, error) {
	switch len(terms) {
	case 0:
		return nothing, expr.ErrEmpty
	case 1:
		return s.node(terms[0])
	}
	x, err := s.join(op, terms[:len(terms)/2])
	if err != nil {
		return nothing, err
	}
	y, err := s.join(op, terms[len(terms)/2:])
	return s.combine(op, x, y), err
}
