package auto

import (
	"context"
	"sync"

	"github.com/dphist/dphist/internal/grid"
	"github.com/dphist/dphist/internal/large"
	"github.com/dphist/dphist/internal/summed"
)

// A sumIndex holds unbiased estimates of all blocks, arranged for sums over regions. Each is
// kept as its shift from the sum of the block's noisy cells. Shifts are no larger than the
// noise or a threshold, so their running sums lose nothing to a huge count.
//
// It takes 64 bytes for each block of the lowest level above the cells, 56 for each block
// above that, and after a few large sums 8 for each cell.
type sumIndex struct {
	*measurements
	cells *summed.Array
	// sums has each level's running sums, which are along every axis and start afresh in each parent.
	// A block has its shift and its variance and then, on the lowest level, its [node.terms].
	sums  [][]float64
	nodes [][]node // of the levels above the lowest
	walks sync.Pool
}

// The number of values in sums for a block that is whole, and for one that is cut.
const wholeWidth, cutWidth = 2, 6

// width returns the number of values in sums for each block of a level.
func (x *sumIndex) width(level int) int {
	return pick(level == len(x.nodes), wholeWidth+cutWidth, wholeWidth)
}

// A node says what a block adds to the bounds of a region that cuts it.
type node struct {
	// A block that stopped adds these to the high bound.
	stoppedCount, stoppedVariance float64
	// One that split corrects the bounds of its children, by [node.correct].
	gain, shrink, carry float64
}

// correct returns a bound on part of a block, given the one from its children alone.
func (n *node) correct(b bound) bound {
	c := b.covariance
	return bound{b.shift + n.gain*c, b.variance - n.shrink*c*c, n.carry * c}
}

// terms returns what [addCut] needs of a block whose children are cells, given
// the variance of their sum. Unlike nodes, the terms of many blocks can be added up.
func (n *node) terms(below float64) [cutWidth]float64 {
	return [...]float64{n.stoppedCount, n.stoppedVariance, n.gain * below, below, n.shrink * below * below, n.carry * below}
}

func (m *measurements) newIndex() *sumIndex {
	t, lowest := &workers{ctx: context.Background()}, len(m.levels)-2
	cells := m.levels[lowest+1]
	x := &sumIndex{measurements: m, cells: summed.New(cells.noisy, m.shape)}
	x.sums, x.nodes = make([][]float64, lowest+1), make([][]node, lowest)
	x.walks.New = func() any { return x.newWalk() }

	// Each block has the sum of its noisy cells, and its children's shift and variance.
	totals, variances := gather(t, cells.inParent, cells.noisy), cells.inParent.Sizes()
	shifts := make([]float64, len(totals))
	for j, noise := 0, cells.variance(); j < len(variances); j++ {
		variances[j] *= noise
	}
	for i := lowest; i >= 0; i-- {
		l, width := m.levels[i], x.width(i)
		x.sums[i] = large.Aligned[float64](width * len(totals))
		if i < lowest {
			x.nodes[i] = make([]node, len(totals))
		}
		noise := l.variance()
		for j, s := range l.state {
			var n node
			var all bound
			switch s {
			case stopped:
				n, all = l.stoppedNode(l.noisy[j])
			case split:
				n, all = l.splitNode(l.noisy[j], noise, totals[j], bound{shift: shifts[j], variance: variances[j]})
			}
			entry := x.sums[i][width*j:]
			entry[0], entry[1] = all.shift, all.variance
			switch {
			case i < lowest:
				x.nodes[i][j] = n
			case s != unmeasured:
				*(*[cutWidth]float64)(entry[wholeWidth:]) = n.terms(pick(s == split, variances[j], 0))
			}
			shifts[j], variances[j] = all.shift, all.variance
		}
		accumulate(x.sums[i], width, l.inParent)
		totals, shifts, variances = gather(t, l.inParent, totals), gather(t, l.inParent, shifts), gather(t, l.inParent, variances)
	}
	return x
}

// accumulate turns a table with width values for each child into running sums within each parent.
func accumulate(table []float64, width int, parents *grid.Blocks) {
	for a, n := range parents.Fine {
		stride := width * grid.Size(parents.Fine[a+1:])
		for rest := table; len(rest) > 0 && parents.Coarse[a] < n; rest = rest[n*stride:] {
			for p := range parents.Coarse[a] {
				run := rest[parents.Start(a, p)*stride : parents.Start(a, p+1)*stride]
				later := run[stride:]
				for k, before := range run[:len(later)] {
					later[k] += before
				}
			}
		}
	}
}

// trustSpan is how far above the threshold, in noise scales, a block is fully
// reconciled with its children.
const trustSpan = 10

// splitNode returns the node and the estimate of a block that split with the count y, whose
// noise has this variance. The estimate of its children is shifted from the sum of its cells.
//
// Least squares would be biased near the threshold, where a block has children
// only if its noise is positive. So the reconciliation fades in slowly from there,
// and Stein's identity, E[noise·f] ≈ variance·E[f′], removes what bias is left.
func (l *level) splitNode(y, noise, cells float64, children bound) (node, bound) {
	trust, inverse := ramp((y-float64(l.threshold))*l.own, 0, trustSpan), 1/(noise+children.variance)
	gap := trust*(y-cells-children.shift) - pick(trust < 1, noise*l.own/trustSpan, 0)
	k := noise * inverse * trust
	return node{gain: gap * inverse, shrink: trust * (2 - trust) * inverse, carry: k * (2 - trust)},
		bound{shift: y - cells - noise*inverse*gap, variance: (1-k)*(1-k)*noise + k*k*children.variance}
}

// stoppedNode returns the node and the estimate of a block that stopped and released u.
func (l *level) stoppedNode(u float64) (node, bound) {
	mean, variance := l.meanBlurred(u)
	// Given that it stopped, a block near the threshold is likely to have read low.
	most := u + exp(-max(float64(l.threshold)-u, 0)*l.own)/l.own
	return node{stoppedCount: most, stoppedVariance: variance}, bound{shift: mean, variance: variance}
}

// meanBlurred returns the mean of the blurred count v of a block that stopped and
// released u, and an unbiased estimate of that mean's variance.
//
// The released counts are biased: a block that stopped had its blur taken off, and
// that blur was negative more often than not. But v is unbiased, and so is its
// mean given what was released.
func (l *level) meanBlurred(u float64) (mean, meanVariance float64) {
	q, noise := exp(-l.own), variance(l.own)
	// Past any point, a tail of the blur is geometric.
	excess := pick(l.own < 1e-3, 1/l.own-0.5, q/(1-q))
	spread := excess * (1 + excess)
	room := float64(l.threshold) - u // the blur was less than this
	if room <= 0 {
		return u + room - 1 - excess, max(noise-spread, variance(l.rest))
	}
	blurred := 1 - variance(l.rest)/noise
	tail, beyond := blurred*exp(-l.own*room)/(1+q), room+excess
	shift := -tail * beyond / (1 - tail)
	square := (blurred*noise - tail*(beyond*beyond+spread)) / (1 - tail)
	return u + shift, max(noise-(square-shift*shift), variance(l.rest))
}
