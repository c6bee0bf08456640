package design

import (
	"cmp"
	"context"
	"iter"
	"math"
	"slices"

	"github.com/dphist/dphist/internal/marginal/lattice"
)

// A coverer runs the greedy weighted set cover.
//
// If each workload table were answered from one view alone, the least error would
// be 2·(Σ weight(B))³, where weight(B) is the cube root of the noise that B puts
// into its tables: cells(B) times the sum of their weights. So that is what a
// candidate weighs, and a table is worth what it would weigh as a view of its own.
type coverer struct {
	*Workload
	seeds []int32   // the maximal tables, the dearest first
	worth []float64 // by term

	// Scratch space of the search, by term.
	holders []int32
	value   []float64
}

func newCoverer(w *Workload) *coverer {
	n := len(w.Sets)
	c := &coverer{w, slices.Clone(w.tops), make([]float64, n), make([]int32, n), make([]float64, n)}
	for _, term := range w.tops {
		c.worth[term] = math.Cbrt(w.weight[term] * float64(w.Sets[term].Cells(w.Shape)))
	}
	slices.SortStableFunc(c.seeds, func(a, b int32) int { return cmp.Compare(c.worth[b], c.worth[a]) })
	return c
}

// cover yields views for the seeds that have a value. The candidates for each are
// sampled level by level: the seed, then the table with one more axis that covers
// most of what is uncovered for its size, and so on. It takes the candidate with
// the most worth for its weight. Sizes count to the power tilt, as views that
// overlap help each other, which the weights leave out.
func (c *coverer) cover(seeds []int32, value []float64, tilt float64) iter.Seq[lattice.Set] {
	price := make([]float64, len(c.Shape))
	for axis, n := range c.Shape {
		price[axis] = math.Pow(float64(n), tilt)
	}
	return c.Cover(seeds, value, func(b *lattice.Block) (level int) {
		for best := 0.0; ; {
			weights, size := 0.0, 1.0
			for _, term := range b.Terms {
				if value[term] > 0 {
					weights += c.weight[term]
				}
			}
			for _, axis := range b.Axes {
				size *= price[axis]
			}
			if ratio := b.Worth * b.Worth * b.Worth / (size * weights); ratio > best {
				best, level = ratio, len(b.Axes)
			} else if len(b.Axes) >= level+2 {
				return level
			}
			axis := b.Best(func(axis int, gain float64) float64 {
				if gain == 0 || !c.fits(b.Axes, axis) {
					return 0
				}
				return (b.Worth + gain) * (b.Worth + gain) / price[axis]
			})
			if axis < 0 {
				return level
			}
			b.Add(axis)
		}
	})
}

// Partial runs the greedy cover, cheapest tables first, until it has this fraction
// of the workload's weight. It returns the test for a table that is then covered.
func (w *Workload) Partial(fraction float64) func(table lattice.Set) bool {
	c, covered, missing := newCoverer(w), make([]bool, len(w.Sets)), 0.0
	for _, weight := range w.weight {
		missing += fraction * weight
	}
	slices.Reverse(c.seeds)
	for view := range c.cover(c.seeds, slices.Clone(c.worth), 1) {
		for _, term := range w.Within(view) {
			if !covered[term] {
				covered[term], missing = true, missing-w.weight[term]
			}
		}
		if missing <= 0 {
			break
		}
	}
	return func(table lattice.Set) bool { return covered[w.Term(table)] }
}

// SetCover returns views of mixed levels, with the shares that suit them. It
// starts from the best of some greedy covers, the best covering design and the
// full table, and improves on that by local search. It spares the search where that
// could not bring the error below a rival's.
func (w *Workload) SetCover(ctx context.Context, rival float64) (Design, error) {
	const searchGain = 1.6 // more than the search has been seen to divide the error by
	c := newCoverer(w)
	best := w.BestCovering(func(Design) bool { return true })
	w.balance(&best, fineRounds)
	try := func(tables []lattice.Set) {
		d := w.evenly(tables)
		w.balance(&d, fineRounds)
		if d.Error < best.Error {
			best = d
		}
	}
	for _, tilt := range []float64{0.7, 0.85, 1, 1.2} {
		if err := ctx.Err(); err != nil {
			return best, err
		}
		try(slices.Collect(c.cover(c.seeds, slices.Clone(c.worth), tilt)))
	}
	var full lattice.Set
	for _, s := range w.Sets {
		if len(s) == 1 {
			full = append(full, s[0])
		}
	}
	slices.Sort(full)
	if len(full) > 0 && w.fits(full[1:], full[0]) {
		try([]lattice.Set{full})
	}
	if best.Error < searchGain*rival {
		best = c.improve(ctx, best)
	}
	slices.SortFunc(best.Views, func(a, b View) int { return lattice.Compare(a.Axes, b.Axes) })
	return best, ctx.Err()
}
