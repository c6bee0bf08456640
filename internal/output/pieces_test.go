package output

import (
	"errors"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/dphist/dphist/internal/result"
	"github.com/dphist/dphist/threads"
)

// A listingEncoder notes which rows it flushes.
type listingEncoder struct {
	encoding func(number int)
	flushing func(rows []int) error
	rows     []int
}

func (e *listingEncoder) encode(b *batch) {
	e.encoding(b.number)
	e.rows = e.rows[:0]
	for _, row := range b.axes[0].bins {
		e.rows = append(e.rows, int(row))
	}
}

func (e *listingEncoder) flush() error { return e.flushing(e.rows) }

func TestPiecesAreFlushedInOrderUntilOneFails(t *testing.T) {
	const cells, size, badPiece = 1000, 7, 40
	sheet, errFull := TableSheet(&result.Table{Domain: over("x=0:1000"), Counts: make([]float64, cells)}), errors.New("full")
	for threadCount := 1; threadCount < 9; threadCount++ {
		for fault, want := range map[string]int{"": cells, "full": badPiece * size, "panic": -1} {
			var rows []int
			encoding := func(number int) {
				for range number % 5 {
					runtime.Gosched() // so that pieces overtake each other
				}
				if fault == "panic" && number == badPiece {
					panic(fault)
				}
			}
			flushing := func(more []int) error {
				if fault == "full" && more[0] == badPiece*size {
					return errFull
				}
				rows = append(rows, more...)
				return nil
			}
			err := write(threads.Limit(t.Context(), threadCount), sheet.cutter(size), func() encoder {
				return &listingEncoder{encoding: encoding, flushing: flushing}
			})
			if (err == nil) != (fault == "") || err != nil && !strings.Contains(err.Error(), fault) {
				t.Errorf("%q on %d threads: %v", fault, threadCount, err)
			}
			if !slices.IsSorted(rows) || len(rows) > 0 && rows[len(rows)-1] != len(rows)-1 || want >= 0 && len(rows) != want {
				t.Errorf("%q on %d threads: flushed %v", fault, threadCount, rows)
			}
		}
	}
}
