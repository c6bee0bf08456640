package synthetic

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/dphist/dphist/internal/marginal/cube"
)

// maxRows is the most rows that can be asked for. Up to there, floats count exactly.
const maxRows = 1 << 50

// rowsFor returns the whole number of rows nearest to a noisy total.
func rowsFor(total float64) int64 { return int64(math.Round(min(max(total, 0), maxRows))) }

// nonNegative returns the nearest counts with the same total and none below zero.
// Raising the negative ones alone would add rows wherever there is only noise.
func nonNegative(counts []float64) []float64 {
	total := cube.Sum(counts)
	if slices.Min(counts) >= 0 {
		return counts
	}
	// The cut rises to its final value in a few passes (Michelot 1986). With no
	// positive total to keep, the cells above zero are all that there is to go on.
	cut := 0.0
	for total > 0 {
		var sum, above float64
		for _, count := range counts {
			if count > cut {
				sum, above = sum+count, above+1
			}
		}
		next := (sum - total) / above
		if !(next > cut) {
			break
		}
		cut = next
	}
	kept := make([]float64, len(counts))
	for i, count := range counts {
		kept[i] = max(count-cut, 0)
	}
	return kept
}

// apportion sets dst to whole numbers that add up to n, in proportion to the
// weights, or evenly if all are zero. It is systematic sampling: each number, and
// each sum of neighbours, is right on average and off by less than 1.
func apportion[T float32 | float64](dst []int64, weights []T, n int64, random *rand.Rand) {
	total, last := 0.0, len(weights)-1
	for _, w := range weights {
		total += float64(w)
	}
	for total > 0 && weights[last] == 0 {
		last--
	}
	clear(dst)
	// The offset stays clear of 0 and 1, lest rounding error move a whole count.
	carried, scale, left := 0.001+0.998*random.Float64(), float64(n)/total, n
	for i, w := range weights[:last] {
		if total > 0 {
			carried += float64(w) * scale
		} else {
			carried += float64(n) / float64(len(weights))
		}
		dst[i] = min(int64(carried), left)
		carried, left = carried-math.Floor(carried), left-dst[i]
	}
	dst[last] = left
}

// fromCells returns n rows of a dense table, or as many as its total if n is negative.
func fromCells(shape []int, counts []float64, n int64, seed uint64) *Rows {
	if n < 0 {
		n = rowsFor(cube.Sum(counts))
	}
	lengths := make([]int64, len(counts))
	if n > 0 {
		apportion(lengths, nonNegative(counts), n, newRandom(seed, drawing))
	}
	return newRows(len(shape), lengths, func(columns [][]int32, cells []int32) {
		for axis := len(shape) - 1; axis > 0; axis-- {
			bins, n := columns[axis][:len(cells)], uint32(shape[axis])
			for i, cell := range cells {
				bins[i], cells[i] = int32(uint32(cell)%n), int32(uint32(cell)/n)
			}
		}
		copy(columns[0], cells)
	}, seed)
}

// unravel sets dst to the bins of a cell.
func unravel(dst []int32, shape []int, cell int) {
	for axis, n := range slices.Backward(shape) {
		dst[axis], cell = int32(cell%n), cell/n
	}
}
