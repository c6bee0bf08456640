package arrow

import (
	"github.com/dphist/dphist/internal/rows/column"
	"github.com/dphist/dphist/internal/value"
)

// A source is one thread's rows of a frame.
type source struct {
	readers []*reader // one for each use
	at      int       // the first row at hand
}

// A reader adds nulls and dictionaries to the reading of a column.
type reader struct {
	*column.Reader
	array *Array
	rows  int // in the array

	places column.Type // in the dictionary, if there is one
	room   []int64
	table  []int64 // the code of each entry, and then that of no value
}

func (s *source) Codes(dst []int32, use int)     { read(dst, s.readers[use], s.at) }
func (s *source) WideCodes(dst []int64, use int) { read(dst, s.readers[use], s.at) }
func (s *source) Line(row int) int64             { return int64(s.at+row) + 1 }

func (s *source) Value(use, row int) value.Value {
	if values, i, ok := s.find(use, row); ok {
		return s.readers[use].Type.Value(values, i)
	}
	return value.Value{}
}

func (s *source) People(ids *column.IDs, use int, rows []int32) {
	ids.Read(s, use, rows, int(rows[len(rows)-1])+1)
}

func (s *source) Texts(dst [][]byte, use int, rows []int32) {
	for at, row := range rows {
		dst[at] = nil
		if values, i, ok := s.find(use, int(row)); ok {
			dst[at] = s.readers[use].Type.Text(values, i)
		}
	}
}

// find returns where a row's value is, unless it is null.
func (s *source) find(use, row int) (values *column.Vector, i int, ok bool) {
	r := s.readers[use]
	a, i := r.array, r.array.First+s.at+row
	if a.Dictionary != nil && a.present(i) {
		r.room = column.Resize(r.room, 1)
		place := r.places.Integers(r.room, a.Values, i)[0]
		if uint64(place) >= uint64(a.Entries) {
			return nil, 0, false
		}
		a, i = a.Dictionary, a.Dictionary.First+int(place)
	}
	return &a.Vector, i, a.present(i)
}

func (a *Array) present(i int) bool {
	return (a.Valid == nil || a.Valid[i/8]>>(i%8)&1 == 1) && (a.Missing == nil || a.Missing[i] == 0)
}

// read codes the rows of r's array from this one on.
func read[T column.Code](dst []T, r *reader, row int) {
	a := r.array
	if a.Dictionary == nil {
		readPlain(dst, r, a, row)
		return
	}
	r.room = column.Resize(r.room, len(dst))
	places := r.places.Integers(r.room, a.Values, a.First+row)
	if a.Entries > r.rows { // coding every entry would cost more than the rows do
		for i, place := range places {
			if uint64(place) < uint64(a.Entries) {
				readPlain(dst[i:i+1], r, a.Dictionary, int(place))
			} else {
				dst[i] = T(r.Null)
			}
		}
	} else {
		table := r.entries()
		for i, place := range places[:len(dst)] {
			dst[i] = T(table[min(uint64(place), uint64(len(table)-1))])
		}
	}
	markNulls(dst, T(r.Null), a, a.First+row)
}

func (r *reader) entries() []int64 {
	if len(r.table) == 0 {
		n := r.array.Entries
		r.table = column.Resize(r.table, n+1)
		readPlain(r.table[:n], r, r.array.Dictionary, 0)
		r.table[n] = r.Null
	}
	return r.table
}

func readPlain[T column.Code](dst []T, r *reader, a *Array, row int) {
	column.Read(dst, r.Reader, &a.Vector, a.First+row)
	markNulls(dst, T(r.Null), a, a.First+row)
}

func markNulls[T column.Code](dst []T, null T, a *Array, first int) {
	if a.Valid != nil {
		for i, code := range dst {
			at := uint(first + i)
			dst[i] = null ^ (null^code)&-T(a.Valid[at/8]>>(at%8)&1)
		}
	}
	if a.Missing != nil {
		for i, missing := range a.Missing[first:][:len(dst)] {
			dst[i] = null ^ (null^dst[i])&((T(missing)-1)>>8)
		}
	}
}
