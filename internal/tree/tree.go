// Package tree is least squares over nested blocks of cells, where every block
// of every level was measured once with the same variance. It sees noisy
// values only. Variances here are in units of one measurement's.
package tree

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/dphist/dphist/internal/grid"
	"github.com/dphist/dphist/kernels"
)

// A Tree is the cells of a shape and the levels of blocks above them. The blocks
// of the top level have no common root. It is safe for concurrent use.
type Tree struct {
	// Levels[l] groups the nodes of level l into those of level l+1; the cells are level 0.
	Levels []*grid.Blocks
	shape  []int
	// regular has, for each axis, how many levels from the bottom are cut in equal steps.
	regular []int

	// below[l][v] is the variance of the sum of the estimates of v's children, each
	// made from its own subtree. v is a node of level l+1.
	below func() [][]float64
	// leafVariances holds the final variance of the cells under each node of level 1.
	leafVariances func() []float64
}

const maxLevels = 64

// New returns the tree whose level l+1 is level l divided by cuts[l], one for each axis.
func New(shape []int, cuts [][]grid.Cut) (*Tree, error) {
	if len(cuts) == 0 || len(cuts) > maxLevels {
		return nil, fmt.Errorf("a tree must have from 1 to %d levels above its cells", maxLevels)
	}
	t := &Tree{shape: shape, regular: make([]int, len(shape))}
	for l, level := range cuts {
		for axis, n := range shape {
			if len(level) != len(shape) || !level[axis].Fits(n) {
				return nil, errors.New("a level of the tree does not fit the one below it")
			}
			if level[axis].Ends == nil && t.regular[axis] == l {
				t.regular[axis]++
			}
		}
		t.Levels = append(t.Levels, grid.New(shape, level))
		shape = t.Levels[len(t.Levels)-1].Coarse
	}
	t.below, t.leafVariances = sync.OnceValue(t.findBelow), sync.OnceValue(t.findLeafVariances)
	return t, nil
}

// withOwn is the variance of a node's estimate from its subtree: that of its
// children's sum, combined with its own measurement.
func withOwn(below float64) float64 { return below / (below + 1) }

func (t *Tree) findBelow() [][]float64 {
	below := [][]float64{t.Levels[0].Sizes()}
	for l, level := range t.Levels[1:] {
		sums := make([]float64, grid.Size(level.Coarse))
		inOrder(level, func(parent, child int) { sums[parent] += withOwn(below[l][child]) })
		below = append(below, sums)
	}
	return below
}

// Reconcile turns the measurements of each level, cells first, into the least
// squares estimates, in place.
func (t *Tree) Reconcile(ctx context.Context, y [][]float64) error {
	// Up: each node's estimate from its own subtree.
	below, childSums := t.below(), make([][]float64, len(t.Levels))
	for l, level := range t.Levels {
		sums, err := grid.Sum(ctx, level, y[l])
		if err != nil {
			return err
		}
		for v, sum := range sums {
			y[l+1][v] = sum + withOwn(below[l][v])*(y[l+1][v]-sum)
		}
		childSums[l] = sums
	}
	// Down: children share their parent's surplus in proportion to their variances.
	for l := len(t.Levels) - 1; l >= 0; l-- {
		surplus := childSums[l]
		for v, sum := range surplus {
			surplus[v] = (y[l+1][v] - sum) / below[l][v]
		}
		err := t.Levels[l].Tiles(ctx, surplus, func(lo, hi int, shares []float64) {
			for i := 0; l > 0 && i < len(shares); i++ {
				shares[i] *= withOwn(below[l-1][lo+i])
			}
			kernels.Accumulate(y[l][lo:hi], shares)
		})
		if err != nil {
			return err
		}
	}
	return nil
}
