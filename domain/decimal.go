package domain

import (
	"bytes"
	"cmp"
	"math"
	"strconv"
)

// A decimal is the exact number sign × 0.d₁d₂… × 10^magnitude. It points into
// the text that it was read from, so any length costs no allocation.
type decimal struct {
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
)

func infinity(sign int) decimal { return decimal{sign, math.MaxInt, []byte("1")} }

func (d decimal) isInf() bool { return d.magnitude == math.MaxInt }

// parseDecimal reads a trimmed number.
func parseDecimal(text []byte, n Notation) (decimal, Reason) {
	text, sign := cutSign(text)
	exponent := 0
	for i, c := range text {
		if c|0x20 == 'e' {
			var ok bool
			if exponent, ok = parseExponent(text[i+1:]); !ok {
				return decimal{}, NotANumber
			}
			text = text[:i]
			break
		}
	}
	whole, why := countWholeDigits(text, n)
	if why != readable {
		return decimal{}, why
	}
	d := decimal{sign: sign, magnitude: whole + exponent}
	for len(text) > 0 && text[0]-'1' > 8 {
		if text[0] == '0' {
			d.magnitude--
		}
		text = text[1:]
	}
	if len(text) == 0 {
		return decimal{}, readable
	}
	if d.magnitude > maxMagnitude {
		return decimal{}, NotANumber
	}
	for text[len(text)-1]-'1' > 8 {
		text = text[:len(text)-1]
	}
	d.digits = text
	return d, readable
}

func cutSign(text []byte) (rest []byte, sign int) {
	switch {
	case len(text) == 0:
	case text[0] == '+':
		return text[1:], 1
	case text[0] == '-':
		return text[1:], -1
	case bytes.HasPrefix(text, []byte("\u2212")):
		return text[len("\u2212"):], -1
	}
	return text, 1
}

func parseExponent(text []byte) (int, bool) {
	text, sign := cutSign(text)
	e := 0
	for _, c := range text {
		if !isDigit(c) {
			return 0, false
		}
		e = min(e*10+int(c-'0'), maxExponent)
	}
	return sign * e, len(text) > 0
}

// countWholeDigits decides which mark in an unsigned number is the decimal one,
// and returns the number of digits before it.
func countWholeDigits(text []byte, n Notation) (int, Reason) {
	point, byPoint := readWithMark(text, '.')
	if byPoint && !n.DecimalComma && (n.DecimalPoint || bytes.IndexByte(text, ',') < 0) {
		return point, readable
	}
	comma, byComma := readWithMark(text, ',')
	switch {
	case !byPoint && !byComma:
		return 0, NotANumber
	case n.DecimalComma && byComma:
		return comma, readable
	case n.DecimalComma || n.DecimalPoint:
		return 0, OtherDecimalMark
	case !byComma:
		return point, readable
	case byPoint || bytes.IndexByte(text, ',') < 0:
		// 1.234.567 has one reading, but the 1.234 that the same file is likely to
		// hold would be misread in silence. Refusing it brings the warning.
		return 0, AmbiguousNumber
	}
	return comma, readable
}

var thousandsSeparators = []string{",", ".", " ", "'", "\u00a0", "\u202f", "\u2009", "\u2019"}

// readWithMark reports whether text is an unsigned number with the given decimal
// mark, and how many digits precede the mark. They may be grouped in threes.
func readWithMark(text []byte, mark byte) (whole int, ok bool) {
	whole = countDigits(text)
	rest := text[whole:]
	if len(rest) > 0 && rest[0] != mark && 1 <= whole && whole <= 3 && text[0] != '0' {
		for _, sep := range thousandsSeparators {
			if !bytes.HasPrefix(rest, []byte(sep)) {
				continue
			}
			for bytes.HasPrefix(rest, []byte(sep)) && countDigits(rest[len(sep):]) == 3 {
				whole, rest = whole+3, rest[len(sep)+3:]
			}
			break
		}
	}
	if len(rest) == 0 {
		return whole, whole > 0
	}
	fraction := rest[1:]
	return whole, rest[0] == mark && countDigits(fraction) == len(fraction) && whole+len(fraction) > 0
}

// parseBound reads a number of an axis or a query, where the decimal mark is
// always a point, and where inf is allowed.
func parseBound(text string) (decimal, bool) {
	folded := appendFold(make([]byte, 0, len(text)), []byte(text))
	rest, sign := cutSign(folded)
	switch string(rest) {
	case "inf", "infinity", ".inf": // the last is YAML's spelling
		return infinity(sign), true
	}
	d, why := parseDecimal(folded, Notation{})
	return d, why == readable && !bytes.Contains(folded, []byte(","))
}

// scaledDecimal returns unscaled × 10^−scale, with its digits in buf.
func scaledDecimal(buf []byte, unscaled int64, scale int) decimal {
	d, _ := parseDecimal(strconv.AppendInt(buf, unscaled, 10), Notation{})
	if d.sign != 0 {
		d.magnitude -= max(-maxExponent, min(scale, maxExponent))
	}
	return d
}

// shortestDecimal returns the shortest decimal that rounds to the finite float x
// of the given width, with its digits in buf.
func shortestDecimal(buf []byte, x float64, bits int) decimal {
	d, _ := parseDecimal(strconv.AppendFloat(buf, x, 'e', -1, bits), Notation{})
	return d
}

func (d decimal) compare(e decimal) int {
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

// floor returns ⌊d × 10^scale⌋, and whether nothing was cut off. Past
// maxUnitDigits it returns ±10^maxUnitDigits and false.
func (d decimal) floor(scale int) (units int64, exact bool) {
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

// append writes d in its one canonical spelling: plain, or with an exponent where
// that would take a long run of zeros.
func (d decimal) append(dst []byte) []byte {
	const mostZeros = 21
	if d.sign == 0 {
		return append(dst, '0')
	}
	if d.sign < 0 {
		dst = append(dst, '-')
	}
	if d.isInf() {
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

func (d decimal) String() string { return string(d.append(nil)) }

// float returns the nearest float64, or an infinity.
func (d decimal) float() float64 {
	x, _ := strconv.ParseFloat(d.String(), 64) // on a range error, x is the infinity
	return x
}
