package column

import (
	"bytes"
	"encoding/binary"
	"math/big"
	"slices"
	"unsafe"

	"github.com/dphist/dphist/internal/value"
)

const secondsPerDay = 24 * 60 * 60

// Value returns the value at a place in v. The readers' loops are quicker ways to the same.
func (t *Type) Value(v *Vector, i int) value.Value {
	switch {
	case t.Storage == Nulls:
		return value.Value{}
	case t.isWhole():
		var one [1]int64
		return t.wholeValue(t.Integers(one[:], v.Values, i)[0])
	case t.Storage == Float && t.Width == 4:
		return value.Float32(View[float32](v.Values)[i])
	case t.Storage == Float:
		return value.Float64(View[float64](v.Values)[i])
	case t.Storage == Int96:
		const julianEpoch = 2440588
		b := v.Values[12*i:][:12]
		nanos, day := int64(binary.LittleEndian.Uint64(b)), int64(int32(binary.LittleEndian.Uint32(b[8:])))
		seconds, nanos := floorDiv(nanos, 1e9)
		return value.Timestamp((day-julianEpoch)*secondsPerDay+seconds, nanos, t.location)
	case t.Meaning == Decimal:
		return t.decimalValue(v, i)
	}
	return t.textValue(t.bytesAt(v, i))
}

// Text is a quicker [Type.Value] for one that is text. It may return nil for any.
func (t *Type) Text(v *Vector, i int) []byte {
	if t.Storage != Offsets && t.Storage != Views && t.Storage != CStrings {
		return nil
	}
	if text := t.bytesAt(v, i); t.Meaning == AsStored || t.Meaning == Object && !bytes.HasPrefix(text, []byte(objectMark)) {
		return text
	}
	return nil
}

// isWhole reports whether each value is stored as a boolean or an integer of up to 64 bits.
func (t *Type) isWhole() bool {
	return t.Storage == Bits || t.Storage == Flags || (t.Storage == Signed || t.Storage == Unsigned) && t.Width <= 8
}

func (t *Type) wholeValue(x int64) value.Value {
	switch {
	case t.Storage == Bits || t.Storage == Flags:
		return value.Bool(x != 0)
	case t.Storage == Unsigned:
		return value.Uint(uint64(x))
	case t.Meaning == Decimal:
		return value.Decimal(x, t.Scale)
	case t.Meaning == Date:
		days, _ := floorDiv(x, max(1, t.PerSecond*secondsPerDay))
		return value.Date(days)
	case t.Meaning == Timestamp:
		seconds, ticks := floorDiv(x, t.PerSecond)
		return value.Timestamp(seconds, ticks*(1e9/t.PerSecond), t.location)
	case t.Meaning == TimeOfDay:
		return value.TimeOfDay(x / t.PerSecond)
	}
	return value.Int(x)
}

func floorDiv(a, b int64) (quotient, remainder int64) {
	quotient = a/b + a%b>>63
	return quotient, a - quotient*b
}

func (t *Type) textValue(b []byte) value.Value {
	switch {
	case t.Meaning == UUID && len(b) == 16:
		return value.UUID(b)
	case t.Meaning == Object && bytes.HasPrefix(b, []byte(objectMark)):
		return objectValue(b)
	case t.Storage == Fixed:
		b = bytes.TrimRight(b, "\x00")
	}
	return value.Text(b)
}

// bytesAt returns the bytes of a value that is not a plain number.
func (t *Type) bytesAt(v *Vector, i int) []byte {
	switch t.Storage {
	case Offsets:
		if t.Width == 4 {
			bounds := View[int32](v.Values)[i:]
			return between(v.Text[0], int64(bounds[0]), int64(bounds[1]))
		}
		bounds := View[int64](v.Values)[i:]
		return between(v.Text[0], bounds[0], bounds[1])
	case Views:
		view := &View[[4]uint32](v.Values)[i]
		size := int64(view[0])
		if size <= inlineView {
			return v.Values[16*i+4:][:size]
		}
		if int64(view[2]) < int64(len(v.Text)) {
			return between(v.Text[view[2]], int64(view[3]), int64(view[3])+size)
		}
		return nil
	case CStrings:
		return cString(View[*byte](v.Values)[i])
	}
	return v.Values[i*t.Width:][:t.Width]
}

