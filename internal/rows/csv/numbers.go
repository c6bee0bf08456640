package csv

import (
	"encoding/binary"
	"math/bits"

	"github.com/dphist/dphist/internal/rows/column"
	"github.com/dphist/dphist/internal/value"
)

// readDecimals reads the fields that are short decimals, and appends the other rows to others.
func readDecimals(dst []float64, others []int32, f *column.Fields, mark byte) []int32 {
	text, bounds := f.Text[:cap(f.Text)], f.Bounds // the text has slack
	for i, first := range f.Firsts[:len(dst)] {
		start, end := bounds[first], bounds[first+1]-1
		if end > start && text[end-1] == '\r' {
			end--
		}
		x, ok := shortDecimal((*[24]byte)(text[start:]), uint(end-start), mark)
		dst[i] = x
		if !ok {
			others = append(others, int32(i))
		}
	}
	return others
}

// lowBytes keeps so many bytes of a word.
var lowBytes = [...]uint64{0, 1<<8 - 1, 1<<16 - 1, 1<<24 - 1, 1<<32 - 1, 1<<40 - 1, 1<<48 - 1, 1<<56 - 1, 1<<64 - 1}

// shortDecimal reads the first n bytes if they are perhaps a minus sign, 1 to 7
// digits, and perhaps a decimal mark and up to 8 more. A decimal of up to 15 digits is
// the shortest that rounds to its float, so the two fall in the same bin.
func shortDecimal(b *[24]byte, n uint, mark byte) (float64, bool) {
	const zeros = 0x3030303030303030
	var minus uint
	if b[0] == '-' {
		minus = 1
	}
	n -= minus
	whole := binary.LittleEndian.Uint64(b[minus&1:]) ^ zeros
	digits := min(uint(bits.TrailingZeros64(notDigits(whole)))/8, n)
	places := n - min(digits+1, n)
	if digits-1 >= 7 || places > 8 {
		return 0, false
	}
	point := minus&1 + digits&7
	fraction := (binary.LittleEndian.Uint64(b[point+1:]) ^ zeros) & lowBytes[places]
	if notDigits(fraction) != 0 || b[point] != mark && digits < n {
		return 0, false
	}
	units := int64(value.EightDigits(whole<<((64-8*digits)&63))*1e8 + value.EightDigits(fraction))
	return float64((units^-int64(minus))+int64(minus)) / 1e8, true
}

// notDigits sets the top bit of the first byte that is over 9, and of none before it.
func notDigits(w uint64) uint64 { return (w + 0x7676767676767676 | w) & 0x8080808080808080 }
