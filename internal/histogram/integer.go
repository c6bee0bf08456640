package histogram

import (
	"context"
	"math"
	"slices"

	"github.com/dphist/dphist/internal/grid"
	"github.com/dphist/dphist/internal/large"
	"github.com/dphist/dphist/internal/result"
	"github.com/dphist/dphist/internal/whole"
	"github.com/dphist/dphist/threads"
)

// adjust turns the method's estimates into the published counts.
func (r *Release) adjust(ctx context.Context) error {
	if !r.isAdjusted() {
		return nil
	}
	if r.errors != nil {
		r.unrounded = large.Unset[float64](len(r.Counts))
		keep := func(lo, hi int) { copy(r.unrounded[lo:hi], r.Counts[lo:hi]) }
		if err := threads.For(ctx, len(r.Counts), grid.Grain, keep); err != nil {
			return err
		}
	}
	if r.constraints != nil {
		return r.meet(ctx, r.constraints)
	}
	if err := r.removeNegatives(ctx); err != nil {
		return err
	}
	if err := whole.RoundLarge(ctx, r.Counts); err != nil {
		return err
	}
	if r.Ranked {
		slices.Sort(r.Counts)
	}
	return nil
}

func (r *Release) isAdjusted() bool { return r.Integer || r.facts != nil }

// removeNegatives keeps the total, rounded, or 0 if that is negative, and stays near the sums
// that the workload asks for.
func (r *Release) removeNegatives(ctx context.Context) error {
	project := whole.KeepMargins
	if r.Workload == result.Ranges {
		project = whole.KeepRanges
	}
	shape := r.Domain.Shape()
	total, err := grid.Sum(ctx, grid.Regular(shape, shape), r.Counts)
	if err != nil {
		return err
	}
	return project(ctx, r.Counts, shape, math.Round(max(total[0], 0)))
}
