package column

import (
	"unsafe"

	"github.com/dphist/dphist/internal/value"
)

// inlineView is the longest text that a view holds itself.
const inlineView = 12

// readTexts codes text from first on, through the cache.
func readTexts[T Code](dst []T, r *Reader, v *Vector, first int) {
	slots := r.cache.ready()
	switch t := &r.Type; t.Storage {
	case Offsets:
		r.wide = Resize(r.wide, len(dst)+1)
		offsets := t.Integers(r.wide, v.Values, first)
		for i := 0; ; i++ {
			i += lookUpOffsets(dst[i:], slots, v.Text[0], offsets[i:])
			if i == len(dst) {
				break
			}
			dst[i] = T(r.codeText(between(v.Text[0], offsets[i], offsets[i+1])))
		}
	case Views:
		readViews(dst, r, v, first)
	case CStrings:
		for i, start := range View[*byte](v.Values)[first:][:len(dst)] {
			dst[i] = T(r.codeText(cString(start)))
		}
	default:
		for i := range dst {
			dst[i] = T(r.codeText(v.Values[(first+i)*t.Width:][:t.Width]))
		}
	}
}

// lookUpOffsets codes texts until one is not in the cache, and returns how many it did.
func lookUpOffsets[T Code](dst []T, slots *cacheSlots, text []byte, offsets []int64) int {
	if len(text) < keyBytes {
		return 0
	}
	base, last := unsafe.Pointer(&text[0]), uint64(len(text)-keyBytes)
	from, ends := offsets[0], offsets[1:][:len(dst)]
	for i, to := range ends {
		if uint64(from) > last || uint64(to-from) >= keyBytes {
			return i
		}
		k0, k1, k2 := keyOf((*[keyBytes]byte)(unsafe.Add(base, from)), uint32(to-from))
		s := slots.find(k0, k1, k2)
		if s == nil {
			return i
		}
		dst[i], from = T(s.code), to
	}
	return len(dst)
}

func readViews[T Code](dst []T, r *Reader, v *Vector, first int) {
	const viewKey = 1 // a short view is its own key, with a last word that no text's key has
	slots, views := r.cache.slots, View[[4]uint32](v.Values)[first:][:len(dst)]
	for i := range views {
		if views[i][0] > inlineView {
			dst[i] = T(r.codeText(r.Type.bytesAt(v, first+i)))
			continue
		}
		key := (*[2]uint64)(unsafe.Pointer(&views[i]))
		s := slots.find(key[0], key[1], viewKey)
		if s == nil {
			s = slots.add(key[0], key[1], viewKey, r.codeMissed(r.Type.Value(v, first+i)))
		}
		dst[i] = T(s.code)
	}
}

// codeText codes text, through the cache if it is short. It may read up to the text's capacity.
func (r *Reader) codeText(text []byte) int64 {
	if len(text) >= keyBytes {
		return r.codeMissed(r.Type.textValue(text))
	}
	var key *[keyBytes]byte
	if cap(text) >= keyBytes {
		key = (*[keyBytes]byte)(text[:keyBytes])
	} else {
		key = new([keyBytes]byte)
		copy(key[:], text)
	}
	k0, k1, k2 := keyOf(key, uint32(len(text)))
	s := r.cache.slots.find(k0, k1, k2)
	if s == nil {
		s = r.cache.slots.add(k0, k1, k2, r.codeMissed(r.Type.textValue(text)))
	}
	return s.code
}

func (r *Reader) codeMissed(v value.Value) int64 {
	r.misses++
	return r.Code(v)
}
