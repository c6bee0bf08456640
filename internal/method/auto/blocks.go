package auto

import (
	"cmp"
	"context"

	"github.com/dphist/dphist/internal/grid"
	"github.com/dphist/dphist/kernels"
	"github.com/dphist/dphist/threads"
)

const tile, grain = grid.Tile, grid.Grain

// workers runs passes on the threads of a context. After the first failure it
// skips them, so that a chain of passes needs one check, at its end.
type workers struct {
	ctx context.Context
	err error
}

// run calls work on pieces of [0, n), where each index stands for cost cells.
func (t *workers) run(n, cost int, work func(lo, hi int)) { t.runBy(n, max(grain/cost, 1), work) }

// runBy calls work on pieces of [0, n) that have this length.
func (t *workers) runBy(n, piece int, work func(lo, hi int)) {
	if t.err == nil {
		t.err = threads.For(t.ctx, n, piece, work)
	}
}

// total adds up what part gives for the pieces of [0, n), in a fixed order.
func (t *workers) total(n int, part func(lo, hi int) float64) float64 {
	parts := make([]float64, ceilDiv(n, grain))
	t.run(n, 1, func(lo, hi int) { parts[lo/grain] = part(lo, hi) })
	return kernels.SumFloats(parts)
}

// gather returns each block's sum, in a new slice.
func gather[T grid.Number](t *workers, blocks *grid.Blocks, src []T) []T {
	sums, err := grid.Sum(t.ctx, blocks, src)
	t.err = cmp.Or(t.err, err)
	return sums
}

// withParents calls work on tiles of children, with their parents' values.
func (t *workers) withParents(blocks *grid.Blocks, parents []float64, work func(lo, hi int, values []float64)) {
	if t.err == nil {
		t.err = blocks.Tiles(t.ctx, parents, work)
	}
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

// divided returns ⌈shape/by⌉, axis by axis.
func divided(shape, by []int) []int {
	out := make([]int, len(shape))
	for a, n := range shape {
		out[a] = ceilDiv(n, by[a])
	}
	return out
}
