// Package design chooses which tables to measure with Laplace noise, and their
// shares of the budget. It sees public values only, and always chooses the same.
//
// A table B with the share e of ε = 1 measures each term S ⊆ B with precision
// e²/(2·cells(B)). Least squares adds these up to P(S), and the workload's
// expected squared error is then exactly Σ need(S)/P(S).
package design

import (
	"math"
	"slices"

	"github.com/dphist/dphist/internal/marginal/lattice"
)

// The limits on what is measured beyond the workload's own tables.
const (
	maxAxes       = 20
	maxTableCells = 1 << 24
	maxCells      = 1 << 28
	// Hidden bins may multiply a table's cells by maxGrowth, or bring them to smallCells.
	maxGrowth, smallCells = 8, 1 << 17
)

// A Workload is the tables that should be accurate.
type Workload struct {
	*lattice.Lattice
	// Need is, by term, what a unit of its variance adds to the weighted squared error.
	Need []float64

	weight []float64 // by term: that of the table over exactly its axes
	tops   []int32
	bins   []int // of each axis, which set the limits on views; the noise goes by Shape
}

// NewWorkload returns the workload of these tables, which have no axes of one bin.
func NewWorkload(shape []int, tables []lattice.Set, weights []float64) (*Workload, error) {
	l, err := lattice.New(shape, tables)
	if err != nil {
		return nil, err
	}
	w := &Workload{l, make([]float64, len(l.Sets)), make([]float64, len(l.Sets)), l.Tops(), shape}
	for i, table := range tables {
		terms, share := l.Within(table), weights[i]/float64(table.Cells(shape))
		w.weight[terms[len(terms)-1]] += weights[i]
		for _, term := range terms {
			w.Need[term] += share * float64(l.Freedom(term))
		}
	}
	return w, nil
}

// A Design is the tables to measure.
type Design struct {
	Views []View
	// Error is the workload's weighted squared error at ε = 1, for continuous noise.
	Error float64
}

// Tables returns the axes of each view.
func (d Design) Tables() []lattice.Set {
	tables := make([]lattice.Set, len(d.Views))
	for i, v := range d.Views {
		tables[i] = v.Axes
	}
	return tables
}

// Cells returns the size of all views together.
func (d Design) Cells(shape []int) (cells int) {
	for _, v := range d.Views {
		cells += v.Axes.Cells(shape)
	}
	return cells
}

// A View is a measured table.
type View struct {
	Axes  lattice.Set
	Share float64 // of the budget

	cells float64
	held  float64 // the cells that count towards maxCells
	terms []int32
}

func (w *Workload) view(axes lattice.Set, share float64) View {
	return View{axes, share, float64(axes.Cells(w.Shape)), float64(axes.Cells(w.bins)), w.Within(axes)}
}

// evenly gives the same share to each of some tables that cover the workload.
// The error is infinite if they are too large to hold.
func (w *Workload) evenly(tables []lattice.Set) Design {
	d := Design{Views: make([]View, len(tables))}
	for i, axes := range tables {
		d.Views[i] = w.view(axes, 1)
	}
	w.balance(&d, 0)
	return d
}

// balance sets d's error, after some rounds that each improve its shares.
func (w *Workload) balance(d *Design, rounds int) {
	w.balanceBelow(d, rounds, math.Inf(1), make([]float64, len(w.Need)))
}

// balanceBelow is like balance, but gives up once the error would stay above a limit even if
// each round gained as much as the last. precision is scratch space, by term.
//
// By Jensen's inequality the error is at most Σ a(B)/e(B)², for coefficients that
// make this exact at the present shares. That bound is least at e(B) ∝ ∛a(B).
func (w *Workload) balanceBelow(d *Design, rounds int, limit float64, precision []float64) {
	for round := 0; ; round++ {
		var shares, cells float64
		for i := range d.Views {
			shares, cells = shares+d.Views[i].Share, cells+d.Views[i].held
		}
		clear(precision)
		for i := range d.Views {
			v := &d.Views[i]
			v.Share /= shares
			p := v.Share * v.Share / (2 * v.cells)
			for _, term := range v.terms {
				precision[term] += p
			}
		}
		slope, sum := precision, 0.0
		for term, p := range precision {
			part := w.Need[term] / p
			sum, slope[term] = sum+part, part/p
		}
		hopeless := round > 0 && sum-float64(rounds-round)*(d.Error-sum) > limit
		d.Error = sum
		if cells > maxCells {
			d.Error = math.Inf(1)
		}
		if round == rounds || hopeless || math.IsInf(d.Error, 1) {
			return
		}
		for i := range d.Views {
			v, sum := &d.Views[i], 0.0
			for _, term := range v.terms {
				sum += slope[term]
			}
			v.Share = max(v.Share*math.Cbrt(v.Share*sum/v.cells), 1e-30)
		}
	}
}

