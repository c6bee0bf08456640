package statistic

import (
	"cmp"
	"context"
	"iter"
	"math"
	"math/bits"

	"github.com/dphist/dphist/internal/meter"
)

// A tieTest privately asks whether people with many rows have other values than those with few.
//
// People are grouped by the power of 4 of their rows. One whose average lies a part f of the way
// between the limits adds f and 1 − f to their group's pair, in whole steps. That is tieSteps in all.
type tieTest struct{ noise *meter.Noise }

const tieSteps = 1 << 10

// planTie takes the test's share of m. With more cells, only a tie among more people matters, and a smaller share finds that.
func planTie(m *meter.Meter, cells int, few float64) (tieTest, error) {
	usual := float64(min(max(600/cells, 10), 60)) / 1000
	if m.IsConcentrated() { // a share of ρ buys its root in ε
		usual /= 2
	}
	n, err := takeToSee(m, "the rows of each person", usual, few).Noise(meter.PerPerson(tieSteps))
	return tieTest{n}, err
}

// groupOf is 0 for 1 row, 1 for up to 4, 2 for up to 16, and so on.
func groupOf(rows int64) int { return (bits.Len64(uint64(rows-1)) + 1) / 2 }

// measure returns how far the values of people with many rows are from the others', as a part of
// the limits' width, or 0 unless that stands out of the noise. Those over the bound share the last group.
func (t tieTest) measure(ctx context.Context, run *meter.Run, s spec, held iter.Seq[*rows], bound int64) (float64, error) {
	exact := s.pairsByGroup(held, max(groupOf(bound/2+1), 1)+1)
	noisy := make([]float64, len(exact))
	if err := t.noise.AddFloat(ctx, run, noisy, exact); err != nil {
		return 0, err
	}
	const significant = 3 // deviations
	var gap float64
	for split := 2; split < len(noisy); split += 2 {
		few, fewVariance := poolGroups(noisy[:split], t.noise.Variance())
		many, manyVariance := poolGroups(noisy[split:], t.noise.Variance())
		if math.Abs(many-few) > significant*math.Sqrt(fewVariance+manyVariance) {
			gap = max(gap, math.Abs(many-few))
		}
	}
	return gap, nil
}

// pairsByGroup returns the pair of each group in turn.
func (s *spec) pairsByGroup(held iter.Seq[*rows], groups int) []int64 {
	pairs := make([]int64, 2*groups)
	g := newGrid(s.Low, s.Low, s.High, 1e6) // whole steps add up alike in any order
	for r := range held {
		for start, end := range r.people() {
			var steps, values int64
			for _, x := range r.values[s.value][start:end] {
				if !math.IsNaN(x) {
					steps += g.steps(x)
					values++
				}
			}
			if values > 0 {
				above, group := share(steps, tieSteps, values*cmp.Or(g.most, 1)), min(groupOf(int64(end-start)), groups-1)
				pairs[2*group] += above
				pairs[2*group+1] += tieSteps - above
			}
		}
	}
	return pairs
}

// poolGroups returns the average of some groups' people, and its variance, given that of each noisy number.
func poolGroups(pairs []float64, noiseVariance float64) (average, variance float64) {
	var above, all float64
	for i := 0; i < len(pairs); i += 2 {
		above += pairs[i]
		all += pairs[i] + pairs[i+1]
	}
	noiseVariance *= float64(len(pairs) / 2)
	if all <= 3*math.Sqrt(2*noiseVariance) { // there may be nobody
		return 0, math.Inf(1)
	}
	average = min(max(above/all, 0), 1)
	return average, noiseVariance * (average*average + (1-average)*(1-average)) / (all * all)
}
