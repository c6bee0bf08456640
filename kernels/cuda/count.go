package cuda

import (
	"context"
	"fmt"
	"math"

	"github.com/dphist/dphist/kernels"
)

const (
	countThreads = 256 // as in kernels.cu
	rowsPerWord  = 4
	maxCells     = 1 << 16
)

// launchTables bounds a launch, and so the wait for a cancellation. Tests lower it.
var launchTables = 4096

// The structures of the same names in kernels.cu.
type (
	table struct{ cell, digit uint32 }
	digit struct{ column, base uint32 }
)

// A layout says where the card finds each table and each column.
type layout struct {
	tables  []table // and one more, for the ends of the last
	digits  []digit
	columns map[int]int // the first word of each axis that is in a table
	cells   int
}

func newLayout(shape []int, tables [][]int, columnWords int) (layout, error) {
	l := layout{tables: make([]table, 1, len(tables)+1), columns: map[int]int{}}
	for _, axes := range tables {
		cells := 1
		for _, axis := range axes {
			if _, known := l.columns[axis]; !known {
				l.columns[axis] = len(l.columns) * columnWords
			}
			l.digits = append(l.digits, digit{uint32(l.columns[axis]), uint32(shape[axis])})
			if cells *= shape[axis]; cells > maxCells {
				return l, fmt.Errorf("cuda: the table of axes %v has more than %d cells", axes, maxCells)
			}
		}
		l.cells += cells
		l.tables = append(l.tables, table{uint32(l.cells), uint32(len(l.digits))})
	}
	if max(l.cells, (len(l.columns)+1)*columnWords*rowsPerWord) > math.MaxInt32 {
		return l, fmt.Errorf("cuda: Count takes at most %d cells, and as many bins in a block", math.MaxInt32)
	}
	return l, nil
}

// Count implements [kernels.Device]. Every bin must be below its axis's length.
func (c *Card) Count(ctx context.Context, counts []uint32, shape []int, tables [][]int, blocks []kernels.Rows) error {
	longest := 0
	for _, rows := range blocks {
		longest = max(longest, rows.Len)
	}
	columnWords := piecesOf(longest, rowsPerWord)
	l, err := newLayout(shape, tables, columnWords)
	if err != nil {
		return err
	}
	if len(counts) != l.cells {
		return fmt.Errorf("cuda: the tables have %d cells, but there is room for %d", l.cells, len(counts))
	}
	sizes := []int{bytesOf(counts), bytesOf(l.tables), bytesOf(l.digits), 8 * columnWords * len(l.columns), 4 * longest}
	return c.do(ctx, sizes, func(k *call, buffers []address) {
		cells, heads, digits, bins := buffers[0], buffers[1], buffers[2], buffers[3]
		upload(k, heads, l.tables)
		upload(k, digits, l.digits)
		for _, rows := range blocks {
			for axis, word := range l.columns {
				upload(k, bins+8*uint64(word), rows.Bins[axis][:rows.Len])
			}
			var weights address
			if rows.Weights != nil {
				weights = buffers[4]
				upload(k, weights, rows.Weights[:rows.Len])
			}
			for from := 0; from < len(tables); from += launchTables {
				k.launch(countTables, min(launchTables, len(tables)-from), 1, countThreads,
					cells, heads+uint64(bytesOf(l.tables[:from])), digits, bins, weights, uint64(rows.Len))
			}
		}
		download(k, counts, cells)
	})
}