// fits reports whether a table may take one more axis.
func (w *Workload) fits(axes []int, axis int) bool {
	cells, withHidden := float64(w.bins[axis]), float64(w.bins[axis]+1)
	for _, axis := range axes {
		cells, withHidden = cells*float64(w.bins[axis]), withHidden*float64(w.bins[axis]+1)
	}
	return len(axes) < maxAxes && cells <= maxTableCells && withHidden <= max(maxGrowth*cells, smallCells)
}

// Lower returns the workload in which each table of more axes than this gives way to
// its margins of so many. A table that weighs over twice what most do stays whole.
//
// It is for a model, which sees through the noise on a view's many empty cells. So an
// axis of n bins counts as n^¾, and the views come out fewer and larger.
func (w *Workload) Lower(level int) (*Workload, error) {
	var weights []float64
	for _, term := range w.tops {
		weights = append(weights, w.weight[term])
	}
	slices.Sort(weights)
	usual, lowered := weights[(len(weights)-1)/2], make([]float64, len(w.Sets))
	for term, axes := range w.Sets {
		if len(axes) <= level || w.weight[term] > 2*usual {
			lowered[term] += w.weight[term]
			continue
		}
		for _, margin := range w.Within(axes) {
			if len(w.Sets[margin]) == level {
				lowered[margin] += w.weight[term] * float64(w.Sets[margin].Cells(w.Shape)) / float64(axes.Cells(w.Shape))
			}
		}
	}
	var tables []lattice.Set
	weights = nil
	for term, weight := range lowered {
		if weight > 0 {
			tables, weights = append(tables, w.Sets[term]), append(weights, weight)
		}
	}
	shape := make([]int, len(w.Shape))
	for axis, n := range w.Shape {
		shape[axis] = max(2, int(math.Round(math.Pow(float64(n), 0.75))))
	}
	lower, err := NewWorkload(shape, tables, weights)
	if err != nil {
		return nil, err
	}
	lower.bins = w.bins
	return lower, nil
}

// Level returns the most axes that a table of the workload has.
func (w *Workload) Level() int {
	return len(slices.MaxFunc(w.Sets, func(a, b lattice.Set) int { return len(a) - len(b) }))
}

// Covering returns a greedy covering design: views of this many axes, with equal
// shares, such that each table of the workload is within one. A view has fewer
// axes only where there are no more, or where it would be too large to hold.
func (w *Workload) Covering(size int) Design {
	return w.evenly(slices.Collect(w.CoverTops(func(b *lattice.Block) int {
		for len(b.Axes) < size {
			axis := b.Best(func(axis int, gain float64) float64 {
				if !w.fits(b.Axes, axis) {
					return 0
				}
				return gain + 1/float64(w.Shape[axis]) // ties go to the shorter axis
			})
			if axis < 0 {
				break
			}
			b.Add(axis)
		}
		return len(b.Axes)
	})))
}

// BestCovering returns the covering design with the least error among those that
// accept takes. It tries larger views until two sizes in a row bring no gain.
func (w *Workload) BestCovering(accept func(Design) bool) Design {
	size := w.Level()
	best := w.Covering(size)
	for misses := 0; misses < 2 && size < maxAxes; {
		size++
		d := w.Covering(size)
		misses++
		if d.Error < best.Error && accept(d) {
			best, misses = d, 0
		}
	}
	return best
}
