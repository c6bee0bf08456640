package plot

import (
	"errors"
	"io"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Curves compares some series in several panels, all on logarithmic scales.
type Curves struct {
	X      string   // what runs along each panel
	Panels []string // what runs up each
	Series []Series
}

// A Series is one line in each panel.
type Series struct {
	Name   string
	Points []Point // by rising X
}

// A Point has a positive X, and a Y for each panel. A Y that is not positive is left out.
type Point struct {
	X float64
	Y []float64
}

// WriteCurves draws the panels, two abreast.
func (f Format) WriteCurves(w io.Writer, c Curves, caption Caption) error {
	const panelHeight = 250
	p, err := newPage(f)
	if err != nil {
		return err
	}
	var names, titles []string
	var xs []float64
	ys, lacking := make([][]float64, len(c.Panels)), false
	for _, s := range c.Series {
		names = append(names, p.name(s.Name))
		for _, point := range s.Points {
			if len(point.Y) != len(c.Panels) || !hasLog(point.X) {
				return errors.New("each point needs a positive X, and one Y for each panel")
			}
			xs = append(xs, point.X)
			for panel, y := range point.Y {
				if lacking = lacking || !hasLog(y); hasLog(y) {
					ys[panel] = append(ys[panel], y)
				}
			}
		}
	}
	if lacking {
		p.note("Zeros are left out.")
	}
	for _, title := range c.Panels {
		titles = append(titles, p.name(title))
	}
	x, across := logScale(p.name(c.X), xs)
	var given []tick
	for _, v := range slices.Compact(slices.Sorted(slices.Values(xs))) {
		given = append(given, tick{across(v), numberLabel(v, slices.Max(xs))})
	}
	x.choices = thinned(given)
	rows := vg.Length((len(c.Panels) + 1) / 2)
	return p.render(w, rows*panelHeight+vg.Length(2+len(names)/3)*lineHeight, caption, func(r vg.Rectangle) {
		r = p.legend(r, names, p.mark)
		width, height := r.Size().X/2, r.Size().Y/rows
		for panel, title := range titles {
			x0, y1 := r.Min.X+vg.Length(panel%2)*width, r.Max.Y-vg.Length(panel/2)*height
			y, up := logScale(title, ys[panel])
			area := p.frame(box(x0, y1-height+gap, x0+width-margin, y1-gap), x, y)
			for i, s := range slices.Backward(c.Series) { // the first is on top
				var line []vg.Point
				for _, point := range s.Points {
					if hasLog(point.Y[panel]) {
						line = append(line, within(area, across(point.X), up(point.Y[panel])))
						p.mark(i, line[len(line)-1])
					}
				}
				p.stroke(seriesColour(i), 1, line...)
			}
		}
	})
}

func hasLog(v float64) bool { return v > 0 && !math.IsInf(v, 0) }

// mark draws a series' symbol. Shapes and colours repeat at different lengths.
func (p *page) mark(series int, at vg.Point) {
	shapes := []draw.GlyphDrawer{draw.CircleGlyph{}, draw.BoxGlyph{}, draw.PyramidGlyph{}, draw.RingGlyph{}, draw.SquareGlyph{}, draw.TriangleGlyph{}}
	p.DrawGlyphNoClip(draw.GlyphStyle{Color: seriesColour(series), Radius: 3, Shape: shapes[series%len(shapes)]}, at)
}

// logScale returns a scale that holds these positive values, and a value's place on it.
func logScale(title string, values []float64) (scale, func(float64) float64) {
	if len(values) == 0 {
		values = []float64{1}
	}
	lo, hi := math.Log10(slices.Min(values)), math.Log10(slices.Max(values))
	spare := max((hi-lo)/20, (0.8-(hi-lo))/2) // wide enough for two ticks
	lo, hi = lo-spare, hi+spare
	at := func(v float64) float64 { return (math.Log10(v) - lo) / (hi - lo) }
	var ticks []tick
	for v := range roundSteps(math.Pow(10, lo)) {
		if at(v) > 1 {
			break
		}
		if power := math.Log10(v); hi-lo < 2.5 || math.Abs(power-math.Round(power)) < 0.1 {
			ticks = append(ticks, tick{at(v), numberLabel(v, math.Pow(10, hi))})
		}
	}
	return scale{title: title, choices: thinned(ticks), grid: true}, at
}
