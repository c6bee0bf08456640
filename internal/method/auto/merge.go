package auto

import (
	"math"
	"slices"

	"github.com/dphist/dphist/internal/grid"
	"github.com/dphist/dphist/internal/marginal/lattice"
)

const (
	// ways is the most axes of a margin that is modelled or mended.
	ways = 3
	// Bins are merged until the margins have no more values than mostTerms, and the table's
	// cells times its margins are within mostWork. So neither job grows with the cells.
	mostTerms, mostWork = 1 << 14, 1 << 23
)

// mergedSide returns the side of the blocks in which a level is modelled and mended. It halves
// the longest axis in turn. Neighbouring labels are unrelated, so they are merged late, and
// only to keep within the limits. Ordered bins are also merged until they hold enough rows.
// signal is the rows, in deviations of the noise.
func mergedSide(shape []int, ordered []bool, signal float64) []int {
	wanted := signal / rowsPerTerm
	if len(varying(shape)) < ways {
		wanted = math.Sqrt(float64(grid.Size(shape))) // enough for ranges
	}
	side := divided(shape, shape)
	for {
		merged := divided(shape, side)
		fits := termsIn(merged, math.MaxInt) <= mostTerms && grid.Size(merged) <= mostWork/termsIn(merged, 2)
		longest, most := -1, 0
		for a, n := range merged {
			if length := (n - 1) * pick(ordered[a], 4, 1); length > most && (!fits || ordered[a] && n > 8) {
				longest, most = a, length
			}
		}
		if longest < 0 || fits && float64(termsIn(merged, math.MaxInt)) <= wanted {
			return side
		}
		side[longest] = min(2*side[longest], shape[longest])
	}
}

// termsIn returns how many free values the margins of a shape have, if no axis has more than
// so many bins. With 2, that is the number of margins.
func termsIn(shape []int, bins int) (sum int) {
	terms := [ways + 1]int{1} // by the number of their axes
	for _, n := range shape {
		for k := ways; k > 0; k-- {
			terms[k] += terms[k-1] * (min(n, bins) - 1)
		}
	}
	for _, n := range terms {
		sum += n
	}
	return sum
}

// varying returns the axes that have more than one bin.
func varying(shape []int) (axes lattice.Set) {
	for a, n := range shape {
		if n > 1 {
			axes = append(axes, a)
		}
	}
	return axes
}

// marginOn returns the blocks whose sums are the margin on some axes.
func marginOn(shape []int, axes ...int) *grid.Blocks {
	side := slices.Clone(shape)
	for _, a := range axes {
		side[a] = 1
	}
	return grid.Regular(shape, side)
}