// between returns text[from:to], or nothing for bounds that are wrong, as those of a null may be.
func between(text []byte, from, to int64) []byte {
	if uint64(from) > uint64(to) || uint64(to) > uint64(len(text)) {
		return nil
	}
	return text[from:to]
}

// cString returns the text before a zero byte. Memory is mapped in whole pages, so
// it searches to the end of each, and leaves the rest of the last as capacity.
func cString(start *byte) []byte {
	const page = 4096
	for size := 0; start != nil; {
		at := unsafe.Add(unsafe.Pointer(start), size)
		rest := page - int(uintptr(at)%page)
		if end := bytes.IndexByte(unsafe.Slice((*byte)(at), rest), 0); end >= 0 {
			return unsafe.Slice(start, size+rest)[:size+end]
		}
		size += rest
	}
	return nil
}

// bigEndian returns the bytes of a wide decimal, the highest first.
func (t *Type) bigEndian(room *[maxDecimalBytes]byte, v *Vector, i int) []byte {
	b := t.bytesAt(v, i)
	if t.Storage == Signed && binary.NativeEndian.Uint16([]byte{1, 0}) == 1 {
		b = append(room[:0], b...)
		slices.Reverse(b)
	}
	return b
}

// narrowDecimal returns a number in two's complement, if it fits in 64 bits.
func narrowDecimal(b []byte) (x int64, ok bool) {
	if len(b) == 0 {
		return 0, false
	}
	sign := byte(int8(b[0]) >> 7)
	for len(b) > 8 && b[0] == sign && b[1]>>7 == sign>>7 {
		b = b[1:]
	}
	if len(b) > 8 {
		return 0, false
	}
	var word [8]byte
	copy(word[:], b)
	return int64(binary.BigEndian.Uint64(word[:])) >> (64 - 8*len(b)), true
}

func (t *Type) decimalValue(v *Vector, i int) value.Value {
	var room [maxDecimalBytes]byte
	b := t.bigEndian(&room, v, i)
	if x, ok := narrowDecimal(b); ok {
		return value.Decimal(x, t.Scale)
	}
	if len(b) == 0 || len(b) > maxDecimalBytes {
		return value.Text([]byte{0xff}) // which nothing can read
	}
	x := new(big.Int).SetBytes(b)
	if int8(b[0]) < 0 {
		x.Sub(x, new(big.Int).Lsh(big.NewInt(1), uint(8*len(b))))
	}
	return value.BigDecimal(x, t.Scale)
}

// Integers returns as many booleans, integers or offsets as there is room for, from
// first on. It uses the room only if they are narrower than int64.
func (t *Type) Integers(room []int64, values []byte, first int) []int64 {
	switch {
	case t.Storage == Bits:
		for i := range room {
			room[i] = int64(values[(first+i)/8] >> ((first + i) % 8) & 1)
		}
	case t.Width == 8:
		return View[int64](values)[first:][:len(room)]
	case t.Width == 4:
		widen[int32, uint32](room, t, values[4*first:])
	case t.Width == 2:
		widen[int16, uint16](room, t, values[2*first:])
	default:
		widen[int8, uint8](room, t, values[first:])
	}
	return room
}

func widen[S int8 | int16 | int32, U uint8 | uint16 | uint32](dst []int64, t *Type, values []byte) {
	if t.Storage == Unsigned {
		for i, v := range View[U](values)[:len(dst)] {
			dst[i] = int64(v)
		}
		return
	}
	for i, v := range View[S](values)[:len(dst)] {
		dst[i] = int64(v)
	}
}
