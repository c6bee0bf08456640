package value

import (
	"errors"
	"fmt"
	"math"
	"sort"
)

// A Line cuts the numbers into bins [a,b) at exact decimal edges. These
// are either evenly spaced, and then never stored, or listed.
type Line struct {
	// Even edges are (lo + i × step) × 10^−scale, up to lo + span. Both ends are
	// under 10^maxUnitDigits in size.
	lo         int64
	step, span uint64
	scale      int
	reciprocal uint64 // ⌈2⁶⁴/step⌉ where that divides exactly, or 0

	edges []Number // nil if even
	// floats holds, for each listed edge, the least float64 whose shortest decimal
	// is not below it.
	floats []float64
}

// safeDigits bounds the whole numbers that have at most 15 digits. Such a number,
// times a power of ten, is the shortest decimal of its nearest float64.
const safeDigits = 1e15

// Positions returns the line with a bin for each of 0 to n−1.
func Positions(n int) Line { return evenLine(0, 1, uint64(n), 0) }

func evenLine(lo int64, step, span uint64, scale int) Line {
	l := Line{lo: lo, step: step, span: span, scale: scale}
	if span < 1<<32 && step > 1 {
		// The error in the reciprocal is under 2⁻⁶⁴, so that in a quotient is under
		// 2⁻³² < 1/step, and never reaches the next whole number.
		l.reciprocal = math.MaxUint64/step + 1
	}
	return l
}

// EvenLine returns the line with bins of width step from lo to hi.
func EvenLine(lo, hi, step string) (Line, error) {
	numbers, err := parseEdges([]string{lo, hi, step})
	if err != nil {
		return Line{}, err
	}
	for scale := 0; scale <= maxUnitDigits; scale++ {
		from, ok1 := numbers[0].Floor(scale)
		to, ok2 := numbers[1].Floor(scale)
		width, ok3 := numbers[2].Floor(scale)
		switch {
		case !ok1 || !ok2 || !ok3:
			continue
		case to <= from:
			return Line{}, fmt.Errorf("the upper end %s must be above the lower end %s; write lo:hi:step", hi, lo)
		case width <= 0:
			return Line{}, fmt.Errorf("the step %s must be above 0", step)
		case width > to-from:
			return Line{}, fmt.Errorf("three numbers are lo:hi:step, and the step %s is wider than the range; "+
				"for edges, give four or more numbers, as in %s:%s:%[1]s:inf", step, lo, hi)
		case (to-from)%width != 0:
			fit := scaledNumber(nil, to+width-(to-from)%width, scale)
			return Line{}, fmt.Errorf("the step %s does not divide the range from %s to %s; end it at %s, "+
				"or give four or more numbers, which are the edges themselves", step, lo, hi, fit)
		}
		return evenLine(from, uint64(width), uint64(to-from), scale), nil
	}
	return Line{}, fmt.Errorf("evenly spaced edges must be finite, and fit in %d digits when written with the "+
		"same decimal places; round them, or list the edges", maxUnitDigits)
}

// ListedLine returns the line with the given edges.
func ListedLine(texts []string) (Line, error) {
	edges, err := parseEdges(texts)
	if err != nil {
		return Line{}, err
	}
	floats := make([]float64, len(edges))
	for i, e := range edges {
		if i > 0 && e.Compare(edges[i-1]) <= 0 {
			return Line{}, ErrNotRising(texts[i-1], texts[i])
		}
		// Rounding keeps order, so only the edge's own float can be on either side.
		x := e.Float()
		if !math.IsInf(x, 0) && shortestNumber(nil, x, 64).Compare(e) < 0 {
			x = math.Nextafter(x, math.Inf(1))
		}
		floats[i] = x
	}
	return Line{edges: edges, floats: floats}, nil
}

// ErrNotRising reports two edges in the wrong order.
func ErrNotRising(before, after string) error {
	return fmt.Errorf("the edges must rise, but %s follows %s", after, before)
}

func parseEdges(texts []string) ([]Number, error) {
	const longest, leastMagnitude = 100, -400
	edges := make([]Number, len(texts))
	for i, text := range texts {
		var ok bool
		edges[i], ok = ParseNumber(text)
		switch {
		case !ok:
			return nil, fmt.Errorf("%.40q is not a number; write bins as 0:100:5, dates as 2024-01-01:2025-01-01:month, "+
				"and put a label that holds a colon in quotes", text)
		case len(edges[i].String()) > longest || edges[i].magnitude < leastMagnitude:
			return nil, errors.New("an edge may have at most 100 characters, and an exponent down to -400; round it")
		}
	}
	return edges, nil
}

// Len returns the number of bins.
func (l *Line) Len() int {
	if l.edges != nil {
		return len(l.edges) - 1
	}
	return int(l.span / l.step)
}

// Edge returns edge i, with its digits in buf if it is not stored.
func (l *Line) Edge(buf []byte, i int) Number {
	if l.edges != nil {
		return l.edges[i]
	}
	return scaledNumber(buf, l.lo+int64(i)*int64(l.step), l.scale)
}

// Step returns the width of the bins, unless their edges were listed.
func (l *Line) Step() (step Number, even bool) {
	return scaledNumber(nil, int64(l.step), l.scale), l.edges == nil
}

// Locate returns the last edge that is not above d, which is −1 below the line, and
// whether d is on that edge.
func (l *Line) Locate(d Number) (edge int, onEdge bool) {
	if l.edges != nil {
		edge = sort.Search(len(l.edges), func(i int) bool { return l.edges[i].Compare(d) > 0 }) - 1
		return edge, edge >= 0 && l.edges[edge].Compare(d) == 0
	}
	units, exact := d.Floor(l.scale)
	if units < l.lo {
		return -1, false
	}
	edge = l.binUnits(units)
	if edge < 0 {
		edge = l.Len()
	}
	return edge, exact && units == l.lo+int64(edge)*int64(l.step)
}

// IsWholeNumber reports whether a bin is [v,v+1) for a whole number v.
func (l *Line) IsWholeNumber(bin int) bool {
	if l.edges == nil && l.scale == 0 {
		return l.step == 1
	}
	lo, loWhole := l.Edge(nil, bin).Floor(0)
	hi, hiWhole := l.Edge(nil, bin+1).Floor(0)
	return loWhole && hiWhole && hi == lo+1
}
