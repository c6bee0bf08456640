package meter

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/dphist/dphist/internal/tail"
)

// bounds holds the distinct values of round(1.19ʲ), up to 2⁶².
var bounds = func() (grid []int64) {
	for x := 1.0; x < 1<<62; x *= 1.19 {
		grid = append(grid, int64(math.Round(x)))
	}
	return slices.Compact(grid)
}()

// Bounds returns the grid that a [Search] chooses from, which rises.
func Bounds() []int64 { return slices.Clone(bounds) }

// A Search is a draw that privately chooses a bound: the first of a geometric grid that so few
// people are over, that one more unit of it would add as much noise as it saves in loss.
//
// A quarter of its share finds about where people run out. A person adds 0 or 1 to the number
// over each bound, so those numbers all move the same way, and one [SparseVector] with one yes
// pays for that walk. The rest counts people in bins around that place. The bins rest on the walk's
// answer alone, and a person is in one at most. Package tail reads the bound from those noisy counts.
type Search struct {
	walk *SparseVector
	bins *Noise

	target    float64 // the people to cut
	fewest    float64 // that the search can tell from none
	walkScale float64 // 1/ε, of the walk
	epsilon   float64 // that is left for the values
	byRoot    bool    // their noise grows as the root of the bound
}

// A Choice is a bound that a [Search] chose.
type Choice struct {
	Bound int64
	Cut   tail.Cut
	// Guess says that there were too few people to learn much.
	Guess bool
	// Few is the size of a small group that seems to have a large part of the rows, or else 0.
	Few float64

	sizes tail.Tail
}

// Cutting returns the bound that about so many people are over, or c's own if that is lower.
// It reads the search's noisy counts again, and so costs nothing.
func (c Choice) Cutting(people float64) Choice {
	limit := bestPlace(c.sizes, func(float64) float64 { return people })
	if bound := int64(c.sizes.Sizes[limit]); bound < c.Bound {
		c.Bound, c.Cut = bound, c.sizes.Cut(limit)
	}
	return c
}

// Search takes its share of m, from 12% down to 2%. It expects the rest of m to noise so
// many values at the chosen bound. Give 0 where their number is private, and a multiple of
// it where they get only a part of the rest.
func (m *Meter) Search(what string, values int) (*Search, error) {
	// With more values the target is higher, so a smaller share finds it.
	share, whole := min(max(10_000/int64(max(values, 1)), 20), 120), int64(1000)
	if m.concentrated { // a share of ρ buys its root in ε
		whole *= 2
	}
	own := m.Take(what, share, whole)
	s, err := own.SearchFor(tail.Tolerance * float64(values) / m.Epsilon())
	if err == nil {
		s.epsilon, s.byRoot = m.Epsilon(), m.concentrated && m.unit.MaxRowsPerCell == 1
	}
	return s, err
}

// SearchFor spends what is left of m on a search that cuts about so many people, or with 0 the fewest that it can see.
func (m *Meter) SearchFor(target float64) (s *Search, err error) {
	fewest := 6 / m.Epsilon()
	walk := m.Take("", 1, 4)
	s = &Search{target: cmp.Or(target, fewest), fewest: fewest, walkScale: 1 / walk.Epsilon()}
	if s.walk, err = walk.SparseVector(1, PerPerson(1).Monotone()); err != nil {
		return nil, err
	}
	s.bins, err = m.Noise(PerPerson(1))
	return s, err
}

// Choose returns a bound from 1 to most, which is public. over gives the number of
// people who have more than a bound: of rows, or of cells.
func (s *Search) Choose(ctx context.Context, r *Run, over func(bound int64) int64, most int64) (Choice, error) {
	most = min(most, MaxBound)
	stop, err := s.walkTo(r, over, most)
	if err != nil {
		return Choice{}, err
	}
	h, seen := binsAround(stop, most)
	if err := s.bins.AddFloat(ctx, r, h.People, peopleIn(h, over)); err != nil {
		return Choice{}, err
	}
	h.Scale = s.bins.Scale
	t := h.Tail(seen)
	last, _ := slices.BinarySearch(t.Sizes, float64(most))
	limit := min(bestPlace(t, s.targetAt), last)
	return Choice{
		Bound: min(int64(t.Sizes[limit]), most), Cut: withSuspects(t.Cut(limit), t, h, limit),
		Guess: t.Over[0] < 5*max(s.target, s.fewest), Few: t.Few(), sizes: t,
	}, nil
}

