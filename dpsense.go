package dphist

import (
	"context"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"

	"github.com/dphist/dphist/noise"
	"github.com/dphist/dphist/threads"
)

func init() {
	methods.Add(DPSense{}, "dpsense", "counts people, and chooses privately how many cells each may fill; takes --user with no --max-rows")
	methods.Add(DPSenseS{}, "dpsense-s", "dpsense, and a privately chosen factor that makes up for the bound")
}

// DPSense counts the people in each cell, where a person may be in any number of
// cells (Day and Li 2015). It privately picks a bound θ, spreads a weight of at most
// θ over each person's cells, and adds Laplace noise to match. The counts are too low
// where people have more cells than θ, so there are no intervals.
//
// Give it [Data.People], or call [PublishSets]. Plain counts are people with one cell each.
type DPSense struct {
	MaxItems int `param:"max-items" default:"the number of cells" help:"the greatest bound that may be chosen"`
}

// DPSenseS is [DPSense] that also picks a factor from 1 to 2, and scales the counts up by it.
type DPSenseS DPSense

const (
	// Of ε, one part in choiceShare picks the bound, and one in sideShare pays for
	// the side cells. The rest noises the counts.
	choiceShare = 4
	sideShare   = 50

	weightUnit = 1 << 16 // G: weights are multiples of 1/G
	factorUnit = 16      // A: factors are multiples of 1/A
)

func (m DPSense) plan(t *task) (mechanism, error)  { return m.planWith(t, false) }
func (m DPSenseS) plan(t *task) (mechanism, error) { return DPSense(m).planWith(t, true) }

// sensing is the mechanism of both methods. Candidate i has the bound
// bounds[i/factors] and the factor 1 + (i%factors)/A.
type sensing struct {
	bounds    []int64
	laws      []*noise.Law // for each bound
	factors   int
	penalties []int64 // for each candidate: its noise, in the units of its score
	rule      *noise.Selector
}

func (m DPSense) planWith(t *task, scaled bool) (mechanism, error) {
	if m.MaxItems < 0 {
		return nil, fmt.Errorf("max-items is %d; it must be at least 1", m.MaxItems)
	}
	eps, err := t.epsilon()
	if err == nil {
		err = t.buySideCells(sideShare)
	}
	if err != nil {
		return nil, err
	}
	publishing := share(eps, choiceShare*sideShare-choiceShare-sideShare, choiceShare*sideShare)
	s, most := &sensing{factors: 1}, int64(t.cells)
	if m.MaxItems > 0 {
		most = min(most, int64(m.MaxItems))
	}
	// The weights of one person add up to at most θ, which is Gθ in whole units.
	for bound := int64(1); bound <= most; bound = max(bound+1, min(2*bound, most)) {
		law, err := newLaplace(weightUnit*bound, publishing)
		if err != nil && bound == 1 {
			return nil, err
		} else if err != nil {
			break // such noise would drown any count
		}
		s.bounds, s.laws = append(s.bounds, bound), append(s.laws, law.Law)
	}
	sensitivity := big.NewRat(weightUnit*factorUnit*slices.Max(s.bounds), 2) // halved, as all scores rise together
	if scaled {
		s.factors, sensitivity = factorUnit+1, big.NewRat(weightUnit*factorUnit*int64(t.cells), 1)
	}
	// The penalty is d·α·θ/ε, less its least value. It is public, so its rounding is harmless.
	scale, _ := new(big.Rat).Inv(publishing).Float64()
	for i := range len(s.bounds) * s.factors {
		bound, factor := s.candidate(i)
		s.penalties = append(s.penalties, int64(math.Min(float64(t.cells)*weightUnit*float64(factor*bound-factorUnit)*scale, 1<<62)))
	}
	s.rule, err = noise.NewPermuteAndFlip(share(eps, 1, choiceShare), sensitivity)
	return s, err
}

// candidate returns θ and A·α.
func (s *sensing) candidate(i int) (bound, factor int64) {
	return s.bounds[i/s.factors], factorUnit + int64(i%s.factors)
}

// weigh sets dst to G times the weights in each cell, of which x counts the people.
// One with r cells gives each min(1, θ/r), rounded down to a multiple of 1/G.
func weigh(dst, x []int64, people [][]int32, bound int64) {
	for i, count := range x {
		dst[i] = weightUnit * count
	}
	for _, set := range people {
		if r := int64(len(set)); r > bound {
			lost := weightUnit - weightUnit*bound/r
			for _, cell := range set {
				dst[cell] -= lost
			}
		}
	}
}

// scores returns each candidate's score, times d·G·A. The counts add up to at most
// 2⁴⁰, so before its penalty a score is within ±2⁶⁰.
//
// For DPSense that is the sum of the weights. Adding a person raises it by between 0
// and G·A·θ for every θ. For DPSenseS it is −Σ|α·weight − count|. A person adds a
// weight w ≤ 1 and a count of 1 to each of at most d cells, and |α·w − 1| ≤ 1 as α ≤ 2,
// so it moves by at most d·G·A.
func (s *sensing) scores(ctx context.Context, x []int64, people [][]int32, weights []int64) ([]int64, error) {
	scores, over := make([]int64, len(s.penalties)), slices.Clone(people)
	for b, bound := range s.bounds {
		own := scores[b*s.factors:][:s.factors]
		if b > 0 && len(over) == 0 { // no weight can rise any more
			copy(own, scores[(b-1)*s.factors:])
			continue
		}
		// The bounds rise, so whoever is within one is within all that follow.
		over = slices.DeleteFunc(over, func(set []int32) bool { return int64(len(set)) <= bound })
		weigh(weights, x, over, bound)
		err := threads.For(ctx, s.factors, 1+(64<<10)/len(x), func(lo, hi int) {
			for f := lo; f < hi; f++ {
				own[f] = s.fit(x, weights, factorUnit+int64(f))
			}
		})
		if err != nil {
			return nil, err
		}
	}
	for i, penalty := range s.penalties {
		scores[i] -= penalty
	}
	return scores, nil
}

func (s *sensing) fit(x, weights []int64, factor int64) (score int64) {
	if s.factors == 1 {
		for _, weight := range weights {
			score += factorUnit * weight
		}
		return score
	}
	for i, weight := range weights[:len(x)] {
		miss := factor*weight - factorUnit*weightUnit*x[i]
		score -= max(miss, -miss)
	}
	return score
}

func (s *sensing) measure(ctx context.Context, x []int64, src *noise.Source, cells []float64) (measurement, error) {
	return s.measureSets(ctx, x, nil, src, cells)
}

// measureSets is measure where x counts these people, and perhaps others with one cell each.
func (s *sensing) measureSets(ctx context.Context, x []int64, people [][]int32, src *noise.Source, cells []float64) (measurement, error) {
	weights := make([]int64, len(x))
	scores, err := s.scores(ctx, x, people, weights)
	if err != nil {
		return nil, err
	}
	choice, err := src.Select(ctx, scores, s.rule)
	if err != nil {
		return nil, err
	}
	bound, factor := s.candidate(choice)
	weigh(weights, x, people, bound)
	return sensed{bound, float64(factor) / factorUnit}, src.AddFloat(ctx, cells, weights, s.laws[choice/s.factors])
}

type sensed struct {
	bound  int64
	factor float64
}

func (m sensed) estimate(_ context.Context, r *Release) error {
	for i := range r.Counts {
		r.Counts[i] *= m.factor / weightUnit
	}
	r.Chosen = map[string]string{"bound": strconv.FormatInt(m.bound, 10), "factor": strconv.FormatFloat(m.factor, 'f', -1, 64)}
	return nil
}
