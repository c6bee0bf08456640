package auto

import (
	"cmp"
	"math"
	"slices"

	"github.com/dphist/dphist/internal/grid"
	"github.com/dphist/dphist/internal/large"
	"github.com/dphist/dphist/kernels"
	"github.com/dphist/dphist/kernels/generic"
)

const (
	contextAxes = 4             // a window spans at most this many axes, the longest
	wholeAxis   = math.MaxInt32 // as a radius
)

// A windowSums holds a level's marks, in rows along one long axis, and their running
// sums over every axis that a window spans. The sums are integers, so they do not
// depend on the order of the work.
type windowSums struct {
	*denoiser
	length, stride int    // of the rows' axis
	across         []axis // the other axes, slowest first
	windows        []window
	pad, rowSums   int // a row of sums is padded on both sides, for the widest window
	// A tile has width blocks of each of height rows, which are neighbours on the last of the other axes.
	width, height, tiles int
	floor                float32
	ofGuess              *[classes]float32
	marks                []uint16
	sums                 []uint32
}

type axis struct {
	id, n, stride, rows int // rows: how many lie between neighbours
	summed              bool
}

// A window has a radius along the rows, and one for each of the other axes.
type window struct {
	along  int
	across []int
	period int // if not 0, the window holds only blocks this far apart
}

func newWindowSums(shape []int, ordered []bool) *windowSums {
	var spanned []int
	for a := len(shape) - 1; a >= 0; a-- {
		if shape[a] > 1 {
			spanned = append(spanned, a)
		}
	}
	along := spanned[0]
	slices.SortStableFunc(spanned, func(a, b int) int { return shape[b] - shape[a] })
	spanned = spanned[:min(len(spanned), contextAxes)]
	if shape[along] < 64 || !slices.Contains(spanned, along) {
		along = spanned[0]
	}
	s := &windowSums{length: shape[along], stride: grid.Size(shape[along+1:])}
	rows := grid.Size(shape) / s.length
	s.width = min(s.length, padded(ceilDiv(s.length, ceilDiv(s.length, tile))))
	s.across = []axis{{n: 1, rows: rows}} // so that there is a last one
	for a, n := range shape {
		if a != along && n > 1 {
			rows /= n
			s.across = append(s.across, axis{a, n, grid.Size(shape[a+1:]), rows, slices.Contains(spanned, a)})
		}
	}
	s.stackRows(tile)
	for _, radii := range windowRadii(shape, ordered, spanned) {
		w := window{along: radii[along]}
		if w.along >= s.length-1 || w.along > max(lineRadius, s.length/4) {
			w.along = wholeAxis
		}
		for _, ax := range s.across {
			w.across = append(w.across, pick(ax.summed, radii[ax.id], 0))
		}
		s.windows = append(s.windows, w)
	}
	return s
}

// stackRows gives each tile as many rows as fit in so many blocks, and at least one.
func (s *windowSums) stackRows(blocks int) {
	rows, plane := s.across[0].rows, s.across[len(s.across)-1].n
	s.height = ceilDiv(plane, ceilDiv(plane, max(blocks/padded(s.width), 1)))
	s.tiles = rows / plane * ceilDiv(plane, s.height) * ceilDiv(s.length, s.width)
}

// windowRadii lists boxes of growing size on the ordered axes; the lines through
// a block, short and whole; and the slices through it.
func windowRadii(shape []int, ordered []bool, spanned []int) (list [][]int) {
	add := func(radius func(a int) int) {
		radii := make([]int, len(shape))
		for _, a := range spanned {
			radii[a] = radius(a)
		}
		list = append(list, radii)
	}
	longest := 0
	for _, a := range spanned {
		if ordered[a] {
			longest = max(longest, shape[a])
		}
	}
	for r := 1; 8*r <= longest && r <= 4096; r *= pick(r < 64, 4, 8) {
		add(func(a int) int { return pick(ordered[a], r, 0) })
	}
	for _, line := range spanned {
		if len(spanned) > 1 {
			add(func(a int) int { return pick(a == line, wholeAxis, 0) })
		}
		if len(spanned) == 2 && ordered[line] {
			add(func(a int) int { return pick(a == line, lineRadius, 0) })
		}
		if len(spanned) > 2 {
			add(func(a int) int { return pick(a == line, 0, wholeAxis) })
		}
	}
	return list
}

