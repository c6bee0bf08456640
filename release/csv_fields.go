package release

import (
	"bytes"
	"math"
	"math/bits"
	"regexp"
	"slices"
)

// A numberCache keeps the text of recent numbers, since most releases have few that differ.
type numberCache struct {
	slots []numberText
	shift int
}

type numberText struct {
	bits uint64
	text [24]byte // whose last byte is its length
}

// expect makes room for the numbers of this many rows.
func (c *numberCache) expect(rows int) {
	if c.slots == nil {
		size := min(bits.Len(uint(rows)), 12)
		c.slots, c.shift = make([]numberText, 1<<size), 64-size
		c.slots[0].bits = math.Float64bits(math.NaN()) // the only slot in which zero can fall
	}
}

// append is appendNumber.
func (c *numberCache) append(dst []byte, v float64) []byte {
	const room = len(numberText{}.text)
	key, start := math.Float64bits(v), len(dst)
	slot := &c.slots[(key^key>>32)*0x9e3779b97f4a7c15>>c.shift]
	if dst = slices.Grow(dst, room); slot.bits == key {
		*(*[room]byte)(dst[start : start+room]) = slot.text
		return dst[:start+int(slot.text[room-1])]
	}
	if dst = appendNumber(dst, v); len(dst)-start < room {
		slot.bits, slot.text[room-1] = key, byte(copy(slot.text[:], dst[start:]))
	}
	return dst
}

func appendRecord(dst []byte, fields []string) []byte {
	for i, field := range fields {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = asCSVText(append(dst, field...), len(dst))
	}
	return append(dst, '\n')
}

var plainNumber = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$`)

// asCSVText makes dst[start:] one field that a spreadsheet will not run as a
// formula: one that might be gets an apostrophe in front.
func asCSVText(dst []byte, start int) []byte {
	field := dst[start:]
	trimmed := bytes.TrimLeft(field, " ")
	formula := len(trimmed) > 0 && bytes.IndexByte([]byte("=+-@\t\r"), trimmed[0]) >= 0 && !plainNumber.Match(trimmed)
	quoted := bytes.ContainsAny(field, "\",;\t\r\n")
	if !formula && !quoted {
		return dst
	}
	field, dst = append(make([]byte, 0, 64), field...), dst[:start]
	if quoted {
		dst = append(dst, '"')
	}
	if formula {
		dst = append(dst, '\'')
	}
	for _, c := range field {
		if dst = append(dst, c); c == '"' {
			dst = append(dst, c)
		}
	}
	if quoted {
		dst = append(dst, '"')
	}
	return dst
}
