// Package auto is the default method. It measures the cells, or nested blocks from the
// top down, and denoises each level under a prior learned from that level's noisy counts.
// Then it reconciles the levels, or mends the sums of the cells.
//
// [mechanism.measure] alone sees true counts. The estimate and the intervals are computed
// from the [measurements] that it releases.
package auto

import (
	"math"
	"slices"

	"github.com/dphist/dphist/internal/grid"
	"github.com/dphist/dphist/internal/large"
)

// measurements are the noisy outputs of [mechanism.measure], and are safe to publish.
type measurements struct {
	shape  []int
	levels []*level // from the top down; the last is the cells
}

// A state says what became of a block.
type state = uint8

const (
	unmeasured state = iota // it lies inside a block that stopped
	split                   // it has the noise of its level's own budget; cells count as split
	stopped                 // it has the noise of all the budget that was left
)

// A law is that of the noise on a level.
type law struct {
	// Under Laplace noise, own is the level's budget, and rest is that plus the budgets below.
	// Gaussian noise is given the budgets of Laplace noise that is about as wide.
	own, rest float64
	sigma     float64 // of Gaussian noise, and else 0
}

func gaussianLaw(sigma float64) law { return law{gaussianUnits / sigma, gaussianUnits / sigma, sigma} }

// variance returns that of a cell, or of a block that split.
func (w law) variance() float64 {
	switch {
	case w.sigma == 0:
		return variance(w.own)
	case w.sigma >= 1: // the lattice changes it by under 10⁻⁶
		return w.sigma * w.sigma
	}
	sum, mass := 0.0, 1.0
	for k := 1.0; k < 8; k++ {
		weight := 2 * exp(-k*k/(2*w.sigma*w.sigma))
		sum, mass = sum+weight*k*k, mass+weight
	}
	return sum / mass
}

// neverStop is the threshold of a level whose blocks all split.
const neverStop = math.MinInt64

// A level is a grid of blocks: equal ones that are cut off at the border, or the groups of a hierarchy.
type level struct {
	law
	blocks    *grid.Blocks // of the cells
	shape     []int        // of the grid
	inParent  *grid.Blocks
	threshold int64
	noisy     []float64 // 0 where unmeasured
	state     []state   // nil where the cells are the only level
}

// lowest returns the blocks of the last level so far, or else the one block of all cells.
func (m *measurements) lowest() *grid.Blocks {
	if len(m.levels) == 0 {
		return grid.Regular(m.shape, m.shape)
	}
	return m.levels[len(m.levels)-1].blocks
}

// appendLevel adds a level with no values yet, whose blocks must nest in the lowest. They
// are marked split where their parent has split, and else unmeasured.
func (m *measurements) appendLevel(t *workers, blocks *grid.Blocks, noise law, threshold int64) *level {
	l := &level{law: noise, blocks: blocks, shape: blocks.Coarse, threshold: threshold}
	n := grid.Size(l.shape)
	l.inParent, _ = blocks.Within(m.lowest())
	inherited := []state{split}
	if len(m.levels) > 0 {
		inherited = slices.Clone(m.levels[len(m.levels)-1].state)
		for i := range inherited {
			inherited[i] &= split
		}
	}
	if len(m.levels) > 0 || n < grid.Size(m.shape) {
		l.state = large.Unset[state](n)
		t.run(n, 1, func(lo, hi int) { grid.Spread(l.inParent, l.state[lo:hi], lo, inherited) })
	}
	m.levels = append(m.levels, l)
	return l
}