// withSuspects adds to a cut any bin far over the limit that the tail took for noise, although noise makes one so
// full only about once in 1,000 searches. That is enough to warn of, but not to raise the bound for.
func withSuspects(c tail.Cut, t tail.Tail, h tail.Histogram, limit int) tail.Cut {
	const suspect = 8.5 // scales of the noise
	for bin, people := range h.People {
		if from := h.Edges[bin]; from > limit && people > suspect*h.Scale && t.Over[from] < people/4 {
			c.People += math.Round(people)
			c.Excess += math.Round(people * (t.Sizes[from] - t.Sizes[limit]))
		}
	}
	return c
}

// bestPlace returns that of the best bound. A step of several units pays only if, along it, more than the target are over on average.
func bestPlace(t tail.Tail, targetAt func(bound float64) float64) int {
	i := t.Limit(targetAt)
	if t.Sizes[i]-t.Sizes[i-1] > 2 && (t.Over[i-1]+t.Over[i])/2 < targetAt(t.Sizes[i]) {
		return i - 1
	}
	return i
}

// peopleIn returns the true count of each bin. The edges rise, so a person adds 1 to one bin at most.
func peopleIn(h tail.Histogram, over func(bound int64) int64) []int64 {
	people := make([]int64, len(h.People))
	for bin := range people {
		people[bin] = over(int64(h.Sizes[h.Edges[bin]])) - over(int64(h.Sizes[h.Edges[bin+1]]))
	}
	return people
}

// walkTo returns the place of the first bound that few people seem to be over.
//
// Past the largest size nobody is over, and only the target stops a walk whose offset was
// unlucky. So its floor rises along the grid. In the end the chance of reaching a bound falls
// faster than the bound grows, and the expected noise is finite.
func (s *Search) walkTo(r *Run, over func(bound int64) int64, most int64) (place int, err error) {
	state, err := s.walk.Begin(r)
	if err != nil {
		return 0, err
	}
	for ; bounds[place] < most; place++ {
		bound := float64(bounds[place])
		floor := s.walkScale * max(3.5+math.Log(bound), 2*math.Log(bound)-1)
		target := int64(min(max(s.targetAt(bound), floor), 1<<62))
		if few, err := s.walk.Reached(r, &state, -over(bounds[place]), -target); few || err != nil {
			return place, err
		}
	}
	return place, nil
}

func (s *Search) targetAt(bound float64) float64 {
	if s.byRoot {
		return s.target / (2 * math.Sqrt(bound))
	}
	return s.target
}

// binsAround returns empty bins around a place among the bounds, and the bin that ends there.
// The sizes are 0 and the bounds, each plus a half, since the tail's laws are of real numbers.
func binsAround(place int, most int64) (h tail.Histogram, ending int) {
	h.Edges = []int{0}
	for _, octaves := range binEdges {
		const slack = 0.93 // for the nearest bound, and not the next
		i, _ := slices.BinarySearch(bounds, int64(math.Round(float64(bounds[place])*math.Exp2(octaves)*slack)))
		if octaves == 0 {
			i = place
		}
		if i+1 > h.Edges[len(h.Edges)-1] {
			h.Edges = append(h.Edges, i+1)
		}
	}
	// The bound may have to stop at the most. Only an edge there tells whether anybody is over it.
	last, _ := slices.BinarySearch(bounds, most)
	if i, has := slices.BinarySearch(h.Edges, last+1); !has && i < len(h.Edges) {
		h.Edges = slices.Insert(h.Edges, i, last+1)
	}
	h.Sizes = []float64{0.5}
	for _, bound := range bounds[:h.Edges[len(h.Edges)-1]] {
		h.Sizes = append(h.Sizes, float64(bound)+0.5)
	}
	h.People = make([]float64, len(h.Edges)-1)
	return h, slices.Index(h.Edges, place+1) - 1
}

// NoiseAt returns about the scale of the noise that a bound gives each value.
func (s *Search) NoiseAt(bound int64) float64 {
	if s.byRoot {
		return math.Sqrt(float64(bound)) / s.epsilon
	}
	return float64(bound) / s.epsilon
}

// binEdges are in octaves from where the walk stopped. They are closest where people most likely end.
var binEdges = [...]float64{-8, -7, -6, -5, -4, -3, -2, -1, -0.5, 0, 0.5, 1, 2, 3, 4, 5, 6, 7, 8}
