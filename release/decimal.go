package release

import (
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"
)

// appendNumber writes the shortest text that reads back as v, and nothing for NaN.
func appendNumber(dst []byte, v float64) []byte {
	switch size := math.Abs(v); {
	case math.IsNaN(v):
		return dst
	case size < 1<<53 && v == float64(int64(v)):
		return strconv.AppendInt(dst, int64(v), 10)
	case size < 1e-4:
		return strconv.AppendFloat(dst, v, 'e', -1, 64)
	case size >= 1e12:
		return strconv.AppendFloat(dst, v, 'f', -1, 64)
	case v < 0:
		return appendFraction(append(dst, '-'), size)
	}
	return appendFraction(dst, v)
}

var powersOfFive = func() (powers [22]uint64) {
	for k, power := 0, uint64(1); k < len(powers); k, power = k+1, 5*power {
		powers[k] = power
	}
	return powers
}()

// appendFraction gives strconv's text, in a third of its time, for a v from 10⁻⁴ to 10¹²
// that is not whole. In that range, one 128-bit product holds all of v's digits exactly.
func appendFraction(dst []byte, v float64) []byte {
	mantissa, exponent := math.Float64bits(v)&(1<<52-1)|1<<52, int(math.Float64bits(v)>>52)-1023
	// v·10^places has 17 or 18 whole digits, and the next float is less than 100 further.
	places := 16 - exponent*1233>>12 // 1233/4096 is log₁₀ 2
	gap, shift := powersOfFive[places], uint(52-exponent-places)&63
	hi, lo := bits.Mul64(mantissa, gap)
	digits, rest := hi<<((64-shift)&63)|lo>>shift, lo&(1<<shift-1)

	// A multiple of step reads back as v if it is within half the gap, in units of 2^−shift.
	nearest := func(step uint64) (multiple, distance uint64) {
		quotient := digits / step
		below := (digits-quotient*step)<<shift | rest
		above := step<<shift - below
		return (quotient + (above-below-quotient&1)>>63) * step, min(below, above) // a tie goes to even
	}
	shortest, _ := nearest(1)
	if multiple, distance := nearest(10); 2*distance < gap {
		shortest = multiple
	}
	if multiple, distance := nearest(100); 2*distance < gap {
		shortest = multiple
	}

	whole := uint64(int64(v))
	fraction := shortest - whole*gap<<places
	var text [24]byte
	binary.LittleEndian.PutUint64(text[:], eightDigits(fraction/1e16))
	binary.LittleEndian.PutUint64(text[8:], eightDigits(fraction/1e8%1e8))
	binary.LittleEndian.PutUint64(text[16:], eightDigits(fraction%1e8))
	end := len(text)
	for zeros := 8; zeros == 8; end -= zeros {
		zeros = bits.LeadingZeros64(binary.LittleEndian.Uint64(text[end-8:])^zeroDigits) / 8
	}
	return append(append(strconv.AppendUint(dst, whole, 10), '.'), text[len(text)-places:end]...)
}

const zeroDigits = 0x3030303030303030

// eightDigits returns the text of n < 10⁸, the first digit in the lowest byte. It halves
// all of a word's fields at once: into fours of digits, then twos, then ones.
func eightDigits(n uint64) uint64 {
	fours := n/10000 | n%10000<<32
	hundreds := fours * 10486 >> 20 & 0x0000007f0000007f
	twos := hundreds | (fours-100*hundreds)<<16
	tens := twos * 103 >> 10 & 0x000f000f000f000f
	return tens | (twos-10*tens)<<8 | zeroDigits
}
