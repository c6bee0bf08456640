package domain

import (
	"fmt"
	"slices"
	"strconv"
)

// A Kind is the sort of value that an axis bins.
type Kind int

// The kinds.
const (
	Number   Kind = iota // bins [a,b) with exact decimal edges
	Date                 // bins of whole days
	Category             // labels, perhaps in a hierarchy
	Index                // the positions 0, 1, 2… of an array
)

func (k Kind) String() string { return [...]string{"number", "date", "category", "index"}[k] }

// An Axis is one dimension of a histogram: a name, and bins that were declared
// without looking at the data. It is immutable, and safe to share.
type Axis struct {
	name string
	kind Kind
	n    int

	line   numberLine // Number and Index
	whole  bool       // Number: a bin [v,v+1) has the label v
	dates  *calendar  // Date
	levels []*level   // Category: one, or those of a hierarchy, coarsest first
	other  bool       // the last bin gathers all undeclared labels
	open   bool       // the last bin stands for the labels that are not shown
}

// OtherLabel is the label of the bin that gathers all undeclared categories.
const OtherLabel = "(other)"

// othersMark, as the last of a list of labels, asks for that bin.
const othersMark = "..."

// Numbers returns an axis of bins of width step, from lo up to, but without, hi.
// The numbers are text, so that they are exact.
func Numbers(name, lo, hi, step string) (*Axis, error) {
	return build(name, func(a *Axis) error { return a.setLine(parseEvenLine(lo, hi, step)) })
}

// Edges returns an axis with the given rising edges: all numbers, which may start
// with -inf and end with inf, or all dates.
func Edges(name string, edges ...string) (*Axis, error) {
	return build(name, func(a *Axis) error {
		if len(edges) < 2 {
			return fmt.Errorf("a bin needs two edges, but there are %d", len(edges))
		}
		if looksLikeDate(edges[0]) {
			return a.setCalendar(parseListedCalendar(edges))
		}
		return a.setLine(parseListedLine(edges))
	})
}

// Dates returns an axis of bins one unit wide, from the first day of from up to,
// but without, the first day of to. The last bin may be short.
func Dates(name, from, to string, unit Unit) (*Axis, error) {
	return build(name, func(a *Axis) error { return a.setCalendar(parseEvenCalendar(from, to, unit)) })
}

// Categories returns an axis with a bin for each label, in the order given. A last
// label "..." gathers all other values, as [OtherLabel].
func Categories(name string, labels ...string) (*Axis, error) {
	return build(name, func(a *Axis) error { return a.setLabels(labels) })
}

// Indexes returns an axis of the kind [Index], with the bins 0 to n−1.
func Indexes(name string, n int) (*Axis, error) {
	return build(name, func(a *Axis) error { return a.setSize(n) })
}

// build makes an axis, and puts its name in any error.
func build(name string, fill func(*Axis) error) (*Axis, error) {
	name, err := cleanText("name of an axis", name)
	if err != nil {
		return nil, err
	}
	a := &Axis{name: name}
	if err = fill(a); err == nil && a.n > MaxCells {
		err = fmt.Errorf("it has %d bins, and the limit is %d; use wider bins", a.n, MaxCells)
	}
	if err != nil {
		return nil, fmt.Errorf("axis %s: %w", name, err)
	}
	return a, nil
}

func (a *Axis) setLine(l numberLine, err error) error {
	if err == nil {
		a.kind, a.line, a.n = Number, l, l.bins()
	}
	return err
}

func (a *Axis) setCalendar(c *calendar, err error) error {
	if err == nil {
		a.kind, a.dates, a.n = Date, c, c.bins()
	}
	return err
}

func (a *Axis) setSize(n int) error {
	if n < 1 || n > MaxCells {
		return fmt.Errorf("it has %d bins, but must have from 1 to %d", n, MaxCells)
	}
	a.kind, a.line, a.n = Index, evenLine(0, 1, uint64(n), 0), n
	return nil
}

// looksLikeDate reports whether an edge was meant as a date, if only a wrong one.
func looksLikeDate(text string) bool {
	_, isNumber := parseBound(text)
	_, why := parsePeriod([]byte(text), 0)
	return !isNumber && !slices.Contains([]Reason{NotADate, NoValue, BadEncoding}, why)
}

// Name returns the axis's name. That of a hierarchy is its finest level's.
func (a *Axis) Name() string { return a.name }

// Len returns the number of bins.
func (a *Axis) Len() int { return a.n }

// Kind returns the sort of value that the axis bins.
func (a *Axis) Kind() Kind { return a.kind }

// Ordered reports whether neighbouring bins hold neighbouring values, which is so
// for all but categories.
func (a *Axis) Ordered() bool { return a.kind != Category }

// Columns returns the names of the axis's columns in a table: its own name, or one
// for each level of a hierarchy, coarsest first.
func (a *Axis) Columns() []string {
	if a.kind != Category {
		return []string{a.name}
	}
	columns := make([]string, len(a.levels))
	for i, l := range a.levels {
		columns[i] = l.name
	}
	return columns
}

// Label returns what one of the axis's [Axis.Columns] shows for a bin.
func (a *Axis) Label(column, bin int) string {
	if a.kind == Category {
		return a.levels[column].labels[a.ancestor(column, bin)]
	}
	var buf [64]byte
	return string(a.AppendLabel(buf[:0], column, bin))
}

// AppendLabel appends [Axis.Label] to dst.
func (a *Axis) AppendLabel(dst []byte, column, bin int) []byte {
	switch a.kind {
	case Index:
		return strconv.AppendInt(dst, int64(bin), 10)
	case Date:
		return a.dates.appendLabel(dst, bin)
	case Category:
		return append(dst, a.levels[column].labels[a.ancestor(column, bin)]...)
	}
	var buf [24]byte
	if a.whole {
		return a.line.edge(buf[:0], bin).append(dst)
	}
	dst = a.line.edge(buf[:0], bin).append(append(dst, '['))
	dst = a.line.edge(buf[:0], bin+1).append(append(dst, ','))
	return append(dst, ')')
}

// Edge returns the lower edge of bin i, or the upper end if i is [Axis.Len], for
// plots. It may be infinite. Dates are days from 1970-01-01, and categories are
// at their positions.
func (a *Axis) Edge(i int) float64 {
	switch a.kind {
	case Number:
		return a.line.edge(nil, i).float()
	case Date:
		return float64(a.dates.edge(i))
	}
	return float64(i)
}

// edgeText returns edge i of an ordered axis exactly.
func (a *Axis) edgeText(i int) string {
	if a.kind == Date {
		return dayString(a.dates.edge(i))
	}
	return a.line.edge(nil, i).String()
}
