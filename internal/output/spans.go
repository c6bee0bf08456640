package output

import (
	"context"
	"slices"

	"github.com/dphist/dphist/domain"
	"github.com/dphist/dphist/internal/grid"
	"github.com/dphist/dphist/internal/result"
)

// A span is some rows of one table.
type span struct {
	table    *result.Table
	from, to int
	// strides has, for each axis of the sheet, the cells from one bin to the next. It is 0
	// where the table sums over the axis.
	strides []int
}

// cutter cuts the sheet into pieces of this many rows. It makes each table only when it comes to it.
func (s Sheet) cutter(size int) cutter {
	var rest span // of the latest table
	tables, shape := 0, s.domain.Shape()
	return func(ctx context.Context) (piece, error) {
		var spans []span
		rows := 0
		for rows < size {
			if part := rest; part.from < part.to {
				part.to = min(part.to, part.from+size-rows)
				spans, rows, rest.from = append(spans, part), rows+part.to-part.from, part.to
				continue
			}
			if tables == s.tables {
				break
			}
			t, err := s.tableAt(ctx, tables)
			if err != nil {
				return piece{}, err
			}
			rest = span{t, 0, t.Rows(), stridesAmong(s.domain, t.Domain)}
			tables++
		}
		return piece{rows, func(b *batch) {
			b.loadBins(spans, shape)
			b.loadNumbers(spans)
		}}, nil
	}
}

// stridesAmong returns the strides of a table whose axes are some of a sheet's, in the same order.
func stridesAmong(sheet, table *domain.Domain) []int {
	strides, own, shape := make([]int, len(sheet.Axes())), table.Axes(), table.Shape()
	for i, axis := range sheet.Axes() {
		if len(own) > 0 && own[0] == axis {
			own, shape = own[1:], shape[1:]
			strides[i] = grid.Size(shape)
		}
	}
	return strides
}

func (b *batch) loadBins(spans []span, shape []int) {
	b.axes = sized(b.axes, len(shape))
	for axis := range b.axes {
		c := &b.axes[axis]
		c.bins, c.present = c.bins[:0], c.present[:0]
		if slices.ContainsFunc(spans, func(s span) bool { return s.strides[axis] == 0 }) {
			c.present = sized(c.present, b.rows)
			clear(c.present)
		}
		at := 0
		for _, s := range spans {
			n, before := s.to-s.from, len(c.bins)
			if stride := s.strides[axis]; stride > 0 {
				c.bins = slices.Grow(c.bins, n)[:before+n]
				fillBins(c.bins[before:], s.from, stride, shape[axis])
				if len(c.present) > 0 {
					fill(c.present[at:at+n], 1)
				}
			}
			at += n
		}
	}
}

// fillBins sets dst to the bins of the cells from this one on, along an axis of this many bins.
func fillBins(dst []int32, cell, stride, bins int) {
	period := dst[:min(len(dst), stride*bins)]
	bin, run := cell/stride%bins, stride-cell%stride
	for rest := period; len(rest) > 0; bin, run = bin+1, stride {
		if bin == bins {
			bin = 0
		}
		if stride > 1 {
			run = min(run, len(rest))
			fill(rest[:run], int32(bin))
		} else {
			run = min(bins-bin, len(rest))
			for i := range rest[:run] {
				rest[i] = int32(bin + i)
			}
			bin += run - 1
		}
		rest = rest[run:]
	}
	repeat(dst, len(period))
}

func (b *batch) loadNumbers(spans []span) {
	first := spans[0]
	width := len(first.table.Names())
	b.numbers, b.scratch = sized(b.numbers, width), sized(b.scratch, width)
	clear(b.numbers)
	at := 0
	for _, s := range spans {
		column, end := 0, at+s.to-s.from
		for _, c := range s.table.Columns() {
			if len(spans) == 1 {
				b.numbers[column] = c.Values[s.from:s.to]
			} else {
				copy(b.room(column)[at:end], c.Values[s.from:])
			}
			column++
			if c.Low == "" {
				continue
			}
			if c.Intervals != nil || len(spans) > 1 {
				c.FillIntervals(b.room(column)[at:end], b.room(column + 1)[at:end], s.from)
			}
			column += 2
		}
		at = end
	}
	if first.table.Bucket != nil { // such a sheet has one table
		b.buckets = first.table.Bucket[first.from:first.to]
		first.table.Fill(b.room(width-1), result.BucketColumn, first.from)
	}
}
