package plot

import (
	"context"
	"image/color"
	"io"
	"math"
	"slices"

	"github.com/dphist/dphist/release"
	"gonum.org/v1/plot/vg"
)

const (
	maxBars   = 100  // more cells of an ordered axis make a line
	maxSlots  = 1200 // about the pixels across a picture
	rowHeight = 12   // of a bar that lies down
)

// A slot holds the extremes of a run of bins, so that no spike is lost.
type slot struct{ least, most, low, high float64 }

// slots gathers each series' bins into at most this many runs.
func (v view) slots(ctx context.Context, most int) ([][]slot, error) {
	bins, inf := v.main.bins(), math.Inf(1)
	series, n := make([][]slot, v.other.bins()), min(bins, most)
	for i := range series {
		series[i] = slices.Repeat([]slot{{inf, -inf, inf, -inf}}, n)
	}
	return series, v.scan(ctx, v.Intervals != nil, func(bin, other int, count, low, high float64) {
		if math.IsNaN(high-low) || math.IsInf(high-low, 0) {
			low, high = count, count
		}
		s := &series[other][bin*n/bins]
		*s = slot{min(s.least, count), max(s.most, count), min(s.low, low), max(s.high, high)}
	})
}

// countScale returns a scale that holds zero and every slot, and a count's place on it.
func countScale(series [][]slot) (scale, func(count float64) float64) {
	lo, hi := 0.0, 1.0
	for _, s := range slices.Concat(series...) {
		lo, hi = min(lo, s.least, s.low), max(hi, s.most, s.high)
	}
	spare := (hi - lo) / 30
	if hi += spare; lo < 0 {
		lo -= spare
	}
	at := func(count float64) float64 { return (count - lo) / (hi - lo) }
	return scale{title: "count", choices: roundNumbers(lo, hi, 1, at), grid: true}, at
}

// A placer returns the point for a count, at a fraction of the way along the bins.
type placer func(along, count float64) vg.Point

func (p *page) drawSeries(ctx context.Context, w io.Writer, v view, caption Caption) error {
	series, err := v.slots(ctx, maxSlots)
	if err != nil {
		return err
	}
	counts, at := countScale(series)
	bins, n := p.binScale(v.main.Axis), len(series[0])
	asBars := len(v.Counts) <= maxBars || bins.labels && n <= maxLabels
	lying := asBars && bins.labels && len(bins.fit(pageWidth-8*margin, p.level)) < n
	height := vg.Length(bodyHeight)
	if lying {
		height = max(height/2, vg.Length(n*len(series)*rowHeight+6*lineHeight))
	}
	switch {
	case v.Intervals != nil && asBars:
		p.note("Whiskers are 95%% intervals.")
	case v.Intervals != nil:
		p.note("Shading shows 95%% intervals.")
	}
	if all := v.main.bins(); n < all {
		p.note("The %s bins are drawn in %s runs, each by its extremes.", release.Rounded(float64(all)), release.Rounded(float64(n)))
	}
	var names []string
	for i := 0; v.other.Axis != nil && i < len(series); i++ {
		names = append(names, p.name(v.other.Name())+": "+p.label(v.other.Axis, i))
	}
	return p.render(w, height, caption, func(r vg.Rectangle) {
		if names != nil {
			r = p.legend(r, names, func(i int, at vg.Point) { p.fill(seriesColour(i), box(at.X-4, at.Y-4, at.X+4, at.Y+4)) })
		}
		var place placer
		if lying {
			area := p.frame(r, counts, bins)
			place = func(along, count float64) vg.Point { return within(area, at(count), bins.upwards(along)) }
		} else {
			area := p.frame(r, bins, counts)
			place = func(along, count float64) vg.Point { return within(area, along, at(count)) }
		}
		if asBars {
			p.drawBars(series, place, bins.labels || len(series) > 1)
		} else {
			p.drawLines(series, place)
		}
		p.stroke(muted, 0.5, place(0, 0), place(1, 0))
	})
}

// drawBars draws a group of bars for each slot. Those of a plain histogram all but touch.
func (p *page) drawBars(series [][]slot, place placer, spacious bool) {
	n, filled := len(series[0]), 0.92
	if spacious {
		filled = 0.76
	}
	width := filled / float64(n*len(series))
	for k, slots := range series {
		for i, s := range slots {
			mid := middle(i, n) + (float64(k)-float64(len(series)-1)/2)*width
			p.fill(seriesColour(k), vg.Rectangle{Min: place(mid-width/2, min(s.least, 0)), Max: place(mid+width/2, max(s.most, 0))})
			if s.low == s.least && s.high == s.most {
				continue
			}
			arm := min(width/4, 0.006)
			p.stroke(ink, 0.7, place(mid, s.low), place(mid, s.high))
			for _, end := range []float64{s.low, s.high} {
				p.stroke(ink, 0.7, place(mid-arm, end), place(mid+arm, end))
			}
		}
	}
}

func (p *page) drawLines(series [][]slot, place placer) {
	n := len(series[0])
	// ribbon fills between two curves.
	ribbon := func(c color.Color, slots []slot, bounds func(slot) (lower, upper float64)) (outline []vg.Point) {
		outline = make([]vg.Point, 2*n)
		for i, s := range slots {
			lower, upper := bounds(s)
			// The upper curve is the more jagged, and is rasterised far faster from the right.
			outline[n-1-i], outline[n+i] = place(middle(i, n), upper), place(middle(i, n), lower)
		}
		p.FillPolygon(c, outline)
		return outline
	}
	for k, slots := range series {
		shade := seriesColour(k)
		shade.A = 70
		ribbon(shade, slots, func(s slot) (float64, float64) { return s.low, s.high })
	}
	for k, slots := range series {
		outline := ribbon(seriesColour(k), slots, func(s slot) (float64, float64) { return s.least, s.most })
		p.stroke(seriesColour(k), 0.9, outline[:n]...)
		p.stroke(seriesColour(k), 0.9, outline[n:]...)
	}
}
