package auto

import (
	"math"
	"slices"
	"sync"

	"github.com/dphist/dphist/domain"
	"github.com/dphist/dphist/internal/interval"
)

// intervals gives intervals from measurements of several levels. They rest on
// no prior, so they hold whatever the estimate's bias. It is safe for concurrent use.
type intervals struct {
	*measurements
	reach      []float64 // by level, how far the noise of a final measurement may go
	deviations float64   // how far that of a sum may go
	index      func() *sumIndex
}

// at returns the law of a cell's noise, with its half-widths at a level.
func (w law) at(confidence float64) interval.Noise {
	return interval.Noise{Gaussian: w.sigma > 0, Scale: pick(w.sigma > 0, w.sigma, 1/w.own), Confidence: confidence}
}

// newIntervals returns the intervals of measurements that have several levels.
func newIntervals(m *measurements, confidence float64) *intervals {
	iv := &intervals{measurements: m, deviations: interval.Deviations(confidence), index: sync.OnceValue(m.newIndex)}
	// A cell's interval fails only if its own noise is too wide, or that of a stopped
	// block above it is too low. Sharing the chance of a miss among these covers it whichever
	// way the blocks fall.
	miss := 1 - confidence
	if cells := m.levels[len(m.levels)-1]; cells.sigma > 0 { // no block stops
		iv.reach = slices.Repeat([]float64{cells.at(confidence).OfSum(1)}, len(m.levels))
		return iv
	}
	// No sum of independent Laplace draws needs more deviations than a single one.
	// The variance is only estimated, so this aims at a fifth fewer misses.
	iv.deviations = max(iv.deviations, -math.Log(0.8*miss)/math.Sqrt2)
	for i, l := range m.levels {
		tail := pick(i == len(m.levels)-1, 0.8*miss/2, 0.2*miss/float64(len(m.levels)-1))
		// P(noise > r) = q^(r+1)/(1 + q), where q = exp(−budget).
		iv.reach = append(iv.reach, math.Ceil(-math.Log(tail*(1+exp(-l.rest)))/l.rest)-1)
	}
	return iv
}

// cell returns the interval of one cell. Of a cell inside a block that stopped,
// all that is known is that it holds no more than the block.
func (iv *intervals) cell(cell int) (low, high float64) {
	last := len(iv.levels) - 1
	if l := iv.levels[last]; l.state[cell] != unmeasured {
		return l.noisy[cell] - iv.reach[last], l.noisy[cell] + iv.reach[last]
	}
	for i := 0; ; i++ {
		l, block, stride := iv.levels[i], 0, 1
		for a, rest := len(iv.shape)-1, cell; a >= 0; a-- {
			block += l.blocks.Holding(a, rest%iv.shape[a]) * stride
			rest, stride = rest/iv.shape[a], stride*l.shape[a]
		}
		if l.state[block] == stopped {
			return 0, l.noisy[block] + iv.reach[i]
		}
	}
}

// sum returns the interval of the sum over a region. A stopped block that the
// region cuts counts in the high end and not in the low one.
func (iv *intervals) sum(region domain.Region) (low, high float64) {
	if region.Cells() == 1 {
		cell := 0
		for a, runs := range region[0] {
			cell = cell*iv.shape[a] + runs[0].Lo
		}
		return iv.cell(cell)
	}
	index := iv.index()
	cells, b := index.cells.Sum(region), index.bounds(region)
	width := func(b bound) float64 { return iv.deviations*math.Sqrt(max(b.variance, 0)) + 0.5 }
	return cells + b.low.shift - width(b.low), cells + b.high.shift + width(b.high)
}
