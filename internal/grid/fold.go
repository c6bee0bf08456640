package grid

import (
	"cmp"
	"context"

	"github.com/dphist/dphist/internal/large"
	"github.com/dphist/dphist/internal/scratch"
	"github.com/dphist/dphist/threads"
)

const (
	// FoldTile is the most cells in a tile of [Blocks.Fold].
	FoldTile = 2048
	// foldDepth is the most tiles that are added up in single precision.
	foldDepth = 64
)

// Fold returns the sums of several quantities over each block, to about six digits. It makes
// one pass on all cores, and needs no array of the quantities: add is called once on each
// tile of cells, and adds quantity q of cell lo+i to sums[q][i]. It may use spare, which has
// the tile's length. The cuts must have no Ends.
// The sums do not depend on the number of threads, and have their full length even after an error.
func (b *Blocks) Fold(ctx context.Context, quantities int, add func(lo, hi int, sums [][]float32, spare []float64)) ([][]float64, error) {
	s, blocks := newStacks(b.lines), Size(b.Coarse)
	parts := ceilDiv(s.depth, foldDepth)
	partial := make([]float32, quantities*parts*blocks)
	width := s.slabs * s.inner
	err := threads.For(ctx, s.count*parts, max(Grain/(width*min(s.depth, foldDepth)), 1), func(lo, hi int) {
		pitch := ceilDiv(width, 16) * 16 // whole cache lines
		room := scratch.Borrow(pitch + quantities*pitch/2)
		defer room.Release()
		spare := room.Floats()[:pitch]
		all, sums := large.View[float32](room.Floats()[pitch:]), make([][]float32, quantities)
		for item := lo; item < hi; item++ {
			stack, part := item/parts, item%parts
			for q := range sums {
				sums[q] = all[q*pitch:][:width]
				clear(sums[q])
			}
			for k := part * foldDepth; k < min((part+1)*foldDepth, s.depth); k++ {
				if lo, hi := s.tile(stack, k); lo < hi {
					add(lo, hi, sums, spare[:hi-lo])
				}
			}
			for q, tile := range sums {
				s.reduce(partial[(q*parts+part)*blocks:][:blocks], stack, tile, large.View[float32](spare))
			}
		}
	})
	totals := make([][]float64, quantities)
	for q := range totals {
		totals[q] = make([]float64, blocks)
	}
	return totals, cmp.Or(err, threads.For(ctx, blocks, max(Grain/quantities/parts, 256), func(lo, hi int) {
		for row := range quantities * parts {
			sums := totals[row/parts][lo:hi]
			for i, v := range partial[row*blocks+lo:][:len(sums)] {
				sums[i] += float64(v)
			}
		}
	}))
}

// stacks cuts an array into tiles, and sorts those into stacks. The tiles of a stack
// have cells of the same blocks in the same places, so vectors can add them up.
//
// A tile is some slabs along the split line. It holds whole runs of that line, or lies within one.
type stacks struct {
	outer, within []line // the lines before the split one, and after it
	split         line
	inner         int // the cells in a slab
	slabs, span   int // in a tile, and in a stack
	count, depth  int // the stacks, and the most tiles in one
}

func newStacks(lines []line) stacks {
	k, inner := len(lines)-1, 1
	for ; k > 0 && inner*lines[k].n <= FoldTile; k-- {
		inner *= lines[k].n
	}
	s := stacks{outer: lines[:k], split: lines[k], within: lines[k+1:], inner: inner}
	step := s.split.Step
	s.span = min(max(FoldTile/inner/step, 1)*step, s.split.n)
	s.depth = ceilDiv(s.span, FoldTile/inner)
	s.slabs, s.count = ceilDiv(s.span, s.depth), ceilDiv(s.split.n, s.span)
	for _, l := range s.outer {
		s.count, s.depth = s.count*l.runs(), s.depth*l.Step
	}
	return s
}

// tile returns the cells of a stack's tile k. At the borders there may be none.
func (s *stacks) tile(stack, k int) (lo, hi int) {
	spans, tiles := ceilDiv(s.split.n, s.span), ceilDiv(s.span, s.slabs)
	first := stack % spans * s.span
	lo = first + k%tiles*s.slabs
	hi = min(lo+s.slabs, first+s.span, s.split.n)
	stack, k = stack/spans, k/tiles
	for a, stride := len(s.outer)-1, s.split.n; a >= 0; a-- {
		l := &s.outer[a]
		at := stack%l.runs()*l.Step + k%l.Step
		if at >= l.n {
			return 0, 0
		}
		lo, hi = lo+at*stride, hi+at*stride
		stack, k, stride = stack/l.runs(), k/l.Step, stride*l.n
	}
	return lo * s.inner, hi * s.inner
}

// reduce sets the sums of a stack's blocks, from the sum of its tiles. It overwrites that, and spare.
func (s *stacks) reduce(blocks []float32, stack int, tile, spare []float32) {
	spans := ceilDiv(s.split.n, s.span)
	first := stack % spans * s.span
	l, inner, stride := line{s.split.Cut, min(s.slabs, s.split.n-first)}, s.inner, 1
	tile = tile[:l.n*inner]
	for a := 0; ; a++ {
		if l.runs() < l.n {
			sums := spare[:len(tile)/l.n*l.runs()]
			clear(sums)
			sumPiece(sums, tile, l, inner, 0, len(sums))
			tile, spare = sums, tile
		}
		if a == len(s.within) {
			break
		}
		l = s.within[a]
		inner, stride = inner/l.n, stride*l.runs()
	}
	copy(blocks[(stack/spans*s.split.runs()+first/s.split.Step)*stride:], tile)
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }
