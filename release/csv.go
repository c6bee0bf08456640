package release

import (
	"context"
	"io"
	"slices"
	"strconv"

	"github.com/dphist/dphist"
	"github.com/dphist/dphist/domain"
	"github.com/dphist/dphist/marginal"
)

// WriteCSV writes a header and one row for each cell, the last axis changing fastest.
func WriteCSV(ctx context.Context, w io.Writer, t *dphist.Table) error {
	return tableSheet(t).writeCSV(ctx, w)
}

// WriteMarginalsCSV writes all published tables as one. A row's field is empty for
// each attribute that its table sums over.
func WriteMarginalsCSV(ctx context.Context, w io.Writer, r *marginal.Release) error {
	return marginalSheet(r).writeCSV(ctx, w)
}

func (s sheet) writeCSV(ctx context.Context, w io.Writer) error {
	if _, err := w.Write(appendRecord(nil, Header(s.header))); err != nil {
		return err
	}
	var labels []csvLabels
	for _, c := range labelColumns(s.header.Domain) {
		labels = append(labels, newCSVLabels(c))
	}
	return s.write(ctx, 32<<10, func() encoder { return &csvEncoder{w: w, labels: labels} })
}

// csvLabels writes the labels of a column as fields, each with its comma.
type csvLabels struct {
	labelColumn
	text []byte
	ends []int // of each bin's field in text, after a 0; nil if they are not kept
}

func newCSVLabels(c labelColumn) csvLabels {
	l := csvLabels{labelColumn: c}
	if c.axis.Len() <= maxKeptLabels {
		ends := make([]int, c.axis.Len()+1)
		for bin := range c.axis.Len() {
			l.text = l.append(l.text, bin)
			ends[bin+1] = len(l.text)
		}
		l.ends = ends
	}
	return l
}

func (l *csvLabels) append(dst []byte, bin int) []byte {
	if l.ends != nil {
		return append(dst, l.text[l.ends[bin]:l.ends[bin+1]]...)
	}
	switch l.axis.Kind() {
	case domain.Index:
		return append(l.axis.AppendLabel(dst, l.column, bin), ',')
	case domain.Number: // [a,b) needs quotes, and nothing more
		return append(l.axis.AppendLabel(append(dst, '"'), l.column, bin), '"', ',')
	}
	return append(asCSVText(l.axis.AppendLabel(dst, l.column, bin), len(dst)), ',')
}

type csvEncoder struct {
	w         io.Writer
	labels    []csvLabels
	text      []byte
	low, high []float64
	numbers   numberCache
}

func (e *csvEncoder) flush() error {
	_, err := e.w.Write(e.text)
	return err
}

func (e *csvEncoder) encode(piece []stretch, rows int) {
	e.text = slices.Grow(e.text[:0], 32*rows)
	e.numbers.expect(rows)
	for _, s := range piece {
		e.text = e.appendRows(e.text, s)
	}
}

func (e *csvEncoder) appendRows(dst []byte, s stretch) []byte {
	t, cursors := s.table, make([]binCursor, len(s.columns))
	for i, c := range s.columns {
		if c.stride > 0 {
			cursors[i] = c.from(s.from)
		}
	}
	e.low, e.high = sized(e.low, s.to-s.from), sized(e.high, s.to-s.from)
	s.intervals(e.low, e.high)
	for row, count := range t.Counts[s.from:s.to] {
		for i := range cursors {
			if cursors[i].stride == 0 {
				dst = append(dst, ',')
			} else {
				dst = e.labels[i].append(dst, cursors[i].next())
			}
		}
		if dst = e.numbers.append(dst, count); !t.Ranked {
			dst = e.numbers.append(append(dst, ','), e.low[row])
			dst = e.numbers.append(append(dst, ','), e.high[row])
		}
		if t.Bucket != nil {
			dst = strconv.AppendInt(append(dst, ','), int64(t.Bucket[s.from+row]), 10)
		}
		dst = append(dst, '\n')
	}
	return dst
}
