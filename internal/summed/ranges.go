package summed

import (
	"github.com/dphist/dphist/domain"
	"github.com/dphist/dphist/kernels"
	"gonum.org/v1/gonum/floats"
)

// A Range is a region of one box, which has one run on each axis. Set reuses its memory.
type Range struct {
	region domain.Region
	runs   []domain.Run
}

// NewRange returns a range over this many axes.
func NewRange(axes int) Range {
	r := Range{domain.Region{make(domain.Box, axes)}, make([]domain.Run, axes)}
	for axis := range axes {
		r.region[0][axis] = r.runs[axis : axis+1]
	}
	return r
}

// Set returns the region from the first bins of lo to those of hi, good until the next call.
func (r Range) Set(lo, hi []int) domain.Region {
	for axis := range r.runs {
		r.runs[axis] = (domain.Run{Lo: lo[axis], Hi: hi[axis]})
		if lo[axis] == hi[axis] {
			return nil
		}
	}
	return r.region
}

// FirstOutside returns the first place in lo and hi that does not have 0 ≤ lo ≤ hi ≤ the
// length of its axis, or −1. They have a bin of each axis for each range.
func FirstOutside(shape, lo, hi []int) int {
	axis := 0
	for k, end := range hi[:len(lo)] {
		if outside(lo[k], end, shape[axis]) {
			return k
		}
		axis++
		if axis == len(shape) {
			axis = 0
		}
	}
	return -1
}

func outside(lo, hi, n int) bool { return uint(hi) > uint(n) || uint(lo) > uint(hi) }

const (
	// A batch reads a few corners of each of its ranges in turn, so that the reads overlap.
	batchSize = 256
	// With more axes, most ranges have fewer cells than corners.
	maxBatchAxes = 6
)

// SumRanges sets each of dst to the sum of a range, as [Array.Sum] would. lo and hi have a bin
// of each axis for each range. It gives up, and reports false, where [FirstOutside] finds one.
func (a *Array) SumRanges(dst []float64, lo, hi []int) bool {
	if len(a.shape) == 1 && a.earnsTable(0) && a.scale() != 0 {
		return a.sumRuns(dst, lo, hi)
	}
	if FirstOutside(a.shape, lo, hi) >= 0 {
		return false
	}
	axes, one := len(a.shape), NewRange(len(a.shape))
	wanted := 0
	for i := 0; i < len(dst) && !a.earnsTable(0) && wanted <= 2*len(a.values); i++ {
		wanted += one.Set(lo[i*axes:], hi[i*axes:]).Cells()
	}
	switch {
	case axes > maxBatchAxes || !a.earnsTable(wanted) || a.scale() == 0:
		for i := range dst {
			dst[i] = a.Sum(one.Set(lo[i*axes:], hi[i*axes:]))
		}
	case axes == 1:
		a.sumRuns(dst, lo, hi)
	default:
		a.sumBoxes(dst, lo, hi, one)
	}
	return true
}

// sumRuns is [Array.SumRanges] on one axis, from the table. It waits only for memory, so
// even the check of the ends would show if it had a pass of its own.
func (a *Array) sumRuns(dst []float64, lo, hi []int) bool {
	table, unit := a.table(), 1/a.scale()
	lo, hi = lo[:len(dst)], hi[:len(dst)]
	for i := 0; i < len(dst); i++ {
		for ; i < len(dst); i++ { // with no call in it, this loop stays in registers
			from, to := lo[i], hi[i]
			if uint(to) >= uint(len(table)) || uint(from) >= uint(len(table)) || to-from <= fewCells {
				break
			}
			dst[i] = float64(table[to]-table[from]) * unit
		}
		switch {
		case i == len(dst):
		case outside(lo[i], hi[i], len(a.values)):
			return false
		default:
			dst[i] = floats.Sum(a.values[lo[i]:hi[i]])
		}
	}
	return true
}

// sumBoxes is [Array.SumRanges] on several axes, from the table.
func (a *Array) sumBoxes(dst []float64, lo, hi []int, one Range) {
	axes, unit := len(a.shape), 1/a.scale()
	b := batch{table: a.table()[1:], axes: axes}
	for ; len(dst) > 0; dst, lo, hi = dst[b.size:], lo[b.size*axes:], hi[b.size*axes:] {
		b.size = min(len(dst), batchSize)
		b.start(a.shape, lo, hi)
		b.add(0, false)
		for i, units := range b.units[:b.size] {
			dst[i] = float64(units) * unit
			if uint(b.cells[i]-1) < fewCells {
				dst[i] = a.Sum(one.Set(lo[i*axes:], hi[i*axes:]))
			}
		}
	}
}

type batch struct {
	table      []int64
	axes, size int
	cells      [batchSize]int
	units      [batchSize]int64
	// A corner's place in the table is the sum, over the axes, of the offset of the range's low
	// or high end. An end at the start of an axis makes it negative, and so the corner counts as 0.
	low, high [maxBatchAxes][batchSize]int
	// at[axis] has each range's corner over the axes before that one.
	at [maxBatchAxes][batchSize]int
}

// start takes the first ranges of lo and hi.
func (b *batch) start(shape, lo, hi []int) {
	cells := b.cells[:b.size]
	for i := range cells {
		cells[i], b.units[i] = 1, 0
	}
	for axis, stride := b.axes-1, 1; axis >= 0; axis, stride = axis-1, stride*shape[axis] {
		low, high, farBack := b.low[axis][:len(cells)], b.high[axis][:len(cells)], -len(b.table)
		for i := range cells {
			from, to := lo[i*len(shape)+axis]-1, hi[i*len(shape)+axis]-1
			cells[i] *= to - from
			low[i], high[i] = from*stride+from>>63&farBack, to*stride+to>>63&farBack
		}
	}
}

// add adds all corners that continue those over the axes before this one, or subtracts them.
func (b *batch) add(axis int, subtract bool) {
	at, low, high := b.at[axis][:b.size], b.low[axis][:b.size], b.high[axis][:b.size]
	if subtract {
		low, high = high, low
	}
	if axis == b.axes-1 {
		kernels.AddDifferences(b.units[:b.size], at, high, low, b.table)
		return
	}
	next := b.at[axis+1][:len(at)]
	for side, offsets := range [][]int{high, low} {
		for i, offset := range offsets[:len(at)] {
			next[i] = at[i] + offset
		}
		b.add(axis+1, side == 1)
	}
}
