package statistic

import (
	"cmp"
	"context"
	"iter"
	"math"
	"slices"

	"github.com/dphist/dphist/internal/count"
	"github.com/dphist/dphist/internal/meter"
	"github.com/dphist/dphist/internal/result"
	"github.com/dphist/dphist/internal/tail"
	"github.com/dphist/dphist/internal/usage"
)

// A limitSearch privately chooses what a statistic's spec leaves open, from a noisy count of
// people by the octave of their size. A column's scale may be anywhere in a hundred octaves, and
// that one draw covers them all, where a test of each bound in turn would need ever more people.
//
// A size rests on the person's own rows, so they add 1 to one octave, however many rows they have.
// Where the two signs are counted apart, they may add 1 to an octave of each, unless oneSign is set.
type limitSearch struct {
	noise *meter.Noise
	// total says that the size is a person's total, and not their largest value.
	total bool
	// oneSign says that a person counts under the sign of their largest value alone.
	oneSign bool
	// epsilon is what is left for the statistic itself.
	epsilon float64
}

// planSearch takes a search's share of m. It returns nil if the spec is complete.
func planSearch(m *meter.Meter, s spec, few float64) (l *limitSearch, err error) {
	unit, isSum := m.Unit(), s.Kind == result.SumStatistic
	// A large value seldom has a large weight too, so a limit on their product is far tighter than one on each.
	onProduct := s.cap > 0 && !s.hasLimits() && !unit.Counted
	l = &limitSearch{total: isSum && (s.allRows || onProduct || unit.User != "" && unit.Rows() > 1)}
	if s.MaxTotal > 0 || s.hasLimits() && !l.total {
		return nil, nil
	}
	if unit.User == "" && unit.Rows() > 1 {
		return nil, usage.Errorf("the limits of %s can be chosen only if people can be told apart: give --user, or --%s %s=LO:HI", s.Column, s.Kind, s.Column)
	}
	l.oneSign = unit.Rows() == 1
	octavesEach := int64(2)
	if isSum || l.oneSign {
		octavesEach = 1
	}
	usual := 0.1
	if m.IsConcentrated() { // a share of ρ buys its root in ε
		usual = 0.04
	}
	own := takeToSee(m, "the limits", usual, few/float64(octavesEach))
	l.epsilon = m.Epsilon()
	l.noise, err = own.Noise(meter.PerPerson(octavesEach))
	return l, err
}

// takeToSee takes a search's usual share of m. Where a few people have a large part of the rows,
// the answer turns on seeing them, so it takes more if that lifts them out of the noise. Their
// number is noisy, and has been paid for.
func takeToSee(m *meter.Meter, what string, usual, few float64) *meter.Meter {
	const visible, most = 24, 0.3 // in scales of the noise, and as a share
	share := usual
	if few > 0 {
		needed := visible / (few * m.Epsilon())
		if m.IsConcentrated() {
			needed *= needed
		}
		share = max(usual, min(needed, most))
	}
	return m.Take(what, int64(math.Round(1e4*share)), 1e4)
}

// withUnitLimit returns the spec as if the search had chosen 1, to plan on without data.
func (l *limitSearch) withUnitLimit(s spec) spec {
	if l.total {
		s.MaxTotal = 1
	}
	if !s.hasLimits() {
		s.High = 1
	}
	return s
}

// measure returns the noisy number of people in each octave, for each sign that is counted apart.
func (l *limitSearch) measure(ctx context.Context, run *meter.Run, s spec, held iter.Seq[*rows]) ([][]float64, error) {
	if !s.hasLimits() {
		s.Low, s.High = -maxLimit, maxLimit
	}
	exact := l.countPeople(s, held)
	noisy := make([]float64, len(exact))
	err := l.noise.AddFloat(ctx, run, noisy, exact)
	return slices.Collect(slices.Chunk(noisy, octaves)), err
}

