package bound

import (
	"github.com/dphist/dphist/internal/count"
	"github.com/dphist/dphist/noise"
)

// A person's random numbers are in ranges, so that none serves twice. The reservoirs
// draw from 0 on, and cells have their priorities from 2⁶³ on.
const (
	mergeDraws = 1 << 61
	limitDraws = 1 << 62
	sideDraws  = 3 << 61
)

// A limiter is the one place that every bounded row passes through, whatever held it.
// It serves one thread, and gathers whole people into batches.
type limiter struct {
	*packing
	limits Limits
	cells  *cellLimiter
	draws  *noise.Draws
	sink   func(*count.Batch)

	loss     Loss
	sideKept int64

	rows, ends []int32 // of the next batch
	hasSide    bool
	side       []int32
	batch      count.Batch
}

func newLimiter(p *packing, limits Limits, sink func(*count.Batch)) *limiter {
	return &limiter{packing: p, limits: limits, cells: newCellLimiter(p, limits), draws: p.keys.Draws(), sink: sink}
}

// add keeps at most limits.cells() of a person's cells, and of those cells' rows at
// most limits.rows(). What is left of each goes to their side cells.
func (l *limiter) add(r *record) {
	start := len(l.rows)
	l.rows = appendFew(l.rows, r.rows)
	rows, cells, lostCell := l.rows[start:], int64(0), false
	if l.limits.onCells() {
		rows, cells, lostCell = l.cells.limit(r.UserKey, rows)
	}
	kept := l.units(rows)
	if kept > l.limits.rows() {
		if l.limits.onCells() {
			l.cells.sortByName(rows)
		}
		l.draws.Seek(r.UserKey, limitDraws)
		rows, kept = l.sample(l.draws, rows, kept, l.limits.rows()), l.limits.rows()
	}
	l.rows = l.rows[:start+len(rows)]

	l.loss.People++
	l.loss.Rows, l.loss.RowsCut = plus(l.loss.Rows, r.units), plus(l.loss.RowsCut, r.units-kept)
	if lostCell || r.lostCell {
		l.loss.PeopleCut++
	} else if !l.limits.Distinct {
		l.loss.PeopleCut += min(r.units-kept, 1)
	}
	if len(r.side) > 0 {
		l.addSide(r, l.limits.rows()-kept, l.limits.cells()-cells)
	}
	l.ends = append(l.ends, int32(l.length(l.rows)))
	if len(l.rows) >= count.BatchRows*l.stride {
		l.flush()
	}
}

// addSide keeps a uniform sample of a person's side cells, and then of their rows.
func (l *limiter) addSide(r *record, rowsLeft, cellsLeft int64) {
	l.side = append(l.side[:0], r.side...)
	l.draws.Seek(r.UserKey, sideDraws)
	side := sideFormat.sampleRows(l.draws, l.side, cellsLeft)
	if l.limits.Distinct {
		sideFormat.weighOne(side)
	}
	units := sideFormat.units(side)
	side = sideFormat.sample(l.draws, side, units, min(units, rowsLeft))
	for ; len(side) > 0; side = side[sideFormat.stride:] {
		weight := sideFormat.weight(side)
		l.rows = l.appendSide(l.rows, side[0], weight)
		l.sideKept, l.hasSide = plus(l.sideKept, weight), true
	}
}

func (l *limiter) flush() {
	if len(l.rows) > 0 {
		l.unpack(&l.batch, l.rows, l.hasSide)
		l.batch.Ends = l.ends
		if l.limits.Distinct {
			l.batch.Values = nil
		}
		l.sink(&l.batch)
	}
	l.rows, l.ends, l.hasSide = l.rows[:0], l.ends[:0], false
}
