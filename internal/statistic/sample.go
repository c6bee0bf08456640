package statistic

import (
	"cmp"
	"context"
	"iter"
	"math"
	"math/bits"
	"slices"

	"github.com/dphist/dphist/internal/count"
	"github.com/dphist/dphist/internal/meter"
	"github.com/dphist/dphist/internal/tail"
	"github.com/dphist/dphist/noise"
)

// A sampleSearch privately chooses how many rows of each person a mean or quantiles take.
//
// A row that is dropped lowers a count by 1, but moves these only by how far it differs from
// the rows that stay. So their best bound is far below the count's, at which they may be all
// noise, unless people's values are tied to their number of rows.
type sampleSearch struct {
	tie    tieTest
	counts meter.Choice // the count's bound, whose search has the people's sizes
	values int          // that are noised
}

const (
	// So many dropped rows are taken to move an estimate as far as one row can, where no tie shows.
	droppedPerRow = 12
	// unknownCells stands for the number of cells where that is private.
	unknownCells = 20
)

// planSample takes a search's share of m.
func planSample(m *meter.Meter, s spec, cells int, counts meter.Choice) (l *sampleSearch, err error) {
	l = &sampleSearch{counts: counts, values: max(bits.Len(uint(len(s.Levels))), 1) * cmp.Or(cells, unknownCells)}
	l.tie, err = planTie(m, l.values, counts.Few)
	return l, err
}

// choose returns a bound for values that get this ε, and whether they are tied to the number of rows. The spec has its limits.
func (l *sampleSearch) choose(ctx context.Context, run *meter.Run, s spec, epsilon float64, held iter.Seq[*rows]) (c meter.Choice, tied bool, err error) {
	gap, err := l.tie.measure(ctx, run, s, held, l.counts.Bound)
	if err != nil {
		return c, false, err
	}
	// The few who are cut lie further out than the groups that show the gap. On average, a row is within half the width of the rest.
	effect := min(2*gap, 0.5)
	harm := max(effect*droppedPerRow, 1)
	c = l.counts.Cutting(tail.Tolerance * droppedPerRow * float64(l.values) / (harm * epsilon))
	if effect > 0 {
		c.Cut = *c.Cut.Beside(float64(c.Bound)/(epsilon*effect), l.values)
	}
	return c, harm > 1, nil
}

// sample yields a uniform sample of at most so many rows of each person. The samples are
// independent, so no person changes the law of another's. They are drawn again, and alike, on
// each pass, so that they take no memory: a batch is valid only until the next.
func (s *spec) sample(held iter.Seq[*rows], most int, keys *noise.UserKeys) iter.Seq[*rows] {
	over := s.peopleOver(held, most)
	return func(yield func(*rows) bool) {
		kept := &rows{values: make([][]float64, max(s.value, s.weight)+1)}
		keep := func(own []sampled) (more bool) {
			s.appendPerson(kept, own)
			if len(kept.cells) < count.BatchRows {
				return true
			}
			defer kept.clear()
			return yield(kept)
		}
		var own []sampled
		for r := range held {
			for start, end := range r.people() {
				if end-start > most {
					continue
				}
				if own = s.appendSampled(own[:0], r, start, end); !keep(own) {
					return
				}
			}
		}
		draws := keys.Draws()
		draws.Seek(keys.ForName(nil), 0)
		for _, p := range over {
			own = s.appendSampled(own[:0], p.rows, int(p.start), int(p.end))
			slices.SortFunc(own, compareSampled)
			for i := range most {
				j := i + int(draws.Below(int64(len(own)-i)))
				own[i], own[j] = own[j], own[i]
			}
			if !keep(own[:most]) {
				return
			}
		}
		yield(kept)
	}
}

// A heldPerson is where a person's rows are held, and a digest of them that ignores their order.
type heldPerson struct {
	digest     uint64
	rows       *rows
	start, end int32
}

// peopleOver lists the people with more than so many rows. They are in the order of
// their digests, so that one seed gives them the same samples however they arrived.
func (s *spec) peopleOver(held iter.Seq[*rows], most int) (over []heldPerson) {
	var own []sampled
	for r := range held {
		for start, end := range r.people() {
			if end-start <= most {
				continue
			}
			p := heldPerson{rows: r, start: int32(start), end: int32(end)}
			own = s.appendSampled(own[:0], r, start, end)
			for _, row := range own {
				p.digest += row.digest()
			}
			over = append(over, p)
		}
	}
	slices.SortFunc(over, func(a, b heldPerson) int { return cmp.Compare(a.digest, b.digest) })
	return over
}

// A sampled is one row, with all that a statistic reads of it.
type sampled struct {
	cell      int32
	x, weight float64
}

func compareSampled(a, b sampled) int {
	return cmp.Or(cmp.Compare(a.cell, b.cell), cmp.Compare(a.x, b.x), cmp.Compare(a.weight, b.weight))
}

func (row sampled) digest() (digest uint64) {
	const odd = 0x9e3779b97f4a7c15
	for _, word := range [...]uint64{uint64(row.cell) + 1, math.Float64bits(row.x), math.Float64bits(row.weight)} {
		high, low := bits.Mul64(digest^word, odd)
		digest = high ^ low
	}
	return digest
}

func (s *spec) appendPerson(dst *rows, own []sampled) {
	for _, row := range own {
		dst.cells, dst.values[s.value] = append(dst.cells, row.cell), append(dst.values[s.value], row.x)
		if s.cap > 0 && s.weight != s.value {
			dst.values[s.weight] = append(dst.values[s.weight], row.weight)
		}
	}
	dst.ends = append(dst.ends, int32(len(dst.cells)))
}

func (s *spec) appendSampled(dst []sampled, r *rows, start, end int) []sampled {
	for row := start; row < end; row++ {
		next := sampled{cell: r.cells[row], x: r.values[s.value][row]}
		if s.cap > 0 {
			next.weight = r.values[s.weight][row]
		}
		dst = append(dst, next)
	}
	return dst
}
