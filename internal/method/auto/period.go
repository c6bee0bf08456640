package auto

import (
	"math"

	"github.com/dphist/dphist/kernels"
)

// addPeriod adds a window of the blocks that lie whole periods away, if there is a period.
func (s *windowSums) addPeriod(table *markTable) {
	if period := s.period(table); period > 0 {
		s.windows = append(s.windows, window{across: make([]int, len(s.across)), period: period})
	}
}

// period returns the distance at which the marks of a level with one axis repeat,
// or 0 if they do not. People round what they report, so counts heap at regular steps.
func (s *windowSums) period(table *markTable) int {
	// Differences drop the trend, which would make every distance look good.
	steps := make([]float32, min(len(s.bin)-1, periodSample))
	class := s.class.of(0, len(steps)+1)
	mark := func(i int) float32 { return float32(table[class[i]%classes][s.bin[i]]) }
	for i := range steps {
		steps[i] = mark(i+1) - mark(i)
	}
	best, most := 0, kernels.Dot32(steps, steps)*periodEvidence/math.Sqrt(float64(len(steps)))
	for lag := 2; lag <= min(longestPeriod, len(steps)/8); lag++ {
		if likeness := kernels.Dot32(steps[lag:], steps); likeness > most {
			best, most = lag, likeness
		}
	}
	return best
}
