package statistic

import (
	"math"

	"github.com/dphist/dphist/internal/tail"
	"gonum.org/v1/gonum/floats"
)

// Octave j holds the sizes above 2^(j − unitOctave − 1), up to twice that. The first and the
// last also hold all beyond them. So limits go from about 10⁻¹² to 10¹⁵.
const (
	octaves    = 91
	unitOctave = 40
)

// octaveOf takes a size above 0. The bits of a power of two, less 1, have the exponent below it.
func octaveOf(size float64) int {
	exponent := int((math.Float64bits(size)-1)>>52) - 1022
	return min(max(exponent+unitOctave, 0), octaves-1)
}

// The counts that noise alone seldom reaches, in scales of that noise.
const (
	nextOctave  = 3  // in the octave after one that has people
	perGap      = 2  // more for each empty octave between, so that the chance of a slip falls faster than its cost grows
	otherSign   = 7  // more for the first octave of the sign that most people lack
	anyOne      = 14 // in any octave, however far out: about once in 50,000 searches
	anyTwo      = 17 // in any two neighbouring octaves
	suspect     = 10 // in any octave, about once in 1,000 searches: enough to warn of, but not to raise a limit for
	anyThree    = 18 // in any three neighbouring octaves
	fewestToCut = 6  // with under five times this many people, or the target, a limit is a guess
)

// A limit is a chosen size, and what it cuts.
type limit struct {
	size float64
	cut  tail.Cut
}

// chooseLimits returns a limit for each sign, given noisy counts of people by octave. About target
// people are over it. It is 0 for a sign that nobody seems to have, but never for all. This is post-processing.
func chooseLimits(signs [][]float64, scale, target float64) (limits []limit, guess bool) {
	commonest, peak, sure := findPeak(signs, scale)
	first := max(peak-10, 0)
	var people float64
	for sign, counts := range signs {
		top, last, more := -1, peak, float64(otherSign)
		if sign == commonest {
			top, more = peak, 0
		}
		for j := max(top+1, first); j < octaves; j++ {
			needed := min(nextOctave+more+perGap*float64(max(j-last-1, 0)), anyOne)
			endsPair := j > max(top+1, first) && counts[j] > scale*nextOctave && counts[j-1]+counts[j] > scale*anyTwo
			if counts[j] > scale*needed || endsPair {
				top, last, more = j, max(j, peak), 0
			}
		}
		if top < 0 {
			limits = append(limits, limit{})
			continue
		}
		people += floats.Sum(counts[first : top+1])
		l := limitIn(tailOf(counts, scale, first, top), target)
		limits = append(limits, l.withSuspects(counts, scale, top))
	}
	return limits, !sure || people < 5*max(target, fewestToCut*scale)
}

// findPeak returns where three neighbouring octaves have the most people, and whether noise alone
// could not have put them there. If it could, only sizes from about 0.01 to 10⁷ are considered.
func findPeak(signs [][]float64, scale float64) (sign, octave int, sure bool) {
	octave = unitOctave
	most := 0.0
	for s, counts := range signs {
		for j := range counts {
			around := floats.Sum(counts[max(j-1, 0):min(j+2, octaves)])
			likely := s == 0 && j >= unitOctave-7 && j <= unitOctave+24
			// Of three octaves that hold the same people, the one that has them wins.
			if score := around + counts[j]/8; score > most && (likely || around > anyThree*scale) {
				sign, octave, most, sure = s, j, score, around > anyThree*scale
			}
		}
	}
	return sign, octave, sure
}

// stepsInOctave is how many limits an octave offers.
const stepsInOctave = 4

// tailOf takes the first octave that matters, and the last in which people were seen.
func tailOf(counts []float64, scale float64, first, top int) tail.Tail {
	const unseen = 8 // octaves that a tail may go on for
	h := tail.Histogram{People: counts[first:min(top+1+unseen, octaves)], Scale: scale}
	for step := range stepsInOctave*len(h.People) + 1 {
		h.Sizes = append(h.Sizes, math.Exp2(float64(first-unitOctave-1)+float64(step)/stepsInOctave))
		if step%stepsInOctave == 0 {
			h.Edges = append(h.Edges, step)
		}
	}
	return h.Tail(top - first)
}

// limitIn returns the size that about target people are over, rounded up to two digits.
func limitIn(t tail.Tail, target float64) limit {
	target = min(target, t.Over[0]/2) // a limit below most people would leave nothing
	place := t.Limit(func(float64) float64 { return target })
	// Many people in an octave, and few after it, may all have one value, which must not be cut.
	from := (place - 1) / stepsInOctave * stepsInOctave
	if to := from + stepsInOctave; t.Over[from] > max(4*target, 8*t.Over[to]) {
		place = to
	}
	size := t.Sizes[place]
	return limit{min(roundTo(math.Ceil, size, int(math.Floor(math.Log10(size)))-1), maxLimit), t.Cut(place)}
}

// withSuspects adds to the cut any group that seems to lie far beyond the last octave in which people were seen.
func (l limit) withSuspects(counts []float64, scale float64, top int) limit {
	for j := top + 1; j < octaves; j++ {
		if size := math.Exp2(float64(j-unitOctave) - 0.5); counts[j] > scale*suspect && size > 2*l.size {
			l.cut.People += math.Round(counts[j])
			l.cut.Excess += counts[j] * (size - l.size)
		}
	}
	return l
}