// choose returns the spec with all its limits, for people of at most so many rows. This is post-processing.
func (l *limitSearch) choose(s spec, people [][]float64, rows int64, cells int) spec {
	if !s.hasLimits() {
		s.Low, s.High = -maxLimit, maxLimit
	}
	var limits []limit
	limits, s.Guess = chooseLimits(people, l.noise.Scale, l.target(s, rows, cells))
	size, cut := limits[0].size, limits[0].cut
	switch {
	case s.allRows:
		s.MaxTotal = size
	case l.total:
		s.MaxTotal = min(size, max(-s.Low, s.High)*cmp.Or(s.cap, 1)*float64(rows))
		if s.MaxTotal < size { // nobody can have more
			cut = tail.Cut{}
		}
	case len(limits) == 1:
		s.Low, s.High = -size, size
	default:
		below := limits[1]
		s.Low, s.High = 0-below.size, size // not −0
		size += below.size
		cut = tail.Cut{People: cut.People + below.cut.People, Margin: max(cut.Margin, below.cut.Margin), Excess: cut.Excess + below.cut.Excess}
	}
	if !l.total {
		size *= float64(rows)
	}
	s.Cut = &cut
	if s.Kind != result.QuantileStatistic { // which go by ranks, and not by how far people are over
		s.Cut = cut.Beside(size/l.epsilon, cells)
	}
	return s
}

// target returns the number of people to cut, at which a higher limit adds as much noise as it saves
// in loss: to a sum's cells, or to the mean of all cells together, so that no subtotal is the worse for it.
// Quantiles lose nothing by the few people whom the noise hides.
func (l *limitSearch) target(s spec, rows int64, cells int) float64 {
	switch s.Kind {
	case result.SumStatistic:
		return tail.Tolerance * float64(max(cells, 1)) / l.epsilon
	case result.MeanStatistic:
		return 2 * math.Sqrt(float64(max(cells, 1))) * float64(rows) / l.epsilon
	}
	return l.noise.Scale / 2
}

// countPeople returns the number of people in each octave, for each way of sizing them in turn.
func (l *limitSearch) countPeople(s spec, held iter.Seq[*rows]) (people []int64) {
	for _, sizeOf := range l.sizers(s) {
		var own [octaves]int64
		for r := range held {
			for start, end := range r.people() {
				size, n := sizeOf(r, start, end), int64(1)
				if r.ends == nil { // each repeat of a line is then a person
					n = r.repeat(start)
				}
				if size > 0 {
					in := &own[octaveOf(size)]
					*in = min(*in+n, count.MaxCount)
				}
			}
		}
		people = append(people, own[:]...)
	}
	return people
}

// A sizer returns the size of the person who has some rows.
type sizer func(r *rows, start, end int) float64

func (l *limitSearch) sizers(s spec) []sizer {
	above, below := s.largest(func(x float64) float64 { return x }), s.largest(func(x float64) float64 { return -x })
	switch {
	case l.total:
		return []sizer{s.totalSize}
	case s.Kind == result.SumStatistic:
		return []sizer{s.largest(math.Abs)}
	case l.oneSign:
		return []sizer{above.over(below), below.over(above)}
	}
	return []sizer{above, below}
}

// over gives the size 0 to those whom another sizer finds as large. So of a.over(b) and b.over(a), one gives 0.
func (own sizer) over(other sizer) sizer {
	return func(r *rows, start, end int) float64 {
		if size := own(r, start, end); end-start == 1 || size > other(r, start, end) { // one row has one sign
			return size
		}
		return 0
	}
}

// largest sizes people by the greatest that a function makes of their values.
func (s *spec) largest(size func(float64) float64) sizer {
	return func(r *rows, start, end int) (most float64) {
		for row := start; row < end; row++ {
			if x := size(r.values[s.value][row]); x > most && r.repeat(row) > 0 {
				most = x
			}
		}
		return most
	}
}

// totalSize is the sum of the sizes of a person's values. That is no less than the norm
// which [totals.addPerson] limits, and the same unless values cancel within a cell.
func (s *spec) totalSize(r *rows, start, end int) (total float64) {
	for row := start; row < end; row++ {
		if x, weight, ok := s.cut(r, row); ok {
			total += math.Abs(x) * weight * float64(r.repeat(row))
		}
	}
	return total
}
