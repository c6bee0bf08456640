package output

import (
	"slices"
	"strings"

	"github.com/dphist/dphist/domain"
	"github.com/dphist/dphist/internal/grid"
)

// header names the columns of a domain's labels, and then those of numbers. An axis that
// shares a name with one of these gets _bin after it.
func header(d *domain.Domain, values []string) []string {
	names := d.Columns()
	for i, name := range names {
		if !slices.ContainsFunc(values, func(value string) bool { return strings.EqualFold(value, name) }) {
			continue
		}
		name += "_bin"
		for slices.Contains(names, name) {
			name += "_bin"
		}
		names[i] = name
	}
	return append(names, values...)
}

// A labelColumn is one column of one axis.
type labelColumn struct {
	axis   *domain.Axis
	place  int // of the axis in its domain
	column int
	stride int // cells from one bin to the next
}

func labelColumns(d *domain.Domain) (columns []labelColumn) {
	shape := d.Shape()
	for i, axis := range d.Axes() {
		for column := range axis.Columns() {
			columns = append(columns, labelColumn{axis, i, column, grid.Size(shape[i+1:])})
		}
	}
	return columns
}

func (c labelColumn) label(cell int) string {
	return c.axis.Label(c.column, cell/c.stride%c.axis.Len())
}

// An axis with at most this many bins has its labels made once, not once a row.
const maxKeptLabels = 1 << 16
