package csv

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"math/bits"
	"slices"

	"github.com/dphist/dphist/internal/rows/column"
	"github.com/dphist/dphist/kernels"
)

// slack is the spare capacity that text needs, so that it can be read a vector at a time.
const slack = 64

// maskPiece is how many words of mask a kernel is given at once.
const maskPiece = 256

// A dialect says which bytes shape a file. A line feed always ends a record;
// so does end, which is a carriage return or a line feed again.
type dialect struct {
	delimiter, end byte
	quoting        Quoting
}

// A scanner finds the records and fields in text that starts with a record.
//
// It reads quotes as encoding/csv does, but for two liberties: blanks may
// surround a quoted field, and a quote inside an unquoted field is plain text.
type scanner struct {
	dialect

	separators, ends, quotes, blanks []uint64 // a bit for each byte
	classified                       bool
	multiline                        bool // some quoted field holds a line break

	bounds     []uint32 // where each field starts; one more closes the last
	recordEnds []uint32 // where the record after each one starts

	field   bytes.Reader
	reader  bufio.Reader
	decoded []byte
}

// cut returns the length of the whole records at the start of text. If a quoted
// field is followed by more than blanks, it is broken, and in the next record.
func (s *scanner) cut(text []byte) (n int, broken bool) {
	s.classified, s.multiline = s.quoting != NoQuotes && bytes.IndexByte(text, '"') >= 0, false
	if !s.classified {
		return s.wholeLines(text), false
	}
	s.classify(text)
	broken = !s.hideQuoted()
	for i, w := range slices.Backward(s.ends) {
		if w != 0 {
			return 64*i + bits.Len64(w), broken
		}
	}
	return 0, broken
}

// wholeLines returns the length of text up to its last line break, in quotes or not.
func (d dialect) wholeLines(text []byte) int {
	n := len(text)
	for n > 0 && text[n-1] != '\n' && text[n-1] != d.end {
		n--
	}
	return n
}

func (s *scanner) classify(text []byte) {
	words := (len(text) + 63) / 64
	for _, mask := range []*[]uint64{&s.separators, &s.ends, &s.quotes, &s.blanks} {
		*mask = column.Resize(*mask, words)
	}
	// Blanks fill the last word, since they may follow a closing quote.
	for i, padded := len(text), text[:64*words]; i < len(padded); i++ {
		padded[i] = ' '
	}
	for lo := 0; lo < words; lo += maskPiece {
		piece := text[64*lo : 64*min(lo+maskPiece, words)]
		kernels.ScanClasses(s.separators[lo:], s.ends[lo:], s.quotes[lo:], s.blanks[lo:], piece, s.delimiter, s.end)
	}
}

// hideQuoted clears the separators inside quoted fields. At a broken field it
// drops all that follow, and returns false.
func (s *scanner) hideQuoted() bool {
	// What one word passes to the next: all ones inside a field's quotes, and a
	// carry where a field has just begun or its quotes have just closed.
	var within, begun, closed, justClosed uint64 = 0, 1, 0, 0
	for i, quotes := range s.quotes {
		for {
			inside := prefixXor(quotes) ^ within
			opens, closes := quotes&inside, quotes&^inside
			separators := s.separators[i] &^ inside
			blanks := s.blanks[i] &^ s.separators[i]
			// Adding a bit to a run of blanks carries it to the byte after the run.
			first, carryBegun := bits.Add64(separators<<1, blanks, begun)
			after, carryClosed := bits.Add64(closes<<1, blanks, closed)
			doubled := opens & (closes<<1 | justClosed)
			plain := opens &^ (first | doubled)
			broken := after &^ (blanks | separators | doubled)

			// Past the first oddity the parity means nothing, so only that one counts.
			odd := (plain | broken) & -(plain | broken)
			if odd&broken != 0 {
				s.multiline = true
				s.ends[i] &= separators & (odd - 1)
				s.separators[i], s.ends = separators, s.ends[:i+1]
				return false
			}
			if odd != 0 {
				quotes ^= odd
				continue
			}
			if s.ends[i]&inside != 0 {
				s.multiline = true
			}
			s.separators[i], s.ends[i] = separators, s.ends[i]&separators
			within, justClosed = uint64(int64(inside)>>63), closes>>63
			begun, closed = carryBegun|separators>>63, carryClosed|justClosed
			break
		}
	}
	return true
}

