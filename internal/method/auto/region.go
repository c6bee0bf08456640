package auto

import (
	"math"

	"github.com/dphist/dphist/domain"
	"github.com/dphist/dphist/internal/grid"
)

// A bound estimates a sum over part of some blocks, as a shift from the sum of the noisy cells
// there. It has a variance, and a covariance with the estimate of those blocks in full.
type bound struct{ shift, variance, covariance float64 }

func (b *bound) add(other bound) {
	b.shift += other.shift
	b.variance += other.variance
	b.covariance += other.covariance
}

// bounds is a bound that leaves out the stopped blocks that a region cuts, and one that counts them.
type bounds struct{ low, high bound }

// addWhole adds to each parent its children between some corners of running sums.
func addWhole(parents []cutBlock, sums []float64, width int, corners []corner) {
	for i := range parents {
		p := &parents[i]
		var shift, variance float64
		for _, c := range corners {
			at := width * (p.lastChild - c.back)
			shift += c.sign * sums[at]
			variance += c.sign * sums[at+1]
		}
		p.sum.low.add(bound{shift, variance, variance})
		p.sum.high.add(bound{shift, variance, variance})
	}
}

// addCut is [addWhole] for a fraction of each child, on the lowest level. It does
// [node.correct] for all of them at once: cells are independent and alike, so the
// variance and the covariance of those inside are that fraction of the variance of all.
func addCut(parents []cutBlock, sums []float64, corners []corner, fraction float64) {
	const width = wholeWidth + cutWidth
	for i := range parents {
		p := &parents[i]
		var stoppedCount, stoppedVariance, gain, below, shrink, carry float64
		for _, c := range corners {
			at := width * (p.lastChild - c.back)
			terms := sums[at+wholeWidth : at+width : at+width]
			stoppedCount += c.sign * terms[0]
			stoppedVariance += c.sign * terms[1]
			gain += c.sign * terms[2]
			below += c.sign * terms[3]
			shrink += c.sign * terms[4]
			carry += c.sign * terms[5]
		}
		part := bound{fraction * gain, fraction * (below - fraction*shrink), fraction * carry}
		p.sum.low.add(part)
		p.sum.high.add(bound{part.shift + stoppedCount, part.variance + stoppedVariance, part.covariance + stoppedVariance})
	}
}

// bounds returns those of the sum over a region.
func (x *sumIndex) bounds(region domain.Region) bounds {
	w := x.walks.Get().(*walk)
	defer x.walks.Put(w)
	top := &w.slabs[0]
	w.region, top.parts, top.blocks[0].sum = region, top.parts[:0], bounds{}
	for box := range region {
		top.parts = append(top.parts, part{box, 1})
	}
	w.divide(0, 0, 1, top.parts, lastCorner)
	return top.blocks[0].sum
}

// A walk goes down the levels along a region's border. It divides a level into slabs: boxes
// of blocks that the region covers alike. A range makes at most three on each axis.
//
// Running sums give a slab that is wholly inside, and any slab of the lowest level. A cut slab
// of a higher level is divided again, on the level below, for all of its blocks at once.
type walk struct {
	*sumIndex
	region domain.Region
	slabs  []slab // the one at hand on each level, after one that is the whole table
}

type slab struct {
	sides  []side     // one for each axis
	parts  []part     // the boxes that reach it, once it is to be divided
	blocks []cutBlock // the same, in row-major order
}

// A side is a slab's run of blocks on one axis. Its parts and corners take in the axes up to that one.
type side struct {
	domain.Run
	parts   []part
	corners []corner
}

// A part is a box that reaches a slab, with how many cells of the slab's first block it covers.
type part struct{ box, cells int }

// A corner is an entry of running sums, so far back from a parent's last child. A slab's corners
// are the same in each of its parents, because it is all of them along any axis that has several.
type corner struct {
	back int
	sign float64
}

var lastCorner = []corner{{0, 1}}

// A cutBlock is a block above the lowest level, with the bounds of its children so far.
type cutBlock struct {
	index, lastChild int // in their levels
	parent           int // among the blocks of the slab above
	sum              bounds
}

func (x *sumIndex) newWalk() *walk {
	w := &walk{sumIndex: x, slabs: make([]slab, len(x.levels))}
	for i := range w.slabs {
		w.slabs[i].sides = make([]side, len(x.shape))
	}
	for a := range x.shape {
		w.slabs[0].sides[a].Hi = 1
	}
	w.slabs[0].blocks = []cutBlock{{lastChild: grid.Size(x.levels[0].shape) - 1}}
	return w
}

