package plot

import (
	"context"
	"image"
	"image/color"
	"image/draw"
	"io"
	"math"
	"slices"

	"github.com/dphist/dphist/release"
	"gonum.org/v1/plot/vg"
)

const (
	maxBlocks = 512 // along each side of a heat map
	heavyTail = 12  // the largest count over the mean size, past which colours are logarithmic
	barRoom   = 96  // for the colour bar and its labels
)

// A ramp gives each count a colour: white at zero, through green to dark blue
// above it, and towards red below.
type ramp struct {
	lo, hi float64
	knee   float64 // if not 0, the scale is linear up to about here, and logarithmic beyond
}

func newRamp(values []float64) ramp {
	r, size := ramp{lo: min(slices.Min(values), 0), hi: max(slices.Max(values), 1)}, 0.0
	for _, v := range values {
		size += math.Abs(v) / float64(len(values))
	}
	// Negative counts are noise, so a knee at their depth keeps the noise pale.
	if knee := max(1, -r.lo, r.hi/1e5); r.hi > heavyTail*max(size, knee) {
		r.knee = knee
	}
	return r
}

func (r ramp) bend(v float64) float64 {
	if r.knee == 0 {
		return v
	}
	return math.Asinh(v / r.knee)
}

// at returns how far up the colour bar a count lies.
func (r ramp) at(v float64) float64 {
	return (r.bend(v) - r.bend(r.lo)) / (r.bend(r.hi) - r.bend(r.lo))
}

// colourAt is for a fraction of the way up the colour bar.
func (r ramp) colourAt(at float64) color.NRGBA {
	zero, stops := r.at(0), []uint32{0xffffff, 0xd9efb0, 0x74c7b2, 0x2a92c0, 0x27479b, 0x0b1646}
	if at < zero {
		stops = []uint32{0xffffff, 0xf2a98a, 0xb5322a}
	}
	along := math.Abs(at-zero) / max(zero, 1-zero) * float64(len(stops)-1)
	i := min(int(along), len(stops)-2)
	a, b := rgb(stops[i]), rgb(stops[i+1])
	mix := func(a, b uint8) uint8 {
		return uint8(math.Round(float64(a) + (along-float64(i))*(float64(b)-float64(a))))
	}
	return color.NRGBA{mix(a.R, b.R), mix(a.G, b.G), mix(a.B, b.B), 255}
}

func (r ramp) scale() scale {
	if r.knee == 0 {
		return scale{choices: roundNumbers(r.lo, r.hi, 0, r.at)}
	}
	ticks := []tick{{r.at(0), "0"}}
	for v := range roundSteps(r.knee) {
		if v > r.hi {
			break
		}
		ticks = append(ticks, tick{r.at(v), numberLabel(v, r.hi)})
	}
	return scale{choices: thinned(ticks)}
}

// means returns the mean count in each of so many blocks, row by row.
func (v view) means(ctx context.Context, columns, rows int) ([]float64, error) {
	sums, cells := make([]float64, columns*rows), make([]float64, columns*rows)
	width, height := v.main.bins(), v.other.bins()
	err := v.scan(ctx, false, func(x, y int, count, _, _ float64) {
		block := y*rows/height*columns + x*columns/width
		sums[block] += count
		cells[block]++
	})
	for i := range sums {
		sums[i] /= cells[i]
	}
	return sums, err
}

func (p *page) drawHeat(ctx context.Context, w io.Writer, v view, caption Caption) error {
	columns, rows := min(v.main.bins(), maxBlocks), min(v.other.bins(), maxBlocks)
	values, err := v.means(ctx, columns, rows)
	if err != nil {
		return err
	}
	x, y, colours := p.binScale(v.main.Axis), p.binScale(v.other.Axis), newRamp(values)
	if len(values) < len(v.Counts) {
		p.note("The %s cells are drawn in %d × %d blocks, each by its mean.", release.Rounded(float64(len(v.Counts))), columns, rows)
	}
	if colours.knee != 0 {
		p.note("Colours are logarithmic, except near zero.")
	}
	height := vg.Length(bodyHeight * 1.3)
	if y.labels {
		height = max(bodyHeight, vg.Length(min(rows, maxLabels)*rowHeight+labelWidth))
	}
	return p.render(w, height, caption, func(r vg.Rectangle) {
		area := p.frame(box(r.Min.X, r.Min.Y, r.Max.X-barRoom, r.Max.Y), x, y)
		p.paint(area, colours, func(across, up float64) float64 {
			return colours.at(values[int(y.upwards(up)*float64(rows))*columns+int(across*float64(columns))])
		})
		bar := box(area.Max.X+margin, max(area.Min.Y, area.Max.Y-bodyHeight*1.3), area.Max.X+2*margin, area.Max.Y)
		p.paint(bar, colours, func(_, up float64) float64 { return up })
		ticks := colours.scale().fit(bar.Size().Y, stacked)
		for _, t := range ticks {
			at := within(bar, 1, t.at)
			p.stroke(muted, 0.5, at, at.Add(vg.Point{X: gap}))
			p.write(t.label, ink, at.Add(vg.Point{X: gap + 3}), left, 0)
		}
		p.write("count", ink, within(bar, 1, 0.5).Add(vg.Point{X: p.widest(ticks) + gap + lineHeight}), centre, math.Pi/2)
	})
}

// paint fills a box pixel by pixel, so that cells stay sharp and an SVG stays
// small. shade takes a pixel's place in the box to a place on the colour bar.
func (p *page) paint(r vg.Rectangle, colours ramp, shade func(across, up float64) float64) {
	const top = 255
	palette := make(color.Palette, top+1)
	for i := range palette {
		palette[i] = colours.colourAt(float64(i) / top)
	}
	width, height := int(r.Size().X*pixelsPerPoint), int(r.Size().Y*pixelsPerPoint)
	img := image.NewPaletted(image.Rect(0, 0, width, height), palette)
	for y := range height {
		for x := range width {
			img.SetColorIndex(x, y, uint8(math.Round(top*shade(middle(x, width), 1-middle(y, height)))))
		}
	}
	if p.pixels == nil {
		p.DrawImage(r, img)
	} else { // the canvas would resample it
		corner := image.Pt(int(r.Min.X*pixelsPerPoint+0.5), p.pixels.Rect.Dy()-int(r.Max.Y*pixelsPerPoint+0.5))
		draw.Draw(p.pixels, img.Rect.Add(corner), img, image.Point{}, draw.Src)
	}
	p.stroke(muted, 0.5, r.Min, within(r, 1, 0), r.Max, within(r, 0, 1), r.Min)
}
