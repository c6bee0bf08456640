package csv

import (
	"slices"

	"github.com/dphist/dphist/internal/rows/column"
	"github.com/dphist/dphist/internal/value"
)

// A source is a run of rows: of a chunk's own text, or of copies of its short rows.
type source struct {
	*splitter
	readers []*reader // one for each use
	places  []int     // of each use's field in a row

	text   []byte
	bounds []uint32
	firsts []int32  // each row's first field, in bounds
	starts []uint32 // where each copy's row is in the chunk
}

func (s *source) reset() {
	s.text, s.bounds, s.firsts, s.starts = s.text[:0], append(s.bounds[:0], 0), s.firsts[:0], s.starts[:0]
}

// addCopy adds a row of the chunk that has only n fields. Those left off its end are empty.
func (s *source) addCopy(first, n int) {
	s.firsts, s.starts = append(s.firsts, int32(len(s.bounds)-1)), append(s.starts, s.chunk.bounds[first])
	for _, u := range s.uses {
		if u.Column < n {
			s.text = append(s.text, s.chunk.raw(s.chunk.text, first+u.Column)...)
		}
		s.text = append(s.text, s.delimiter)
		s.bounds = append(s.bounds, uint32(len(s.text)))
	}
	s.text = slices.Grow(s.text, slack)
}

func (s *source) fields(use int) *column.Fields {
	f := &s.readers[use].fields
	f.Text, f.Bounds, f.Firsts = s.text, s.bounds[s.places[use]:], s.firsts
	return f
}

func (s *source) Codes(dst []int32, use int) { read(dst, s.readers[use], s.fields(use)) }

func (s *source) WideCodes(dst []int64, use int) {
	r, f := s.readers[use], s.fields(use)
	if r.Role != column.Number {
		read(dst, r, f)
		return
	}
	r.others = readDecimals(column.View[float64](dst), r.others[:0], f, r.mark)
	for _, row := range r.others {
		dst[row] = r.code(f.At(int(row)))
	}
}

func (s *source) Value(use, row int) value.Value {
	return value.Text(s.chunk.value(s.fields(use).At(row)))
}

func (s *source) Line(row int) int64 {
	if len(s.starts) > 0 {
		return s.lineAt(s.starts[row])
	}
	return s.lineAt(s.bounds[s.firsts[row]])
}

// A reader codes fields for one use.
type reader struct {
	column.Use
	code   func(field []byte) int64
	mark   byte // that plainly parts a number from its fraction, or else one that no text has
	fields column.Fields

	cache   column.Cache
	labels  *value.LabelBatch         // or nil
	value   func(row int) value.Value // of the fields
	numbers []float64
	others  []int32
	firsts  []int32 // of the rows whose people are read
}

func newReader(u column.Use, s *scanner) *reader {
	r := &reader{Use: u, mark: '.', labels: value.NewLabelBatch(u.Coder)}
	r.value = func(row int) value.Value { return value.Text(s.value(r.fields.At(row))) }
	r.code = func(field []byte) int64 { return r.Code(value.Text(s.value(field))) }
	if u.Notation.DecimalComma {
		r.mark = ','
	} else if u.Notation.PointInDoubt {
		r.mark = '\n'
	}
	return r
}

func read[T column.Code](dst []T, r *reader, f *column.Fields) {
	if !r.cache.Rests() {
		r.cache.Missed(column.ReadFields(dst, &r.cache, f, r.code), len(dst), r.labels)
		return
	}
	if r.labels != nil {
		value.CodeLabels(dst, r.labels, r.value)
		return
	}
	if !value.TakesFloats(r.Coder) {
		for i := range dst {
			dst[i] = T(r.code(f.At(i)))
		}
		return
	}
	r.numbers = column.Resize(r.numbers, len(dst))
	r.others = readDecimals(r.numbers, r.others[:0], f, r.mark)
	value.CodeFloats(dst, r.Coder, r.numbers)
	for _, row := range r.others {
		dst[row] = T(r.code(f.At(int(row))))
	}
}
