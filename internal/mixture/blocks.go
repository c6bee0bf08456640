package mixture

import (
	"cmp"
	"slices"

	"github.com/dphist/dphist/internal/marginal/lattice"
	"github.com/dphist/dphist/internal/matrix"
)

// A layout arranges the terms as matrices, each of which is one matrix product.
//
// One axis of each term gives its columns, and the others, its prefix, give its
// rows. Terms with one prefix lie side by side, and prefixes that have the same
// columns lie one above another. A row costs as much as several columns, so it
// pays to have few prefixes. Of three axes, two are in the same half of the axes:
// taking those as the prefix needs only half of all pairs. Their columns run from
// one half on into the other, so the coordinates are laid out twice over.
type layout struct {
	shape  []int
	first  []int // each axis's first coordinate, and then their number
	blocks []*block
	reach  int // the end of the coordinates, or of the last column if that lies in their second copy
}

// A span is a run of rows or columns.
type span struct{ lo, hi int }

func (s span) len() int { return s.hi - s.lo }

func (s span) of(m matrix.Matrix) matrix.Matrix { return m.Rows(s.lo, s.hi) }

// spansOf lays runs of these lengths end to end.
func spansOf(lengths []int) (spans []span) {
	end := 0
	for _, n := range lengths {
		spans = append(spans, span{end, end + n})
		end += n
	}
	return spans
}

// A block is a matrix of terms.
type block struct {
	order   int // the axes in each term
	columns span
	rows    int
	pieces  []piece
	negated matrix.Matrix // the values over the total, in padded rows
}

// A piece is the rows of a block that have one prefix.
type piece struct {
	factors    []span
	rows       span          // in the block
	precisions matrix.Matrix // by column
}

const (
	// blockRows keeps a block's matrices in the cache.
	blockRows = 96
	// wideAxis is the number of bins that fills a product's columns by itself.
	wideAxis = 32
)

func (l *layout) coordinates() int { return l.first[len(l.shape)] }

func (l *layout) spanOf(axis int) span { return span{l.first[axis], l.first[axis+1]} }

// A placed term knows which of its axes gives the columns, and where those start.
type placed struct {
	*Term
	prefix lattice.Set
	last   int // a position in Axes
	column int
}

func (l *layout) place(t *Term) placed {
	axes := lattice.Set(t.Axes)
	inFirstHalf := len(axes.Filter(func(axis int) bool { return l.first[axis]+l.first[axis+1] < l.coordinates() }))
	sizes := axes.Shape(l.shape)
	last := len(axes) - 1
	if slices.Max(sizes) >= wideAxis {
		last = slices.Index(sizes, slices.Max(sizes))
	} else if inFirstHalf == 1 && len(axes) > 2 {
		last = 0
	}
	p := placed{t, axes.Without(last), last, l.first[axes[last]]}
	if last < len(axes)-1 {
		p.column += l.coordinates()
	}
	return p
}

// newLayout takes terms of one axis or more. precision gives each one's weight.
func newLayout(shape []int, terms []*Term, total float64, precision func(*Term) float64) *layout {
	l := &layout{shape: shape, first: make([]int, len(shape)+1)}
	for axis, n := range shape {
		l.first[axis+1] = l.first[axis] + n - 1
	}
	l.reach = l.coordinates()
	all := make([]placed, len(terms))
	for i, t := range terms {
		all[i] = l.place(t)
	}
	slices.SortStableFunc(all, func(a, b placed) int { return cmp.Or(lattice.Compare(a.prefix, b.prefix), a.column-b.column) })
	type kind struct {
		order   int
		columns span
	}
	open := map[kind]*block{}
	for len(all) > 0 {
		run, columns := l.nextRun(all)
		all, l.reach = all[len(run):], max(l.reach, columns.hi)
		precisions := make([]float32, matrix.Padded(columns.len()))
		for _, t := range run {
			for j := range shape[t.Axes[t.last]] - 1 {
				precisions[t.column-columns.lo+j] = float32(precision(t.Term))
			}
		}
		k, firstRow := kind{len(run[0].Axes), columns}, 0
		for _, factors := range l.pieces(run[0].prefix) {
			b, rows := open[k], rowsOf(factors)
			if b == nil || b.rows+rows > blockRows {
				b = &block{order: k.order, columns: columns, negated: matrix.New(0, len(precisions))}
				open[k], l.blocks = b, append(l.blocks, b)
			}
			values := append(b.negated.Values(), make([]float32, rows*len(precisions))...)
			for _, t := range run {
				l.copyValues(values[b.rows*len(precisions)+t.column-columns.lo:], len(precisions), t, span{firstRow, firstRow + rows}, -1/total)
			}
			b.negated = matrix.Of(values, len(precisions))
			b.pieces = append(b.pieces, piece{factors, span{b.rows, b.rows + rows}, matrix.Of(precisions, len(precisions))})
			b.rows += rows
			firstRow += rows
		}
	}
	return l
}

// nextRun returns the first terms that have one prefix and adjacent columns.
func (l *layout) nextRun(all []placed) (run []placed, columns span) {
	columns = span{all[0].column, all[0].column}
	for _, t := range all {
		if t.column != columns.hi || !slices.Equal(t.prefix, all[0].prefix) {
			break
		}
		run, columns.hi = all[:len(run)+1], columns.hi+l.shape[t.Axes[t.last]]-1
	}
	return run, columns
}

// pieces cuts the rows of a prefix along its first axis, and returns the factors of each piece.
func (l *layout) pieces(prefix lattice.Set) (pieces [][]span) {
	if len(prefix) == 0 {
		return [][]span{nil}
	}
	var inner []span
	for _, axis := range prefix[1:] {
		inner = append(inner, l.spanOf(axis))
	}
	outer, step := l.spanOf(prefix[0]), max(blockRows/rowsOf(inner), 1)
	for lo := outer.lo; lo < outer.hi; lo += step {
		part := span{lo, min(lo+step, outer.hi)}
		pieces = append(pieces, append([]span{part}, inner...))
	}
	return pieces
}

// copyValues writes some rows of a term, times scale, to a matrix.
func (l *layout) copyValues(dst []float32, stride int, t placed, rows span, scale float64) {
	width, inner := l.shape[t.Axes[t.last]]-1, 1
	for _, axis := range t.Axes[t.last+1:] {
		inner *= l.shape[axis] - 1
	}
	for r := rows.lo; r < rows.hi; r++ {
		to, from := dst[(r-rows.lo)*stride:][:width], t.Values[r/inner*inner*width+r%inner:]
		for j := range to {
			to[j] = float32(from[j*inner] * scale)
		}
	}
}

func costOf(blocks []*block) (cost int) {
	for _, b := range blocks {
		cost += b.cost()
	}
	return cost
}

// cost is about the multiplications that one product of a block takes for a class.
func (b *block) cost() int { return b.rows * (matrix.Padded(b.columns.len()) + 4) }
