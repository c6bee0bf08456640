package value

import (
	"bytes"
	"encoding/binary"
	"math"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Person reads a value that tells people apart. It is a number from 0 to under 2⁶³,
// or else −1 and a name, which is in buf or in v; or there is a reason why it is neither.
//
// Splitting one person in two would leak, so spellings that programs are known to
// make of one value agree: whole numbers such as 1, 01, +1, 1.0 and 1e+00, Unicode
// forms, and the letter case of e-mail addresses and UUIDs. Merging two people is
// harmful too, so all else stays as it is: aB is not Ab, 1.10 is not 1.1, and the
// hexadecimal 1e5 is not 100000. With exact, a value is only trimmed.
func Person(buf []byte, v Value, exact bool) (number int64, name []byte, why Reason) {
	switch v.kind {
	case textKind:
		return PersonOfText(buf, v.text, exact)
	case float64Kind, float32Kind:
		// From there on, neighbouring ids have been rounded to one float.
		limit := float64(1 << 53)
		if v.kind == float32Kind {
			limit = 1 << 24
		}
		if math.IsInf(v.float(), 0) {
			return -1, nil, NoValue
		} else if math.Abs(v.float()) >= limit {
			return -1, nil, InexactID
		}
	}
	var spelled [foldRoom]byte
	return personOf(buf, v.AppendText(spelled[:0]), exact)
}

// PersonOfText is [Person] of [Text].
func PersonOfText(buf, text []byte, exact bool) (number int64, name []byte, why Reason) {
	if len(text) == dashedUUID && !exact {
		if name, ok := uuidDigits(buf, text); ok {
			return -1, name, readable
		}
	}
	if isPlainName(text) || isPlainAddress(text) {
		return -1, text, readable
	}
	return personOf(buf, text, exact)
}

// isPlainName is a quick test for most of the text that personOf leaves as it is: ASCII that
// starts with no digit or sign, has no @, is not NA, and is not as long as a UUID.
func isPlainName(text []byte) bool {
	const ones = 0x0101010101010101
	n := len(text)
	if n < 4 || n >= 32 || text[0] <= '9' || text[n-1] <= ' ' || n < 8 && isNA(text) {
		return false
	}
	odd := func(word uint64) uint64 { return word | ((word ^ '@'*ones) - ones) }
	if n < 8 {
		return odd(uint64(binary.LittleEndian.Uint32(text))<<32|uint64(binary.LittleEndian.Uint32(text[n-4:])))&(0x80*ones) == 0
	}
	all := odd(binary.LittleEndian.Uint64(text[n-8:]))
	for ; len(text) > 8; text = text[8:] {
		all |= odd(binary.LittleEndian.Uint64(text))
	}
	return all&(0x80*ones) == 0
}

// isPlainAddress is another such test: for ASCII that has an @, and no capitals.
func isPlainAddress(text []byte) bool {
	const ones = 0x0101010101010101
	n := len(text)
	if n < 8 || text[0] <= ' ' || text[n-1] <= ' ' {
		return false
	}
	var odd, ats uint64
	for i := 0; i < n; i += 8 {
		word := binary.LittleEndian.Uint64(text[min(i, n-8):])
		odd |= word | (word+(0x80-'A')*ones)&^(word+(0x7f-'Z')*ones)
		ats |= (word ^ '@'*ones) - ones
	}
	return odd&(0x80*ones) == 0 && ats&(0x80*ones) != 0
}

func personOf(buf, text []byte, exact bool) (number int64, name []byte, why Reason) {
	text = bytes.TrimSpace(text)
	digits := countDigits(text)
	switch {
	case len(text) == 0 || isNA(text):
		return -1, nil, NoValue
	case digits == len(text) && digits <= maxUnitDigits && (!exact || digits == 1):
		return int64(digitsValue(text)), nil, readable
	case digits == len(text) && digits <= mostZeros && text[0] != '0':
		return personOfSpelling(buf, text)
	case exact:
		return -1, append(buf[:0], text...), readable
	}
	lower, ascii := appendLowerASCII(buf[:0], text)
	marks := text // which are as in lower, and can be read without waiting for that to be stored
	if !ascii {
		if !utf8.Valid(text) {
			return -1, append(buf[:0], text...), readable
		}
		if normal := norm.NFKC.String(string(text)); normal != string(text) {
			return personOf(buf, []byte(normal), false)
		}
		lower = appendFold(buf[:0], text)
		marks = lower
	}
	if at := bytes.IndexByte(marks, '@'); at > 0 && bytes.IndexByte(marks[at:], '.') > 1 {
		return -1, lower, readable
	}
	if looksLikeNumber(lower) {
		if d, why := parseNumber(lower, &pointNotation); why == readable && d.isWhole() {
			return personOfNumber(buf, d)
		}
	}
	if name, ok := uuidDigits(buf, bareUUID(lower)); ok {
		return -1, name, readable
	}
	return -1, append(buf[:0], text...), readable
}

func personOfNumber(buf []byte, d Number) (number int64, name []byte, why Reason) {
	var spelled [64]byte // d's digits may be in buf
	return personOfSpelling(buf, d.Append(spelled[:0]))
}

// personOfSpelling takes a whole number as [Number.Append] writes it.
func personOfSpelling(buf, text []byte) (number int64, name []byte, why Reason) {
	const longest = 19 // of which none overflows a uint64
	if len(text) > longest || countDigits(text) < len(text) {
		return -1, append(buf[:0], text...), readable
	}
	var sum uint64
	rest := text
	for ; len(rest) >= 8; rest = rest[8:] {
		sum = sum*1e8 + EightDigits(binary.LittleEndian.Uint64(rest)^0x3030303030303030)
	}
	for _, c := range rest {
		sum = sum*10 + uint64(c-'0')
	}
	if sum > math.MaxInt64 {
		return -1, append(buf[:0], text...), readable
	}
	return int64(sum), nil, readable
}

// dashedUUID is the length of a UUID as it is most often written.
const dashedUUID = 36

// bareUUID takes from folded text what may be around a UUID.
func bareUUID(text []byte) []byte {
	text = bytes.TrimPrefix(text, []byte("urn:uuid:"))
	if len(text) == dashedUUID+2 && text[0] == '{' && text[dashedUUID+1] == '}' {
		return text[1:][:dashedUUID]
	}
	return text
}

// uuidDigits returns in lower case the 32 digits of a UUID, with or without dashes.
// Text may be in buf.
func uuidDigits(buf, text []byte) (digits []byte, ok bool) {
	const lowerCase = 0x2020202020202020
	word := func(at int) uint64 { return binary.LittleEndian.Uint64(text[at:]) }
	half := func(at int) uint64 { return uint64(binary.LittleEndian.Uint32(text[at:])) }
	var a, b, c, d uint64
	switch {
	case len(text) == 32:
		a, b, c, d = word(0), word(8), word(16), word(24)
	case len(text) == dashedUUID && text[8] == '-' && text[13] == '-' && text[18] == '-' && text[23] == '-':
		a, b, c, d = word(0), half(9)|half(14)<<32, half(19)|half(24)<<32, word(28)
	default:
		return nil, false
	}
	if !isHex(a) || !isHex(b) || !isHex(c) || !isHex(d) {
		return nil, false
	}
	digits = binary.LittleEndian.AppendUint64(buf[:0], a|lowerCase)
	digits = binary.LittleEndian.AppendUint64(digits, b|lowerCase)
	digits = binary.LittleEndian.AppendUint64(digits, c|lowerCase)
	return binary.LittleEndian.AppendUint64(digits, d|lowerCase), true
}

// isHex reports whether all eight bytes are hexadecimal digits.
func isHex(word uint64) bool {
	const ones = 0x0101010101010101
	digit := (word + (0x80-'0')*ones) &^ (word + (0x7f-'9')*ones)
	lower := word | 0x20*ones
	letter := (lower + (0x80-'a')*ones) &^ (lower + (0x7f-'f')*ones)
	return (digit|letter)&^word&(0x80*ones) == 0x80*ones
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
