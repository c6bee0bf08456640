package parquet

import (
	"github.com/parquet-go/parquet-go/format"

	"github.com/dphist/dphist/internal/count"
	"github.com/dphist/dphist/internal/rows/column"
	"github.com/dphist/dphist/internal/rows/files"
	"github.com/dphist/dphist/internal/value"
	"github.com/dphist/dphist/kernels"
)

// A source is one thread's rows of one file.
type source struct {
	cursors []*cursor // one for each column that is used
	readers []reader  // one for each use

	left   int64 // rows in the row group
	passed int64 // rows before those at hand
	taken  int   // rows at hand
}

func (t *Table) newSource() *source {
	s, cursors := new(source), map[int]*cursor{}
	for i, u := range t.uses {
		if cursors[u.Column] == nil {
			cursors[u.Column] = newCursor(t.file.Root().Columns()[u.Column], t.types[i])
			s.cursors = append(s.cursors, cursors[u.Column])
		}
		s.readers = append(s.readers, reader{cursor: cursors[u.Column], Reader: column.NewReader(t.types[i], u)})
	}
	return s
}

// moveTo starts a row group.
func (s *source) moveTo(in *files.Input, group *format.RowGroup) error {
	s.left = group.NumRows
	if s.left <= 0 {
		return nil
	}
	if len(s.cursors) == 0 {
		// Nothing is read, so the pages of some column must vouch for the rows.
		var pages pageReader
		if err := pages.open(in, &group.Columns[0].MetaData); err != nil {
			return err
		}
		return pages.vouch(s.left)
	}
	for _, c := range s.cursors {
		if err := c.open(in, group); err != nil {
			return err
		}
	}
	return nil
}

// take takes as many rows as every column has in its current page, up to a batch.
func (s *source) take() (int, error) {
	n := int(min(s.left, count.BatchRows))
	for _, c := range s.cursors {
		for c.rows == 0 {
			if err := c.nextPage(s.left); err != nil {
				return 0, err
			}
		}
		n = min(n, c.rows)
	}
	for _, c := range s.cursors {
		if err := c.take(n); err != nil {
			return 0, err
		}
	}
	return n, nil
}

// step passes on a batch.
func (s *source) step(sink column.Sink) error {
	var n int
	err := guard(func() (err error) {
		n, err = s.take()
		return err
	})
	if err == nil {
		s.taken = n
		err = sink.Rows(s, n)
	}
	s.left, s.passed = s.left-int64(n), s.passed+int64(n)
	return err
}

func (s *source) Codes(dst []int32, use int)     { read(dst, &s.readers[use]) }
func (s *source) WideCodes(dst []int64, use int) { read(dst, &s.readers[use]) }
func (s *source) Line(row int) int64             { return s.passed + int64(row) + 1 }

func (s *source) Value(use, row int) value.Value {
	r := &s.readers[use]
	if values, i, ok := r.find(row); ok {
		return r.Type.Value(values, i)
	}
	return value.Value{}
}

func (s *source) People(ids *column.IDs, use int, rows []int32) {
	ids.Read(s, use, rows, s.taken)
}

func (s *source) Texts(dst [][]byte, use int, rows []int32) {
	r := &s.readers[use]
	for at, row := range rows {
		dst[at] = nil
		if values, i, ok := r.find(int(row)); ok {
			dst[at] = r.Type.Text(values, i)
		}
	}
}

// A reader codes the values under a cursor, for one use.
type reader struct {
	*cursor
	*column.Reader

	// The code of each entry in the dictionary, narrow or wide.
	narrow []int32
	lookUp kernels.Table // of narrow
	wide   []int64
	coded  int // the cursor's changes, when those were made
}

// read codes the rows at hand.
func read[T column.Code](dst []T, r *reader) {
	present := dst[:r.present]
	switch {
	case r.present == 0:
	case r.indexed:
		translate(present, r)
	default:
		column.Read(present, r.Reader, &r.plain.Vector, r.first)
	}
	if r.present == len(dst) {
		return
	}
	// Spread the codes out from the back, with no branch on where the nulls are.
	null, left, levels := T(r.Null), r.present, r.nulls[:len(dst)]
	for i := len(dst) - 1; i >= 0; i-- {
		level := levels[i]
		left -= int(level)
		dst[i] = null ^ (null^dst[left])&-T(level)
	}
}

// translate codes the indexes at hand.
func translate[T column.Code](dst []T, r *reader) {
	stale := r.coded != r.changes
	r.coded = r.changes
	if narrow, ok := any(dst).([]int32); ok {
		if stale {
			r.narrow = column.Resize(r.narrow, r.listed.n)
			column.Read(r.narrow, r.Reader, &r.listed.Vector, 0)
			r.lookUp = kernels.NewTable(r.narrow)
		}
		r.lookUp.Translate(narrow, r.indexes)
		return
	}
	if stale {
		r.wide = column.Resize(r.wide, r.listed.n)
		column.Read(r.wide, r.Reader, &r.listed.Vector, 0)
	}
	wide := r.wide
	for i, index := range r.indexes[:len(dst)] {
		dst[i] = T(wide[index])
	}
}
