package meter

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// 5,000 people have 20 rows each. The seeds are fixed.
func TestSearchStopsNearTheData(t *testing.T) {
	m := meterOf("1", "", "", Unit{User: "id"})
	search := must(m.Search("the bound", 10))
	over := func(bound int64) int64 { return 5000 * min(max(20-bound, 0), 1) }
	const runs = 4000
	var sum int64
	for seed := range uint64(runs) {
		chosen := must(search.Choose(t.Context(), m.Start(&seed), over, MaxBound))
		if chosen.Bound < 20 || chosen.Guess {
			t.Fatalf("seed %d: the choice is %+v", seed, chosen)
		}
		sum += chosen.Bound
	}
	if sum > 25*runs {
		t.Errorf("the mean bound is %d", sum/runs)
	}
	if bound := must(search.Choose(t.Context(), m.Start(nil), over, 7)).Bound; bound != 7 {
		t.Errorf("with a limit of 7, the bound is %d", bound)
	}
}

// Of 30,000 people, 30,000/size^1.5 are over a size. The best bound for two cells cuts 3 of them, at
// about 450 rows, and the search cannot tell 50 from none, which are over 70 rows. The seeds are fixed.
func TestSearchFollowsAHeavyTailIntoTheNoise(t *testing.T) {
	m := meterOf("1", "", "", Unit{User: "id"})
	search := must(m.Search("the bound", 2))
	over := func(bound int64) int64 { return int64(30_000 / math.Pow(float64(bound+1), 1.5)) }
	var chosen []int64
	for seed := range uint64(101) {
		chosen = append(chosen, must(search.Choose(t.Context(), m.Start(&seed), over, MaxBound)).Bound)
	}
	slices.Sort(chosen)
	if chosen[10] < 70 || chosen[50] < 140 || chosen[90] > 900 {
		t.Errorf("the bounds are %v", chosen)
	}
}

// All have 365 rows, and they are so few that the walk stops long before. The estimate passes
// its margin about once in 100 times, so 7 of 100 do about once in 10⁴ runs.
func TestABoundAtTheMostCutsOnlyThoseOverIt(t *testing.T) {
	m := meterOf("1", "", "", Unit{User: "id"})
	search := must(m.Search("the bound", 2))
	most := bounds[slices.IndexFunc(bounds, func(bound int64) bool { return bound >= 365 })]
	over := func(bound int64) int64 { return 300 * min(max(365-bound, 0), 1) }
	var wrong int
	for seed := range uint64(100) {
		if c := must(search.Choose(t.Context(), m.Start(&seed), over, most)); c.Bound == most && c.Cut.People > c.Cut.Margin {
			wrong++
		}
	}
	if wrong >= 7 {
		t.Errorf("%d choices say that people were cut", wrong)
	}
}

func TestAPersonIsInOneBinAtMost(t *testing.T) {
	last, _ := slices.BinarySearch(bounds, MaxBound)
	size := rapid.OneOf(rapid.Int64Range(0, 40), rapid.SampledFrom(bounds), rapid.Int64Min(0))
	rapid.Check(t, func(t *rapid.T) {
		place := rapid.IntRange(0, last).Draw(t, "place")
		h, ending := binsAround(place, rapid.Int64Range(bounds[place], bounds[last]).Draw(t, "most"))
		if end := int64(h.Sizes[h.Edges[ending+1]]); end != bounds[place] {
			t.Fatalf("the walk's bin ends at %d, not %d", end, bounds[place])
		}
		count := func(sizes []int64) []int64 {
			return peopleIn(h, func(bound int64) int64 {
				return int64(len(slices.DeleteFunc(slices.Clone(sizes), func(size int64) bool { return size <= bound })))
			})
		}
		others := rapid.SliceOf(size).Draw(t, "others")
		before, move := count(others), 0.0
		for bin, n := range count(append(others, size.Draw(t, "added"))) {
			move += math.Abs(float64(n - before[bin]))
		}
		if move > 1 {
			t.Fatalf("the bins move by %v", move)
		}
	})
}

// The walk's scales are 5/3ε and 5/2ε, and that of the bins is 1/ε.
func TestTheDrawsOfASearchAddUpToItsShare(t *testing.T) {
	s := must(meterOf("1", "", "", Unit{User: "id"}).Search("the bound", 2))
	walk, bins := 1/s.walk.offset.Scale+1/s.walk.query.Scale, 1/s.bins.Scale
	if math.Abs(walk-0.03) > 1e-12 || math.Abs(bins-0.09) > 1e-12 {
		t.Errorf("the walk costs %v, and the bins %v", walk, bins)
	}
}
