package whole

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/dphist/dphist/internal/grid"
	"github.com/dphist/dphist/threads"
	"gonum.org/v1/gonum/floats"
)

func TestLargeTablesComeOutAsSmallOnesDo(t *testing.T) {
	rng, y := rand.New(rand.NewPCG(5, 6)), make([]float64, 3*grid.Grain+17)
	for i := range y {
		y[i] = 1 + 3*rng.NormFloat64()
	}
	ctx, total := threads.Limit(t.Context(), 3), math.Round(floats.Sum(y))
	want := slices.Clone(y)
	Project(want, total)
	if err := projectLarge(ctx, y, total); err != nil || !floats.EqualApprox(y, want, 1e-9) {
		t.Fatalf("the projections differ: %v", err)
	}
	rounded := slices.Clone(y)
	copy(want, y)
	Round(want)
	if err := RoundLarge(ctx, rounded); err != nil || !slices.Equal(rounded, want) || floats.Sum(rounded) != total {
		t.Fatalf("the roundings differ, or lose the total: %v", err)
	}
	drift := 0.0
	for i, v := range rounded {
		drift += v - y[i]
		if math.Abs(drift) > 0.5+1e-6 || v != math.Floor(v) || math.Signbit(v) {
			t.Fatalf("%v becomes %v, and the running sum is off by %v", y[i], v, drift)
		}
	}
}

// The shapes have a few large slices, a few long columns, and many small ones of each.
func TestLargeTablesKeepTheirMarginsOnAnyThreads(t *testing.T) {
	for _, shape := range [][]int{{2, 150_001}, {601, 530}, {9001, 3, 7}} {
		rng, y := rand.New(rand.NewPCG(7, 8)), make([]float64, grid.Size(shape))
		for i := range y {
			y[i] = 1 + float64(i%7) + 3*rng.NormFloat64()
		}
		total, one, several := math.Round(floats.Sum(y)), slices.Clone(y), slices.Clone(y)
		err := errors.Join(KeepMargins(threads.Limit(t.Context(), 1), one, shape, total), KeepMargins(threads.Limit(t.Context(), 3), several, shape, total))
		if err != nil || !slices.Equal(one, several) || slices.Min(one) < 0 {
			t.Fatalf("%v: the results differ, or are negative: %v", shape, err)
		}
		for axis, n := range shape {
			before, after, stride := make([]float64, n), make([]float64, n), grid.Size(shape[axis+1:])
			for i := range y {
				before[i/stride%n] += y[i]
				after[i/stride%n] += one[i]
			}
			Project(before, total)
			if gap := floats.Distance(before, after, math.Inf(1)); gap > 1 {
				t.Errorf("%v: a margin of axis %d has moved by %v", shape, axis, gap)
			}
		}
	}
}
