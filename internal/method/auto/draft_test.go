package auto

import (
	"math"
	"slices"
	"testing"

	"github.com/dphist/dphist/internal/grid"
)

// Each repair sets its sums to the noisy ones. The first two can share a pass.
func TestRepairsReachTheirSumsWhetherOrNotTheyShareAPass(t *testing.T) {
	shape := []int{6, 500, 8}
	l := &level{law: law{own: 1, rest: 1}, shape: shape, noisy: make([]float64, grid.Size(shape))}
	for i := range l.noisy {
		l.noisy[i] = 5 + 0.01*float64(i%8-i/4000+i/8%500%3)
	}
	cells := &draft{workers: &workers{ctx: t.Context()}, level: l, mean: slices.Repeat([]float64{5}, len(l.noisy))}
	var repairs []repair
	for _, axis := range []int{0, 2, 1} {
		repairs = append(repairs, repair{marginOn(shape, axis), nil, func(m *mender) { copy(m.mean, m.noisy) }})
	}
	cells.repair(repairs)
	if !cells.finish() || cells.err != nil {
		t.Fatalf("the estimates are not finite, or %v", cells.err)
	}
	for i, got := range cells.mean { // the noisy counts are a sum of one term for each axis
		if math.Abs(got-l.noisy[i]) > 0.0101 {
			t.Fatalf("cell %d is %v, and should be %v", i, got, l.noisy[i])
		}
	}
	cells.pending, cells.mean[777] = nil, math.NaN()
	if cells.finish() {
		t.Error("NaN passes for finite")
	}
}
