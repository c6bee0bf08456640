package design

import (
	"context"
	"math"
	"slices"

	"github.com/dphist/dphist/internal/marginal/lattice"
)

const (
	quickRounds = 4  // of balance, to judge a move
	fineRounds  = 30 // to settle the shares

	spareViews = 4 // room for those that a move adds

	movesATable = 16      // of the workload
	searchWork  = 1 << 23 // terms of views, summed over all moves
)

// A sequence spreads the search's choices over its moves. It is the same every
// time, and nothing about it is secret.
type sequence uint64

func (s *sequence) next(n int) int {
	*s = *s*6364136223846793005 + 1442695040888963407
	return int(uint64(*s>>32) * uint64(n) >> 32)
}

// improve searches near a design on the exact expected error. It takes a move
// that is a little worse, less readily as it goes, to get out of shallow minima.
func (c *coverer) improve(ctx context.Context, best Design) Design {
	size := len(c.Sets)
	for _, v := range best.Views {
		size += len(v.terms)
	}
	var s sequence
	precision := make([]float64, len(c.Sets))
	now, moves := best, min(movesATable*len(c.Sets), searchWork/size)
	for move := 0; move < moves && ctx.Err() == nil; move++ {
		d := c.neighbour(now, &s)
		slack := 0.2 / float64(len(now.Views)) * float64(moves-move) / float64(moves)
		limit := now.Error * (1 + slack*float64(s.next(100))/100)
		c.balanceBelow(&d, quickRounds, limit, precision)
		if d.Error < limit {
			now = d
		}
		if d.Error < best.Error {
			best = d
		}
	}
	c.balance(&best, fineRounds)
	// The shares of views that do not pay for themselves have withered by now.
	lean := Design{Views: slices.DeleteFunc(slices.Clone(best.Views), func(v View) bool { return v.Share*float64(len(best.Views)) < 1e-3 })}
	c.balance(&lean, quickRounds)
	if lean.Error <= best.Error*(1+1e-9) {
		return lean
	}
	return best
}

// neighbour changes a few views, and covers again what that leaves uncovered.
func (c *coverer) neighbour(d Design, s *sequence) Design {
	views := append(make([]View, 0, len(d.Views)+spareViews), d.Views...)
	share := 1 / float64(len(d.Views))
	i := s.next(len(views))
	axes, other := views[i].Axes, c.Sets[s.next(len(c.Sets))]
	switch move := s.next(8); {
	case move == 0: // measure a table for its own sake
		return Design{Views: append(views, c.view(other, share))}
	case move < 3:
		for range min(1+s.next(3), len(views)) {
			i = s.next(len(views))
			views = slices.Delete(views, i, i+1)
		}
	default: // drop an axis, add one, or both
		if move < 6 && len(axes) > 0 {
			axes = axes.Without(s.next(len(axes)))
		}
		if move > 3 && len(other) > 0 {
			axes = c.widen(axes, other[s.next(len(other))])
		}
		views[i] = c.view(axes, views[i].Share)
	}
	holders, value := c.holders, c.value
	clear(holders)
	clear(value)
	for _, v := range views {
		tally(holders, v.terms, 1)
	}
	for _, term := range c.seeds {
		if holders[term] == 0 {
			value[term] = c.worth[term]
		}
	}
	for axes := range c.cover(c.seeds, value, 0.6+float64(s.next(7))/10) {
		views = append(views, c.view(axes, share))
		tally(holders, views[len(views)-1].terms, 1)
	}
	return Design{Views: c.trim(views, holders, s.next(len(views)), s.next(4) > 0)}
}

func (c *coverer) widen(axes lattice.Set, axis int) lattice.Set {
	at, has := slices.BinarySearch(axes, axis)
	if has || !c.fits(axes, axis) {
		return axes
	}
	return slices.Insert(slices.Clone(axes), at, axis)
}

// trim drops the views that hold no table of their own, beginning at first, and
// if asked also the axes that serve no such table.
func (c *coverer) trim(views []View, holders []int32, first int, axesToo bool) []View {
	needed := make([]bool, len(c.Shape))
	for k := range views {
		v, useful := &views[(first+k)%len(views)], false
		for _, axis := range v.Axes {
			needed[axis] = false
		}
		for _, term := range v.terms {
			if holders[term] == 1 {
				useful = true
				for _, axis := range c.Sets[term] {
					needed[axis] = true
				}
			}
		}
		switch {
		case !useful:
			tally(holders, v.terms, -1)
			v.Share = math.NaN()
		case axesToo && slices.ContainsFunc(v.Axes, func(axis int) bool { return !needed[axis] }):
			tally(holders, v.terms, -1)
			*v = c.view(v.Axes.Filter(func(axis int) bool { return needed[axis] }), v.Share)
			tally(holders, v.terms, 1)
		}
	}
	return slices.DeleteFunc(views, func(v View) bool { return math.IsNaN(v.Share) })
}

func tally(holders, terms []int32, change int32) {
	for _, term := range terms {
		holders[term] += change
	}
}
