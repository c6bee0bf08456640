// Package tail estimates how many people are over each size, from a noisy count of them by size.
//
// Where cells are few, the best limit cuts far fewer people than such a count can see. So the
// counts are carried on into the noise, at the rate of decay that they show, and no further
// where they end abruptly. All of this is post-processing.
package tail

import (
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"
)

// A Histogram is a noisy count of people by size.
type Histogram struct {
	// Sizes is the grid of the limits that can be chosen. It rises, from above 0.
	Sizes []float64
	// Edges are places in Sizes, from its first to its last. People[b] have a size above
	// that of Edges[b], and up to that of Edges[b+1].
	Edges  []int
	People []float64
	// Scale is that of the noise in each count.
	Scale float64
}

// A Tail has the expected number of people over each size of a grid. It falls to 0.
type Tail struct {
	Sizes, Over []float64
	ifLong      []float64 // is Over, if tails seldom end
	scale       float64
}

// A Cut is what a limit is thought to leave out. It rests on noisy counts alone.
type Cut struct {
	// People are over the limit. Up to about Margin more could hide in the noise.
	People float64 `json:"people"`
	Margin float64 `json:"margin"`
	// Excess is what they have beyond the limit together, if their sizes go on as they seem to.
	Excess float64 `json:"excess"`
	// Large says that the excess may well put an average cell outside its interval.
	Large bool `json:"large,omitempty"`
}

// Tolerance is the number of people to cut, for each cell and unit of 1/ε, at which a higher limit adds
// as much error as it saves. It is above 1, as a loss that is small beside the noise adds less than itself.
const Tolerance = 1.4

// A limit that is too high harms every cell, and a warning too many harms little.
// So a limit takes tails to end sooner than a warning does. See [fit.mean].
const (
	usualEndRate = 0.8
	longEndRate  = 0.2
)

// These are in scales of the noise.
const (
	expected     = 3   // the least count that is taken for people, where there should be some
	visible      = 4.5 // the same, in the bin after that
	perOctave    = 1.2 // more for each octave between, so that the chance of a slip falls faster than its cost grows
	forTwo       = 1.5 // more for the sum of two bins
	clearDip     = 2   // below three quarters of a later count
	enoughPeople = 50  // to show the shape of a tail
	margin       = 4   // of a sum of the last few counts
)

// Tail takes a guess at the last bin that has people.
func (h Histogram) Tail(seen int) Tail {
	first, people := h.tailStart(h.lastSeen(seen))
	f := h.from(first).fit(people)
	return Tail{h.Sizes, h.leadingTo(first, f.mean(usualEndRate)), h.leadingTo(first, f.mean(longEndRate)), h.Scale}
}

// lastSeen returns the last bin that stands out of the noise, given a guess at it.
func (h Histogram) lastSeen(seen int) int {
	for seen > 0 && h.People[seen] < expected*h.Scale {
		seen--
	}
	for bin := seen + 1; bin < len(h.People); bin++ {
		people := h.People[bin]
		if bin > seen+1 && people > expected*h.Scale { // a group may lie across two bins
			people = max(people, people+h.People[bin-1]-forTwo*h.Scale)
		}
		if people > h.Scale*(visible+perOctave*h.octaves(seen+1, bin)) {
			seen = bin
		}
	}
	return seen
}

// octaves returns the distance between the starts of two bins.
func (h Histogram) octaves(from, to int) float64 {
	return math.Log2(h.Sizes[h.Edges[to]] / h.Sizes[h.Edges[from]])
}

// tailStart returns the bin where the tail starts, and about how many people it has.
// It takes in as few bins as will show its shape, and none before the last peak.
func (h Histogram) tailStart(seen int) (first int, people float64) {
	const binsBeyond = 3 // that may hold a part of the tail worth counting
	first, people = seen, floats.Sum(h.People[seen:min(seen+1+binsBeyond, len(h.People))])
	for peak := h.lastPeak(seen); first > peak && people < enoughPeople*max(h.Scale, 1); {
		first--
		people += h.People[first]
	}
	return first, max(people, h.Scale)
}

