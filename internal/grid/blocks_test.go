package grid_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/dphist/dphist/internal/grid"
	"github.com/dphist/dphist/threads"
	"gonum.org/v1/gonum/floats"
)

func TestBlocksAgainstCellByCell(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, shape := range [][]int{{1}, {7}, {140_003}, {5, 1, 9}, {150, 256}, {1900, 70}, {4, 3, 2, 5}} {
		for trial := range 24 {
			// owners[axis][i] is the run that holds index i.
			cuts, owners := make([]grid.Cut, len(shape)), make([][]int, len(shape))
			for axis, n := range shape {
				step, ragged := 1+rng.IntN(min(n, 20)), rng.IntN(3) == 0
				step = []int{step, step, 1, n, min(n, 8)}[rng.IntN(5)]
				for i, run := 0, 0; i < n; i++ {
					owners[axis] = append(owners[axis], run)
					if i == n-1 || ragged && rng.IntN(step) == 0 || !ragged && (i+1)%step == 0 {
						cuts[axis].Ends, run = append(cuts[axis].Ends, i+1), run+1
					}
				}
				if !ragged {
					cuts[axis] = grid.Cut{Step: step}
				}
				if !cuts[axis].Fits(n) {
					t.Fatalf("%v does not fit %d", cuts[axis], n)
				}
			}
			b := grid.New(shape, cuts)
			x, parents := make([]int64, grid.Size(shape)), make([]int, grid.Size(shape))
			want, sizes := make([]int64, grid.Size(b.Coarse)), make([]float64, grid.Size(b.Coarse))
			for cell := range x {
				for axis := range shape {
					i := cell / grid.Size(shape[axis+1:]) % shape[axis]
					parents[cell] = parents[cell]*(slices.Max(owners[axis][shape[axis]-1:])+1) + owners[axis][i]
				}
				x[cell] = rng.Int64N(100)
				want[parents[cell]] += x[cell]
				sizes[parents[cell]]++
			}
			ctx := threads.Limit(t.Context(), 1+trial%3)
			if got, err := grid.Sum(ctx, b, x); err != nil || !slices.Equal(got, want) || !slices.Equal(b.Sizes(), sizes) {
				t.Fatalf("%v cut by %v: wrong sums or sizes (%v)", shape, cuts, err)
			}
			numbers, visited := make([]float64, len(want)), make([]float64, len(x))
			for block := range numbers {
				numbers[block] = float64(block + 1)
			}
			err := b.Tiles(ctx, numbers, func(lo, hi int, values []float64) { floats.Add(visited[lo:hi], values) })
			weights, _ := grid.Sum(ctx, b, visited)
			for cell, parent := range parents {
				if err != nil || visited[cell] != numbers[parent] || weights[parent] != numbers[parent]*sizes[parent] || b.ParentOf(cell) != parent {
					t.Fatalf("%v cut by %v: cell %d is not in block %d (%v)", shape, cuts, cell, parent, err)
				}
			}
		}
	}
}
