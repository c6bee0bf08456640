// Package whole turns estimates into non-negative whole numbers with a given
// total. Clamping each would inflate the total, so what negative values gain is
// taken from the others.
package whole

import (
	"context"
	"math"
	"slices"

	"github.com/dphist/dphist/internal/grid"
	"github.com/dphist/dphist/threads"
	"gonum.org/v1/gonum/floats"
)

// Round rounds non-negative values. Carrying each remainder on keeps every
// running sum within ½ of where it was.
func Round(y []float64) {
	carry := 0.0
	for i, v := range y {
		carry += v
		y[i] = math.Floor(carry + 0.5)
		carry -= y[i]
	}
}

// Project moves y to the nearest non-negative point that has this total: it takes
// one amount off every value, and clamps at 0.
func Project(y []float64, total float64) {
	// Newton's method on Σ max(y − cut, 0), which is convex, climbs to the cut in a few passes.
	cut, kept := (floats.Sum(y)-total)/float64(len(y)), len(y)
	for {
		above, count := 0.0, 0
		for _, v := range y {
			over := uint64(int64(math.Float64bits(cut-v)) >> 63) // a branch would often be mispredicted
			above, count = above+math.Float64frombits(math.Float64bits(v)&over), count+int(over&1)
		}
		if count == 0 || count >= kept {
			break
		}
		cut, kept = (above-total)/float64(count), count
	}
	for i, v := range y {
		y[i] = max(v-cut, 0)
	}
}

// KeepRanges is like [Project], but projects coarse blocks first, and then each
// block's cells onto its total, so that long sums stay near where they were.
func KeepRanges(ctx context.Context, y []float64, shape []int, total float64) error {
	if len(y) == 1 {
		y[0] = total
		return nil
	}
	blocks := coarsen(shape)
	totals, err := grid.Sum(ctx, blocks, y)
	if err == nil {
		err = KeepRanges(ctx, totals, blocks.Coarse, total)
	}
	if err != nil {
		return err
	}
	return threads.ForWorkers(ctx, len(totals), 1024, func() func(lo, hi int) {
		var cells []int
		var values []float64
		return func(lo, hi int) {
			for block := lo; block < hi; block++ {
				cells, values = blocks.AppendCells(cells[:0], block), values[:0]
				for _, cell := range cells {
					values = append(values, y[cell])
				}
				Project(values, totals[block])
				for i, cell := range cells {
					y[cell] = values[i]
				}
			}
		}
	})
}

// coarsen makes blocks of about 16 cells, halving the longest axis each time.
func coarsen(shape []int) *grid.Blocks {
	left, cuts := slices.Clone(shape), slices.Repeat([]grid.Cut{{Step: 1}}, len(shape))
	for range 4 {
		axis := slices.Index(left, slices.Max(left))
		left[axis], cuts[axis].Step = (left[axis]+1)/2, min(2*cuts[axis].Step, shape[axis])
	}
	return grid.New(shape, cuts)
}
