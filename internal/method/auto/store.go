package auto

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/dphist/dphist/internal/grid"
	"github.com/dphist/dphist/internal/large"
)

// A storedLevel is the public description of one level. Release files keep it,
// so its meaning never changes.
type storedLevel struct {
	// Side is that of a block on each axis, in cells. Blocks are cut off at the border.
	Side []int `json:"side"`
	// Ends has, for each axis whose side is 0, the cell after each block: a hierarchy's groups.
	Ends [][]int `json:"ends,omitempty"`
	// Epsilon is the cost of the noise on a block that split, or on a cell.
	Epsilon float64 `json:"epsilon,omitempty"`
	// StopEpsilon is the cost of the noise on a block that stopped. On the last level it is Epsilon.
	StopEpsilon float64 `json:"stop_epsilon,omitempty"`
	// Threshold is the least blurred count with which a block split.
	Threshold int64 `json:"threshold,omitempty"`
	// Sigma is that of Gaussian noise, and takes the place of the last three. No block then stops.
	Sigma float64 `json:"sigma,omitempty"`
}

func (l *level) describe() storedLevel {
	s := storedLevel{Sigma: l.sigma}
	if l.sigma == 0 {
		s.Epsilon, s.StopEpsilon, s.Threshold = l.own, l.rest, l.threshold
	}
	for a, cut := range l.blocks.Cuts {
		s.Side = append(s.Side, cut.Step)
		if cut.Ends != nil {
			s.Ends = append(s.Ends, make([][]int, len(l.shape)-len(s.Ends))...)
			s.Ends[a] = cut.Ends
		}
	}
	return s
}

func noisyName(level int) string   { return fmt.Sprintf("level%d.noisy", level+1) }
func stoppedName(level int) string { return fmt.Sprintf("level%d.stopped", level+1) }

// store returns the levels, from the top down, and their arrays. For level 1 those
// are level1.noisy, the released counts, and if its blocks may stop, level1.stopped,
// 1 for a block that stopped and 0 for one that split. Both list only the blocks
// that were measured, in row-major order. The caller must not change them.
func (m *measurements) store() ([]storedLevel, map[string][]float64) {
	var levels []storedLevel
	arrays := map[string][]float64{}
	for i, l := range m.levels {
		noisy, stops := l.noisy, []float64{}
		if l.state != nil {
			noisy = []float64{}
		}
		for j, s := range l.state {
			if s != unmeasured {
				noisy, stops = append(noisy, l.noisy[j]), append(stops, pick(s == stopped, 1.0, 0))
			}
		}
		arrays[noisyName(i)] = noisy
		if l.own < l.rest {
			arrays[stoppedName(i)] = stops
		}
		levels = append(levels, l.describe())
	}
	return levels, arrays
}

// maxLevels is more than halving the longest axis can give.
const maxLevels = 32

// restore checks what [measurements.store] returned for this shape, and undoes it.
func restore(shape []int, levels []storedLevel, array func(name string) []float64) (*measurements, error) {
	if len(levels) < 1 || len(levels) > maxLevels {
		return nil, fmt.Errorf("there are %d levels of measurements, not 1 to %d", len(levels), maxLevels)
	}
	m, t := &measurements{shape: shape}, &workers{ctx: context.Background()}
	for i, stored := range levels {
		last := i == len(levels)-1
		blocks, blocksErr := stored.blocks(m, last)
		noise, noiseErr := stored.law(levels[0].Sigma != 0, last)
		err := cmp.Or(blocksErr, noiseErr)
		if err == nil {
			l := m.appendLevel(t, blocks, noise, pick(noise.sigma > 0 && !last, neverStop, stored.Threshold))
			err = l.fill(array(noisyName(i)), array(stoppedName(i)))
		}
		if err != nil {
			return nil, fmt.Errorf("level %d of the measurements: %w", i+1, err)
		}
	}
	return m, t.err
}

// blocks returns those of a level, unless they cannot follow the levels that m has.
func (s storedLevel) blocks(m *measurements, last bool) (*grid.Blocks, error) {
	if len(s.Side) != len(m.shape) || s.Ends != nil && len(s.Ends) != len(m.shape) {
		return nil, fmt.Errorf("its blocks do not have the domain's %d axes", len(m.shape))
	}
	unnested := fmt.Errorf("blocks of side %v do not nest down to the cells", s.Side)
	cuts := step{side: s.Side, ends: s.Ends}.cuts()
	for a, cut := range cuts {
		if !cut.Fits(m.shape[a]) || last && cut.Step != 1 {
			return nil, unnested
		}
	}
	blocks := grid.New(m.shape, cuts)
	if _, nested := blocks.Within(m.lowest()); !nested {
		return nil, unnested
	}
	if len(m.levels) > 0 && slices.Equal(blocks.Coarse, m.lowest().Coarse) {
		return nil, errors.New("its blocks are those of the level above")
	}
	if !last && slices.Equal(blocks.Coarse, m.shape) {
		return nil, errors.New("its blocks are the cells, but it is not the last")
	}
	return blocks, nil
}

// law returns that of a level's noise, which is of one family on all levels.
func (s storedLevel) law(gaussian, last bool) (law, error) {
	switch {
	case gaussian && s.Sigma > 0 && s.Sigma <= 0x1p56:
		return gaussianLaw(s.Sigma), nil
	case gaussian || s.Sigma != 0:
		return law{}, fmt.Errorf("its sigma, %g, is impossible", s.Sigma)
	case !(s.Epsilon > 0x1p-60 && s.Epsilon <= s.StopEpsilon) || last != (s.Epsilon == s.StopEpsilon):
		return law{}, fmt.Errorf("its budgets, %g and %g, are impossible", s.Epsilon, s.StopEpsilon)
	}
	return law{own: s.Epsilon, rest: s.StopEpsilon}, nil
}

// fill gives the measured blocks their values.
func (l *level) fill(noisy, stops []float64) error {
	next, mayStop := 0, l.own < l.rest
	l.noisy = large.Make[float64](grid.Size(l.shape))
	for i := range l.noisy {
		if l.state != nil && l.state[i] == unmeasured {
			continue
		}
		if next == len(noisy) || mayStop && next == len(stops) {
			return errors.New("it has too few values")
		}
		l.noisy[i] = noisy[next]
		if !(math.Abs(noisy[next]) <= 0x1p63) {
			return fmt.Errorf("it holds the count %g", noisy[next])
		}
		switch {
		case !mayStop, stops[next] == 0 && noisy[next] >= float64(l.threshold):
		case stops[next] == 1:
			l.state[i] = stopped
		default:
			return fmt.Errorf("block %d neither stopped nor reached the threshold", i)
		}
		next++
	}
	if len(noisy) != next || len(stops) != pick(mayStop, next, 0) {
		return errors.New("it has too many values")
	}
	return nil
}
