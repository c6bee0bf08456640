package auto

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// Of four independent regressors, only the second bears on the mark. The seed is fixed, and
// about one in 400 would take pure chance for a signal.
func TestOnlyRegressorsThatTellAreNeeded(t *testing.T) {
	const n = 6
	withSlope := func(slope float64) regression {
		rng, r := rand.New(rand.NewPCG(1, 2)), regression{make([]float64, n*n), n}
		for range 20_000 {
			row := [n]float64{rng.NormFloat64(), rng.NormFloat64(), rng.NormFloat64(), rng.NormFloat64(), rng.NormFloat64(), 1}
			row[4] += slope * row[1]
			for i := range r.gram {
				r.gram[i] += row[i/n] * row[i%n]
			}
		}
		return r
	}
	if used := withSlope(0).needed(1); len(used) > 0 {
		t.Errorf("pure chance needs the regressors %v", used)
	}
	if used := withSlope(0).needed(0); len(used) != 4 {
		t.Errorf("where the faintest signal would matter, only %v are kept", used)
	}
	r := withSlope(0.1)
	used := r.needed(1)
	slopes, _ := r.fit(used)
	if !slices.Contains(used, 1) || len(used) == 4 || slopes[1] < 0.07 || slopes[1] > 0.13 {
		t.Errorf("the regressors %v have the slopes %v", used, slopes)
	}
}

// Even steps of 8 would find one slice in each 8.
func TestASampleReachesEverySlice(t *testing.T) {
	const run, runs, period = 8, 1000, 40
	var hits [period]int
	for k := range runs {
		i := scattered(k, run)
		if i/run != k {
			t.Fatalf("run %d gives the index %d", k, i)
		}
		hits[i%period]++
	}
	if slices.Min(hits[:]) < runs/period/2 {
		t.Errorf("the slices are sampled %v times", hits)
	}
}
