package columnar

import (
	"encoding/binary"
	"math/bits"
)

// A doubleSnappy writes Snappy for doubles that seldom repeat whole. A general compressor
// tries every byte and guesses wrong at most branches; this is several times as fast.
//
// What does repeat in short decimals is the low bytes of one value, with the high byte of the
// value before it. So the unit is a word that starts one byte before a value. It becomes a copy
// of its first bytes from the latest word that is like it, and then the rest as a literal.
type doubleSnappy struct {
	latest *[1 << snappyHashBits]uint16 // the number of a word, modulo 2¹⁶
}

const (
	fewestDoubles  = 2 << 10 // fewer are left to the general compressor
	snappyHashBits = 13
	snappyReach    = 1 << 13 // words, which is as far as an offset of two bytes goes
	snappyBlock    = 256     // words
)

// compress overwrites dst with the compressed body, which ends with this many doubles.
func (s *doubleSnappy) compress(dst, body []byte, doubles int) []byte {
	if s.latest == nil {
		s.latest = new([1 << snappyHashBits]uint16)
	}
	clear(s.latest[:])
	dst = binary.AppendUvarint(sized(dst, len(body)+doubles+64)[:0], uint64(len(body)))
	start, words := len(dst), body[len(body)-8*doubles+7:len(body)-1]
	dst = appendLiteral(dst, body[:len(body)-1-len(words)])
	var copies [snappyBlock]uint32
	hashed := 6 // bytes of a word
	for first := 0; 8*first < len(words); first += snappyBlock {
		block := copies[:min(snappyBlock, len(words)/8-first)]
		s.findCopies(block, words, first, hashed)
		before := len(dst)
		dst = appendWords(dst, block, words[8*first:])
		if first == snappyReach/2 && len(dst)-before > 6*snappyBlock {
			hashed = 5 // large values share fewer bytes
		}
	}
	if dst = appendLiteral(dst, body[len(body)-1:]); len(dst) > len(body) {
		return appendLiteral(dst[:start], body)
	}
	return dst
}

// findCopies sets, for each word from the first on, the offset of its copy times 256, plus
// the length. Writing them waits for another loop, since reads would stall behind its writes.
func (s *doubleSnappy) findCopies(copies []uint32, words []byte, first, hashed int) {
	latest := s.latest
	for k := range copies {
		i := first + k
		word := binary.LittleEndian.Uint64(words[8*i:])
		slot := &latest[word<<((64-8*hashed)&63)*0x9e3779b97f4a7c15>>(64-snappyHashBits)]
		back := int(uint16(i)-*slot) % snappyReach
		*slot = uint16(i)
		length := bits.TrailingZeros64(word^binary.LittleEndian.Uint64(words[8*(i-back):])|1<<63) / 8
		copies[k] = uint32(8*back<<8 | length)
	}
}

// appendWords needs room in dst for nine bytes a word, and eight more.
func appendWords(dst []byte, copies []uint32, words []byte) []byte {
	n := len(dst)
	dst = dst[:cap(dst)]
	for k, c := range copies {
		offset, length := c>>8, c&7
		tag, size := offset<<8|(length-1)<<2|2, 3
		if near := offset&0xff<<8 | offset>>8<<5 | (length-4)<<2 | 1; offset < 1<<11 {
			tag, size = near, 2
		}
		if min(offset, length&4) == 0 { // a copy needs four bytes to pay
			size, length = 0, 0
		}
		to := (*[16]byte)(dst[n : n+16])
		binary.LittleEndian.PutUint32(to[:], tag)
		to[size&3] = byte(7-length) << 2
		binary.LittleEndian.PutUint64(to[size&3+1:], binary.LittleEndian.Uint64(words[8*k:])>>(8*length&63))
		n += size + 9 - int(length)
	}
	return dst[:n]
}

func appendLiteral(dst, text []byte) []byte {
	const fourBytesOfLength = 63 << 2
	return append(binary.LittleEndian.AppendUint32(append(dst, fourBytesOfLength), uint32(len(text)-1)), text...)
}
