package rows

import (
	"github.com/dphist/dphist/internal/count"
	"github.com/dphist/dphist/internal/rows/column"
	"github.com/dphist/dphist/internal/value"
	"github.com/dphist/dphist/noise"
)

// A batcher turns one thread's rows into batches, whatever their format.
type batcher struct {
	plan *plan
	*layout
	sink      func(*count.Batch)
	inspector *inspector // or nil

	batch    count.Batch
	verdicts []int32 // of the batch's rows; there may be none if all were kept
	rows     []int32 // each one's place in its source, if some were left out
	ragged   int     // rows that have yet to be passed on

	// Memory for the next batch.
	weights []int64
	side    []int32
	inputs  [][]int32
	ids     column.IDs
	users   []noise.UserKey
	name    [128]byte
}

// reset makes the batch one of n rows, of arbitrary bins and values.
func (w *batcher) reset(n int) *count.Batch {
	b := &w.batch
	*b = count.Batch{Len: n, Bins: column.Resize(b.Bins, len(w.axes)), Values: column.Resize(b.Values, len(w.values))}
	for a := range b.Bins {
		b.Bins[a] = column.Resize(b.Bins[a], n)
	}
	for v := range b.Values {
		b.Values[v] = column.Resize(b.Values[v], n)
	}
	return b
}

// Rows passes on the n rows of src.
func (w *batcher) Rows(src column.Source, n int) error {
	b := w.reset(n)
	for a := range w.axes {
		w.apply(b.Bins[a], src, &w.axes[a])
	}
	for v, in := range w.values {
		in.wideCodes(column.View[int64](b.Values[v]), src)
	}
	if w.count != nil {
		w.weights = column.Resize(w.weights, n)
		b.Weights = w.weights
		w.count.wideCodes(b.Weights, src)
	}
	w.applyFilter(src, n)
	if w.user != nil {
		if err := w.identify(src, n); err != nil {
			return err
		}
	}
	if b.Len < n {
		w.gather()
	}
	if w.inspector != nil {
		w.inspector.rows(w, src, n)
	}
	if err := w.markSides(); err != nil {
		return err
	}
	w.pass()
	return nil
}

func (w *batcher) pass() {
	if w.inspector != nil {
		w.inspector.sides(&w.batch)
	}
	w.sink(&w.batch)
}

func (w *batcher) apply(dst []int32, src column.Source, r *boundRule) {
	if len(r.inputs) == 1 {
		r.inputs[0].codes(dst, src)
		return
	}
	w.inputs = column.Resize(w.inputs, len(r.inputs))
	for i, in := range r.inputs {
		w.inputs[i] = column.Resize(w.inputs[i], len(dst))
		in.codes(w.inputs[i], src)
	}
	r.Combine(dst, w.inputs)
}

// applyFilter lists in w.rows those that the filter keeps, or can't decide.
func (w *batcher) applyFilter(src column.Source, n int) {
	if w.filter == nil {
		return
	}
	w.rows, w.verdicts = column.Resize(w.rows, n), column.Resize(w.verdicts, n)
	w.apply(w.verdicts, src, w.filter)
	if w.plan.DropUnplaced {
		for row, verdict := range w.verdicts {
			w.verdicts[row] = max(verdict, value.Dropped)
		}
	}
	rows, left := w.rows, 0
	for row, verdict := range w.verdicts {
		rows[left] = int32(row)
		left += int(uint32(verdict|-verdict) >> 31) // Dropped is 0, so there is no branch to mispredict
	}
	w.rows, w.batch.Len = rows[:left], left
}

// gather closes the batch up over the rows that were left out.
func (w *batcher) gather() {
	b := &w.batch
	for a, bins := range b.Bins {
		b.Bins[a] = column.Gather(bins, w.rows)
	}
	for v, values := range b.Values {
		b.Values[v] = column.Gather(values, w.rows)
	}
	if b.Weights != nil {
		b.Weights = column.Gather(b.Weights, w.rows)
	}
	if w.filter != nil && column.AnyNegative(w.verdicts) {
		w.verdicts = column.Gather(w.verdicts, w.rows)
	} else {
		w.verdicts = w.verdicts[:0]
	}
}
