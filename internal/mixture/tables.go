package mixture

import (
	"context"
	"slices"

	"github.com/dphist/dphist/internal/matrix"
	"github.com/dphist/dphist/threads"
)

// Table returns the expected counts over some axes, the last changing fastest.
func (m *Model) Table(axes []int) []float64 {
	tables, err := m.Tables(threads.Limit(context.Background(), 1), [][]int{axes})
	if err != nil { // nothing can cancel it, so this is a panic that a thread has caught
		panic(err)
	}
	return tables[0]
}

// Tables is like [Model.Table] for many sets of axes, and far quicker where sets
// that differ in their last axis alone come together.
func (m *Model) Tables(ctx context.Context, sets [][]int) ([][]float64, error) {
	e := m.newEvaluator(sets)
	tables := make([][]float64, len(sets))
	err := matrix.Run(ctx, e.saving(threads.Count(ctx)), func(machine matrix.Machine) error {
		evaluate := machine.CompileOnce(e.evaluate)
		return machine.Use(func() error {
			err := evaluate()
			for _, s := range e.sheets {
				machine.Fetch(s.sums)
			}
			return err
		})
	})
	if err != nil {
		return nil, err
	}
	for i, set := range sets {
		if len(set) == 0 {
			tables[i] = []float64{m.Total()}
		}
	}
	return tables, threads.For(ctx, len(e.sheets), 1, func(i, _ int) { e.sheets[i].cut(tables) })
}

// An evaluator sums, over the classes, the products of one row of shares from each axis.
type evaluator struct {
	weights matrix.Matrix
	shares  matrix.Matrix
	// last has the shares of the axes that come last in a set, and rows of zeros to pad any run of them.
	last   matrix.Matrix
	sheets []*sheet
}

// A sheet is the tables of some consecutive sets that differ in their last axis alone, side by side.
type sheet struct {
	first   int    // the first set
	prefix  []span // the bins of the other axes
	widths  []int  // by set
	columns span   // rows of last
	sums    matrix.Matrix
}

func (m *Model) newEvaluator(sets [][]int) *evaluator {
	classes, bins := len(m.Weights), spansOf(m.Shape)
	e := &evaluator{weights: matrix.Of(m.Weights, classes), shares: matrix.Of(m.Shares, classes)}
	columns, width := make([]span, len(bins)), 0
	for axis, n := range m.Shape {
		if slices.ContainsFunc(sets, func(set []int) bool { return len(set) > 0 && set[len(set)-1] == axis }) {
			columns[axis] = span{width, width + n}
			width += n
		}
	}
	e.last = matrix.New(width+8, classes)
	for axis, c := range columns {
		copy(c.of(e.last).Values(), bins[axis].of(e.shares).Values())
	}
	var s *sheet
	for i, set := range sets {
		if len(set) == 0 {
			s = nil
			continue
		}
		prefix, own := set[:len(set)-1], columns[set[len(set)-1]]
		if s == nil || s.columns.hi != own.lo || !slices.Equal(prefix, sets[i-1][:len(sets[i-1])-1]) {
			s = &sheet{first: i, columns: own}
			for _, axis := range prefix {
				s.prefix = append(s.prefix, bins[axis])
			}
			e.sheets = append(e.sheets, s)
		}
		s.widths, s.columns.hi = append(s.widths, own.len()), own.hi
	}
	for _, s := range e.sheets {
		s.sums = matrix.New(rowsOf(s.prefix), matrix.Padded(s.columns.len()))
	}
	return e
}

// rowsOf returns the number of rows in the result of [expand].
func rowsOf(factors []span) int {
	rows := 1
	for _, f := range factors {
		rows *= f.len()
	}
	return rows
}

// The parts in which a table is made, so that they stay in the cache.
const (
	rowsAtOnce    = 48
	classesAtOnce = 128
)

func (e *evaluator) evaluate(ops matrix.Ops) {
	transposed := ops.Transpose(e.last)
	ops.Each(len(e.sheets), func(ops matrix.Ops, i int) {
		s := e.sheets[i]
		e.fill(ops, s.sums, s.prefix, transposed.Columns(s.columns.lo, s.columns.lo+s.sums.Width()))
	})
}

// fill sets sums to the weighted products over a prefix, times columns. It cuts
// the prefix's first long axis until the rows are few.
func (e *evaluator) fill(ops matrix.Ops, sums matrix.Matrix, prefix []span, columns matrix.Matrix) {
	height, classes := sums.Height(), e.weights.Width()
	if height > rowsAtOnce {
		long := slices.IndexFunc(prefix, func(s span) bool { return s.len() > 1 })
		bins, part := prefix[long], slices.Clone(prefix)
		inner := height / bins.len()
		step := max(rowsAtOnce/inner, 1)
		for lo := 0; lo < bins.len(); lo += step {
			hi := min(lo+step, bins.len())
			part[long] = span{bins.lo + lo, bins.lo + hi}
			e.fill(ops, sums.Rows(lo*inner, hi*inner), part, columns)
		}
		return
	}
	ops.Recycle()
	rows := ops.Scratch(height, classes)
	expand(ops, rows, e.shares, prefix, e.weights)
	addend := none
	for lo := 0; lo < classes; lo += classesAtOnce {
		hi := min(lo+classesAtOnce, classes)
		ops.Product(sums, addend, rows.Columns(lo, hi), columns.Rows(lo, hi))
		addend = sums
	}
}

// cut copies the sheet's tables out.
func (s *sheet) cut(tables [][]float64) {
	sums, stride := s.sums.Values(), s.sums.Width()
	for i, width := range s.widths {
		table := make([]float64, 0, s.sums.Height()*width)
		for row := range s.sums.Height() {
			for _, x := range sums[row*stride:][:width] {
				table = append(table, float64(x))
			}
		}
		tables[s.first+i], sums = table, sums[width:]
	}
}
