package whole

import (
	"context"
	"math"
	"slices"
	"sync/atomic"

	"github.com/dphist/dphist/internal/grid"
	"github.com/dphist/dphist/internal/scratch"
	"github.com/dphist/dphist/kernels"
	"github.com/dphist/dphist/threads"
)

// KeepMargins is like [Project], but also keeps each axis's margin near where it
// was. One amount off every cell would move counts from full slices to empty ones,
// so each slice of each axis gets an amount of its own.
func KeepMargins(ctx context.Context, y []float64, shape []int, total float64) error {
	margins, err := marginsOf(ctx, y, shape, total)
	if err != nil {
		return err
	}
	const maxSweeps = 20
	var unsettled atomic.Bool
	for range maxSweeps {
		for _, m := range margins {
			if err := m.approach(ctx, y, &unsettled); err != nil {
				return err
			}
		}
		if !unsettled.Swap(false) {
			break
		}
	}
	return projectLarge(ctx, y, total)
}

// A margin is the sums wanted along one axis, whose cells come in runs of stride.
type margin struct {
	stride int
	target []float64
}

// marginsOf returns the margins to keep. They need no keeping where no value is negative.
func marginsOf(ctx context.Context, y []float64, shape []int, total float64) (margins []margin, err error) {
	var negative atomic.Bool
	err = threads.For(ctx, len(y), grid.Grain, func(lo, hi int) {
		if !negative.Load() && slices.ContainsFunc(y[lo:hi], math.Signbit) {
			negative.Store(true)
		}
	})
	if err != nil || !negative.Load() {
		return nil, err
	}
	for axis, n := range shape {
		if n > 1 && n < len(y) {
			sides := slices.Clone(shape)
			sides[axis] = 1
			target, err := grid.Sum(ctx, grid.Regular(shape, sides), y)
			if err != nil {
				return nil, err
			}
			Project(target, total)
			margins = append(margins, margin{grid.Size(shape[axis+1:]), target})
		}
	}
	return margins, nil
}

// lanes is how many cells are tallied side by side.
const lanes = 512

// approach takes a Newton step on the amount of each slice. It sets unsettled if
// the positive parts of y were far from the target.
func (m margin) approach(ctx context.Context, y []float64, unsettled *atomic.Bool) error {
	size := max(lanes/m.stride, 1) // of a group
	cells := len(y) / len(m.target) * min(size, len(m.target))
	if len(y) < 32*cells && cells > 4*grid.Grain { // a few large groups, so each is divided among the threads
		for lo := 0; lo < len(m.target); lo += size {
			if err := m.group(y, lo, size).approachLarge(ctx, unsettled); err != nil {
				return err
			}
		}
		return nil
	}
	return threads.For(ctx, len(m.target), size*max(grid.Grain/cells, 1), func(lo, hi int) {
		room := scratch.Borrow(4 * lanes)
		defer room.Release()
		for ; lo < hi; lo += size {
			g := m.group(y, lo, size)
			t, moves := newLaneTally(room.Floats(), g.width), room.Floats()[3*lanes:][:g.width]
			g.each(0, g.chunks(), t.add)
			g.setMoves(moves, t, unsettled)
			g.each(0, g.chunks(), func(cells []float64) { kernels.Accumulate(cells, moves) })
		}
	})
}

// A group is one slice, or neighbouring ones whose runs together fit in the lanes. Its
// cells are a span in each period of y, and are visited in chunks of some width.
type group struct {
	margin
	y                   []float64 // from its first cell on
	span, period, width int
}

func (m margin) group(y []float64, first, size int) group {
	target := m.target[first:min(first+size, len(m.target))]
	g := group{margin: margin{m.stride, target}, y: y[first*m.stride:], span: m.stride * len(target), period: m.stride * len(m.target)}
	g.width = min(g.span, lanes)
	if g.span == g.period { // the runs touch, so several periods go together
		g.span, g.period = len(y), len(y)
		g.width *= max(min(lanes, g.span/16)/g.width, 1)
	} else if len(target) == 1 {
		g.width = min(g.width, max(g.span/8&^15, 16)) // few enough lanes to add up cheaply
	}
	return g
}

func (g group) chunks() int { return ceilDiv(len(g.y), g.period) * ceilDiv(g.span, g.width) }

// each visits the chunks from lo to hi.
func (g group) each(lo, hi int, visit func(cells []float64)) {
	perSpan := ceilDiv(g.span, g.width)
	start, at := lo/perSpan*g.period, lo%perSpan*g.width
	for range hi - lo {
		visit(g.y[start+at : start+min(at+g.width, g.span)])
		at += g.width
		if at >= g.span {
			start, at = start+g.period, 0
		}
	}
}

// approachLarge takes a group's step on all threads.
func (g group) approachLarge(ctx context.Context, unsettled *atomic.Bool) error {
	piece := max(grid.Grain/g.width, g.chunks()/128)
	tallies := make([]laneTally, ceilDiv(g.chunks(), piece))
	room := scratch.Borrow(len(tallies) * 3 * g.width)
	defer room.Release()
	err := threads.For(ctx, g.chunks(), piece, func(lo, hi int) {
		tallies[lo/piece] = newLaneTally(room.Floats()[lo/piece*3*g.width:], g.width)
		g.each(lo, hi, tallies[lo/piece].add)
	})
	if err != nil {
		return err
	}
	for _, t := range tallies[1:] {
		tallies[0].merge(t)
	}
	moves := make([]float64, g.width)
	g.setMoves(moves, tallies[0], unsettled)
	return threads.For(ctx, g.chunks(), piece, func(lo, hi int) {
		g.each(lo, hi, func(cells []float64) { kernels.Accumulate(cells, moves) })
	})
}

// setMoves sets the move of each lane, from the tally of all chunks.
func (g group) setMoves(moves []float64, t laneTally, unsettled *atomic.Bool) {
	for i, target := range g.target {
		eachLane := func(visit func(lane int)) {
			for start := i * g.stride; start < g.width; start += g.stride * len(g.target) {
				for lane := start; lane < min(start+g.stride, g.width); lane++ {
					visit(lane)
				}
			}
		}
		excess, count, top, move := -target, 0.0, math.Inf(-1), 0.0
		eachLane(func(lane int) { excess, count, top = excess+t.sums[lane], count+t.counts[lane], max(top, t.tops[lane]) })
		if math.Abs(excess) >= 0.5 && !unsettled.Load() {
			unsettled.Store(true)
		}
		switch {
		case count > 0:
			move = -excess / count
		case excess < 0:
			move = -top - excess
		}
		eachLane(func(lane int) { moves[lane] = move })
	}
}

// A laneTally has the sum and the number of the positive values in each lane, and the greatest value.
type laneTally struct{ sums, counts, tops []float64 }

func newLaneTally(room []float64, width int) laneTally {
	t := laneTally{room[:width], room[width : 2*width], room[2*width : 3*width]}
	for i := range width {
		t.sums[i], t.counts[i], t.tops[i] = 0, 0, math.Inf(-1)
	}
	return t
}

func (t laneTally) add(cells []float64) { kernels.TallyPositives(t.sums, t.counts, t.tops, cells) }

func (t laneTally) merge(other laneTally) {
	kernels.Accumulate(t.sums, other.sums)
	kernels.Accumulate(t.counts, other.counts)
	for i, top := range other.tops {
		if top > t.tops[i] {
			t.tops[i] = top
		}
	}
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }
