// Package summed adds up regions of an array, in a time that does not grow with their size.
package summed

import (
	"math"
	"sync"
	"sync/atomic"

	"github.com/dphist/dphist/domain"
	"github.com/dphist/dphist/internal/large"
	"gonum.org/v1/gonum/floats"
)

// An Array is values in row-major order, which must not change. It is safe for
// concurrent use.
//
// It adds cells one by one until that has cost as much as a table of running sums
// would, and then builds the table. Both ways add whole multiples of one small unit,
// so they agree exactly. Whole values sum exactly, and zeros sum to zero.
type Array struct {
	values []float64
	shape  []int

	scanned               atomic.Int64 // cells added one by one
	findScale, buildTable sync.Once
	units                 float64
	running               []int64
}

// New does no work on the values.
func New(values []float64, shape []int) *Array { return &Array{values: values, shape: shape} }

// scale returns the number of units in 1. That is 0 if the values are too large for
// units, or not finite, and then they are added in floats.
func (a *Array) scale() float64 {
	a.findScale.Do(func() {
		if norm := floats.Norm(a.values, 1); norm < 1<<62 {
			_, exponent := math.Frexp(max(norm, 1))
			a.units = math.Ldexp(1, 62-exponent)
		}
	})
	return a.units
}

// table returns a 0, and then each cell's sum with all that are before it on every axis.
func (a *Array) table() []int64 {
	a.buildTable.Do(func() {
		a.running = large.Make[int64](1 + len(a.values))
		accumulate(a.running[1:], a.values, a.shape, a.scale())
	})
	return a.running
}

// Holds reports whether these are the array's values, and not just equal to them.
func (a *Array) Holds(values []float64) bool {
	return len(values) == len(a.values) && (len(values) == 0 || &values[0] == &a.values[0])
}

func toUnits(value, scale float64) int64 { return int64(math.RoundToEven(value * scale)) }

func accumulate(table []int64, values []float64, shape []int, scale float64) {
	stride := len(table) / shape[0]
	if stride == 1 {
		var sum int64
		for i, v := range values[:len(table)] {
			sum += toUnits(v, scale)
			table[i] = sum
		}
		return
	}
	for start := 0; start < len(table); start += stride {
		slab := table[start : start+stride]
		accumulate(slab, values[start:], shape[1:], scale)
		if start > 0 {
			for i, before := range table[start-stride : start][:len(slab)] {
				slab[i] += before
			}
		}
	}
}

// A region of at most this many cells is added in floats, so one cell is its very value.
const fewCells = 16

// Sum returns the sum of a region's cells.
func (a *Array) Sum(region domain.Region) float64 {
	if region.Cells() <= fewCells || a.scale() == 0 {
		var sum float64
		for _, box := range region {
			eachRun(box, a.shape, 0, func(lo, hi int) { sum += floats.Sum(a.values[lo:hi]) })
		}
		return sum
	}
	scale, units := a.scale(), int64(0)
	for _, box := range region {
		if cells := box.Cells(); corners(box) < float64(cells) && a.earnsTable(cells) {
			units += fromCorners(a.table()[1:], a.shape, box, 0)
			continue
		}
		eachRun(box, a.shape, 0, func(lo, hi int) {
			for _, v := range a.values[lo:hi] {
				units += toUnits(v, scale)
			}
		})
	}
	return float64(units) / scale
}

// earnsTable notes that these cells are wanted, and reports whether the table pays by now.
func (a *Array) earnsTable(cells int) bool {
	price := 2 * int64(len(a.values))
	return a.scanned.Load() > price || a.scanned.Add(int64(cells)) > price
}

// eachRun visits the flat indexes of a box's cells, a run at a time. at is 0, or the
// flat index over the axes that come before shape.
func eachRun(box domain.Box, shape []int, at int, visit func(lo, hi int)) {
	at *= shape[0]
	for _, run := range box[0] {
		if len(shape) == 1 {
			visit(at+run.Lo, at+run.Hi)
			continue
		}
		for i := run.Lo; i < run.Hi; i++ {
			eachRun(box[1:], shape[1:], at+i, visit)
		}
	}
}

// corners returns how many entries of the table a box needs.
func corners(box domain.Box) float64 {
	product := 1.0
	for _, runs := range box {
		product *= float64(2*len(runs) - 1 + min(runs[0].Lo, 1))
	}
	return product
}

func fromCorners(table []int64, shape []int, box domain.Box, at int) (units int64) {
	if len(box) == 0 {
		return table[at]
	}
	at *= shape[0]
	for _, run := range box[0] {
		units += fromCorners(table, shape[1:], box[1:], at+run.Hi-1)
		if run.Lo > 0 {
			units -= fromCorners(table, shape[1:], box[1:], at+run.Lo-1)
		}
	}
	return units
}
