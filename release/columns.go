package release

import (
	"slices"

	"github.com/dphist/dphist"
	"github.com/dphist/dphist/domain"
	"github.com/dphist/dphist/internal/grid"
)

// valueColumns names the columns that follow a table's labels.
func valueColumns(t *dphist.Table) []string {
	switch {
	case t.Ranked:
		return []string{"count"}
	case t.Bucket != nil:
		return []string{"count", "low", "high", "bucket"}
	}
	return []string{"count", "low", "high"}
}

// Header names a table's columns in every format. An axis that shares a name
// with a column of values gets _bin after it.
func Header(t *dphist.Table) []string {
	names, values := t.Domain.Columns(), valueColumns(t)
	for i, name := range names {
		if !slices.Contains(values, domain.Fold(name)) {
			continue
		}
		for name += "_bin"; slices.Contains(names, name); {
			name += "_bin"
		}
		names[i] = name
	}
	return append(names, values...)
}

// A labelColumn is one column of one axis.
type labelColumn struct {
	axis   *domain.Axis
	column int
	stride int // cells from one bin to the next
}

func labelColumns(d *domain.Domain) (columns []labelColumn) {
	shape := d.Shape()
	for i, axis := range d.Axes() {
		for column := range axis.Columns() {
			columns = append(columns, labelColumn{axis, column, grid.Size(shape[i+1:])})
		}
	}
	return columns
}

func (c labelColumn) label(cell int) string {
	return c.axis.Label(c.column, cell/c.stride%c.axis.Len())
}

// A binCursor steps through a column's bins, cell by cell, without dividing.
type binCursor struct{ bin, left, stride, bins int }

func (c labelColumn) from(cell int) binCursor {
	return binCursor{cell / c.stride % c.axis.Len(), c.stride - cell%c.stride, c.stride, c.axis.Len()}
}

func (c *binCursor) next() (bin int) {
	bin = c.bin
	if c.left--; c.left == 0 {
		if c.bin, c.left = c.bin+1, c.stride; c.bin == c.bins {
			c.bin = 0
		}
	}
	return bin
}

// fillBins sets dst to the bins of the cells from this one on.
func (c labelColumn) fillBins(dst []int32, cell int) {
	cursor := c.from(cell)
	for i := range dst {
		dst[i] = int32(cursor.next())
	}
}

// An axis with at most this many bins has its labels made once, not once a row.
const maxKeptLabels = 1 << 16
