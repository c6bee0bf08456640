package bound

import (
	"cmp"
	"math/bits"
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
	order              []uint64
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
		return c.limitWords(user, rows)
	}
	c.sort(rows)
	rows = c.group(rows)
	if int64(len(c.starts)) <= c.most {
		return rows, int64(len(c.starts)), false
	}
	return c.keepLowest(user, rows), c.most, true
}

// limitWords is limit under Distinct, for rows that are only a cell in one word. No branch
// depends on which stay.
func (c *cellLimiter) limitWords(user noise.UserKey, rows []int32) (kept []int32, cells int64, lost bool) {
	sortLeast(rows, len(rows))
	n, last := 0, int32(-1)
	for _, cell := range rows {
		rows[n] = cell
		n += int(uint32(last-cell) >> 31)
		last = cell
	}
	if rows = rows[:n]; int64(n) <= c.most {
		return rows, int64(n), false
	}
	c.priorities = resize(c.priorities, n)
	for i, cell := range rows {
		c.priorities[i] = uint64(cell)
		if c.open[0] >= 0 {
			c.priorities[i] = c.number(rows[i:])
		}
	}
	highest := c.prioritize(user)
	n = 0
	for i, priority := range c.priorities {
		_, over := bits.Sub64(highest, priority, 0)
		rows[n] = rows[i]
		n += int(1 - over)
	}
	return rows[:c.most], c.most, true // the count holds even where two priorities tie
}

// prioritize turns the numbers of more cells than may stay into their priorities, and
// returns the highest of those that stay.
func (c *cellLimiter) prioritize(user noise.UserKey) (highest uint64) {
	c.draws.Priorities(user, c.priorities)
	c.lowest = append(c.lowest[:0], c.priorities...)
	sortLeast(c.lowest, int(c.most))
	return c.lowest[c.most-1]
}

func (c *cellLimiter) cell(rows []int32, at int) []int32 { return rows[at:][:c.cellWords()] }

func (c *cellLimiter) sort(rows []int32) {
	if c.cellWords() > 1 {
		c.sortBy(rows, func(i, j int) int { return slices.Compare(c.cell(rows, i*c.stride), c.cell(rows, j*c.stride)) })
		return
	}
	c.order = resize(c.order, c.length(rows))
	for i := range c.order {
		c.order[i] = uint64(rows[i*c.stride])<<32 | uint64(i)
	}
	sortLeast(c.order, len(c.order))
	c.reorder(rows)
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
	c.order = resize(c.order, c.length(rows))
	for i := range c.order {
		c.order[i] = uint64(i)
	}
	slices.SortFunc(c.order, func(i, j uint64) int { return cmp.Or(compare(int(i), int(j)), cmp.Compare(i, j)) })
	c.reorder(rows)
}

// reorder puts the rows in the order of their numbers in the low halves of c.order.
func (c *cellLimiter) reorder(rows []int32) {
	c.sorted = c.sorted[:0]
	for _, i := range c.order {
		c.sorted = appendFew(c.sorted, rows[int(uint32(i))*c.stride:][:c.stride])
	}
	copy(rows, c.sorted)
}

// sortLeast puts the k least of x at its front, in order. A few are sorted with no branch
// on their values, since each would be a toss of a coin.
func sortLeast[T int32 | uint64](x []T, k int) {
	if k > 32 {
		slices.Sort(x)
		return
	}
	for i, carried := range x {
		front := x[:min(i, k)]
		for j, held := range front {
			front[j], carried = min(held, carried), max(held, carried)
		}
		x[i] = carried
	}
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
		kept = appendRow(kept, rows[at:][:c.stride])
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
	kept, highest, left := rows[:0], c.prioritize(user), c.most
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