// lastPeak returns the fullest bin up to the given one, after the last clear dip.
// The people before such a dip are another group, and say nothing of the tail.
func (h Histogram) lastPeak(seen int) int {
	peak := seen
	for bin := seen - 1; bin >= 0; bin-- {
		level := h.People[peak] * min(h.octaves(bin, bin+1)/h.octaves(peak, peak+1), 1)
		if h.People[bin] < 0.75*level-clearDip*h.Scale {
			break
		}
		if h.People[bin] > h.People[peak] {
			peak = bin
		}
	}
	return peak
}

// from returns the histogram without the bins before one.
func (h Histogram) from(bin int) Histogram {
	rest := Histogram{Sizes: h.Sizes[h.Edges[bin]:], People: h.People[bin:], Scale: h.Scale}
	for _, edge := range h.Edges[bin:] {
		rest.Edges = append(rest.Edges, edge-h.Edges[bin])
	}
	return rest
}

// leadingTo returns the people over every size, given those from a bin on.
// The counts before it stand as they are, with a power law within each bin.
func (h Histogram) leadingTo(first int, tail []float64) []float64 {
	over, sum := append(make([]float64, h.Edges[first]), tail...), tail[0]
	for bin := first - 1; bin >= 0; bin-- {
		from, to := h.Edges[bin], h.Edges[bin+1]
		sum += h.People[bin]
		over[from] = max(sum, over[to])
		for i := from + 1; i < to; i++ {
			part := math.Log(h.Sizes[i]/h.Sizes[from]) / math.Log(h.Sizes[to]/h.Sizes[from])
			over[i] = math.Pow(over[from], 1-part) * math.Pow(over[to], part)
		}
	}
	return over
}

// Limit returns the first place in Sizes, after the least, that at most the target are over.
func (t Tail) Limit(target func(size float64) float64) int {
	const nobody = 1e-3 // the model leaves some chance of a person even where there is no noise
	i := 1
	for t.Over[i] > max(target(t.Sizes[i]), nobody) {
		i++
	}
	return i
}

// Cut returns what the limit at a place in Sizes leaves out.
func (t Tail) Cut(limit int) Cut {
	c := Cut{People: math.Round(t.Over[limit]), Margin: math.Round(margin * t.scale)}
	for i := limit; i+1 < len(t.Sizes); i++ {
		c.Excess += t.ifLong[i] * (t.Sizes[i+1] - t.Sizes[i])
	}
	c.Excess, _ = strconv.ParseFloat(strconv.FormatFloat(c.Excess, 'e', 1, 64), 64) // two digits are all that it is good for
	return c
}

// Few returns the number of people with over four times the average size, if two fifths of the total are theirs, and otherwise 0.
func (t Tail) Few() float64 {
	const farOver = 4
	totalFrom := func(first int) float64 { // of the people over that size
		total := t.Over[first] * t.Sizes[first]
		for i := first; i+1 < len(t.Sizes); i++ {
			total += t.Over[i] * (t.Sizes[i+1] - t.Sizes[i])
		}
		return total
	}
	all := totalFrom(0)
	few, _ := slices.BinarySearch(t.Sizes, farOver*all/t.Over[0])
	if t.Over[0] > 0 && few < len(t.Sizes) && totalFrom(few) > 0.4*all {
		return math.Round(t.Over[few])
	}
	return 0
}

// Beside returns the cut, marked as large if it is so beside noise of this scale in each of so many cells.
// At twice the scale, a cell is outside its 95% interval a fifth of the time, or half under Gaussian noise.
func (c Cut) Beside(scale float64, cells int) *Cut {
	c.Large = c.Excess > 2*scale*float64(max(cells, 1))
	return &c
}
