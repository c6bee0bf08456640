package domain

import (
	"fmt"
	"strconv"

	"github.com/dphist/dphist/internal/value"
)

// A Kind is the sort of value that an axis bins.
type Kind int

// The kinds.
const (
	Number   Kind = iota // bins [a,b) with exact decimal edges
	Date                 // bins of days or times
	Category             // labels, perhaps in a hierarchy
	Index                // the positions 0, 1, 2… of an array
)

func (k Kind) String() string { return [...]string{"number", "date", "category", "index"}[k] }

// An Axis is one dimension of a histogram: a name, and bins that were declared
// without looking at the data. It is immutable, and safe to share.
type Axis struct {
	kind  Kind
	n     int
	bins  value.Bins
	whole bool // Number: a bin [v,v+1) has the label v
}

// Name returns the axis's name. That of a hierarchy is its finest level's.
func (a *Axis) Name() string { return a.bins.Name }

// Len returns the number of bins.
func (a *Axis) Len() int { return a.n }

// Kind returns the sort of value that the axis bins.
func (a *Axis) Kind() Kind { return a.kind }

// Ordered reports whether neighbouring bins hold neighbouring values, which is so
// for all but categories.
func (a *Axis) Ordered() bool { return a.kind != Category }

// OrderedLen returns the number of bins that have edges. On an ordered axis, those are
// all but a last (missing) and (other). Categories have their positions for edges.
func (a *Axis) OrderedLen() int {
	n := a.n
	if a.kind != Category && a.bins.Missing >= 0 {
		n--
	}
	if a.kind != Category && a.bins.Other >= 0 {
		n--
	}
	return n
}

// IsOpen reports whether the axis is from [Open].
func (a *Axis) IsOpen() bool { return a.bins.Open }

// Bin returns the bin of a value as a text file has it, if it has one.
// On a hierarchy, the value names a leaf.
func (a *Axis) Bin(text string) (bin int, ok bool) {
	rule := a.bins.OpenRule(value.Notation{}, noColumns, nil)
	bin = rule.Inputs[0].Coder.Code(value.Text([]byte(text)))
	return max(bin, -1), bin >= 0
}

func noColumns(string) bool { return false }

// Bins returns the axis as dphist's own readers and methods use it.
func (a *Axis) Bins() *value.Bins { return &a.bins }

// Columns returns the names of the axis's columns in a table: its own name, or one
// for each level of a hierarchy, coarsest first.
func (a *Axis) Columns() []string {
	if a.kind != Category {
		return []string{a.Name()}
	}
	columns := make([]string, len(a.bins.Levels))
	for i, l := range a.bins.Levels {
		columns[i] = l.Name
	}
	return columns
}

// Label returns what one of the axis's [Axis.Columns] shows for a bin.
func (a *Axis) Label(column, bin int) string {
	if a.kind == Category {
		return a.bins.Levels[column].Labels[a.bins.Ancestor(column, bin)]
	}
	var buf [64]byte
	return string(a.AppendLabel(buf[:0], column, bin))
}

// AppendLabel appends [Axis.Label] to dst.
func (a *Axis) AppendLabel(dst []byte, column, bin int) []byte {
	switch {
	case a.kind == Category:
		return append(dst, a.bins.Levels[column].Labels[a.bins.Ancestor(column, bin)]...)
	case bin == a.bins.Missing:
		return append(dst, value.MissingLabel...)
	case bin == a.bins.Other:
		return append(dst, value.OtherLabel...)
	case a.kind == Index:
		return strconv.AppendInt(dst, int64(bin), 10)
	case a.kind == Date:
		return a.bins.Calendar.AppendLabel(dst, bin)
	}
	line := &a.bins.Line
	if a.whole {
		return line.AppendEdge(dst, bin)
	}
	dst = line.AppendEdge(append(dst, '['), bin)
	dst = line.AppendEdge(append(dst, ','), bin+1)
	return append(dst, ')')
}

// Edge returns the lower edge of bin i, or the upper end from i = [Axis.OrderedLen] on.
// It may be infinite. Dates and times are days from 1970-01-01, and categories are
// at their positions.
func (a *Axis) Edge(i int) float64 {
	const secondsPerDay = 24 * 60 * 60
	switch a.kind {
	case Number:
		return a.bins.Line.Edge(nil, min(i, a.OrderedLen())).Float()
	case Date:
		return float64(a.bins.Calendar.Edge(min(i, a.OrderedLen()))) / secondsPerDay
	}
	return float64(i)
}

// edgeText returns edge i of an ordered axis exactly.
func (a *Axis) edgeText(i int) string {
	if a.kind == Date {
		return a.bins.Calendar.EdgeText(i)
	}
	return a.bins.Line.Edge(nil, i).String()
}

// Spec returns the declaration that builds this axis again.
func (a *Axis) Spec() AxisSpec {
	b, n := &a.bins, a.OrderedLen()
	s := AxisSpec{Name: b.Name, Missing: b.Missing >= 0, Other: b.Other >= 0}
	step, even := b.Line.Step()
	switch {
	case b.Open:
		s.Open, s.Shown = true, append(s.Shown, b.Levels[0].Labels[:n-1]...)
	case len(b.Levels) > 1:
		s = AxisSpec{Name: b.Name, Levels: a.Columns(), Paths: make([][]string, n)}
		for bin := range s.Paths {
			s.Paths[bin] = b.Path(bin)
		}
	case a.kind == Category:
		s.Missing = false // it is one of the labels
		s.Labels = append(s.Labels, b.Levels[0].Labels...)
		if s.Other {
			s.Labels = s.Labels[:n-1]
		}
	case a.kind == Index:
		s.Size = n
	case a.whole:
		s.Bins, s.Whole = a.edgeText(0)+":"+a.edgeText(n), true
	case a.kind == Date && b.Calendar.Unit != "":
		s.Bins = fmt.Sprintf("%s:%s:%s", a.edgeText(0), a.edgeText(n), b.Calendar.Unit)
	case a.kind == Number && even:
		s.Bins = fmt.Sprintf("%s:%s:%s", a.edgeText(0), a.edgeText(n), step)
	default:
		for i := range n + 1 {
			s.Edges = append(s.Edges, a.edgeText(i))
		}
	}
	return s
}