// divide adds to each block of the slab above the bounds of its children, which are on this level.
// The axes before a have settled the parts, the corners, and a factor of a child's size.
func (w *walk) divide(depth, a, size int, parts []part, corners []corner) {
	l, above, s := w.levels[depth], &w.slabs[depth], &w.slabs[depth+1].sides[a]
	first, end := l.inParent.Start(a, above.sides[a].Lo), l.inParent.Start(a, above.sides[a].Hi)
	limit := l.blocks.Start(a, end)
	for s.Lo = first; s.Lo < end; s.Lo = s.Hi {
		block := domain.Run{Lo: l.blocks.Start(a, s.Lo), Hi: l.blocks.Start(a, s.Lo+1)}
		edge, inside := limit, 0
		s.parts = s.parts[:0]
		for _, p := range parts {
			covered, changes := overlap(w.region[p.box][a], block)
			edge = min(edge, changes)
			if covered > 0 {
				s.parts, inside = append(s.parts, part{p.box, p.cells * covered}), inside+p.cells*covered
			}
		}
		switch {
		case edge == limit:
			s.Hi = end
		case edge <= block.Hi:
			s.Hi = s.Lo + 1
		default:
			s.Hi = l.blocks.Holding(a, edge)
		}
		if inside == 0 {
			continue
		}
		s.corners = s.corners[:0]
		for _, c := range corners {
			back := c.back*l.shape[a] + end
			s.corners = append(s.corners, corner{back - s.Hi, c.sign})
			if s.Lo > first {
				s.corners = append(s.corners, corner{back - s.Lo, -c.sign})
			}
		}
		switch cells := size * (block.Hi - block.Lo); {
		case a < len(w.shape)-1:
			w.divide(depth, a+1, cells, s.parts, s.corners)
		case inside == cells:
			addWhole(above.blocks, w.sums[depth], w.width(depth), s.corners)
		case depth == len(w.nodes):
			addCut(above.blocks, w.sums[depth], s.corners, float64(inside)/float64(cells))
		default:
			w.descend(depth, s.parts)
		}
	}
}

// descend adds a cut slab to its parents, by way of its children.
func (w *walk) descend(depth int, parts []part) {
	s, parents := &w.slabs[depth+1], w.slabs[depth].blocks
	s.blocks, s.parts = s.blocks[:0], s.parts[:0]
	if w.list(depth, 0, 0, 0, 0) {
		for _, p := range parts {
			s.parts = append(s.parts, part{p.box, 1})
		}
		w.divide(depth+1, 0, 1, s.parts, lastCorner)
	}
	for i := range s.blocks {
		b := &s.blocks[i]
		n, sum := &w.nodes[depth][b.index], &parents[b.parent].sum
		sum.low.add(n.correct(b.sum.low))
		sum.high.add(n.correct(b.sum.high))
		sum.high.add(bound{n.stoppedCount, n.stoppedVariance, n.stoppedVariance})
	}
}

// list appends the blocks of the slab at hand, and reports whether any of them split. The
// axes before a have settled the start of each number of a [cutBlock].
func (w *walk) list(depth, a, index, lastChild, parent int) (anySplit bool) {
	l, below, s := w.levels[depth], w.levels[depth+1], &w.slabs[depth+1]
	blocks, parents := s.sides[a].Run, w.slabs[depth].sides[a].Run
	index, lastChild, parent = index*l.shape[a], lastChild*below.shape[a]-1, parent*(parents.Hi-parents.Lo)-parents.Lo
	for i, p := blocks.Lo, parents.Lo; i < blocks.Hi; i++ {
		if i == l.inParent.Start(a, p+1) {
			p++
		}
		last := lastChild + below.inParent.Start(a, i+1)
		if a < len(w.shape)-1 {
			anySplit = w.list(depth, a+1, index+i, last, parent+p) || anySplit
			continue
		}
		s.blocks = append(s.blocks, cutBlock{})
		b := &s.blocks[len(s.blocks)-1] // filling it in place is far quicker than copying it
		b.index, b.lastChild, b.parent = index+i, last, parent+p
		anySplit = anySplit || l.state[index+i] == split
	}
	return anySplit
}

// overlap returns how many bins of span the runs cover, and the first place after
// its start where one of them begins or ends, or math.MaxInt.
func overlap(runs []domain.Run, span domain.Run) (covered, changes int) {
	for len(runs) > 1 && runs[len(runs)/2-1].Hi <= span.Lo {
		runs = runs[len(runs)/2:]
	}
	changes = math.MaxInt
	for _, r := range runs {
		if r.Hi <= span.Lo {
			continue
		}
		covered += max(min(r.Hi, span.Hi)-max(r.Lo, span.Lo), 0)
		changes = min(changes, pick(r.Lo > span.Lo, r.Lo, r.Hi))
		if r.Hi >= span.Hi {
			break
		}
	}
	return covered, changes
}
