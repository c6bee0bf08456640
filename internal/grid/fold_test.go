package grid_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/dphist/dphist/internal/grid"
	"github.com/dphist/dphist/threads"
)

// The sums of such small whole numbers are exact in single precision.
func TestFoldGivesTheSumsOfTheBlocks(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for _, shape := range [][]int{{1}, {7}, {300_007}, {5, 1, 9}, {70, 4100}, {50_001, 3}, {13, 21, 17, 47}, {3, 2, 4, 3, 5, 2, 3, 7}} {
		x := make([]float64, grid.Size(shape))
		for i := range x {
			x[i] = float64(rng.IntN(10))
		}
		for trial := range 16 {
			sides := make([]int, len(shape))
			for axis, n := range shape {
				sides[axis] = min([]int{1, 2, 8, 1 + rng.IntN(n), n}[rng.IntN(5)], n)
			}
			b, ctx := grid.Regular(shape, sides), threads.Limit(t.Context(), 1+trial%3)
			got, err := b.Fold(ctx, 2, func(lo, hi int, sums [][]float32, spare []float64) {
				copy(spare, x[lo:hi])
				for i, v := range spare {
					sums[0][i] += float32(v)
					sums[1][i]++
				}
			})
			want, _ := grid.Sum(ctx, b, x)
			if err != nil || !slices.Equal(got[0], want) || !slices.Equal(got[1], b.Sizes()) {
				t.Fatalf("%v in blocks of %v: wrong sums or sizes (%v)", shape, sides, err)
			}
		}
	}
}
