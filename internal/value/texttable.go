package value

import (
	"encoding/binary"
	"math/bits"

	"github.com/dphist/dphist/internal/large"
)

// A textTable maps text to numbers, by open addressing. Labels are mostly a few
// bytes long, and for those its hash is one multiplication and no call.
type textTable struct {
	slots []textSlot // a power of two of them, at most half full
	count int
}

type textSlot struct {
	key    string // empty in a free slot
	digest uint64 // of the key, whose own bytes may be far away in memory
	id     int
}

// get returns the number stored for key, or the code UnknownLabel.
func (t *textTable) get(key []byte) int {
	if t.count > 0 {
		if s := t.slot(key, digestText(key)); s.key != "" {
			return s.id
		}
	}
	return int(UnknownLabel)
}

// slot returns the slot that holds key, or the free one where it belongs.
func (t *textTable) slot(key []byte, digest uint64) *textSlot {
	for i := mix(digest); ; i++ {
		s := &t.slots[i&uint64(len(t.slots)-1)]
		if s.key == "" || s.digest == digest && len(s.key) == len(key) && (len(key) <= 8 || s.key == string(key)) {
			return s
		}
	}
}

// grow doubles the slots.
func (t *textTable) grow() {
	old := t.slots
	t.slots = large.Make[textSlot](max(32, 2*len(old)))
	mask := uint64(len(t.slots) - 1)
	for _, s := range old {
		if s.key == "" {
			continue
		}
		at := mix(s.digest) & mask
		for t.slots[at].key != "" {
			at = (at + 1) & mask
		}
		t.slots[at] = s
	}
}

// put stores id for key. If key has another already, it stores the code AmbiguousLabel.
func (t *textTable) put(key string, id int) {
	if key == "" {
		return
	}
	if 2*t.count >= len(t.slots) {
		t.grow()
	}
	digest := digestText([]byte(key))
	if s := t.slot([]byte(key), digest); s.key == "" {
		*s = textSlot{key, digest, id}
		t.count++
	} else if s.id != id {
		s.id = int(AmbiguousLabel)
	}
}

func mix(x uint64) uint64 {
	hi, lo := bits.Mul64(x, 0x9e3779b97f4a7c15) // 2⁶⁴ over the golden ratio
	return hi ^ lo
}

// digestText returns a word that tells a key of up to 8 bytes from all others of its length.
func digestText(key []byte) uint64 {
	h := uint64(len(key)) << 56
	for ; len(key) > 8; key = key[8:] {
		h = mix(h ^ binary.LittleEndian.Uint64(key))
	}
	switch n := len(key); {
	case n >= 4:
		h ^= uint64(binary.LittleEndian.Uint32(key)) | uint64(binary.LittleEndian.Uint32(key[n-4:]))<<32
	case n > 0:
		h ^= uint64(key[0]) | uint64(key[n/2])<<8 | uint64(key[n-1])<<16
	}
	return h
}