// setMarks returns the mark of each class and bin. They are scaled so that the
// sum over the level is below 2³¹.
func (s *windowSums) setMarks(counts *census) *markTable {
	mark := func(c, b int) float64 {
		if b == noBin {
			return compress(counts.guess[c])
		}
		y, mean := s.middle(b%s.bins), float64(s.means[c][b])*s.unit
		return compress(mean + s.passing(y)*(y-mean) + markSlope*max(y-1, 0) + markSlope/4*min(max(y, 0), 2))
	}
	type cell struct {
		class, bin int
		mark       float64
	}
	var cells []cell
	var all, measured float64
	for c, held := range counts.held {
		for b := 0; held && b < rowLength; b++ {
			if count := float64(counts.blocks[c][b]); count > 0 || b == noBin {
				m := mark(c, b)
				cells, all, measured = append(cells, cell{c, b, m}), all+count*m, measured+pick(b == noBin, 0, count*m)
			}
		}
	}
	mean := measured/counts.measured + 1e-9
	scale := min(256/mean, 0x1p30/all, math.MaxUint16/compress(topValue))
	s.floor = float32(markFloor * mean * scale)
	marks := new(markTable)
	for _, c := range cells {
		marks[c.class][c.bin] = uint16(c.mark*scale + 0.5)
	}
	return marks
}

// A markTable holds a mark for each class and bin.
type markTable [classes][rowLength]uint16

// sum sets the marks of some blocks, and their running sums, which go on from sum.
//
//go:noinline
func (t *markTable) sum(marks []uint16, sums []uint32, class, bins []uint8, sum uint32) uint32 {
	sums, class, bins = sums[:len(marks)], class[:len(marks)], bins[:len(marks)]
	for i, b := range bins {
		mark := t[class[i]%classes][b]
		sum += uint32(mark)
		marks[i], sums[i] = mark, sum
	}
	return sum
}

// along returns the entries of a tile's row k, in scratch unless they lie side by side.
func (s *windowSums) along(scratch *[tile]uint8, of classing, p *place, k int) []uint8 {
	block := p.block + k*p.blockStep
	if s.stride == 1 || of == nil {
		return of.of(block, block+p.n)
	}
	for i := range scratch[:p.n] {
		scratch[i] = of[block]
		block += s.stride
	}
	return scratch[:p.n]
}

// eachTile calls work on one in every so many tiles, in pieces of about a grain of blocks. begin gives the work for a piece.
func (s *windowSums) eachTile(every int, begin func(piece int) func(p *place)) {
	s.runBy(ceilDiv(s.tiles, every), s.tilesPerPiece(), func(lo, hi int) {
		work, p := begin(lo/s.tilesPerPiece()), new(place)
		for k := lo; k < hi; k++ {
			s.locate(p, min(scattered(k, every), s.tiles-1))
			p.last = k == hi-1
			work(p)
		}
	})
}

// scattered picks one index from run k of so many. Its place follows the golden ratio, since
// even steps could fall in time with an axis, and miss most of its slices.
func scattered(k, run int) int { return k*run + int(uint64(uint32(k)*0x9e3779b9)*uint64(run)>>32) }

func (s *windowSums) tilesPerPiece() int { return grain / (s.width * s.height) }

// sumMarks fills in the marks and their running sums, in spare's memory.
func (s *windowSums) sumMarks(table *markTable, spare []float64) {
	for _, w := range s.windows {
		s.pad = max(s.pad, pick(w.along == wholeAxis, 0, w.along), periodRepeats*w.period)
	}
	rows := len(s.bin) / s.length
	s.rowSums = s.length + 1 + 2*s.pad
	s.sums, spare = large.Within[uint32](spare, rows*s.rowSums+2*generic.Lanes)
	s.marks, _ = large.Within[uint16](spare, len(s.bin)+generic.Lanes)
	s.sumRows(table)
	for _, ax := range s.across {
		if !ax.summed {
			continue
		}
		// A piece is some whole lines, or some columns of one.
		inner := ax.rows * s.rowSums
		s.runBy(rows*s.rowSums/ax.n, max(grain/ax.n, min(inner, tile)), func(lo, hi int) {
			for width := 0; lo < hi; lo += width {
				width = min(inner-lo%inner, hi-lo)
				slab := s.sums[lo/inner*ax.n*inner+lo%inner:]
				for range ax.n - 1 {
					kernels.AddWrapping(slab[inner:][:width], slab)
					slab = slab[inner:]
				}
			}
		})
	}
}

// sumRows fills in the marks, and their running sums along each row. A piece that starts within
// a row starts its sums afresh. They are raised once those before them are known.
func (s *windowSums) sumRows(table *markTable) {
	type piece struct {
		from, to int    // in the sums, the part of its first row, unless it starts that
		last     uint32 // its last sum
		lastRow  bool   // whether its first row is also its last
		carry    uint32
	}
	pieces := make([]piece, ceilDiv(s.tiles, s.tilesPerPiece()))
	s.eachTile(1, func(i int) func(p *place) {
		own := &pieces[i]
		own.lastRow = true
		return func(p *place) {
			for k := range p.rows {
				row := (p.row + k) * s.rowSums
				from, to := row+s.pad+1+p.from, row+s.pad+1+p.from+p.n
				if p.from == 0 {
					clear(s.sums[row:from])
					own.last, own.lastRow = 0, false
				}
				marks := s.marks[(p.row+k)*s.length+p.from:][:p.n]
				if bins := s.along(&p.bins, s.bin, p, k); s.class == nil { // so no block has stopped, and the bins are few
					kernels.RunningMarks(marks, s.sums[from:], bins, (*[fewBins]uint16)(table[0][:]), &own.last)
				} else {
					own.last = table.sum(marks, s.sums[from:], s.along(&p.class, s.class, p, k), bins, own.last)
				}
				for ; p.from+p.n == s.length && to < row+s.rowSums; to++ {
					s.sums[to] = own.last
				}
				if own.lastRow {
					own.from, own.to = cmp.Or(own.from, from), to
				}
			}
		}
	})
	if s.width == s.length {
		return
	}
	for i, before := range pieces[:len(pieces)-1] {
		pieces[i+1].carry = pieces[i].last + pick(before.lastRow, pieces[i].carry, 0)
	}
	s.runBy(len(pieces), 4, func(lo, hi int) {
		var carries [tile / 4]uint32
		for _, p := range pieces[lo:hi] {
			for i := range carries {
				carries[i] = p.carry
			}
			for sums := range slices.Chunk(s.sums[p.from:p.to], len(carries)) {
				kernels.AddWrapping(sums, carries[:])
			}
		}
	})
}

