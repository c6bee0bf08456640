package release

import (
	"context"
	"math"
	"slices"

	"github.com/dphist/dphist"
	"github.com/dphist/dphist/marginal"
	"github.com/dphist/dphist/threads"
)

// A sheet is rows under one header: those of one table, or of all marginal tables in turn.
type sheet struct {
	header *dphist.Table // has every column
	tables int
	table  func(ctx context.Context, i int) (*dphist.Table, error)
	// sparse says that a table may lack some of the header's axes.
	sparse bool
}

func tableSheet(t *dphist.Table) sheet {
	return sheet{header: t, tables: 1, table: func(context.Context, int) (*dphist.Table, error) { return t, nil }}
}

func marginalSheet(r *marginal.Release) sheet {
	return sheet{header: &dphist.Table{Domain: r.Domain}, tables: len(r.Tables), table: r.Published, sparse: true}
}

// A stretch is some rows of one table.
type stretch struct {
	table    *dphist.Table
	from, to int
	// columns has each label column of the sheet. Its stride is 0 where the table sums over it.
	columns []labelColumn
}

// intervals fills low and high, with NaN where there are none.
func (s stretch) intervals(low, high []float64) {
	if s.table.Intervals != nil {
		s.table.Intervals(low, high, s.from)
		return
	}
	for i := range low {
		low[i], high[i] = math.NaN(), math.NaN()
	}
}

// An encoder turns one piece of a sheet into bytes, and then writes them.
type encoder interface {
	encode(piece []stretch, rows int)
	flush() error
}

// write cuts the sheet into pieces of this many rows, encodes them on all cores, and
// flushes them in order.
func (s sheet) write(ctx context.Context, rowsAPiece int, newEncoder func() encoder) error {
	var encoders []encoder
	var pieces [][]stretch
	room := 0 // in the last piece
	round := func() error {
		for len(encoders) < len(pieces) {
			encoders = append(encoders, newEncoder())
		}
		err := threads.For(ctx, len(pieces), 1, func(i, _ int) {
			rows := rowsAPiece
			if i == len(pieces)-1 {
				rows -= room
			}
			encoders[i].encode(pieces[i], rows)
		})
		for i := 0; err == nil && i < len(pieces); i++ {
			err = encoders[i].flush()
		}
		pieces = pieces[:0]
		return err
	}
	all, piecesARound := labelColumns(s.header.Domain), threads.Count(ctx)
	for i := range s.tables {
		t, err := s.table(ctx, i)
		if err != nil {
			return err
		}
		columns := columnsAmong(all, t)
		for from := 0; from < len(t.Counts); {
			if room == 0 && len(pieces) == piecesARound {
				if err := round(); err != nil {
					return err
				}
			}
			if room == 0 {
				pieces, room = append(pieces, nil), rowsAPiece
			}
			rows, last := min(room, len(t.Counts)-from), &pieces[len(pieces)-1]
			*last = append(*last, stretch{t, from, from + rows, columns})
			from, room = from+rows, room-rows
		}
	}
	return round()
}

// columnsAmong returns a sheet's label columns as one of its tables has them.
func columnsAmong(all []labelColumn, t *dphist.Table) []labelColumn {
	columns, own := slices.Clone(all), labelColumns(t.Domain)
	for k, c := range columns {
		if columns[k].stride = 0; len(own) > 0 && own[0].axis == c.axis {
			columns[k], own = own[0], own[1:]
		}
	}
	return columns
}

// sized returns a slice of n elements, in the memory of s if that has room.
func sized[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }
