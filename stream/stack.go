package stream

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"

	"github.com/dphist/dphist"
	"github.com/dphist/dphist/internal/histogram"
	"github.com/dphist/dphist/internal/method"
	"github.com/dphist/dphist/internal/running"
	"github.com/dphist/dphist/internal/sealed"
)

// A stack joins the outputs of a series' steps, from the first on, into one.
type stack struct {
	output
	steps    int
	measured []int
	latest   []float64
}

// stackable has the kinds of interval that hold for several steps once their arrays are joined.
var stackable = []string{method.IndependentKind, method.NoisyCellsKind, running.Kind}

func (s *stack) add(o output) {
	s.steps++
	if o.Counts != nil {
		s.latest = o.Counts
	}
	s.Counts = append(s.Counts, s.latest...)
	if o.Measured {
		s.measured = append(s.measured, o.Step)
	}
	if s.steps == 1 {
		var intervals struct{ Kind string }
		if json.Unmarshal(o.Intervals, &intervals) == nil && slices.Contains(stackable, intervals.Kind) {
			s.Intervals, s.Arrays = o.Intervals, map[string]sealed.Array[float64]{}
		}
	}
	if s.Intervals == nil || !bytes.Equal(s.Intervals, o.Intervals) {
		s.Intervals, s.Arrays = nil, nil
		return
	}
	for name, array := range o.Arrays {
		if s.steps == 1 { // room for as many steps as the counts have room for
			s.Arrays[name] = make([]float64, 0, cap(s.Counts)/len(s.Counts)*len(array))
		}
		s.Arrays[name] = append(s.Arrays[name], array...)
	}
}

// release has intervals if every step was measured with the same plain noise.
func (s *stack) release(ctx context.Context, m dphist.Manifest) (_ *dphist.Release, err error) {
	if m.Domain, err = WithSteps(s.steps, m.Domain.Axes()...); err != nil {
		return nil, err
	}
	m.Series.MeasuredSteps = s.measured
	return histogram.Restore(ctx, m, s.output)
}
