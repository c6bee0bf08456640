package output

import (
	"encoding/binary"
	"math"
	"slices"
	"strconv"

	"github.com/dphist/dphist/kernels"
)

// A field is the text of one value, in a form that is copied without regard to its length. The
// first byte is that length plus 1, and a separator takes its place in a row. If it is 0, the
// text is too long, and the field says where else it lies.
type field = [32]byte

// setField copies text, or notes that it lies in some longer text from start on. It returns how
// much of the longer text must be kept.
func setField(f *field, text []byte, start int) (kept []byte) {
	if size := len(text) - start; size < len(f) {
		f[0] = byte(1 + copy(f[1:], text[start:]))
		return text[:start]
	}
	f[0] = 0
	binary.LittleEndian.PutUint64(f[8:], uint64(start))
	binary.LittleEndian.PutUint64(f[16:], uint64(len(text)))
	return text
}

// copyField goes by halves, since for more at once the compiler calls a function.
func copyField(to, from *field) {
	*(*[16]byte)(to[:]) = [16]byte(from[:])
	*(*[16]byte)(to[16:]) = [16]byte(from[16:])
}

// rowsABlock is few enough that the fields of a block stay in the nearest cache.
const rowsABlock = 128

// A fieldColumn is one column of a block of rows.
type fieldColumn struct {
	fields [rowsABlock]field
	long   []byte // the texts that do not fit in their fields
	taken  int    // of the batch's bins, by earlier blocks
}

// setNumbers makes the fields that [appendNumber] would.
func (c *fieldColumn) setNumbers(values []float64) {
	fields := c.fields[:len(values)]
	kernels.DecimalTexts(fields, values)
	c.long = c.long[:0]
	for i := range fields {
		switch {
		case fields[i][0] != 0:
		case i > 0 && values[i] == values[i-1]:
			copyField(&fields[i], &fields[i-1])
		default:
			c.long = setField(&fields[i], appendNumber(c.long, values[i]), len(c.long))
		}
	}
}

// appendNumber writes the shortest text that reads back as v, and nothing for NaN.
func appendNumber(dst []byte, v float64) []byte {
	size := math.Abs(v)
	switch {
	case math.IsNaN(v):
		return dst
	case size < 1<<53 && v == float64(int64(v)):
		return strconv.AppendInt(dst, int64(v), 10)
	case size < 1e-4:
		return strconv.AppendFloat(dst, v, 'e', -1, 64)
	}
	return strconv.AppendFloat(dst, v, 'f', -1, 64)
}

// appendRows joins the fields of a block. Each row begins with a line break.
func appendRows(dst []byte, columns []fieldColumn, rows int) []byte {
	const size = len(field{})
	room, n := size*len(columns)*rows, len(dst)
	dst = slices.Grow(dst, room)[:n+room]
	for row := range min(rows, rowsABlock) {
		separator := byte('\n')
		for i := range columns {
			from, to := &columns[i].fields[row], (*field)(dst[n:n+size])
			length := int(from[0])
			copyField(to, from)
			to[0], separator = separator, ','
			if length == 0 {
				text := columns[i].long[binary.LittleEndian.Uint64(from[8:]):binary.LittleEndian.Uint64(from[16:])]
				length = 1 + len(text)
				dst = slices.Grow(append(dst[:n+1], text...), room)[:n+length+room]
			}
			n += length
		}
	}
	return dst[:n]
}
