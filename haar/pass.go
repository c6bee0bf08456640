package haar

import (
	"context"

	"github.com/dphist/dphist/internal/grid"
	"github.com/dphist/dphist/threads"
)

const (
	// piece is about the number of elements that a thread takes at a time.
	piece = 1 << 15
	// A strip of columns has about stripSize elements, to stay in the second
	// cache, but is at least minWidth wide, to use whole cache lines.
	stripSize = 1 << 15
	minWidth  = 16
	// A line of longLine elements is shared among the threads, as subtrees of
	// subtree leaves, a power of eight.
	longLine = 1 << 18
	subtree  = 1 << 12
)

// A direction is the forward or the inverse transform.
type direction[T number] struct {
	forward bool
	whole   func(t *tree[T], space []T)
	under   func(t *tree[T], first, nodes int, sums, space []T)
}

var (
	forwards = direction[int64]{true, forward, addUp}
	inverses = direction[float64]{false, inverse, shareOut}
)

// runPass transforms along one axis. The innermost of the plan's axes moves the
// data between cells and coef; the others work within coef.
func runPass[T number](ctx context.Context, p *Plan, axis int, coef, cells []T, d direction[T]) error {
	n, stored, inner := p.padded[axis], p.shape[axis], grid.Size(p.padded[axis+1:])
	inPlace := axis != p.axes[0]
	width := min(inner, maxWidth)
	if inPlace {
		width = min(width, max(minWidth, stripSize/n))
	}
	strips := (inner + width - 1) / width
	count := grid.Size(p.padded[:axis]) * strips

	// each calls transform on the trees from lo to hi.
	each := func(lo, hi int, strip []T, transform func(*tree[T])) {
		t := &tree[T]{n: n, cells: stored}
		for i := lo; i < hi; i++ {
			slab, column := i/strips, i%strips*width
			t.width = min(width, inner-column)
			t.coef = rows[T]{coef[slab*n*inner+column:], inner}
			at, hasCells := p.unpadded(axis, slab)
			switch {
			case !hasCells:
				// The slab is padding, and stays zero until an outer axis is transformed.
				if d.forward && !inPlace && column == 0 {
					clear(t.coef.data[:n*inner])
				}
				continue
			case !inPlace:
				t.leaves = rows[T]{cells[at*stored*inner+column:], inner}
			case d.forward:
				t.leaves = rows[T]{strip, t.width}
				copyRows(t.leaves, t.coef, stored, t.width)
			default:
				t.leaves, t.coef = t.coef, rows[T]{strip, t.width}
				copyRows(t.coef, t.leaves, n, t.width)
			}
			transform(t)
		}
	}
	newStrip := func() []T {
		if inPlace {
			return make([]T, n*width)
		}
		return nil
	}

	if n*width >= longLine && n > subtree {
		var err error
		strip := newStrip()
		for i := 0; i < count && err == nil; i++ {
			each(i, i+1, strip, func(t *tree[T]) { err = d.shared(ctx, t) })
		}
		return err
	}
	return threads.ForWorkers(ctx, count, piece/(n*width), func() func(lo, hi int) {
		strip := newStrip()
		return func(lo, hi int) {
			withSpace(func(space []T) { each(lo, hi, strip, func(t *tree[T]) { d.whole(t, space) }) })
		}
	})
}

// shared transforms one tree on all cores. The sums of its subtrees are the
// leaves of a small tree, whose coefficients are the first of t's.
func (d direction[T]) shared(ctx context.Context, t *tree[T]) error {
	n, w := t.n/subtree, t.width
	sums := make([]T, n*w)
	top := func(space []T) {
		d.whole(&tree[T]{n: n, cells: n, width: w, coef: t.coef, leaves: rows[T]{sums, w}}, space)
	}
	if !d.forward {
		withSpace(top)
	}
	err := threads.For(ctx, n, piece/(subtree*w), func(lo, hi int) {
		withSpace(func(space []T) { d.under(t, n+lo, hi-lo, sums[lo*w:], space) })
	})
	if d.forward {
		withSpace(top)
	}
	return err
}

func withSpace[T number](work func(space []T)) {
	space := spaces.Get().(*workspace)
	work(view[T](space[:]))
	spaces.Put(space)
}
