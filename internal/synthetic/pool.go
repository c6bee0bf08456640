package synthetic

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"

	"github.com/dphist/dphist/domain"
	"github.com/dphist/dphist/internal/marginal/lattice"
	"github.com/dphist/dphist/internal/mixture"
	"github.com/dphist/dphist/threads"
)

// A pool is rows with whole weights. The weights are 1 unless there would be too
// many rows to hold or to adjust. No row is ever in an impossible cell.
type pool struct {
	shape      []int
	bins       []int32 // row by row
	weights    []int64
	everywhere domain.Box
	impossible domain.Region
	forbidden  *index // of impossible
	random     *rand.Rand
}

func newPool(t *Tables, seed uint64) *pool {
	p := &pool{shape: t.Shape, impossible: t.Impossible, forbidden: newIndex(t.Shape, t.Impossible), random: newRandom(seed, drawing)}
	for _, n := range t.Shape {
		p.everywhere = append(p.everywhere, []domain.Run{{Lo: 0, Hi: n}})
	}
	return p
}

func (p *pool) row(i int) []int32 { return p.bins[i*len(p.shape):][:len(p.shape)] }

// gather is a [binsFunc].
func (p *pool) gather(columns [][]int32, rows []int32) {
	for i, row := range rows {
		for axis, bin := range p.row(int(row)) {
			columns[axis][i] = bin
		}
	}
}

func (p *pool) add(row []int32, weight int64) {
	p.bins, p.weights = append(p.bins, row...), append(p.weights, weight)
}

// move gives some of a row's weight other bins.
func (p *pool) move(i int, to []int32, amount int64) {
	if amount == p.weights[i] {
		copy(p.row(i), to)
		return
	}
	p.weights[i] -= amount
	p.add(to, amount)
}

// makePossible moves a row out of any impossible cell, and reports whether it could
// do so within a box.
func (p *pool) makePossible(row []int32, within domain.Box) bool {
	return !anyHolds(p.forbidden.layers, row) || escape(row, 0, within, p.impossible, p.random)
}

var errAllImpossible = errors.New("every cell is impossible, so there can be no rows")

// fill puts in n rows from the table of all axes, each cell's as one row of the pool.
func (p *pool) fill(counts []float64, n int64) error {
	weights, row := make([]int64, len(counts)), make([]int32, len(p.shape))
	apportion(weights, nonNegative(counts), n, p.random)
	for cell, weight := range weights {
		if weight == 0 {
			continue
		}
		unravel(row, p.shape, cell)
		if !p.makePossible(row, p.everywhere) {
			return errAllImpossible
		}
		p.add(row, weight)
	}
	return nil
}

// draw puts in some rows from a model, whose weights add up to n.
func (p *pool) draw(m *mixture.Model, rows int, n int64) error {
	classes, shares, order := len(m.Weights), m.ByAxis(), p.random.Perm(rows)
	p.bins, p.weights = make([]int32, rows*len(p.shape)), make([]int64, rows)
	members := make([]int64, classes)
	apportion(members, m.Weights, int64(rows), p.random)
	column, counts := make([]float32, slices.Max(p.shape)), make([]int64, slices.Max(p.shape))
	var class []int32 // its rows, together while they are written
	for k, size := range members {
		class = resize(class, int(size)*len(p.shape))
		for axis, bins := range p.shape {
			for bin := range bins {
				column[bin] = shares[axis][bin*classes+k]
			}
			apportion(counts[:bins], column[:bins], size, p.random)
			p.deal(class[min(axis, len(class)):], counts[:bins])
		}
		for row := range slices.Chunk(class, len(p.shape)) {
			if !p.makePossible(row, p.everywhere) {
				return errAllImpossible
			}
			copy(p.row(order[0]), row)
			order = order[1:]
		}
	}
	for i := range p.weights {
		p.weights[i] = (n + int64(i)) / int64(rows)
	}
	return nil
}

// deal writes so many of each bin, in a random order, to the first column of some rows.
func (p *pool) deal(rows []int32, counts []int64) {
	dealt, axes := 0, len(p.shape)
	for bin, count := range counts {
		for range count {
			other := p.random.IntN(dealt + 1)
			rows[dealt*axes] = rows[other*axes]
			rows[other*axes] = int32(bin)
			dealt++
		}
	}
}

// count adds the rows to each table.
func (p *pool) count(ctx context.Context, tables []Table) error {
	const chunk = 1<<12 - 16 // rows, whose columns stay in the cache, and in different sets of it
	columns, counts := make([]int32, chunk*len(p.shape)), make([][]int64, len(tables))
	for i, t := range tables {
		counts[i] = make([]int64, len(t.Counts))
	}
	for lo := 0; lo < len(p.weights); lo += chunk {
		rows, weights := min(chunk, len(p.weights)-lo), p.weights[lo:]
		for i := range rows {
			for axis, bin := range p.row(lo + i) {
				columns[axis*chunk+i] = bin
			}
		}
		err := threads.ForWorkers(ctx, len(tables), 16, func() func(int, int) {
			cells := make([]int32, rows)
			return func(first, end int) {
				for i := first; i < end; i++ {
					cellsOf(cells, tables[i].Axes, p.shape, columns, chunk)
					scatter(counts[i], cells, weights)
				}
			}
		})
		if err != nil {
			return err
		}
	}
	for i, t := range tables {
		for cell, count := range counts[i] {
			t.Counts[cell] += float64(count)
		}
	}
	return nil
}

// scatter adds up integers, which unlike floats do not delay the next row in the same cell.
func scatter(counts []int64, cells []int32, weights []int64) {
	for i, weight := range weights[:len(cells)] {
		counts[cells[i]] += weight
	}
}

// blank returns empty tables with the axes of some others, and their cells end to end.
func blank(shape []int, like []Table) (tables []Table, cells []float64) {
	size := 0
	for _, t := range like {
		size += len(t.Counts)
	}
	cells = make([]float64, size)
	rest := cells
	for _, t := range like {
		n := lattice.Set(t.Axes).Cells(shape)
		tables, rest = append(tables, Table{t.Axes, rest[:n:n]}), rest[n:]
	}
	return tables, cells
}
