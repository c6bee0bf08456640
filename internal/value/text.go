package value

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/bits"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// Fold returns the form in which names and labels are compared: without the
// spaces around it, and blind to letter case and Unicode form (NFKC).
func Fold(s string) string {
	var buf [foldRoom]byte
	return string(appendFold(buf[:0], []byte(s)))
}

// foldRoom is the longest ASCII text that is folded without allocating.
const foldRoom = 128

func appendFold(dst, text []byte) []byte {
	text = bytes.TrimSpace(text)
	if folded, ok := appendLowerASCII(dst, text); ok {
		return folded
	}
	// Folding the case can undo a normal form, so normalise on both sides.
	s := norm.NFKC.String(cases.Fold().String(norm.NFKC.String(string(text))))
	return append(dst, strings.TrimSpace(s)...)
}

// appendLowerASCII appends text in lower case, eight bytes at a time, if all of it is ASCII.
func appendLowerASCII(dst, text []byte) (_ []byte, ok bool) {
	const ones = 0x0101010101010101
	start, all := len(dst), uint64(0)
	lower := func(word uint64) uint64 {
		all |= word
		capitals := (word + (0x80-'A')*ones) &^ (word + (0x7f-'Z')*ones) & (0x80 * ones)
		return word | capitals>>2
	}
	if len(text) < 8 {
		for _, c := range text {
			dst = append(dst, byte(lower(uint64(c))))
		}
		return dst, all < utf8.RuneSelf
	}
	dst = slices.Grow(dst, len(text))[:start+len(text)]
	for i := 0; i < len(text); i += 8 {
		at := min(i, len(text)-8) // the last word may overlap the one before
		binary.LittleEndian.PutUint64(dst[start+at:], lower(binary.LittleEndian.Uint64(text[at:])))
	}
	return dst, all&(0x80*ones) == 0
}

// isNA reports whether trimmed text is a word that programs write for no value.
func isNA(text []byte) bool {
	switch string(text) {
	case "NA", "na", "N/A", "n/a", "NULL", "Null", "null", `\N`, "#N/A", "<NA>", "NaT", "NAN":
		return true
	}
	return isNaN(text)
}

// isNaN reports whether trimmed text is the spelling of a float that reads as empty.
func isNaN(text []byte) bool { return string(text) == "NaN" || string(text) == "nan" }

// parseBool reads trimmed text as the 0 or 1 of a boolean.
func parseBool(text []byte) (bit int, ok bool) {
	switch string(text) {
	case "true", "True", "TRUE":
		return 1, true
	case "false", "False", "FALSE":
		return 0, true
	}
	return 0, false
}

// clean trims a value, and rejects one that no kind of axis can read.
func clean(value []byte) ([]byte, Reason) {
	value = bytes.TrimSpace(value)
	switch {
	case len(value) == 0:
		return nil, NoValue
	case !utf8.Valid(value):
		return nil, BadEncoding
	}
	return value, readable
}

func isDigit(c byte) bool { return c-'0' <= 9 }

// countDigits returns the number of digits with which text starts.
func countDigits(text []byte) int {
	const ones = 0x0101010101010101
	n := 0
	for ; n+8 <= len(text); n += 8 {
		word := binary.LittleEndian.Uint64(text[n:]) ^ '0'*ones
		if others := (word + 0x76*ones | word) & (0x80 * ones); others != 0 {
			return n + bits.TrailingZeros64(others)/8
		}
	}
	for n < len(text) && isDigit(text[n]) {
		n++
	}
	return n
}

// EightDigits reads a digit from each byte, the lowest first.
func EightDigits(w uint64) uint64 {
	w = w * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
	w = w * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff
	return w * (10000<<32 + 1) >> 32
}

// List joins names for a message, and shortens a long list.
func List(names []string) string {
	const most = 12
	switch n := len(names); {
	case n > most:
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), n-most)
	case n > 1:
		return strings.Join(names[:n-1], ", ") + " and " + names[n-1]
	}
	return strings.Join(names, "")
}
