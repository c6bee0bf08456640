package rows

import (
	"errors"
	"fmt"
	"slices"

	"github.com/dphist/dphist/domain"
	"github.com/dphist/dphist/internal/count"
	"github.com/dphist/dphist/internal/rows/column"
	"github.com/dphist/dphist/internal/value"
)

// FilterColumn stands for the column in the side cells of rows that the filter can't decide.
const FilterColumn = "--where"

// SideCells lists, with no counts, the side cells of a table. Each axis has three. Then a
// filter has two, for empty and unreadable values. Last, without a user, come rows with too
// many fields; or with a user and a count column, counts that can't be read.
//
// A row goes to the first that applies of: the filter's, the count's, each axis's.
func SideCells(axes []*domain.Axis, opt Options) []domain.SideCell {
	cells, _ := sideCells(axes, opt)
	return cells
}

// sideNumbers are the places of the side cells that are not an axis's.
type sideNumbers struct{ filter, last int32 }

func sideCells(axes []*domain.Axis, opt Options) (cells []domain.SideCell, at sideNumbers) {
	for _, a := range axes {
		for cause := range value.Cause(value.NumCauses) {
			cells = append(cells, domain.SideCell{Column: a.Name(), Cause: cause})
		}
	}
	at.filter = int32(len(cells))
	if opt.filters() {
		cells = append(cells, domain.SideCell{Column: FilterColumn, Cause: value.Empty}, domain.SideCell{Column: FilterColumn, Cause: value.Unreadable})
	}
	at.last = int32(len(cells))
	switch {
	case opt.User == "":
		cells = append(cells, domain.SideCell{Cause: value.Unreadable})
	case opt.Count != "":
		cells = append(cells, domain.SideCell{Column: opt.Count, Cause: value.Unreadable})
	}
	return cells, at
}

// causes holds the cause for each negative code's complement.
var causes = func() (table [256]int32) {
	for i := range table {
		table[i] = int32(value.Reason(^i).Cause())
	}
	return table
}()

// markSides sends rows with negative codes to side cells. It works from the last
// that applies to the first, which overwrites the others.
func (w *batcher) markSides() error {
	b := &w.batch
	for a, bins := range slices.Backward(b.Bins) {
		if !column.AnyNegative(bins) {
			continue
		}
		side, base := w.sides()[:len(bins)], int32(value.NumCauses*a)
		for i, bin := range bins {
			bad := bin >> 31
			side[i] = side[i]&^bad | (base+causes[uint8(^bin)])&bad
		}
	}
	if column.AnyNegative(b.Weights) {
		if err := w.markCounts(); err != nil {
			return err
		}
	}
	if column.AnyNegative(w.verdicts) {
		side := w.sides()
		for i, verdict := range w.verdicts {
			if verdict < 0 {
				side[i] = w.plan.sides.filter + max(causes[uint8(^verdict)], int32(value.Empty)) - int32(value.Empty)
			}
		}
	}
	return nil
}

// markCounts deals with the counts that can't be read. With a user, such a row is a
// person's, and weighs 1 in a side cell. Without one it may stand for any number of
// people, whom no side cell could account for. So it is an error, unless the row has
// no bin on any axis, as a footnote has none.
func (w *batcher) markCounts() error {
	b := &w.batch
	for i, weight := range b.Weights {
		if weight >= 0 {
			continue
		}
		b.Weights[i] = 1
		if w.user != nil {
			w.sides()[i] = w.plan.sides.last
			continue
		}
		if len(b.Bins) > 0 && !slices.ContainsFunc(b.Bins, func(bins []int32) bool { return bins[i] >= 0 }) {
			continue
		}
		why := value.Reason(weight)
		err := fmt.Errorf("a count in the column %q is %v; %s. `dphist inspect` shows where", w.count.name, why, countCure(why))
		if err := w.refuse(err); err != nil {
			return err
		}
	}
	return nil
}

func countCure(why value.Reason) string {
	if why == value.NoValue {
		return "write 0 for no rows, or leave such rows out with --where"
	}
	return why.Cure()
}

// refuse returns err, unless there is an inspector to note it and go on.
func (w *batcher) refuse(err error) error {
	if w.inspector == nil {
		return err
	}
	w.inspector.refuse(err)
	return nil
}

// sides returns the batch's Side, which it makes if need be.
func (w *batcher) sides() []int32 {
	if w.batch.Side == nil {
		w.side = column.Resize(w.side, w.batch.Len)
		column.Fill(w.side, -1)
		w.batch.Side = w.side
	}
	return w.batch.Side
}

var errRaggedCounts = errors.New("a row has more fields than there are columns, so its count is unreadable; " +
	"put quotes around values such as 1,372. `dphist inspect` shows where")

// Ragged takes a row with too many fields. Which is which is not known, so no filter applies.
func (w *batcher) Ragged(line int64, fields int, text []byte) error {
	if w.inspector != nil {
		w.inspector.ragged(line, fields, text)
	}
	if !w.plan.DropUnplaced {
		w.ragged++
	}
	if w.ragged == count.BatchRows {
		w.passRagged()
	}
	if w.count != nil && w.user == nil {
		return w.refuse(errRaggedCounts)
	}
	return nil
}

// passRagged passes on the ragged rows so far. Where there is a user, theirs is in doubt.
func (w *batcher) passRagged() {
	if w.ragged == 0 {
		return
	}
	if w.user != nil {
		w.reset(0).NoUser = int64(w.ragged)
	} else {
		for _, bins := range w.reset(w.ragged).Bins {
			column.Fill(bins, int32(value.BadEncoding))
		}
		column.Fill(w.sides(), w.plan.sides.last)
	}
	w.ragged = 0
	w.pass()
}
