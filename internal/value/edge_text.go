package value

import (
	"slices"
	"strconv"
)

// AppendEdge appends the text of [Line.Edge]. A long axis asks for millions, so even edges
// are written straight from their units.
func (l *Line) AppendEdge(dst []byte, i int) []byte {
	if l.edges != nil {
		return l.edges[i].Append(dst)
	}
	units, decimals := l.lo+int64(i)*int64(l.step), l.scale
	for ; decimals > 0 && units%10 == 0; decimals-- {
		units /= 10
	}
	if units < 0 {
		dst, units = append(dst, '-'), -units
	}
	start := len(dst)
	dst = strconv.AppendInt(dst, units, 10)
	if decimals == 0 {
		return dst
	}
	for len(dst)-start <= decimals {
		dst = slices.Insert(dst, start, '0')
	}
	return slices.Insert(dst, len(dst)-decimals, '.')
}
