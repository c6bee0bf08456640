package synthetic

import (
	"context"
	"math"
	"slices"

	"github.com/dphist/dphist/domain"
	"github.com/dphist/dphist/internal/marginal/cube"
	"github.com/dphist/dphist/internal/marginal/lattice"
	"github.com/dphist/dphist/internal/mixture"
)

// A Table is counts over some axes, in rising order, the last changing fastest.
type Table struct {
	Axes   []int
	Counts []float64
}

// Tables is what the rows of a release of marginal tables must follow.
type Tables struct {
	// Shape includes the hidden bin of each axis that has one, which comes last.
	Shape []int
	// Tables agree with one another. There is at least one.
	Tables []Table
	// Model gives the first draft of the rows. If it is nil, one is fitted to the tables.
	Model *mixture.Model
	// A box has runs on every axis of Shape: a hidden bin is in it only if they say so.
	Impossible domain.Region
	Known      []Total
}

func (t *Tables) total() float64 { return cube.Sum(t.Tables[0].Counts) }

// ownRows returns the number of rows nearest to the total that the known totals allow.
func (t *Tables) ownRows() int64 {
	return allowedTotal(rowsFor(t.total()), t.Shape, t.Known, indexTotals(t.Shape, t.Known))
}

// FromTables returns n rows. If n is negative, it returns as many as the tables'
// total, or the nearest number that the known totals allow. Those hold exactly if n
// is negative or that number, and otherwise in proportion, as the tables do.
func FromTables(ctx context.Context, t Tables, n int64, seed uint64) (*Rows, error) {
	p, err := t.makePool(ctx, n, seed)
	if err != nil {
		return nil, err
	}
	return newRows(len(t.Shape), p.weights, p.gather, seed), nil
}

// WholeTables returns the tables of such rows, which are whole and agree exactly.
// Tables that are so already, to within rounding error, stay as they are.
func WholeTables(ctx context.Context, t Tables, seed uint64) ([][]float64, error) {
	tables, ok := t.rounded()
	if !ok {
		p, err := t.makePool(ctx, -1, seed)
		if err != nil {
			return nil, err
		}
		tables, _ = blank(t.Shape, t.Tables)
		if err := p.count(ctx, tables); err != nil {
			return nil, err
		}
	}
	counts := make([][]float64, len(tables))
	for i, table := range tables {
		counts[i] = table.Counts
	}
	return counts, nil
}

func (t *Tables) makePool(ctx context.Context, n int64, seed uint64) (*pool, error) {
	p, known := newPool(t, seed), indexTotals(t.Shape, t.Known)
	own := t.ownRows()
	if n < 0 {
		n = own
	}
	rows, work := t.effort(n)
	least, err := t.draft(ctx, p, rows, n, seed)
	if err != nil {
		return nil, err
	}
	// Tables with no rows say nothing of where rows should be.
	s, informative := &polisher{pool: p, targets: t.Tables, scale: float64(n) / t.total()}, t.total() > 0
	if informative {
		err = s.polish(ctx, least, work)
	}
	if err != nil || n != own || len(t.Known) == 0 {
		return p, err
	}
	if err := p.meet(ctx, t.Known, known); err != nil || !informative {
		return p, err
	}
	s.frozen = known
	return p, s.polish(ctx, 1, s.work+work/4)
}

// draft fills a pool with n rows, and returns the weight at which to begin polishing.
func (t *Tables) draft(ctx context.Context, p *pool, rows int, n int64, seed uint64) (int64, error) {
	if n == 0 {
		return 1, nil
	}
	for _, table := range t.Tables {
		if len(table.Counts) == p.everywhere.Cells() {
			return 1, p.fill(table.Counts, n)
		}
	}
	model := t.Model
	if model == nil {
		var err error
		if model, err = mixture.Fit(ctx, t.Shape, t.terms(), mixture.Options{Rough: true, Seed: seed}); err != nil {
			return 0, err
		}
	}
	return (n + int64(rows) - 1) / int64(rows), p.draw(model, rows, n)
}

// terms returns the tables' interaction terms of up to three axes, each with about
// the variance that sampling so many rows would give it.
func (t *Tables) terms() (terms []mixture.Term) {
	seen := map[string]bool{}
	for _, table := range t.Tables {
		axes := lattice.Set(table.Axes).Varying(t.Shape)
		shape, values := axes.Shape(t.Shape), slices.Clone(table.Counts)
		cube.Reflect(values, shape)
		byMask, root := make([][]float64, 1<<len(axes)), math.Sqrt(float64(len(values)))
		for cell, mask := range cube.Masks(shape) {
			byMask[mask] = append(byMask[mask], root*values[cell])
		}
		for mask, values := range byMask {
			set := axes.Filter(func(axis int) bool { return mask>>slices.Index(axes, axis)&1 == 1 })
			if len(set) <= 3 && !seen[set.Key()] {
				seen[set.Key()] = true
				terms = append(terms, mixture.Term{Axes: set, Values: values, Variance: max(t.total(), 1)})
			}
		}
	}
	return terms
}

// rounded returns the tables rounded, and whether they then agree, have no negative
// cell and meet the constraints. They agree if none moves by ½ in all, for then each
// cell of a shared margin is the whole number nearest to what it was.
func (t *Tables) rounded() ([]Table, bool) {
	tables, _ := blank(t.Shape, t.Tables)
	for i, table := range t.Tables {
		moved := 0.0
		for cell, count := range table.Counts {
			tables[i].Counts[cell] = max(math.Round(count), 0)
			moved += math.Abs(tables[i].Counts[cell] - count)
		}
		if !(moved < 0.4) {
			return nil, false
		}
	}
	totals := slices.Clone(t.Known)
	for _, box := range t.Impossible {
		totals = append(totals, Total{Box: box})
	}
	for _, l := range indexTotals(t.Shape, totals).layers {
		holder := slices.IndexFunc(tables, func(table Table) bool { return lattice.Set(table.Axes).Holds(l.axes) })
		if holder >= 0 && !l.isMet(totals, t.Shape, tables[holder]) {
			return nil, false
		}
	}
	return tables, true
}

// isMet reports whether a table that has the layer's axes has its totals.
func (l *layer) isMet(totals []Total, shape []int, table Table) bool {
	sums, sizes := map[int32]float64{}, lattice.Set(table.Axes).Shape(shape)
	row, bins := make([]int32, len(shape)), make([]int32, len(sizes))
	for cell, count := range table.Counts {
		unravel(bins, sizes, cell)
		for i, axis := range table.Axes {
			row[axis] = bins[i]
		}
		sums[l.find(row)] += count
	}
	for _, number := range l.boxes {
		if sums[number] != float64(totals[number].Count) {
			return false
		}
	}
	return true
}
