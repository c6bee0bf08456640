package causal

import (
	"context"
	"math"
	"slices"

	"github.com/dphist/dphist/kernels"
	"github.com/dphist/dphist/threads"
	"gonum.org/v1/gonum/floats"
)

// Between two steps a cell makes one of these kinds of move, from none to a jump.
const kinds = 6

// byKind has a number for each kind of move.
type byKind [kinds]float64

// calm is the mixture of moves in which counts stay as they are, but for a rare jump.
var calm = byKind{0: 0.999, kinds - 1: 0.001}

// habits is what the series has shown of how its counts move.
type habits struct {
	// Moves counts those of each kind in the latest steps.
	Moves byKind `json:"moves"`
	// Busy is the share of the latest steps that were not calm.
	Busy float64 `json:"busy"`
}

const (
	memory       = 0.8  // what a step still weighs in the habits, one step later
	mostMoves    = 40   // the habits weigh no more than so many cells, so a jump overrules them
	sampleCells  = 4096 // enough to fit the mixture's weights
	fitRounds    = 6
	leastChance  = 0.02 // that a step is calm, or that it is not
	busyEvidence = 2    // the log-likelihood that fitting the weights gains by chance
)

// parts returns each kind of move, seen through each part of the noise. The variances of the
// first kinds grow with a cell's size, as an epidemic does, and the others cover any distance.
func (f *Filter) parts(jump float64) (parts [kinds][]kernels.NormalPart) {
	moves := [kinds]kernels.NormalPart{
		{},
		{Linear: 1, Quadratic: 0.01},
		{Linear: 1, Quadratic: 0.16},
		{Quadratic: 1, Fixed: f.variance},
		{Quadratic: 1, Fixed: 16 * f.variance},
		{Fixed: jump},
	}
	for k, move := range moves {
		for _, noise := range f.noise {
			move.Weight, move.Noise = noise.weight, noise.variance
			parts[k] = append(parts[k], move)
		}
	}
	return parts
}

// update turns the expected counts into those that the step's noisy counts leave likely.
func (f *Filter) update(ctx context.Context, s *State, step int, noisy []float64) error {
	jump := 256 * f.variance
	for i, count := range noisy {
		if square := (count - s.Mean[i]) * (count - s.Mean[i]); square > jump {
			jump = square
		}
	}
	parts := f.parts(jump)
	weights := s.Habits.learn(likelihoods(s, noisy, &parts), step)
	var mixture []kernels.NormalPart
	for k, weight := range weights {
		if weight < 1e-4 && k < kinds-1 { // a jump explains any surprise, so the total is never 0
			continue
		}
		for _, part := range parts[k] {
			part.Weight *= weight
			mixture = append(mixture, part)
		}
	}
	return threads.For(ctx, len(noisy), 4096, func(lo, hi int) { posterior(s, noisy, lo, hi, mixture) })
}

// A block is some cells, in the form that the kernel takes.
type block struct {
	kernels.NormalCells
	n int
}

// set puts cell i in place j.
func (b *block) set(j int, s *State, noisy []float64, i int) {
	b.Size[j], b.Variance[j], b.Surprise[j] = max(s.Mean[i], 0)+1, s.Variance[i], noisy[i]-s.Mean[i]
}

// weigh works out the sums over these parts.
func (b *block) weigh(parts []kernels.NormalPart) {
	padded := (b.n + 7) &^ 7
	for _, sums := range [...][]float64{b.Total[:], b.Gain[:], b.SquaredGain[:], b.Spread[:]} {
		clear(sums[:padded])
	}
	for i := range parts {
		kernels.AddNormal(&b.NormalCells, padded, &parts[i])
	}
}

// A sample has, for each kind of move, its likelihood in each of some cells.
type sample [kinds][]float64

// mix returns each cell's likelihood under a mixture of the kinds, in dst.
func (s *sample) mix(dst []float64, weights byKind) []float64 {
	clear(dst)
	for k, weight := range weights {
		floats.AddScaled(dst, weight, s[k])
	}
	return dst
}

// likelihoods samples cells that are spread over the domain.
func likelihoods(s *State, noisy []float64, parts *[kinds][]kernels.NormalPart) *sample {
	var (
		all sample
		b   block
	)
	n := min(len(noisy), sampleCells)
	for k := range all {
		all[k] = make([]float64, n)
	}
	for first := 0; first < n; first += b.n {
		b.n = min(n-first, len(b.Size))
		for j := range b.n {
			i := first + j
			if n < len(noisy) { // by the golden ratio, which keeps step with no axis
				_, place := math.Modf(float64(i) * math.Phi)
				i = int(place * float64(len(noisy)))
			}
			b.set(j, s, noisy, i)
		}
		for k := range all {
			b.weigh(parts[k])
			copy(all[k][first:], b.Total[:b.n])
		}
	}
	return &all
}

// learn returns the weights of the kinds of move at this step, and remembers them. Small moves
// are hard to tell from none, and averaging gains much, so a step counts as calm unless its
// likelihoods or the habits say otherwise.
func (h *habits) learn(s *sample, step int) byKind {
	weights, moves := h.fit(s)
	busy := 1.0
	if step > 1 {
		expected := max(leastChance, min(h.Busy, 1-leastChance))
		n := len(s[0])
		logOdds := math.Log(expected/(1-expected)) - busyEvidence*min(1, float64(n)/20)
		ratios := s.mix(make([]float64, n), weights)
		floats.Div(ratios, s.mix(make([]float64, n), calm))
		for some := range slices.Chunk(ratios, 8) { // each is within 10^±30, so their product is finite
			logOdds += math.Log(floats.Prod(some))
		}
		busy = 1 / (1 + math.Exp(-logOdds))
	}
	h.Busy += (busy - h.Busy) * (1 - memory) / (1 - math.Pow(memory, float64(step)))
	floats.Add(h.Moves[:], moves[:])
	floats.Scale(min(memory, mostMoves/floats.Sum(h.Moves[:])), h.Moves[:])
	for k := range weights {
		weights[k] = busy*weights[k] + (1-busy)*calm[k]
	}
	return weights
}

// fit returns the likeliest weights, by expectation and maximisation with the habits as a
// prior, and the number of cells that made each kind of move.
func (h *habits) fit(s *sample) (weights, moves byKind) {
	floats.AddConst(1, weights[:])
	inverses := make([]float64, len(s[0]))
	for range fitRounds {
		for j, total := range s.mix(inverses, weights) {
			inverses[j] = 1 / total
		}
		for k := range moves {
			moves[k] = weights[k] * floats.Dot(s[k], inverses)
		}
		for k := range weights {
			weights[k] = moves[k] + h.Moves[k] + 1.0/kinds
		}
		floats.Scale(1/floats.Sum(weights[:]), weights[:])
	}
	return weights, moves
}

// posterior sets the means and variances of the cells from lo to hi, given their noisy values.
func posterior(s *State, noisy []float64, lo, hi int, mixture []kernels.NormalPart) {
	var b block
	for ; lo < hi; lo += b.n {
		b.n = min(hi-lo, len(b.Size))
		for j := range b.n {
			b.set(j, s, noisy, lo+j)
		}
		b.weigh(mixture)
		for j, surprise := range b.Surprise[:b.n] {
			inverse := 1 / b.Total[j]
			gain := b.Gain[j] * inverse
			s.Mean[lo+j] += gain * surprise
			s.Variance[lo+j] = b.Spread[j]*inverse + max(b.SquaredGain[j]*inverse-gain*gain, 0)*surprise*surprise
		}
	}
}
