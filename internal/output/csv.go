package output

import (
	"bytes"
	"context"
	"io"
	"slices"

	"github.com/dphist/dphist/domain"
)

// WriteCSV writes a header and one row for each cell, the last axis changing fastest. A
// row's field is empty for each axis that its table sums over.
func (s Sheet) WriteCSV(ctx context.Context, w io.Writer) error {
	return writeCSV(ctx, w, s.Header(), s.domain, s.cutter(16<<10))
}

func writeCSV(ctx context.Context, w io.Writer, header []string, d *domain.Domain, cut cutter) error {
	if _, err := w.Write(appendRecord(nil, header)); err != nil {
		return err
	}
	labels := newCSVLabels(d)
	var empty field
	setField(&empty, nil, 0)
	if len(header) == 1 { // readers skip a blank line
		setField(&empty, []byte(`""`), 0)
	}
	return write(ctx, cut, func() encoder {
		return &csvEncoder{w: w, labels: labels, empty: empty, columns: make([]fieldColumn, len(header))}
	})
}

// A csvEncoder makes the fields of a block a column at a time, and then joins them.
type csvEncoder struct {
	w       io.Writer
	labels  []csvLabels
	empty   field
	columns []fieldColumn
	text    []byte // with a line break in front
}

func (e *csvEncoder) flush() error {
	_, err := e.w.Write(e.text[1:])
	return err
}

func (e *csvEncoder) encode(b *batch) {
	e.text = e.text[:0]
	for i := range e.columns {
		e.columns[i].taken = 0
	}
	for from := 0; from < b.rows; from += rowsABlock {
		to := min(from+rowsABlock, b.rows)
		for i := range e.labels {
			e.setLabels(&e.columns[i], &e.labels[i], b.axes[e.labels[i].place], from, to)
		}
		for i, values := range b.numbers {
			if c := &e.columns[len(e.labels)+i]; values != nil {
				c.setNumbers(values[from:to])
			} else if from == 0 {
				fill(c.fields[:], e.empty)
			}
		}
		e.text = appendRows(e.text, e.columns, to-from)
		if from == 0 { // the other blocks will be much like this one
			e.text = slices.Grow(e.text, len(e.text)*(b.rows/rowsABlock)*5/4)
		}
	}
	e.text = append(e.text, '\n')
}

// setLabels makes the fields of these rows, which follow those that c had.
func (e *csvEncoder) setLabels(c *fieldColumn, labels *csvLabels, column binColumn, from, to int) {
	if len(column.present) == 0 {
		c.setLabels(labels, column.bins[from:to])
		return
	}
	present := column.present[from:to]
	n := bytes.Count(present, []byte{1})
	c.setLabels(labels, column.bins[c.taken:c.taken+n])
	c.taken += n
	for row := len(present) - 1; row >= n; row-- { // the fields move apart, from the last
		if present[row] == 0 {
			c.fields[row] = e.empty
		} else {
			n--
			c.fields[row] = c.fields[n]
		}
	}
}