// prefixXor sets each bit to the parity of the bits up to and including it.
func prefixXor(w uint64) uint64 {
	w ^= w << 1
	w ^= w << 2
	w ^= w << 4
	w ^= w << 8
	w ^= w << 16
	return w ^ w<<32
}

// index fills bounds and recordEnds for the text that was last cut.
func (s *scanner) index(text []byte) {
	if !s.classified {
		s.classify(text)
	}
	s.bounds = appendPositions(append(s.bounds[:0], 0), s.separators[:len(s.ends)])
	s.recordEnds = appendPositions(s.recordEnds[:0], s.ends)
}

// appendPositions appends the position after each set bit.
func appendPositions(dst []uint32, mask []uint64) []uint32 {
	for lo := 0; lo < len(mask); lo += maskPiece {
		piece := mask[lo:min(lo+maskPiece, len(mask))]
		dst = slices.Grow(dst, 64*len(piece))
		n := kernels.ScanPositions(dst[len(dst):cap(dst)], piece, uint32(64*lo+1))
		dst = dst[:len(dst)+n]
	}
	return dst
}

// width returns the number of fields in the record that starts with field
// first, and ends before the byte at end.
func (s *scanner) width(first int, end uint32) int {
	next := first + 1
	for s.bounds[next] != end {
		next++
	}
	return next - first
}

// raw returns field i as it was written.
func (s *scanner) raw(text []byte, i int) []byte { return text[s.bounds[i] : s.bounds[i+1]-1] }

// inPlace returns a field without its quotes, if that is a part of it, or else nil.
func (s *scanner) inPlace(raw []byte) (text []byte, ok bool) {
	raw = trimBlanks(raw)
	if len(raw) == 0 || raw[0] != '"' || s.quoting == NoQuotes {
		return raw, true
	}
	if inner := raw[1 : len(raw)-1]; bytes.IndexByte(inner, '"') < 0 && bytes.IndexByte(inner, '\r') < 0 {
		return inner, true
	}
	return nil, false
}

// value returns a field without its quotes. The result lasts until the next call.
func (s *scanner) value(raw []byte) []byte {
	if text, ok := s.inPlace(raw); ok {
		return text
	}
	s.field.Reset(trimBlanks(raw))
	s.reader.Reset(&s.field)
	record, err := csv.NewReader(&s.reader).Read()
	if err != nil {
		panic("csv: the scan passed a field that encoding/csv refuses")
	}
	s.decoded = append(s.decoded[:0], record[0]...)
	return s.decoded
}

func isBlank(c byte) bool { return c == ' ' || c == '\t' || c == '\r' }

func trimBlanks(b []byte) []byte {
	for len(b) > 0 && isBlank(b[0]) {
		b = b[1:]
	}
	for len(b) > 0 && isBlank(b[len(b)-1]) {
		b = b[:len(b)-1]
	}
	return b
}

// vacant reports whether text holds only blanks and delimiters.
func (d dialect) vacant(text []byte) bool {
	for _, c := range text {
		if c != d.delimiter && !isBlank(c) {
			return false
		}
	}
	return true
}

// lineBreaks counts the lines that end in text[lo:hi].
func (d dialect) lineBreaks(text []byte, lo, hi int) int64 {
	n := bytes.Count(text[lo:hi], []byte("\n"))
	if d.end == '\r' {
		n += bytes.Count(text[lo:hi], []byte("\r")) - bytes.Count(text[max(lo-1, 0):hi], []byte("\r\n"))
	}
	return int64(n)
}
