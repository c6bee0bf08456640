package domain

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
	"strings"
	"unicode/utf8"
)

// A labelSet numbers distinct labels, and finds the one that a value matches.
// Text matches when it folds to the same, and numbers when they are equal.
type labelSet struct {
	labels    []string
	spellings textTable // each label as declared, and folded
	numbers   textTable // the canonical spelling of each label that is a number
}

// add returns the number of the label that matches this one, which is new if none does.
func (s *labelSet) add(label string) int {
	id := s.find([]byte(label), Notation{})
	if id >= 0 {
		return id
	}
	id = len(s.labels)
	s.labels = append(s.labels, label)
	folded := Fold(label)
	s.spellings.put(label, id)
	s.spellings.put(folded, id)
	if d, why := parseDecimal([]byte(folded), Notation{}); why == readable {
		s.numbers.put(d.String(), id)
	}
	return id
}

// find returns the number of the label that value matches, or a negative code.
func (s *labelSet) find(value []byte, n Notation) int {
	if id := s.spellings.get(value); id >= 0 {
		return id
	}
	return s.findLoosely(value, n)
}

func (s *labelSet) findLoosely(value []byte, n Notation) int {
	value, why := clean(value)
	if why != readable {
		return int(why)
	}
	var foldBuf, numberBuf [foldRoom]byte
	folded := appendFold(foldBuf[:0], value)
	if id := s.spellings.get(folded); id >= 0 || s.numbers.count == 0 {
		return id
	}
	switch d, why := parseDecimal(folded, n); why {
	case readable:
		return s.numbers.get(d.append(numberBuf[:0]))
	case AmbiguousNumber:
		return int(why)
	}
	return int(UnknownLabel)
}

// cleanText trims a declared name or label, and checks that it can be printed.
func cleanText(what, text string) (string, error) {
	text = strings.TrimSpace(text)
	switch {
	case text == "":
		return "", errors.New("a " + what + " is empty; fill it in or remove it")
	case !utf8.ValidString(text):
		return "", fmt.Errorf("the %s %.40q is not valid UTF-8; save it as UTF-8", what, text)
	}
	return text, nil
}

// A textTable maps text to numbers, by open addressing. Labels are mostly a few
// bytes long, and for those its hash is one multiplication and no call.
type textTable struct {
	slots []textSlot // a power of two of them, at most half full
	count int
}

type textSlot struct {
	key string // empty in a free slot
	id  int
}

// get returns the number stored for key, or the code UnknownLabel.
func (t *textTable) get(key []byte) int {
	if t.count > 0 {
		if s := t.slot(key); s.key != "" {
			return s.id
		}
	}
	return int(UnknownLabel)
}

// slot returns the slot that holds key, or the free one where it belongs.
func (t *textTable) slot(key []byte) *textSlot {
	for i := hashText(key); ; i++ {
		if s := &t.slots[i&uint64(len(t.slots)-1)]; s.key == "" || s.key == string(key) {
			return s
		}
	}
}

func (t *textTable) put(key string, id int) {
	if 2*t.count >= len(t.slots) {
		old := t.slots
		t.slots = make([]textSlot, max(32, 2*len(old)))
		for _, s := range old {
			if s.key != "" {
				*t.slot([]byte(s.key)) = s
			}
		}
	}
	if s := t.slot([]byte(key)); s.key == "" {
		*s = textSlot{key, id}
		t.count++
	}
}

func mix(x uint64) uint64 {
	hi, lo := bits.Mul64(x, 0x9e3779b97f4a7c15) // 2⁶⁴ over the golden ratio
	return hi ^ lo
}

func hashText(key []byte) uint64 {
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
	return mix(h)
}
