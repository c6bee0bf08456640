package generic

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// wholeRounder rounds what is added to it to a whole number, which it keeps in its lowest bits.
const wholeRounder = 0x1.8p52

// exactHundredths returns 100·v, and whether v is the double nearest to so many hundredths
// and is smaller than limit.
func exactHundredths(v, limit float64) (hundredths int64, ok bool) {
	rounded := float64(100*v) + wholeRounder
	hundredths = int64(math.Float64bits(rounded) - math.Float64bits(wholeRounder))
	return hundredths, math.Abs(v) < limit && (rounded-wholeRounder)/100 == v
}

// DecimalTexts writes the shortest text of each value that is in hundredths and has at most
// eight digits before the point. The first byte of dst[i] is the length of the text plus 1,
// and the text follows it. For any other value, the first byte is 0.
func DecimalTexts(dst [][32]byte, x []float64) {
	for i, v := range x {
		text := &dst[i]
		hundredths, ok := exactHundredths(math.Abs(v), 1e8)
		if !ok {
			text[0] = 0
			continue
		}
		digits, cents := eightDigits(uint32(hundredths/100)), byte(hundredths%100)
		zeros, end := bits.TrailingZeros64(digits|1<<56)/8, 1
		if v < 0 {
			text[1], end = '-', 2
		}
		binary.LittleEndian.PutUint64(text[end:], (digits|0x30303030_30303030)>>(8*zeros))
		end += 8 - zeros
		text[end], text[end+1], text[end+2] = '.', '0'+cents/10, '0'+cents%10
		text[0] = byte(end) + 2*min(cents, 1) + min(cents%10, 1)
	}
}

// eightDigits returns the digits of a number below 10⁸, the first in the lowest byte. It
// halves all the groups of digits at once, and divides by multiplying.
func eightDigits(n uint32) uint64 {
	fours := uint64(n/10000) | uint64(n%10000)<<32
	hundreds := fours * 5243 >> 19 & 0x0000007f_0000007f
	twos := hundreds | (fours-100*hundreds)<<16
	tens := twos * 103 >> 10 & 0x000f_000f_000f_000f
	return tens | (twos-10*tens)<<8
}

// DecimalCodes writes a zigzag varint for each value that is in hundredths and smaller than
// 2³⁸: that of 2v if v is whole, and else that of 400v + 1. The varint starts in the lowest byte
// of dst[i], whose highest byte is its length. For any other value, dst[i] is 0.
func DecimalCodes(dst []uint64, x []float64) {
	for i, v := range x {
		hundredths, ok := exactHundredths(v, 1<<38)
		code := 4*hundredths + 1
		if hundredths%100 == 0 {
			code = hundredths / 50
		}
		var varint [8]byte
		if ok {
			varint[7] = byte(binary.PutVarint(varint[:], code))
		}
		dst[i] = binary.LittleEndian.Uint64(varint[:])
	}
}

// Around returns the interval of at least this half-width about an estimate that is in
// hundredths. Its ends are in hundredths too.
func Around(estimate, width float64) (low, high float64) {
	if math.Abs(estimate)+width >= 1<<44 {
		return estimate - width, estimate + width
	}
	centre, reach := float64(100*estimate)+wholeRounder-wholeRounder, math.Ceil(100*width)
	return min((centre-reach)/100, estimate), max((centre+reach)/100, estimate)
}

// AroundEach is [Around] for half-widths of unit·√variance. The variances may be in low.
func AroundEach(low, high, estimates, variances []float64, unit float64) {
	for i, estimate := range estimates {
		low[i], high[i] = Around(estimate, float64(unit*math.Sqrt(variances[i])))
	}
}

// HoldEach cuts each interval off at zero, and then stretches it to hold its estimate. No
// estimate may be NaN, and no value −0.
func HoldEach(low, high, estimates []float64) {
	for i, estimate := range estimates {
		low[i], high[i] = min(max(low[i], 0), estimate), max(high[i], estimate)
	}
}
