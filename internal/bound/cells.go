package bound

import (
	"cmp"
	"slices"

	"github.com/dphist/dphist/noise"
)

// A cellLimiter keeps a uniform sample of a person's cells: those whose random priorities
// are least. A priority depends on the person and the cell alone, so a cell that is once
// dropped would be dropped again, and the limit may be applied to any part of the rows
// as often as is useful. It serves one thread.
type cellLimiter struct {
	*packing
	most     int64
	distinct bool
	draws    *noise.Draws

	sorted             []int32
	order              []int
	starts             []int // of each cell's rows
	priorities, lowest []uint64
	name               []byte
}

func newCellLimiter(p *packing, limits Limits) *cellLimiter {
	return &cellLimiter{packing: p, most: limits.cells(), distinct: limits.Distinct, draws: p.keys.Draws()}
}

// limit shortens a person's rows in place. It returns those in the cells that they keep,
// in the order of the cells; the number of those cells; and whether there were others.
func (c *cellLimiter) limit(user noise.UserKey, rows []int32) (kept []int32, cells int64, lost bool) {
	if c.stride == 1 && c.distinct {
		slices.Sort(rows)
		rows = slices.Compact(rows)
		if int64(len(rows)) <= c.most {
			return rows, int64(len(rows)), false
		}
	} else {
		c.sort(rows)
	}
	rows = c.group(rows)
	if int64(len(c.starts)) <= c.most {
		return rows, int64(len(c.starts)), false
	}
	return c.keepLowest(user, rows), c.most, true
}

func (c *cellLimiter) cell(rows []int32, at int) []int32 { return rows[at:][:c.cellWords()] }

func (c *cellLimiter) sort(rows []int32) {
	if c.stride == 1 {
		slices.Sort(rows)
		return
	}
	c.sortBy(rows, func(i, j int) int { return slices.Compare(c.cell(rows, i*c.stride), c.cell(rows, j*c.stride)) })
}

// sortByName puts rows in an order that the bins of open axes do not change. Other
// people's rows change those bins, and so would change the sample that a seed gives.
func (c *cellLimiter) sortByName(rows []int32) {
	if slices.Max(c.open) < 0 {
		return
	}
	names := resize(c.priorities, c.length(rows))
	for i := range names {
		names[i] = c.number(rows[i*c.stride:])
	}
	c.sortBy(rows, func(i, j int) int { return cmp.Compare(names[i], names[j]) })
}

// sortBy is a stable sort, by a comparison of the rows with two numbers.
func (c *cellLimiter) sortBy(rows []int32, compare func(i, j int) int) {
	c.order, c.sorted = resize(c.order, c.length(rows)), c.sorted[:0]
	for i := range c.order {
		c.order[i] = i
	}
	slices.SortFunc(c.order, func(i, j int) int { return cmp.Or(compare(i, j), i-j) })
	for _, i := range c.order {
		c.sorted = append(c.sorted, rows[i*c.stride:][:c.stride]...)
	}
	copy(rows, c.sorted)
}

// group finds where each cell of some sorted rows starts. If one row can stand for all
// those of a cell, it leaves only that.
func (c *cellLimiter) group(rows []int32) []int32 {
	kept := rows[:0]
	c.starts = c.starts[:0]
	for at := 0; at < len(rows); at += c.stride {
		last := len(kept) - c.stride
		switch {
		case last < 0 || !slices.Equal(c.cell(rows, at), c.cell(kept, last)):
			c.starts = append(c.starts, len(kept))
		case c.distinct:
			continue
		case c.weighted && c.values == 0:
			setWide(kept[len(kept)-2:], plus(c.weight(kept[last:]), c.weight(rows[at:])))
			continue
		}
		kept = append(kept, rows[at:][:c.stride]...)
	}
	if c.distinct {
		c.weighOne(kept)
	}
	return kept
}

func (c *cellLimiter) keepLowest(user noise.UserKey, rows []int32) []int32 {
	c.priorities = resize(c.priorities, len(c.starts))
	for i, start := range c.starts {
		c.priorities[i] = c.number(rows[start:])
	}
	c.draws.Priorities(user, c.priorities)
	c.lowest = append(c.lowest[:0], c.priorities...)
	slices.Sort(c.lowest)
	kept, highest, left := rows[:0], c.lowest[c.most-1], c.most
	c.starts = append(c.starts, len(rows))
	for i, priority := range c.priorities {
		if priority <= highest && left > 0 { // the count holds even where two priorities tie
			kept = append(kept, rows[c.starts[i]:c.starts[i+1]]...)
			left--
		}
	}
	return kept
}

// number stands for a row's cell. Two cells share one with a probability of at most 2⁻⁶³.
func (c *cellLimiter) number(row []int32) uint64 {
	if c.cellWords() == 1 && c.open[0] < 0 {
		return uint64(row[0])
	}
	c.name = c.appendCell(c.name[:0], row)
	return c.keys.ForName(c.name).B
}

// A cellSampler keeps a list of each person's rows, which it shortens by the shard's
// [cellLimiter] when it is full.
type cellSampler struct{ stride int }

func (k cellSampler) add(s *shard, q *queue) {
	s.prefetchLists(q, k.stride)
	for p, row := range q.rows(k.stride) {
		s.push(p, row, k.shorten)
		p.units = plus(p.units, s.cells.weight(row))
	}
}

func (k cellSampler) shorten(s *shard, p *person) []int32 {
	rows, _, lost := s.cells.limit(p.UserKey, s.list(p, k.stride))
	if lost {
		p.few[lostField] = 1
	}
	return rows
}

func (k cellSampler) fill(r *record, s *shard, p *person) {
	r.rows, r.lostCell = s.list(p, k.stride), p.few[lostField] != 0
}
