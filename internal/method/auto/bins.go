package auto

import (
	"encoding/binary"
	"math"

	"github.com/dphist/dphist/internal/large"
	"github.com/dphist/dphist/kernels"
)

const (
	noBin      = 255 // the bin of a block that was not measured
	rowLength  = noBin + 1
	fewBins    = 128     // more than a level has for one kind of block
	leastGuess = 0x1p-10 // in noise units; the classes of guesses start here
	guessSteps = 2       // classes to an octave
)

// A binning rounds the noisy counts of a level. It is in noise units: counts times the level's own budget.
type binning struct {
	unit     float64 // one count
	step     float64 // the width of a bin
	offset   float64 // see middle
	bins     int     // for split blocks; those of stopped blocks follow
	negative int     // bins below that of 0. Under Laplace noise, a negative count says no more than 0.
}

func newBinning(noise law) binning {
	b := binning{unit: noise.own, step: noise.own * math.Ceil(0.22/noise.own)}
	b.offset = b.unit / 2 * (1 - math.Mod(math.Round(b.step/b.unit), 2))
	if noise.sigma > 0 {
		b.negative = int(3*noise.sigma*b.unit/b.step) + 1 // the first bin takes the thousandth that falls below
	}
	b.bins = b.negative + int(topValue/b.step) + 1
	return b
}

// middle returns the mean of the whole counts in a bin. Halves round up, so an
// even number of them is off centre.
func (b *binning) middle(bin int) float64 {
	y := float64(bin-b.negative)*b.step - b.offset
	return pick(b.negative > 0, y, max(y, 0))
}

// top returns the count of the last bin, which takes all greater ones.
func (b *binning) top() float64 { return float64(b.bins-1-b.negative) * b.step }

// passRange returns the counts between which an estimate goes over to the noisy count. Those in the last bin pass through.
func (b *binning) passRange() (from, to float64) {
	return min(passFrom, b.top()-b.step), min(passAt, b.top())
}

// passing returns the share that a noisy count has in its estimate.
func (b *binning) passing(y float64) float64 {
	from, to := b.passRange()
	return ramp(y, from, to)
}

// A binned is a level with the bin of each block.
type binned struct {
	*level
	bin []uint8
	// rows is the sum of the noisy counts, or its noise where that is more.
	rows float64
}

func (l *level) binned(t *workers) binned {
	n, b := len(l.noisy), newBinning(l.law)
	bins := large.Unset[uint8](n)
	sum := t.total(n, func(lo, hi int) float64 {
		kernels.LinearBins(bins[lo:hi], l.noisy[lo:], b.unit/b.step, float64(b.negative)+0.5, float64(b.bins-1))
		if l.state != nil {
			addStates(bins[lo:hi], l.state[lo:hi], b.bins)
		}
		return kernels.SumFloats(l.noisy[lo:hi])
	})
	noise := pick(l.sigma > 0, l.variance(), variance(l.rest))
	return binned{l, bins, max(sum, leastTotal*math.Sqrt(float64(n)*noise))}
}

// addStates moves stopped blocks to their own bins, which start at stoppedFrom, and unmeasured
// ones to noBin. Those are in bin 0, since they have the count 0 and Laplace noise.
func addStates(bins []uint8, states []state, stoppedFrom int) {
	offsets := func(s uint64) uint64 { // of eight states at once
		const ones = 0x0101010101010101
		return (s>>1&ones)*uint64(stoppedFrom) + (^(s|s>>1)&ones)*noBin
	}
	for ; len(states) >= 8 && len(bins) >= 8; states, bins = states[8:], bins[8:] {
		binary.LittleEndian.PutUint64(bins, binary.LittleEndian.Uint64(bins)+offsets(binary.LittleEndian.Uint64(states)))
	}
	for i, s := range states {
		bins[i] += uint8(offsets(uint64(s)))
	}
}

// A classing holds the class of each block. Where it is nil, all are in class 0.
type classing []uint8

var classZero [grain]uint8

// of returns the classes of at most a grain of blocks.
func (c classing) of(lo, hi int) []uint8 {
	if c == nil {
		return classZero[:hi-lo]
	}
	return c[lo:hi]
}

// classesOf sorts the blocks of a level by what is expected of each.
func (l *level) classesOf(t *workers, guess []float32) classing {
	class := large.Unset[uint8](len(l.noisy))
	t.run(len(class), 1, func(lo, hi int) {
		kernels.LogBins(class[lo:hi], guess[lo:], float32(l.own/leastGuess), 1, guessSteps, classes-1)
	})
	return class
}

// guessOf returns the guess in the middle of a class, in noise units.
func guessOf(class int) float64 { return leastGuess * (unlog((float64(class)+0.5)/guessSteps) - 1) }
