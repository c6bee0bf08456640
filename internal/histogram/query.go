package histogram

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/dphist/dphist/domain"
	"github.com/dphist/dphist/internal/expr"
	"github.com/dphist/dphist/internal/grid"
	"github.com/dphist/dphist/internal/interval"
	"github.com/dphist/dphist/internal/result"
	"github.com/dphist/dphist/internal/summed"
)

// Query sums the cells that an expression such as "age >= 30 and sex = Female" selects.
func (r *Release) Query(expression string) (result.Answer, error) {
	e, err := expr.Parse(expression)
	if err != nil {
		return result.Answer{}, err
	}
	region, err := r.Domain.SelectQuery(e)
	if err != nil {
		return result.Answer{}, r.explain(err)
	}
	if err := r.CheckSum(region); err != nil {
		return result.Answer{}, err
	}
	a := r.Sum(region)
	if r.Threshold > 0 && negates(e) { // hidden labels share a bin, so excluding one excludes them all
		a.Low, a.High = math.NaN(), math.NaN()
	}
	return a, nil
}

func negates(e expr.Expr) bool {
	switch e := e.(type) {
	case expr.And:
		return slices.ContainsFunc(e, negates)
	case expr.Or:
		return slices.ContainsFunc(e, negates)
	case expr.Condition:
		return e.Op == expr.Ne || e.Op == expr.NotIn
	}
	return true
}

func (r *Release) explain(err error) error {
	if r.Ranked {
		return fmt.Errorf("a %s release is a sorted list of counts without their labels: %w", r.Method, err)
	}
	return err
}

// Sum sums the cells of a region of r's domain. In a thresholded release, hidden
// cells count as 0, and only a single cell that is shown has an interval.
//
// After a few large sums, r keeps a table of 8 bytes a cell. Later ones then take
// no longer for being large.
func (r *Release) Sum(region domain.Region) result.Answer {
	if known, ok := r.facts.settle(region); ok { // a sum of hundredths may be off in its last bit
		return result.Answer{Count: known, Low: known, High: known}
	}
	a := result.Answer{Count: r.sum(region)}
	a.Low, a.High = r.interval(region, a.Count)
	return a
}

func (r *Release) sum(region domain.Region) float64 {
	if r.Threshold > 0 {
		return r.sumShown(region)
	}
	return r.sums().counts.Sum(region)
}

// Select is [Release.Sum], as every kind of release has it.
func (r *Release) Select(_ context.Context, region domain.Region) (result.Answer, error) {
	if err := r.CheckSum(region); err != nil {
		return result.Answer{}, err
	}
	return r.Sum(region), nil
}

// interval is for the true sum over a region, whose counts add up to count.
func (r *Release) interval(region domain.Region, count float64) (low, high float64) {
	if known, ok := r.facts.settle(region); ok {
		return known, known
	}
	switch {
	case r.errors == nil:
		return math.NaN(), math.NaN()
	case r.unrounded == nil:
		return r.errors.SumInterval(region, count)
	}
	low, high = r.errors.SumInterval(region, r.sums().unrounded.Sum(region))
	return interval.Whole(low, high, count)
}

// regionSums is what a release keeps from one query to the next.
type regionSums struct{ counts, unrounded *summed.Array }

func (r *Release) sums() *regionSums {
	for {
		kept := r.keptSums.Load()
		if kept != nil && kept.counts.Holds(r.Counts) && kept.unrounded.Holds(r.unrounded) {
			return kept
		}
		shape := r.Domain.Shape()
		r.keptSums.CompareAndSwap(kept, &regionSums{summed.New(r.Counts, shape), summed.New(r.unrounded, shape)})
	}
}

// Cells returns the table of all cells. It shares r's counts.
func (r *Release) Cells() *result.Table {
	t := &result.Table{Domain: r.Domain, Counts: r.Counts, Bucket: r.Bucket, Ranked: r.Ranked, Confidence: r.Confidence}
	if r.Threshold > 0 {
		t.Domain, t.Thresholded = r.Domain.Listing(r.Bins), true
	}
	switch {
	case r.errors == nil:
	case r.unrounded == nil:
		t.Intervals = func(low, high []float64, from int) {
			r.errors.CellIntervals(low, high, r.Counts[from:from+len(low)], from)
		}
	default:
		t.Intervals = func(low, high []float64, from int) {
			r.errors.CellIntervals(low, high, r.unrounded[from:from+len(low)], from)
			for i := range low {
				low[i], high[i] = interval.Whole(low[i], high[i], r.Counts[from+i])
			}
			r.facts.closeImpossible(r.Domain.Shape(), r.Counts[from:], high, from)
		}
	}
	return t
}

// Table returns the subtotals over the named axes or hierarchy levels, in that order.
func (r *Release) Table(ctx context.Context, columns ...string) (*result.Table, error) {
	projection, err := r.Domain.Project(columns...)
	if err != nil {
		return nil, r.explain(err)
	}
	if r.Threshold > 0 {
		return r.shownSubtotals(projection), nil
	}
	if err := r.CheckSum(projection.Region(0)); err != nil {
		return nil, err
	}
	t := &result.Table{Domain: projection.Domain, Ranked: r.Ranked, Confidence: r.Confidence}
	if t.Counts, err = subtotals(ctx, r.Counts, r.Domain.Shape(), projection); err != nil {
		return nil, err
	}
	if r.errors != nil {
		t.Intervals = func(low, high []float64, from int) {
			for i := range low {
				low[i], high[i] = r.interval(projection.Region(from+i), t.Counts[from+i])
			}
		}
	}
	return t, nil
}

func subtotals(ctx context.Context, y []float64, shape []int, p *domain.Projection) ([]float64, error) {
	cuts := make([]grid.Cut, len(shape))
	for axis, n := range shape {
		cuts[axis].Step = n
	}
	for _, source := range p.Sources {
		cuts[source.Axis] = grid.Cut{Step: 1, Ends: source.Ends}
	}
	blocks := grid.New(shape, cuts)
	sums, err := grid.Sum(ctx, blocks, y)
	if err != nil {
		return nil, err
	}
	// The sums are in the release's order of axes, and the table has its own.
	table := make([]float64, 0, len(sums))
	var fill func(sources []domain.Source, at int)
	fill = func(sources []domain.Source, at int) {
		if len(sources) == 0 {
			table = append(table, sums[at])
			return
		}
		axis := sources[0].Axis
		for i, stride := 0, grid.Size(blocks.Coarse[axis+1:]); i < blocks.Coarse[axis]; i++ {
			fill(sources[1:], at+i*stride)
		}
	}
	fill(p.Sources, 0)
	return table, nil
}
