package auto

import (
	"github.com/dphist/dphist/internal/large"
	"github.com/dphist/dphist/kernels"
	"github.com/dphist/dphist/kernels/generic"
)

const (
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
	out := large.Unset[uint8](len(d.bin))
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
