package answer

import (
	"context"
	"math"
	"slices"
	"sync/atomic"

	"github.com/dphist/dphist/internal/result"
)

// An estimate is a value with its interval. Each is NaN where there is none.
type estimate struct{ value, low, high float64 }

var noEstimate = estimate{math.NaN(), math.NaN(), math.NaN()}

// estimateOf returns the named column of an answer.
func estimateOf(a result.Answer, name string) estimate {
	if name == result.CountColumn {
		return estimate{a.Count, a.Low, a.High}
	}
	for _, v := range a.Others {
		if v.Name == name {
			return estimate{v.Value, v.Low, v.High}
		}
	}
	return noEstimate
}

// A column is one that is being worked out, a row at a time.
type column struct {
	name, lowName, highName string
	values, lows, highs     []float64
}

// newColumn names the interval's ends low and high, or else after the estimate.
func newColumn(name string, plainEnds bool, rows int) *column {
	c := &column{name, name + "_low", name + "_high", make([]float64, rows), make([]float64, rows), make([]float64, rows)}
	if plainEnds {
		c.lowName, c.highName = result.LowColumn, result.HighColumn
	}
	return c
}

func (c *column) set(row int, e estimate) {
	c.values[row], c.lows[row], c.highs[row] = e.value, e.low, e.high
}

func (c *column) addTo(t *result.Table) {
	intervals := func(low, high []float64, from int) {
		copy(low, c.lows[from:])
		copy(high, c.highs[from:])
	}
	isNumber := func(x float64) bool { return !math.IsNaN(x) }
	if !slices.ContainsFunc(c.lows, isNumber) && !slices.ContainsFunc(c.highs, isNumber) {
		intervals = nil
	}
	if c.name == result.CountColumn {
		t.Counts, t.Intervals = c.values, intervals
		return
	}
	t.Others = append(t.Others, result.Column{Name: c.name, Values: c.values, Low: c.lowName, High: c.highName, Intervals: intervals})
}

// columnNames names the release's columns. Any set of cells has the additive ones: the
// count, sums and means. A quantile of a column is of single cells alone.
func columnNames(ctx context.Context, r result.Result) (additive, ofCells []string, err error) {
	if len(r.Describe().Statistics) == 0 {
		return []string{result.CountColumn}, nil, nil
	}
	t, err := r.Published(ctx, 0)
	if err != nil {
		return nil, nil, err
	}
	for _, c := range t.Columns() {
		if c.Low != "" {
			additive = append(additive, c.Name)
		} else {
			ofCells = append(ofCells, c.Name)
		}
	}
	return additive, ofCells, nil
}

// fillSums answers a filtered table, or one of running totals. Each row is asked of
// the release as a whole, so that its interval is the release's own for that sum.
func fillSums(ctx context.Context, t *result.Table, r result.Result, rows *rows, q Question) error {
	s, err := whereScope(r, q)
	if err != nil {
		return err
	}
	running, ordered := -1, 0
	if q.Cumulative != "" {
		if running, err = orderedAxis(r, "--cumulative", q.Cumulative); err != nil {
			return err
		}
		ordered = r.Describe().Domain.Axes()[running].OrderedLen()
	}
	names, ofCells, err := columnNames(ctx, r)
	if err != nil {
		return err
	}
	var columns []*column
	for _, name := range names {
		columns = append(columns, newColumn(name, false, rows.n))
	}
	if running < 0 && rows.projection != nil && len(rows.projection.Domain.Columns()) == len(r.Describe().Domain.Columns()) {
		for _, name := range ofCells {
			c := newColumn(name, false, rows.n)
			c.lowName, c.highName = "", ""
			columns = append(columns, c)
		}
	}
	var model atomic.Bool
	err = rows.each(ctx, func(row int, limits []limit) error {
		for i, l := range limits {
			if l.axis == running && l.Hi <= ordered { // (missing) and (other) keep their own counts
				limits[i].Lo = 0
			}
		}
		a, err := s.sum(ctx, limits)
		a.Count = result.Tidy(a.Count)
		for _, c := range columns {
			c.set(row, estimateOf(a, c.name))
		}
		if a.Model {
			model.Store(true)
		}
		return err
	})
	for _, c := range columns {
		c.addTo(t)
	}
	t.Model = model.Load()
	return err
}
