package column

import (
	"math"
	"math/bits"

	"github.com/dphist/dphist/internal/value"
)

// A Reader codes the values of one type for one use, on one thread.
type Reader struct {
	Use
	Type Type
	// Null is the code of a row with no value.
	Null int64

	cache  Cache
	misses int               // of the cache, in this batch
	labels *value.LabelBatch // or nil
	memo   *[memoSlots]memoSlot
	times  *value.Times
	wide   []int64
}

// NewReader returns a reader for a type that has been resolved.
func NewReader(t Type, u Use) *Reader {
	r := &Reader{Use: u, Type: t, Null: u.Code(value.Value{}), labels: value.NewLabelBatch(u.Coder)}
	if t.Meaning == Timestamp && t.isWhole() && u.Role == Coded {
		r.times = value.NewTimes(u.Coder, t.PerSecond, t.location)
	}
	return r
}

// Read codes the values of v from first on. It knows of no nulls: what lies under
// one is arbitrary and is coded too, so that no loop branches on where they are.
func Read[T Code](dst []T, r *Reader, v *Vector, first int) {
	t := &r.Type
	switch {
	case len(dst) == 0:
	case t.Storage == Nulls:
		Fill(dst, T(r.Null))
	case t.Storage == Signed && t.Width == 4 && r.Role == Coded && r.times == nil:
		recall(dst, r, View[int32](v.Values)[first:])
	case t.isWhole():
		r.wide = Resize(r.wide, len(dst))
		readWholes(dst, r, t.Integers(r.wide, v.Values, first))
	case t.Storage == Float && t.Width == 8:
		readFloats(dst, r, View[float64](v.Values)[first:][:len(dst)])
	case t.Storage == Float:
		for i, x := range View[uint32](v.Values)[first:][:len(dst)] {
			dst[i] = T(r.remembered(int64(x) ^ int64(x>>12))) // the low bits of round numbers are alike
		}
	case r.Role == Person:
		Fill(dst, ByName)
	case t.Meaning == Decimal:
		readDecimals(dst, r, v, first)
	case t.Storage == Int96:
		for i := range dst {
			dst[i] = T(r.Code(t.Value(v, first+i)))
		}
	case r.labels != nil && r.cache.Rests():
		value.CodeLabels(dst, r.labels, func(row int) value.Value { return t.Value(v, first+row) })
	default:
		r.misses = 0
		readTexts(dst, r, v, first)
		r.cache.Missed(r.misses, len(dst), r.labels)
	}
}

func readWholes[T Code](dst []T, r *Reader, values []int64) {
	dst = dst[:len(values)]
	integers := r.Type.Storage == Signed && r.Type.Meaning == AsStored
	switch {
	case r.times != nil:
		value.CodeTimes(dst, r.times, values)
	case r.Role == Number && integers:
		for i, x := range values {
			dst[i] = T(floatCode(float64(x)))
		}
	case r.Role == Number && r.Type.Meaning == Decimal:
		for i, x := range values {
			dst[i] = T(r.decimal(x))
		}
	case r.Role == Person && (integers || r.Type.Storage == Unsigned):
		for i, x := range values {
			dst[i] = T(max(x, ByName))
		}
	default:
		recall(dst, r, values)
	}
}

func readFloats[T Code](dst []T, r *Reader, values []float64) {
	switch r.Role {
	case Coded:
		value.CodeFloats(dst, r.Coder, values)
	case Number:
		for i, x := range values {
			dst[i] = T(floatCode(x + x*0)) // an infinity is unreadable, as it is in text
		}
	case Person:
		for i, x := range values {
			dst[i] = ByName
			if x >= 0 && x < 1<<53 && x == math.Trunc(x) {
				dst[i] = T(x)
			}
		}
	}
}

func readDecimals[T Code](dst []T, r *Reader, v *Vector, first int) {
	var room [maxDecimalBytes]byte
	for i := range dst {
		if x, ok := narrowDecimal(r.Type.bigEndian(&room, v, first+i)); ok {
			dst[i] = T(r.decimal(x))
		} else {
			dst[i] = T(r.Code(r.Type.Value(v, first+i)))
		}
	}
}

func (r *Reader) decimal(unscaled int64) int64 {
	// Both floats are exact, so their quotient is the nearest to the decimal.
	if r.Role == Number && r.Type.Scale <= 22 && bits.Len64(uint64(max(unscaled, -unscaled))) <= 53 {
		return floatCode(float64(unscaled) / math.Pow10(r.Type.Scale))
	}
	return r.remembered(unscaled)
}

// A memo remembers the codes of stored numbers, by their low bits.
const memoSlots = 1 << 12

type memoSlot struct{ key, code int64 }

// recall codes whole numbers through the memo.
func recall[T Code, V int32 | int64](dst []T, r *Reader, values []V) {
	memo := r.memo
	for i, v := range values[:len(dst)] {
		if memo != nil && memo[v&(memoSlots-1)].key == int64(v) {
			dst[i] = T(memo[v&(memoSlots-1)].code)
		} else {
			dst[i] = T(r.remembered(int64(v)))
			memo = r.memo
		}
	}
}

func (r *Reader) remembered(key int64) int64 {
	if r.memo == nil {
		// A slot of zeros matches only the key 0, which belongs in the first.
		r.memo = &[memoSlots]memoSlot{{0, r.codeKey(0)}}
	}
	slot := &r.memo[key&(memoSlots-1)]
	if slot.key != key {
		*slot = memoSlot{key, r.codeKey(key)}
	}
	return slot.code
}

func (r *Reader) codeKey(key int64) int64 {
	if r.Type.Storage == Float {
		return r.Code(value.Float32(math.Float32frombits(uint32(key ^ key>>12 ^ key>>24))))
	}
	return r.Code(r.Type.wholeValue(key))
}
