package value

import (
	"cmp"
	"math"
	"strconv"
)

// A Number is the exact number sign × 0.d₁d₂… × 10^magnitude. It points into
// the text that it was read from, so any length costs no allocation.
type Number struct {
	sign      int // −1, 0 or 1
	magnitude int
	// digits starts and ends with a digit other than 0. Bytes in it that are not
	// digits (the decimal mark, separators) count for nothing.
	digits []byte
}

const (
	// maxMagnitude is that of the largest float64. A program that writes 1e999
	// means infinity, so larger values are not numbers.
	maxMagnitude = 309
	// maxExponent keeps sums of exponents and lengths from overflowing.
	maxExponent = 1e15
	// maxUnitDigits is the most digits that leave room for differences in an int64.
	maxUnitDigits = 18
	// mostZeros is how far from the point a first digit is written with no exponent.
	mostZeros = 21
)

func infinity(sign int) Number { return Number{sign, math.MaxInt, []byte("1")} }

// IsInf reports whether d is infinite, as only a bound can be.
func (d Number) IsInf() bool { return d.magnitude == math.MaxInt }

// scaledNumber returns unscaled × 10^−scale, with its digits in buf.
func scaledNumber(buf []byte, unscaled int64, scale int) Number {
	d, _ := parseNumber(strconv.AppendInt(buf, unscaled, 10), &Notation{})
	if d.sign != 0 {
		d.magnitude -= max(-maxExponent, min(scale, maxExponent))
	}
	return d
}

// shortestNumber returns the shortest decimal that rounds to the finite float x
// of the given width, with its digits in buf.
func shortestNumber(buf []byte, x float64, bits int) Number {
	d, _ := parseNumber(strconv.AppendFloat(buf, x, 'e', -1, bits), &Notation{})
	return d
}

// Compare returns −1, 0 or 1 as d is below, equal to or above e.
func (d Number) Compare(e Number) int {
	switch {
	case d.sign != e.sign:
		return cmp.Compare(d.sign, e.sign)
	case d.magnitude != e.magnitude:
		return d.sign * cmp.Compare(d.magnitude, e.magnitude)
	}
	a, b := d.digits, e.digits
	for len(a) > 0 && len(b) > 0 {
		switch {
		case !isDigit(a[0]):
			a = a[1:]
		case !isDigit(b[0]):
			b = b[1:]
		case a[0] != b[0]:
			return d.sign * cmp.Compare(a[0], b[0])
		default:
			a, b = a[1:], b[1:]
		}
	}
	return d.sign * cmp.Compare(len(a), len(b))
}

// Floor returns ⌊d × 10^scale⌋, and whether nothing was cut off. Past
// maxUnitDigits it returns ±10^maxUnitDigits and false.
func (d Number) Floor(scale int) (units int64, exact bool) {
	if d.sign == 0 {
		return 0, true
	}
	if d.magnitude > maxUnitDigits-scale {
		return int64(d.sign) * powersOfTen[maxUnitDigits], false
	}
	wanted, rest := max(d.magnitude+scale, 0), d.digits
	for ; wanted > 0 && len(rest) > 0; rest = rest[1:] {
		if isDigit(rest[0]) {
			units = units*10 + int64(rest[0]-'0')
			wanted--
		}
	}
	units *= int64(d.sign) * powersOfTen[wanted]
	if len(rest) > 0 && d.sign < 0 {
		units--
	}
	return units, len(rest) == 0
}

var powersOfTen = [maxUnitDigits + 1]int64{
	1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18,
}

// Append writes d in its one canonical spelling: plain, or with an exponent where
// that would take a long run of zeros.
func (d Number) Append(dst []byte) []byte {
	if d.sign == 0 {
		return append(dst, '0')
	}
	if d.sign < 0 {
		dst = append(dst, '-')
	}
	if d.IsInf() {
		return append(dst, "inf"...)
	}
	whole, exponent := d.magnitude, 0
	if whole > mostZeros || whole < -mostZeros {
		whole, exponent = 1, d.magnitude-1
	}
	if whole <= 0 {
		dst = append(dst, "0.000000000000000000000"[:2-whole]...)
	}
	written := 0
	for _, c := range d.digits {
		if !isDigit(c) {
			continue
		}
		if written == whole && whole > 0 {
			dst = append(dst, '.')
		}
		dst = append(dst, c)
		written++
	}
	for ; written < whole; written++ {
		dst = append(dst, '0')
	}
	if exponent != 0 {
		dst = strconv.AppendInt(append(dst, 'e'), int64(exponent), 10)
	}
	return dst
}

func (d Number) String() string { return string(d.Append(nil)) }

// Float returns the nearest float64, or an infinity.
func (d Number) Float() float64 {
	var buf [32]byte
	x, _ := strconv.ParseFloat(string(d.Append(buf[:0])), 64) // on a range error, x is the infinity
	return x
}

// Float returns the float64 nearest to the value's number, or NaN and the reason why it has none.
func (v Value) Float(n *Notation) (float64, Reason) {
	if x, ok := v.exactFloat(n); ok {
		return x, readable
	}
	var buf [48]byte
	d, why := v.number(buf[:0], n)
	if why != readable {
		return math.NaN(), why
	}
	return max(-math.MaxFloat64, min(d.Float(), math.MaxFloat64)), readable
}

func (d Number) isWhole() bool {
	digits := 0
	for _, c := range d.digits {
		if isDigit(c) {
			digits++
		}
	}
	return digits <= d.magnitude
}

// exactFloat returns the float whose shortest decimal is d, or NaN if there is none.
func exactFloat(d Number) float64 {
	x := d.Float()
	if math.IsInf(x, 0) || shortestNumber(nil, x, 64).Compare(d) != 0 {
		return math.NaN()
	}
	return x
}

// exactFloat returns the float whose shortest decimal is the value, where that is quick
// to find. Such floats are in the same order as their numbers.
func (v Value) exactFloat(n *Notation) (x float64, ok bool) {
	unscaled, scale := v.word, int(v.extra)
	switch v.kind {
	case float64Kind:
		return v.float(), !math.IsInf(v.float(), 0)
	case decimalKind:
		ok = true
	case textKind:
		unscaled, scale, ok = parsePlain(v.text, n.plainPoint())
	}
	if !ok || unscaled <= -safeDigits || unscaled >= safeDigits || uint(scale) > maxUnitDigits {
		return 0, false
	}
	// Both operands are exact, so the quotient is the nearest float.
	return float64(unscaled) / float64(powersOfTen[scale]), true
}
