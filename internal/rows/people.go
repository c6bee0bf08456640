package rows

import (
	"github.com/dphist/dphist/internal/rows/column"
	"github.com/dphist/dphist/internal/usage"
	"github.com/dphist/dphist/internal/value"
)

// nobody is the code of a run of rows that have no id.
const nobody = column.ByName - 1

// identify gives the batch its users, and leaves out the rows that have none.
func (w *batcher) identify(src column.Source, n int) error {
	b, ids, keys := &w.batch, &w.ids, w.plan.Keys
	if b.Len == 0 {
		return nil
	}
	rows := w.rows
	if b.Len == n {
		rows = ids.Every(n)
	}
	w.user.people(ids, src, rows)
	w.users = column.Resize(w.users, len(ids.Numbers))
	b.Users, b.Runs = w.users, ids.Starts
	if !column.AnyNegative(ids.Numbers) {
		keys.ForNumbers(b.Users, ids.Numbers)
		return nil
	}
	exact, complete := w.user.use.Notation.Exact, true
	for run, number := range ids.Numbers {
		var name []byte
		var why value.Reason
		if number < 0 {
			if text := ids.Texts[run]; text != nil {
				number, name, why = value.PersonOfText(w.name[:0], text, exact)
			} else {
				number, name, why = value.Person(w.name[:0], w.user.value(src, int(rows[ids.Starts[run]])), exact)
			}
		}
		switch {
		case why == value.InexactID:
			return usage.Errorf("the column %q has %v, so people can't be told apart; %s", w.user.name, why, why.Cure())
		case why != 0:
			ids.Numbers[run], complete = nobody, false
		case number >= 0:
			keys.ForNumbers(b.Users[run:], []int64{number})
		default:
			b.Users[run] = keys.ForName(name)
		}
	}
	if !complete {
		w.leaveOutNobody(src, rows)
	}
	return nil
}

// leaveOutNobody closes the runs up over those with no id, and lists in w.rows the rows that are left.
func (w *batcher) leaveOutNobody(src column.Source, rows []int32) {
	b, left, runs := &w.batch, w.rows[:0], 0
	for run, number := range w.ids.Numbers {
		own := rows[b.Runs[run]:b.Runs[run+1]]
		if number != nobody {
			b.Users[runs], b.Runs[runs] = b.Users[run], int32(len(left))
			left = append(left, own...)
			runs++
			continue
		}
		b.NoUser += int64(len(own))
		if w.inspector != nil {
			for _, row := range own {
				w.inspector.noUser(src, int(row))
			}
		}
	}
	w.rows, b.Len = left, len(left)
	b.Users, b.Runs = b.Users[:runs], append(b.Runs[:runs], int32(len(left)))
}
