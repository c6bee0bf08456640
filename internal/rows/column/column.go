// Package column turns a column's stored values into codes, quickly.
//
// Each format hands over its values through this package, as typed values. What a
// value means is decided by a [value.Coder], and so is the same in every format.
package column

import (
	"math"
	"slices"
	"unsafe"

	"github.com/dphist/dphist/internal/value"
	"github.com/dphist/dphist/kernels"
)

// MaxColumns is the most that a table may have.
const MaxColumns = 100_000

// A Code is what a value is turned into: a bin, a verdict, a count, a person's number,
// or the bits of a float. It depends on the value alone, so it may be cached.
type Code interface{ int32 | int64 }

// A Role says what a column is read for.
type Role int

// The roles.
const (
	Coded  Role = iota // the code is the Coder's
	Number             // the code is the bits of the nearest float, or of NaN
	Person             // the code is the person's number, or else ByName
)

// ByName is the code of a person's id that must be read by itself, with [value.Person].
const ByName = -1

// A Use is one reading of a column. A column may have several.
type Use struct {
	Column   int
	Role     Role
	Coder    value.Coder
	Notation *value.Notation
}

// Code codes one value.
func (u *Use) Code(v value.Value) int64 {
	switch u.Role {
	case Number:
		x, _ := v.Float(u.Notation)
		return floatCode(x)
	case Person:
		var room [64]byte
		number, _, _ := value.Person(room[:0], v, u.Notation.Exact)
		return max(number, ByName)
	}
	return int64(u.Coder.Code(v))
}

func floatCode(x float64) int64 { return int64(math.Float64bits(x)) }

// A Source is a run of rows, of at most a batch. A use is a place in the list that its table was given.
type Source interface {
	Codes(dst []int32, use int)
	WideCodes(dst []int64, use int)
	// Value returns a row's value, which lasts until the next call.
	Value(use, row int) value.Value
	// People sets ids to those of some rows, which rise.
	People(ids *IDs, use int, rows []int32)
	// Line returns where a row is in its file, from 1. Only a lone thread may ask.
	Line(row int) int64
}

// A Sink takes one thread's rows.
type Sink interface {
	Rows(src Source, n int) error
	// Ragged takes a line of text that has more fields than there are columns.
	Ragged(line int64, fields int, text []byte) error
}

// Resize returns s with length n, and arbitrary contents.
func Resize[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

// Fill sets all of x to v.
func Fill[T Code](x []T, v T) {
	if len(x) > 0 {
		x[0] = v
	}
	for done := 1; done < len(x); done *= 2 {
		copy(x[done:], x[:done])
	}
}

// View returns the memory of s as elements of another type. Neither may hold Go pointers.
func View[To, From any](s []From) []To {
	n := len(s) * int(unsafe.Sizeof(*new(From))) / int(unsafe.Sizeof(*new(To)))
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(s))), n)
}

// Gather moves the given rows, which rise, to the front of x.
func Gather[T any](x []T, rows []int32) []T {
	for i, row := range rows {
		x[i] = x[row]
	}
	return x[:len(rows)]
}

// AnyNegative reads x eight bytes at a time, whatever its elements' size.
func AnyNegative[T Code](x []T) bool {
	words := View[int64](x)
	_, bits := kernels.SumOr(words)
	return bits < 0 || len(words) < len(x) && int32(bits) < 0 || len(x) > 0 && x[len(x)-1] < 0
}
