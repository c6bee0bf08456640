package auto

import (
	"bytes"
	"math"

	"github.com/dphist/dphist/internal/large"
	"github.com/dphist/dphist/kernels"
	"github.com/dphist/dphist/kernels/generic"
)

const (
	sampled = 1 << 16 // blocks that the regression sees, at least

	// A prediction z deviations above the mean is in class
	// classAtMean + classSteps·log₂(1 + z/classOffset).
	classAtMean, classSteps, classOffset = 10.0, 8.0, 5.0
)

// contextIndex returns the standardised prediction in the middle of a class.
func contextIndex(class int) float64 {
	return classOffset*unlog((float64(class)+0.5)/classSteps)/unlog(classAtMean/classSteps) - classOffset
}

// classifyByContext sorts the blocks into classes by what their surroundings say
// of them, or returns nil where they say nothing.
//
// Each block has a mark: its first estimate, compressed. The mark is regressed on
// the mean marks in several windows around the block, and on its guess. Windows
// leave the block itself out, so its class is all but independent of its noise.
func (d *denoiser) classifyByContext(counts *census, ordered []bool, spare []float64) classing {
	s := newWindowSums(d.level.shape, ordered)
	if len(s.windows) == 0 {
		return nil
	}
	s.denoiser = d
	marks, guessed := s.setMarks(counts), d.class != nil
	if guessed {
		s.ofGuess = new([classes]float32)
		for c := range s.ofGuess {
			s.ofGuess[c] = generic.RoughLog2(float32(marks[c][noBin]) + s.floor)
		}
	}
	if !guessed && s.length == len(d.bin) {
		s.addPeriod(marks)
	}
	s.sumMarks(marks, spare)
	slopes, mean, deviation := s.regress()
	if d.err != nil || !(deviation > 1e-6) {
		return nil
	}
	out := large.Make[uint8](len(d.bin))
	atMean := unlog(classAtMean / classSteps)
	scale := atMean / (classOffset * deviation)
	s.eachTile(1, func(int) func(*place) {
		predictions := make([]float32, s.height*padded(s.width))
		return func(p *place) {
			z := predictions[:p.rows*padded(p.n)]
			clear(z)
			for f, slope := range slopes {
				if slope != 0 {
					s.addFeature(z, p, f, float32(slope))
				}
			}
			kernels.LogBins(p.bins[:len(z)], z, float32(scale), float32(atMean-scale*mean), classSteps, classes-1)
			for k := range p.rows {
				s.store(out[p.block+k*p.blockStep:], p.bins[k*padded(p.n):][:p.n])
			}
		}
	})
	return out
}

// store sets the entries of a row, from its first on.
func (s *windowSums) store(dst, row []uint8) {
	if s.stride == 1 {
		copy(dst, row)
		return
	}
	for i, v := range row {
		dst[i*s.stride] = v
	}
}

// regress returns the slopes, by ridge regression on evenly spaced tiles, and the
// mean and deviation of the prediction.
func (s *windowSums) regress() (slopes []float64, mean, deviation float64) {
	k := len(s.windows) + pick(s.ofGuess != nil, 1, 0)
	n := k + 2 // the regressors, the mark and a constant
	every := min(max(len(s.bin)/sampled, 1), 16) | 1
	centre := generic.RoughLog2(s.floor * float32(1+1/markFloor))
	pieces := make([][]float64, ceilDiv(ceilDiv(s.tiles, every), s.tilesPerPiece()))
	s.eachTile(every, func(piece int) func(*place) {
		// Short tiles gather in the columns, until those are long enough for the products.
		const enough = 256
		room, filled := enough+s.height*padded(s.width), 0
		gram, store := make([]float64, n*n), make([]float32, n*room)
		pieces[piece] = gram
		column := func(f int) []float32 { return store[f*room:][:room] }
		for i := range room {
			column(k + 1)[i] = 1
		}
		var measured []span
		return func(p *place) {
			measured = s.targets(column(k)[filled:], measured[:0], p, centre)
			kept := 0
			for f := 0; f < k && len(measured) > 0; f++ {
				values := column(f)[filled:][:p.rows*padded(p.n)]
				clear(values)
				s.addFeature(values, p, f, 1)
				kept = 0
				for _, m := range measured {
					kept += copy(values[kept:], values[m.from:m.to])
				}
			}
			filled += kept
			if filled < enough && !p.last {
				return
			}
			for i := range n {
				if i < k {
					kernels.AddScaled32(column(i)[:filled], column(k+1), -centre)
				}
				for j := range i + 1 {
					gram[i*n+j] += kernels.Dot32(column(i)[:filled], column(j))
				}
			}
			filled = 0
		}
	})
	if s.err != nil {
		return nil, 0, 0
	}
	gram := pieces[0]
	for _, piece := range pieces[1:] {
		kernels.Accumulate(gram, piece)
	}
	count, sums := max(gram[n*n-1], 1), gram[(n-1)*n:]
	scatter := func(i, j int) float64 { return gram[max(i, j)*n+min(i, j)] - sums[i]*sums[j]/count }
	a, slopes := make([]float64, k*k), make([]float64, k)
	for i := range k {
		for j := range k {
			a[i*k+j] = scatter(i, j)
		}
		a[i*k+i] += contextRidge*scatter(k, k)/count + 1e-6*count
		slopes[i] = scatter(k, i)
	}
	solve(a, slopes)
	for i, slope := range slopes {
		mean += slope * (sums[i]/count + float64(centre))
		for j, other := range slopes {
			deviation += slope * other * scatter(i, j) / count
		}
	}
	return slopes, mean, math.Sqrt(deviation)
}

// A span is a run of the blocks in a tile whose rows are padded.
type span struct{ from, to int }

// targets appends the spans of a tile's measured blocks, and sets dst to the logarithms of their marks, less centre.
func (s *windowSums) targets(dst []float32, measured []span, p *place, centre float32) []span {
	for k := range p.rows {
		marks, bins, first := s.marks[(p.row+k)*s.length+p.from:], s.along(&p.bins, s.bin, p, k), k*padded(p.n)
		for i := 0; i < len(bins); i++ {
			run := bytes.IndexByte(bins[i:], noBin)
			if run < 0 {
				run = len(bins) - i
			}
			for j, mark := range marks[i : i+run] {
				dst[j] = generic.RoughLog2(float32(mark)+s.floor) - centre
			}
			if run > 0 {
				measured = append(measured, span{first + i, first + i + run})
			}
			dst, i = dst[run:], i+run
			for i+1 < len(bins) && bins[i+1] == noBin {
				i++
			}
		}
	}
	return measured
}
