package csv

import (
	"github.com/dphist/dphist/internal/rows/column"
	"github.com/dphist/dphist/kernels"
)

func (s *source) People(ids *column.IDs, use int, rows []int32) {
	r, f := s.readers[use], *s.fields(use)
	if len(rows) < len(f.Firsts) {
		r.firsts = column.Resize(r.firsts, len(rows))
		for i, row := range rows {
			r.firsts[i] = f.Firsts[row]
		}
		f.Firsts = r.firsts
	}
	runs := ids.Cut(len(rows), func(starts []int32) int { return kernels.FieldRuns(starts, f.Text, f.Bounds, f.Firsts) })
	ids.Numbers, ids.Texts = column.Resize(ids.Numbers, runs), column.Resize(ids.Texts, runs)
	exact := r.Notation.Exact // then a leading zero counts
	if kernels.FieldNumbers(ids.Numbers, f.Text, f.Bounds, f.Firsts, ids.Starts) && !exact {
		return
	}
	for run, row := range ids.Starts[:runs] {
		id := f.At(int(row))
		if ids.Numbers[run] >= 0 && (!exact || id[0] != '0') {
			continue
		}
		if len(id) == 0 || id[0] <= '"' || id[len(id)-1] <= ' ' {
			id, _ = s.chunk.inPlace(id)
		}
		ids.Numbers[run], ids.Texts[run] = column.ByName, id
	}
}