// A place is a tile.
type place struct {
	row, rows        int
	from, n          int   // its part of each row
	block, blockStep int   // the index of its first block in the level, and from there to that of the next row
	at               []int // the position of its first row on the other axes
	last             bool  // of its piece
	window           kernels.Window
	class, bins      [tile]uint8 // scratch
}

func (s *windowSums) locate(p *place, tile int) {
	plane := s.across[len(s.across)-1]
	perRow, perPlane := ceilDiv(s.length, s.width), ceilDiv(plane.n, s.height)
	first := tile / perRow % perPlane * s.height
	p.row, p.rows = tile/perRow/perPlane*plane.n+first, min(s.height, plane.n-first)
	p.from = tile % perRow * s.width
	p.n, p.block, p.blockStep, p.at = min(s.width, s.length-p.from), p.from*s.stride, plane.stride, p.at[:0]
	for _, ax := range s.across {
		i := p.row / ax.rows % ax.n
		p.block, p.at = p.block+i*ax.stride, append(p.at, i)
	}
}

// padded rounds a length up to whole vectors. On short rows, the kernels' scalar tails
// would take most of the time.
func padded(n int) int { return (n + generic.Lanes - 1) &^ (generic.Lanes - 1) }

// addFeature adds slope times one regressor to dst: that of a window, or after those, of the
// guess. dst has the tile's rows, each padded. The padding comes out finite.
func (s *windowSums) addFeature(dst []float32, p *place, f int, slope float32) {
	width := padded(p.n)
	if f == len(s.windows) {
		var values [tile]float32
		for k := range p.rows {
			kernels.LookUp32(values[k*width:][:p.n], s.along(&p.class, s.class, p, k), s.ofGuess)
		}
		kernels.AddScaled32(dst[:p.rows*width], values[:], slope)
		return
	}
	for k, alike := 0, 0; k < p.rows; k += alike {
		alike = s.describe(p, &s.windows[f], k)
		kernels.AddWindowLogs(dst[k*width:][:alike*width], s.marks[(p.row+k)*s.length+p.from:], s.sums, &p.window, slope)
	}
}

// describe sets p's window to w around its row k, and returns for how many rows from there on that holds.
func (s *windowSums) describe(p *place, w *window, k int) (alike int) {
	start := (p.row+k)*s.rowSums + s.pad
	corners := append(p.window.Corners[:0], start+s.length, start)
	if w.along != wholeAxis {
		corners[0], corners[1] = start+p.from+w.along+1, start+p.from-w.along
	}
	cross, tableStep := 1, s.rowSums
	if w.period > 0 {
		corners, cross = corners[:0], 2*periodRepeats+1
		for k := -periodRepeats; k <= periodRepeats; k++ {
			corners = append(corners, start+p.from+k*w.period+1, start+p.from+k*w.period)
		}
	}
	alike = p.rows - k
	for a, ax := range s.across {
		if !ax.summed {
			continue
		}
		i, step, radius := p.at[a], ax.rows*s.rowSums, w.across[a]
		if a == len(s.across)-1 {
			i += k
			if radius >= ax.n-1 {
				tableStep = 0
			} else {
				alike = pick(i > radius, min(max(ax.n-radius-i, 1), alike), 1) // while no border cuts the window
			}
		}
		before, after := min(radius, i), min(radius, ax.n-1-i)
		cross *= before + after + 1
		n := len(corners)
		for k := 0; k < n && before < i; k += 2 {
			corners = append(corners, corners[k+1]-(before+1)*step, corners[k]-(before+1)*step)
		}
		for k := range n {
			corners[k] += after * step
		}
	}
	p.window = kernels.Window{
		Corners: corners, Whole: w.along == wholeAxis, Width: padded(p.n), SelfStep: s.length, TableStep: tableStep,
		First: int32(p.from), Radius: int32(w.along), Length: int32(s.length), Cross: float32(cross), Floor: s.floor,
	}
	return alike
}
