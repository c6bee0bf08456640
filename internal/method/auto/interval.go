package auto

import (
	"math"
	"slices"
	"sync"

	"github.com/dphist/dphist/domain"
	"github.com/dphist/dphist/internal/grid"
	"github.com/dphist/dphist/internal/interval"
	"github.com/dphist/dphist/internal/method"
	"github.com/dphist/dphist/internal/summed"
	"github.com/dphist/dphist/kernels"
)

// intervals gives intervals from measurements of several levels. They rest on
// no prior, so they hold whatever the estimate's bias. It is safe for concurrent use.
type intervals struct {
	*measurements
	reach      []float64 // by level, how far the noise of a final measurement may go
	deviations float64   // how far that of a sum may go
	// These are built when they are first needed.
	index    func() *sumIndex
	ceilings func() []float64
}

// at returns the law of a cell's noise, with its half-widths at a level.
func (w law) at(confidence float64) interval.Noise {
	return interval.Noise{Gaussian: w.sigma > 0, Scale: pick(w.sigma > 0, w.sigma, 1/w.own), Confidence: confidence}
}

// newIntervals returns the intervals of measurements that have several levels.
func newIntervals(m *measurements, confidence float64) *intervals {
	iv := &intervals{measurements: m, deviations: interval.Deviations(confidence), index: sync.OnceValue(m.newIndex)}
	iv.ceilings = sync.OnceValue(iv.findCeilings)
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

func (iv *intervals) CellIntervals(low, high, estimates []float64, from int) {
	iv.cells(low[:len(estimates)], high[:len(estimates)], from)
	kernels.HoldEach(low, high, estimates)
}

// cells gives the intervals of the cells from this one on. Of a cell inside a block that
// stopped, all that is known is that it holds no more than the block.
func (iv *intervals) cells(low, high []float64, from int) {
	l, reach := iv.levels[len(iv.levels)-1], iv.reach[len(iv.levels)-1]
	grid.Spread(l.inParent, high, from, iv.ceilings())
	noisy := l.noisy[from:][:len(low)]
	for i, s := range l.state[from:][:len(low)] {
		low[i] = 0
		if s != unmeasured {
			low[i], high[i] = noisy[i]-reach, noisy[i]+reach
		}
	}
}

// cell returns the interval of one cell.
func (iv *intervals) cell(cell int) (low, high float64) {
	var ends [2]float64
	iv.cells(ends[:1], ends[1:], cell)
	return ends[0], ends[1]
}

// findCeilings returns, for each block of the lowest level above the cells, the high end
// of the block that stopped and that holds it, if one does.
func (iv *intervals) findCeilings() []float64 {
	ceilings := []float64{0}
	for i, l := range iv.levels[:len(iv.levels)-1] {
		inherited := ceilings
		ceilings = make([]float64, len(l.state))
		grid.Spread(l.inParent, ceilings, 0, inherited)
		for j, s := range l.state {
			if s == stopped {
				ceilings[j] = l.noisy[j] + iv.reach[i]
			}
		}
	}
	return ceilings
}

func (iv *intervals) SumInterval(region domain.Region, estimate float64) (low, high float64) {
	low, high = iv.sum(region)
	return method.Holding(estimate, low, high)
}

func (iv *intervals) NoisyCells() *summed.Array { return iv.index().cells }

func (iv *intervals) IntervalFrom(region domain.Region, noisy, estimate float64) (low, high float64) {
	low, high = iv.sumFrom(region, noisy)
	return method.Holding(estimate, low, high)
}

// sum returns the interval of the sum over a region.
func (iv *intervals) sum(region domain.Region) (low, high float64) {
	if region.Cells() == 1 { // it needs no index
		return iv.sumFrom(region, 0)
	}
	return iv.sumFrom(region, iv.NoisyCells().Sum(region))
}

// sumFrom is sum, given that of the noisy cells. A stopped block that the region cuts
// counts in the high end and not in the low one.
func (iv *intervals) sumFrom(region domain.Region, noisy float64) (low, high float64) {
	if region.Cells() == 1 {
		cell := 0
		for a, runs := range region[0] {
			cell = cell*iv.shape[a] + runs[0].Lo
		}
		return iv.cell(cell)
	}
	b := iv.index().bounds(region)
	width := func(b bound) float64 { return iv.deviations*math.Sqrt(max(b.variance, 0)) + 0.5 }
	return noisy + b.low.shift - width(b.low), noisy + b.high.shift + width(b.high)
}
