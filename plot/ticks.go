package plot

import (
	"fmt"
	"iter"
	"math"
	"sort"
	"strconv"
	"strings"
	"time"

	"github.com/dphist/dphist/domain"
	"github.com/dphist/dphist/release"
)

const (
	maxLabels    = 200 // categories that can all be named
	maxEdgeTicks = 30  // bins whose edges can all be named
	roundTicks   = 12  // the most intervals between round numbers
)

// binScale returns the scale of an axis. Every bin gets the same room, so that
// narrow and endless ones show, and a bar's area follows its count.
func (p *page) binScale(a *domain.Axis) scale {
	s, n := scale{title: p.name(strings.Join(a.Columns(), " / "))}, a.Len()
	even := isEven(a)
	if !even && (a.Kind() == domain.Number || a.Spec().Edges != nil) {
		p.note("The bins of %s differ in width, and are drawn alike.", s.title)
	}
	switch {
	case a.Kind() == domain.Category:
		s.labels = true
		s.choices = thinned(spaced(n, maxLabels, func(i int) tick { return tick{middle(i, n), p.label(a, i)} }))
	case a.Kind() == domain.Index || a.Spec().Whole:
		s.choices = roundNumbers(a.Edge(0), a.Edge(n-1), 1, func(v float64) float64 { return middle(int(v-a.Edge(0)), n) })
	case a.Kind() == domain.Date && n > 3 && a.Spec().Edges == nil:
		s.choices = roundDates(a)
	case a.Kind() == domain.Number && n > maxEdgeTicks && even && a.Edge(n)-a.Edge(0) > 1e-9*math.Abs(a.Edge(0)):
		s.choices = roundNumbers(a.Edge(0), a.Edge(n), 0, func(v float64) float64 { return position(a, v) })
	default:
		s.choices = thinned(spaced(n+1, maxEdgeTicks+1, func(i int) tick {
			return tick{float64(i) / float64(n), p.shorten(edgeLabel(a, i), labelWidth)}
		}))
	}
	return s
}

func middle(bin, bins int) float64 { return (float64(bin) + 0.5) / float64(bins) }

// spaced returns evenly spaced ticks out of n, and no more than most.
func spaced(n, most int, tickOf func(i int) tick) (ticks []tick) {
	for i := 0; i < n; i += (n + most - 1) / most {
		ticks = append(ticks, tickOf(i))
	}
	return ticks
}

// label names a category. One that has lost letters gets its place in the list too.
func (p *page) label(a *domain.Axis, bin int) string {
	levels := a.Columns()
	for level := range levels {
		levels[level] = a.Label(level, bin)
	}
	text, whole := p.clean(strings.Join(levels, " / "))
	if !whole {
		text = fmt.Sprintf("#%d %s", bin+1, text)
	}
	return p.shorten(text, labelWidth)
}

// isEven reports whether some hundreds of edges lie where equal bins would have them.
func isEven(a *domain.Axis) bool {
	lo, n := a.Edge(0), a.Len()
	width := (a.Edge(n) - lo) / float64(n)
	for i := 1; i < n; i += 1 + n/500 {
		if off := math.Abs(a.Edge(i) - lo - float64(i)*width); !(off <= 1e-6*width+1e-15*math.Abs(lo)) || math.IsInf(off, 0) {
			return false
		}
	}
	return true
}

// position returns how far along an ordered axis a value lies.
func position(a *domain.Axis, v float64) float64 {
	bin := sort.Search(a.Len()-1, func(i int) bool { return a.Edge(i+1) > v })
	return (float64(bin) + (v-a.Edge(bin))/(a.Edge(bin+1)-a.Edge(bin))) / float64(a.Len())
}

// edgeLabel gives an edge exactly. A number's bin is labelled [a,b).
func edgeLabel(a *domain.Axis, i int) string {
	if a.Kind() == domain.Date {
		return dateOf(a.Edge(i)).Format(time.DateOnly)
	}
	text, upper, _ := strings.Cut(strings.Trim(a.Label(0, min(i, a.Len()-1)), "[)"), ",")
	if i == a.Len() {
		text = upper
	}
	return strings.Replace(text, "inf", "∞", 1)
}

const secondsPerDay = 24 * 60 * 60

func dateOf(days float64) time.Time { return time.Unix(int64(days)*secondsPerDay, 0).UTC() }

// roundSteps gives 1, 2 and 5 times each power of ten, from least upwards.
func roundSteps(least float64) iter.Seq[float64] {
	return func(yield func(float64) bool) {
		for power := math.Pow(10, math.Floor(math.Log10(least))); power > 0 && !math.IsInf(power, 0); power *= 10 {
			for _, step := range []float64{power, 2 * power, 5 * power} {
				if step >= least && !yield(step) {
					return
				}
			}
		}
	}
}

// roundNumbers gives ticks at the multiples of ever larger steps, none under least.
func roundNumbers(lo, hi, least float64, at func(v float64) float64) iter.Seq[[]tick] {
	return func(yield func([]tick) bool) {
		for step := range roundSteps(max(least, (hi-lo)/roundTicks)) {
			var ticks []tick
			for k := math.Ceil(lo/step - 1e-9); k <= hi/step+1e-9; k++ {
				ticks = append(ticks, tick{at(k * step), numberLabel(k*step, max(-lo, hi))})
			}
			if !yield(ticks) || len(ticks) < 2 {
				return
			}
		}
	}
}

// numberLabel leaves four digits unbroken, for they may be a year, unless the largest
// size on their scale has more.
func numberLabel(v, largest float64) string {
	v, _ = strconv.ParseFloat(strconv.FormatFloat(v, 'g', 13, 64), 64)
	switch size := math.Abs(v); {
	case size == 0:
		return "0"
	case size < 1e-6 || size >= 1e15:
		return strconv.FormatFloat(v, 'g', -1, 64)
	case max(size, largest) >= 1e4 && v == math.Trunc(v):
		return release.Rounded(v)
	}
	return strconv.FormatFloat(v, 'f', -1, 64)
}

// roundDates gives ticks some days, months or years apart.
func roundDates(a *domain.Axis) iter.Seq[[]tick] {
	lo, hi := a.Edge(0), a.Edge(a.Len())
	first, least := dateOf(lo), 0.9*(hi-lo)/float64(min(a.Len(), 2*roundTicks))
	january := func(year int) time.Time { return time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC) }
	every := func(from time.Time, years, months, days int, layout string) (ticks []tick) {
		for t := from; !t.After(dateOf(hi)); t = t.AddDate(years, months, days) {
			if !t.Before(first) {
				ticks = append(ticks, tick{position(a, float64(t.Unix()/secondsPerDay)), t.Format(layout)})
			}
		}
		return ticks
	}
	return func(yield func([]tick) bool) {
		for _, days := range []int{1, 2, 7, 14} {
			if float64(days) >= least && !yield(every(first, 0, 0, days, time.DateOnly)) {
				return
			}
		}
		for _, months := range []int{1, 2, 3, 6} {
			if float64(31*months) >= least && !yield(every(january(first.Year()), 0, months, 0, "2006-01")) {
				return
			}
		}
		for step := range roundSteps(max(1, least/366)) {
			years := int(step)
			if ticks := every(january(first.Year()/years*years), years, 0, 0, "2006"); !yield(ticks) || len(ticks) < 2 {
				return
			}
		}
	}
}
