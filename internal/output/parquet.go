package output

import (
	"context"
	"io"

	"github.com/dphist/dphist/domain"
	"github.com/dphist/dphist/internal/output/columnar"
	"github.com/dphist/dphist/internal/result"
	"github.com/parquet-go/parquet-go/format"
)

// WriteParquet writes all of a Parquet file but its footer. It also returns the
// [columnar.Checksum] of each column of numbers, by name.
func (s Sheet) WriteParquet(ctx context.Context, w io.Writer) (*columnar.Writer, map[string]uint32, error) {
	names, labels := s.first.Names(), newParquetLabels(s.domain)
	fields := labelFields(labels, s.Header(), s.sparse)
	checksums := map[string]uint32{}
	for _, name := range names {
		f := columnar.Field{Name: name, Type: format.Double, Optional: name != result.CountColumn}
		if name == result.BucketColumn {
			f.Type, f.Optional = format.Int32, false
		}
		fields, checksums[name] = append(fields, f), 0
	}
	file, err := columnar.NewWriter(w, fields)
	if err != nil {
		return nil, nil, err
	}
	err = write(ctx, s.cutter(columnar.RowsAGroup), func() encoder {
		return &parquetEncoder{file: file, labels: labels, names: names, totals: checksums, checksums: make([]uint32, len(names))}
	})
	return file, checksums, err
}

// A parquetEncoder makes each batch a row group.
type parquetEncoder struct {
	file   *columnar.Writer
	labels []parquetLabels
	names  []string          // of the columns of numbers
	totals map[string]uint32 // the checksums of the groups that are flushed

	group     columnar.Group
	checksums []uint32
	texts     columnar.Texts
	places    []int32 // of each bin in the dictionary, plus 1
	indexes   []int32
}

func (e *parquetEncoder) flush() error {
	for i, name := range e.names {
		e.totals[name] ^= e.checksums[i]
	}
	return e.file.Write(&e.group)
}

func (e *parquetEncoder) encode(b *batch) {
	e.group.Begin(e.file, b.number, b.rows)
	for _, labels := range e.labels {
		e.addLabels(labels, b.axes[labels.place])
	}
	for i, values := range b.numbers {
		if e.names[i] == result.BucketColumn {
			e.group.Integers(b.buckets, nil)
			e.checksums[i] = columnar.GroupChecksum(b.number, values)
		} else {
			e.checksums[i] = e.group.Doubles(values)
		}
	}
}

func (e *parquetEncoder) addLabels(c parquetLabels, column binColumn) {
	label := func(dst []byte, bin int) []byte { return c.axis.AppendLabel(dst, c.column, bin) }
	e.texts.Reset()
	switch {
	case c.axis.Kind() == domain.Index:
		e.group.Integers(column.bins, column.present)
	case c.alike == nil:
		for _, bin := range column.bins {
			e.texts.Add(label, int(bin))
		}
		e.group.Strings(&e.texts, nil, column.present)
	default:
		e.places, e.indexes = sized(e.places, len(c.alike)), sized(e.indexes, len(column.bins))
		clear(e.places)
		places, indexes := e.places, e.indexes
		for i, bin := range column.bins {
			if places[bin] == 0 {
				first := &places[c.alike[bin]]
				if *first == 0 {
					*first = e.texts.Add(label, int(bin)) + 1
				}
				places[bin] = *first
			}
			indexes[i] = places[bin] - 1
		}
		e.group.Strings(&e.texts, indexes, column.present)
	}
}

// parquetLabels is a column of labels.
type parquetLabels struct {
	labelColumn
	// alike has for each bin the first that has its label, as the groups of a hierarchy
	// do. It is nil for a column that gets no dictionary.
	alike []int32
}

func newParquetLabels(d *domain.Domain) (labels []parquetLabels) {
	for _, c := range labelColumns(d) {
		labels = append(labels, parquetLabels{c, c.firstAlike()})
	}
	return labels
}

func labelFields(labels []parquetLabels, names []string, optional bool) []columnar.Field {
	fields := make([]columnar.Field, len(labels))
	for i, c := range labels {
		fields[i] = columnar.Field{Name: names[i], Type: format.ByteArray, Optional: optional}
		if c.axis.Kind() == domain.Index {
			fields[i].Type = format.Int64
		}
	}
	return fields
}

func (c labelColumn) firstAlike() []int32 {
	if c.axis.Kind() == domain.Index || c.axis.Len() > maxKeptLabels {
		return nil
	}
	alike, first := make([]int32, c.axis.Len()), map[string]int32{}
	for bin := range alike {
		alike[bin] = int32(bin)
		if c.axis.Kind() != domain.Category {
			continue
		}
		label := c.axis.Label(c.column, bin)
		if before, ok := first[label]; ok {
			alike[bin] = before
		} else {
			first[label] = int32(bin)
		}
	}
	return alike
}
