package bound

import (
	"github.com/dphist/dphist/internal/count"
	"github.com/dphist/dphist/noise"
)

// A writer brings one thread's rows to the table.
type writer struct {
	*table
	inCells, inSide queues
	loss            Loss

	cells  [][]int32
	words  []int32
	chosen selection
}

func newWriter(t *table) *writer {
	w, shared := &writer{table: t}, new(scratch)
	w.inCells = queues{stride: t.stride, shards: &t.shards, add: t.sampler.add}
	w.inSide = queues{stride: sideFormat.stride, shards: &t.shards, add: func(s *shard, q *queue) { s.addSide(q, t.full) }}
	for shard := range t.shards {
		w.inCells.byShard[shard].scratch, w.inSide.byShard[shard].scratch = shared, shared
	}
	return w
}

func (w *writer) add(b *count.Batch) {
	w.loss.NoUser += b.NoUser
	if len(b.Users) == 0 {
		return
	}
	w.cells = w.flatten(w.cells, b)
	if w.stride == 1 && b.Side == nil {
		w.inCells.put(b.Users, b.Runs, w.cells[0])
		return
	}
	chosen := &w.chosen
	chosen.choose(b, false)
	w.words = w.pack(w.words, w.cells, b, chosen.rows)
	w.inCells.put(chosen.users, chosen.runs, w.words)
	if b.Side == nil {
		return
	}
	chosen.choose(b, true)
	w.words = w.words[:0]
	for _, row := range chosen.rows {
		weight := b.Weight(int(row))
		w.loss.SideRows = plus(w.loss.SideRows, weight)
		w.words = appendWide(append(w.words, b.Side[row]), weight)
	}
	w.inSide.put(chosen.users, chosen.runs, w.words)
}

// finish empties the queues.
func (w *writer) finish() {
	w.inCells.tipAll()
	for shard := range w.shards {
		w.inCells.flush(shard)
		w.inSide.flush(shard)
	}
}

// A selection is some rows of a batch, with their users and runs.
type selection struct {
	rows, runs []int32
	users      []noise.UserKey
	before     []int32 // for each row of the batch, how many before it were chosen
}

// choose selects, of the rows that weigh anything, those in side cells or else the others.
// No branch depends on which they are.
func (s *selection) choose(b *count.Batch, inSide bool) {
	rows, before, n := resize(s.rows, b.Len), resize(s.before, b.Len+1), int32(0)
	unwanted := int32(0)
	if inSide {
		unwanted = 1
	}
	for row := range b.Len {
		inDomain := int32(1)
		if b.Side != nil {
			inDomain = -(b.Side[row] >> 31)
		}
		rows[n], before[row] = int32(row), n
		n += (inDomain ^ unwanted) & int32(min(b.Weight(row), 1))
	}
	before[b.Len] = n

	users, runs, kept := resize(s.users, len(b.Users)), resize(s.runs, len(b.Runs)), int32(0)
	for i, user := range b.Users {
		start := before[b.Runs[i]]
		users[kept], runs[kept] = user, start
		kept += min(before[b.Runs[i+1]]-start, 1)
	}
	s.rows, s.before, s.users, s.runs = rows[:n], before, users[:kept], append(runs[:kept], n)
}
