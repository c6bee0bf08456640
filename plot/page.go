// Package plot draws tables of counts, and comparisons of methods, as PNG or SVG.
//
// It uses gonum/plot's canvases but not its top package, which parses twelve
// fonts whenever a program starts.
package plot

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"io"
	"path/filepath"
	"strings"

	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgsvg"
)

// A Format is a kind of picture, named by its extension.
type Format string

// The formats. A PNG has letters for Latin, Greek and Cyrillic only; an SVG
// leaves its text to the viewer's fonts.
const (
	PNG Format = ".png"
	SVG Format = ".svg"
)

// FormatOf returns the format that a path's extension asks for.
func FormatOf(path string) (Format, error) {
	f := Format(strings.ToLower(filepath.Ext(path)))
	if f != PNG && f != SVG {
		return "", fmt.Errorf("the plot %q must end in .png or .svg", path)
	}
	return f, nil
}

// A Caption is the text under a picture.
type Caption struct {
	Text       string
	NotPrivate bool // adds a warning in red
}

// Lengths are in points.
const (
	pageWidth      = 720
	bodyHeight     = 380 // without the caption
	margin         = 14
	gap            = 4
	lineHeight     = 13
	pixelsPerPoint = 2
)

var (
	ink     = rgb(0x222222)
	muted   = rgb(0x666666)
	faint   = rgb(0xe4e4e4)
	warning = rgb(0xc01818)
	// The first few stay apart for colour-blind readers.
	seriesColours = []uint32{0x4593d0, 0xe8890c, 0x1a9e77, 0xc45a9c, 0x333333, 0x6cc0e5, 0xc8352b, 0x8c6d31, 0x7b5cc4, 0xa8b400, 0x999999}
)

func rgb(hex uint32) color.NRGBA {
	return color.NRGBA{uint8(hex >> 16), uint8(hex >> 8), uint8(hex), 255}
}

func seriesColour(i int) color.NRGBA { return rgb(seriesColours[i%len(seriesColours)]) }

// A page is a picture in the making. It can measure text and take notes for the
// caption from the start, and has a canvas once render knows its height.
type page struct {
	draw.Canvas
	format Format
	pixels *image.RGBA // of a PNG
	face   font.Face
	notes  []string
	// lacksLetters is set once some text has had a letter replaced.
	lacksLetters bool
}

func newPage(f Format) (*page, error) {
	if f != PNG && f != SVG {
		return nil, fmt.Errorf("the format is %q; it must be %s or %s", f, PNG, SVG)
	}
	face, err := loadFace()
	return &page{format: f, face: face}, err
}

func (p *page) note(format string, args ...any) {
	p.notes = append(p.notes, fmt.Sprintf(format, args...))
}

// render has body fill a box of this height, puts the caption under it, and writes the file.
func (p *page) render(w io.Writer, height vg.Length, caption Caption, body func(vg.Rectangle)) error {
	if p.lacksLetters {
		p.note("A PNG lacks some of these letters; an SVG shows them.")
	}
	room := vg.Length(pageWidth - 2*margin)
	if p.format == SVG {
		room *= 0.85 // the viewer may put a wider font in place of ours
	}
	lines := p.wrap(strings.Join(append([]string{caption.Text}, p.notes...), " "), room)
	foot := margin + vg.Length(len(lines))*lineHeight
	if caption.NotPrivate {
		foot += lineHeight
	}
	var canvas vg.CanvasWriterTo
	if height += foot + 2*margin; p.format == SVG {
		canvas = vgsvg.New(pageWidth, height)
	} else {
		raster := vgimg.NewWith(vgimg.UseWH(pageWidth, height), vgimg.UseDPI(72*pixelsPerPoint))
		canvas, p.pixels = vgimg.PngCanvas{Canvas: raster}, raster.Image().(*image.RGBA)
	}
	p.Canvas = draw.NewCanvas(canvas, pageWidth, height)
	if p.format == SVG { // a PNG starts out white
		p.fill(color.White, p.Rectangle)
	}
	body(box(margin, foot+margin, pageWidth-margin, height-margin))
	if caption.NotPrivate {
		p.write("NOT PRIVATE: share this picture only if its data is public.", warning, vg.Point{X: margin, Y: foot - lineHeight/2}, left, 0)
	}
	for i, line := range lines {
		p.write(line, muted, vg.Point{X: margin, Y: margin + (vg.Length(len(lines)-i)-0.5)*lineHeight}, left, 0)
	}
	var file bytes.Buffer
	if _, err := canvas.WriteTo(&file); err != nil {
		return err
	}
	if p.format == PNG {
		_, err := file.WriteTo(w)
		return err
	}
	// vgsvg names no fallback font, and calls its PNGs JPEGs. No label can match
	// these patterns, for its quotation marks are escaped.
	_, err := strings.NewReplacer(
		`"font-family:Liberation Sans`, `"font-family:Liberation Sans,Arial,Helvetica,sans-serif`,
		`"data:image/jpg`, `"data:image/png`).WriteString(w, file.String())
	return err
}

func box(x0, y0, x1, y1 vg.Length) vg.Rectangle {
	return vg.Rectangle{Min: vg.Point{X: x0, Y: y0}, Max: vg.Point{X: x1, Y: y1}}
}

// within returns the point at these fractions of a box's width and height.
func within(r vg.Rectangle, x, y float64) vg.Point {
	return r.Min.Add(vg.Point{X: vg.Length(x) * r.Size().X, Y: vg.Length(y) * r.Size().Y})
}

func (p *page) fill(c color.Color, r vg.Rectangle) {
	p.SetColor(c)
	p.Fill(r.Path())
}

func (p *page) stroke(c color.Color, width vg.Length, points ...vg.Point) {
	style := draw.LineStyle{Color: c, Width: width}
	// The rasteriser takes time in the square of a jagged path's length.
	const piece = 32
	for ; p.pixels != nil && len(points) > piece+2; points = points[piece:] {
		p.StrokeLines(style, points[:piece+2])
	}
	p.StrokeLines(style, points)
}

// legend lists names along the top of a box, and returns what is left of it.
func (p *page) legend(r vg.Rectangle, names []string, mark func(series int, at vg.Point)) vg.Rectangle {
	const markWidth = 16
	at := vg.Point{X: r.Min.X, Y: r.Max.Y - lineHeight/2}
	for i, name := range names {
		width := markWidth + p.width(name)
		if at.X+width > r.Max.X {
			at = vg.Point{X: r.Min.X, Y: at.Y - lineHeight}
		}
		mark(i, at.Add(vg.Point{X: markWidth/2 - 2}))
		p.write(name, ink, at.Add(vg.Point{X: markWidth}), left, 0)
		at.X += width + margin
	}
	r.Max.Y = at.Y - lineHeight
	return r
}
