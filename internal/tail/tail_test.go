package tail

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// byOctave has a bin for each count, from the size 1 on, and four sizes in each.
func byOctave(scale float64, people ...float64) Histogram {
	h := Histogram{People: people, Scale: scale}
	for step := range 4*len(people) + 1 {
		h.Sizes = append(h.Sizes, math.Exp2(float64(step)/4))
		if step%4 == 0 {
			h.Edges = append(h.Edges, step)
		}
	}
	return h
}

func cutting(t Tail, people float64) (limit float64, cut Cut) {
	place := t.Limit(func(float64) float64 { return people })
	return t.Sizes[place], t.Cut(place)
}

// 100,000/size^1.5 people are over a size, so 10 are over 464. The counts are within the noise from 128 on.
func TestAPowerLawIsCarriedIntoTheNoise(t *testing.T) {
	var people []float64
	for octave := range 16 {
		people = append(people, 1e5*(math.Exp2(-1.5*float64(octave))-math.Exp2(-1.5*float64(octave+1))))
	}
	limit, cut := cutting(byOctave(20, people...).Tail(6), 10)
	excess := 2e5 / math.Sqrt(limit) // the integral of the law, which the estimate allows to end
	if limit < 232 || limit > 464 || cut.Excess < excess/3 || cut.Excess > 2*excess {
		t.Errorf("the limit is %v, and cuts %+v, where %v is over it", limit, cut, excess)
	}
}

func TestLimitsKeepToThePeople(t *testing.T) {
	for name, c := range map[string]struct {
		people []float64
		guess  int
		limit  float64
	}{
		"an abrupt end":          {[]float64{1000, 2000, 4000, 8000, 0, 0, 0, 0}, 3, 16},
		"a guess that is early":  {[]float64{1000, 2000, 4000, 8000, 0, 0, 0, 0}, 1, 16},
		"a guess that is late":   {[]float64{1000, 2000, 4000, 8000, 5, -30, 20, 10}, 7, 16},
		"a small second group":   {[]float64{9000, 3000, 0, 0, 150, 0, 0, 0}, 1, 32},
		"noise far from the end": {[]float64{1000, 8000, 0, 0, 0, 0, 70, 0}, 1, 4},
	} {
		if limit, _ := cutting(byOctave(10, c.people...).Tail(c.guess), 10); limit != c.limit {
			t.Errorf("with %s the limit is %v, not %v", name, limit, c.limit)
		}
	}
}

// Neither bin would stand out alone, so far from the rest.
func TestAGroupIsSeenAcrossTwoBins(t *testing.T) {
	if limit, _ := cutting(byOctave(10, 9000, 3000, 0, 0, 0, 70, 70, 0).Tail(1), 10); limit <= 64 || limit > 128 {
		t.Errorf("the limit is %v", limit)
	}
}

// A release with a number that is not finite would fail, and tell of the data by that.
func TestAnyCountsGiveATailThatFalls(t *testing.T) {
	count := rapid.OneOf(rapid.Just(0.0), rapid.Float64Range(-100, 100), rapid.Float64Range(-1e18, 1e18))
	rapid.Check(t, func(t *rapid.T) {
		h := byOctave(rapid.SampledFrom([]float64{1e-15, 0.3, 10, 1e15}).Draw(t, "scale"), rapid.SliceOfN(count, 1, 20).Draw(t, "people")...)
		tail := h.Tail(rapid.IntRange(0, len(h.People)-1).Draw(t, "guess"))
		for i, over := range tail.Over[1:] {
			if !(over >= 0 && over <= tail.Over[i]*(1+1e-9)) {
				t.Fatalf("the tail is %v", tail.Over)
			}
		}
		_, cut := cutting(tail, 0)
		if sum := cut.People + cut.Excess; slices.Min(tail.Over) != 0 || math.IsNaN(sum) || math.IsInf(sum, 0) {
			t.Fatalf("the tail is %v, and the cut %+v", tail.Over, cut)
		}
	})
}
