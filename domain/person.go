package domain

import (
	"bytes"
	"unicode/utf8"
)

// ParsePerson reads a value that tells people apart. It is a number below 10¹⁸, or
// else a name, which is appended to buf; or, if it is missing, −1 and no name.
//
// Splitting one person in two would leak, so spellings that programs are known to
// make of one value agree: text under [Fold], and whole numbers such as 1, 01, +1,
// 1.0 and 1e+00. Merging two people is harmful too, so other text that only looks
// like a number stays as it is: 1.10 is not 1.1, and the hexadecimal 1e5 is not 100000.
// Bytes that are not UTF-8 are only trimmed. No [Notation] applies.
func ParsePerson(buf, value []byte) (number int64, name []byte) {
	if len(value) <= maxUnitDigits {
		digits := 0
		for ; digits < len(value) && isDigit(value[digits]); digits++ {
			number = number*10 + int64(value[digits]-'0')
		}
		if digits == len(value) && digits > 0 {
			return number, nil
		}
	}
	trimmed := bytes.TrimSpace(value)
	name, ascii := appendLowerASCII(buf, trimmed)
	if !ascii && !utf8.Valid(value) {
		return -1, append(buf, trimmed...)
	} else if !ascii {
		name = appendFold(buf, value)
	}
	switch string(name) {
	case "", "na", "n/a", "nan", "null", `\n`:
		return -1, nil
	}
	if !looksLikeNumber(name) {
		return -1, name
	}
	d, why := parseDecimal(name, Notation{DecimalPoint: true})
	if why != readable || len(d.digits)-bytes.Count(d.digits, []byte(".")) > d.magnitude {
		return -1, name
	}
	if number, exact := d.floor(0); exact && number >= 0 {
		return number, nil
	}
	return -1, append(buf, d.append(make([]byte, 0, 64))...)
}

// looksLikeNumber reports whether folded text has only the bytes of a number, and
// either no exponent or one with a sign or a point to mark it as such.
func looksLikeNumber(text []byte) bool {
	for _, c := range text {
		if !isDigit(c) && c != '.' && c != 'e' && c != '+' && c != '-' {
			return false
		}
	}
	mantissa, exponent, scaled := bytes.Cut(text, []byte("e"))
	return !scaled || bytes.Contains(mantissa, []byte(".")) || bytes.ContainsAny(exponent, "+-")
}
