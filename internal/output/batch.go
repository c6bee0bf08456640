package output

import "slices"

// A batch is a run of rows, ready to be encoded.
type batch struct {
	number, rows int
	axes         []binColumn
	// numbers is in the order of [result.Table.Names]. A column that is empty in every row is nil.
	// The others may be a table's own memory, so they are only read.
	numbers [][]float64
	buckets []int32 // the last column of numbers, where that is the buckets

	scratch [][]float64 // for each column of numbers
}

// A binColumn is the bins of a batch's rows on one axis.
type binColumn struct {
	bins []int32 // of the rows that have one
	// present has a byte for each row: 1 if it has a bin, and else 0. It is empty if all have.
	present []byte
}

// room returns memory for a column of numbers, and makes it that column.
func (b *batch) room(column int) []float64 {
	b.scratch[column] = sized(b.scratch[column], b.rows)
	b.numbers[column] = b.scratch[column]
	return b.scratch[column]
}

// sized returns a slice of n elements, in the memory of s if that has room.
func sized[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

// repeat fills s with copies of its first few elements.
func repeat[T any](s []T, few int) {
	for done := few; done < len(s); done *= 2 {
		copy(s[done:], s[:done])
	}
}

// fill sets every element of s to v.
func fill[T any](s []T, v T) {
	head := s[:min(len(s), 32)]
	for i := range head {
		head[i] = v
	}
	repeat(s, len(head))
}
