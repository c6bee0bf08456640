package column

import (
	"encoding/binary"
	"unsafe"

	"github.com/dphist/dphist/internal/value"
)

const (
	cacheBits = 12
	keyBytes  = 24 // the last holds the length
)

// A Cache remembers the codes of short texts, by their bytes as written. It
// spares them the removal of quotes, parsing and folding.
type Cache struct {
	slots   *cacheSlots
	resting int // batches for which it is passed over
}

// cacheRest is for how many batches a cache that often misses is passed over.
const cacheRest = 31

// Rests reports whether to pass the cache over for the next batch.
func (c *Cache) Rests() bool {
	if c.resting == 0 {
		return false
	}
	c.resting--
	return true
}

// Missed tells the cache how it did on a batch. It is given up sooner where labels can be
// coded in batches, as misses then cost several times as much.
func (c *Cache) Missed(misses, rows int, labels *value.LabelBatch) {
	if misses > rows*3/4 || labels != nil && misses > rows/4 {
		c.resting = cacheRest
	}
}

type cacheSlots [1 << cacheBits]cacheSlot

type cacheSlot struct {
	k0, k1, k2 uint64 // k2 is never 0 in a slot that is in use
	code       int64
}

func (c *Cache) ready() *cacheSlots {
	if c.slots == nil {
		c.slots = new(cacheSlots)
	}
	return c.slots
}

// find returns the slot that has a key, or nil.
func (slots *cacheSlots) find(k0, k1, k2 uint64) *cacheSlot {
	at := slotOf(k0, k1, k2)
	if slots[at].k0 != k0 || slots[at].k1 != k1 {
		at ^= 1
	}
	if s := &slots[at]; (s.k0^k0)|(s.k1^k1)|(s.k2^k2) == 0 {
		return s
	}
	return nil
}

func (slots *cacheSlots) add(k0, k1, k2 uint64, code int64) *cacheSlot {
	at := slotOf(k0, k1, k2)
	slots[at^1], slots[at] = slots[at], cacheSlot{k0, k1, k2, code}
	return &slots[at]
}

// keyMasks keeps the first n bytes of three words; the fourth word marks n.
var keyMasks = func() (masks [keyBytes][4]uint64) {
	for n := range masks {
		for i := range n {
			masks[n][i/8] |= 0xff << (i % 8 * 8)
		}
		masks[n][3] = uint64(n+1) << 56
	}
	return masks
}()

// Fields are one column of delimited text. Row i's is from Bounds[Firsts[i]] to one byte
// before the next bound. Both must be there, and Text must have 24 bytes of spare capacity.
type Fields struct {
	Text   []byte
	Bounds []uint32
	Firsts []int32
}

// At returns a row's field.
func (f *Fields) At(row int) []byte {
	first := f.Firsts[row]
	return f.Text[f.Bounds[first] : f.Bounds[first+1]-1]
}

// ReadFields codes fields through the cache, and returns how many it had to ask code for.
func ReadFields[T Code](dst []T, c *Cache, f *Fields, code func(field []byte) int64) (misses int) {
	slots, text, bounds := c.ready(), unsafe.Pointer(unsafe.SliceData(f.Text)), unsafe.Pointer(unsafe.SliceData(f.Bounds))
	for i := lookUpShort(dst, slots, text, bounds, f.Firsts); ; i++ {
		i += lookUp(dst[i:], slots, text, bounds, f.Firsts[i:])
		if i == len(f.Firsts) {
			return misses
		}
		field := f.At(i)
		dst[i] = T(code(field))
		misses++
		if len(field) < keyBytes {
			k0, k1, k2 := keyOf((*[keyBytes]byte)(field[:keyBytes]), uint32(len(field)))
			slots.add(k0, k1, k2, int64(dst[i]))
		}
	}
}

// lookUp codes fields until one is not in the cache, and returns how many it did.
//
// Checks of bounds would double its length. None is needed, by what [Fields] promises.
func lookUp[T Code](dst []T, slots *cacheSlots, text, bounds unsafe.Pointer, firsts []int32) int {
	dst = dst[:len(firsts)]
	for i, first := range firsts {
		field := (*[2]uint32)(unsafe.Add(bounds, 4*int(first)))
		n := field[1] - 1 - field[0]
		if n >= keyBytes {
			return i
		}
		k0, k1, k2 := keyOf((*[keyBytes]byte)(unsafe.Add(text, field[0])), n)
		at := slotOf(k0, k1, k2)
		if s := &slots[at]; s.k0 == k0 && s.k1 == k1 && s.k2 == k2 {
			dst[i] = T(s.code)
		} else if s := &slots[at^1]; s.k0 == k0 && s.k1 == k1 && s.k2 == k2 {
			dst[i] = T(s.code)
		} else {
			return i
		}
	}
	return len(dst)
}

// lookUpShort is lookUp for fields of under 8 bytes, whose keys are one word and a length.
func lookUpShort[T Code](dst []T, slots *cacheSlots, text, bounds unsafe.Pointer, firsts []int32) int {
	dst = dst[:len(firsts)]
	for i, first := range firsts {
		field := (*[2]uint32)(unsafe.Add(bounds, 4*int(first)))
		n := field[1] - 1 - field[0]
		if n >= 8 {
			return i
		}
		k0 := binary.LittleEndian.Uint64((*[8]byte)(unsafe.Add(text, field[0]))[:]) & keyMasks[n][0]
		at := slotOf(k0, 0, 0)
		if slots[at].k0 != k0 {
			at ^= 1
		}
		if s := &slots[at]; s.k0 != k0 || s.k2 != keyMasks[n][3] {
			return i
		}
		dst[i] = T(slots[at].code)
	}
	return len(dst)
}

// keyOf returns the key of a field of n bytes. What follows it may be the text's slack.
func keyOf(b *[keyBytes]byte, n uint32) (k0, k1, k2 uint64) {
	mask := &keyMasks[n]
	return binary.LittleEndian.Uint64(b[:]) & mask[0], binary.LittleEndian.Uint64(b[8:]) & mask[1],
		binary.LittleEndian.Uint64(b[16:])&mask[2] | mask[3]
}

// slotOf returns where a key belongs, whatever its length. It may also be in the slot beside that one.
func slotOf(k0, k1, k2 uint64) uint64 {
	return (k0 + k1*0x2545f491 + k2<<8*0x4f6cdd1d) * 0x9e3779b97f4a7c15 >> (64 - cacheBits)
}
