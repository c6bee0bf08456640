package pipeline

import (
	"context"
	"errors"
	"math"
	"testing"

	"github.com/dphist/dphist/budget"
	"github.com/dphist/dphist/internal/histogram"
	"github.com/dphist/dphist/internal/meter"
	"github.com/dphist/dphist/internal/result"
)

// brokenPlan returns a result with this count, and checks nothing itself.
type brokenPlan struct {
	Plan
	count float64
}

func (p brokenPlan) Publish(context.Context, *meter.Run, Rows, Pass) (result.Result, error) {
	return &histogram.Release{Counts: []float64{1, p.count}}, nil
}

func TestAResultThatIsNotFiniteIsNeverReturned(t *testing.T) {
	b, _ := budget.ParseEpsilon("1")
	for _, count := range []float64{math.NaN(), math.Inf(1), math.Inf(-1)} {
		newPlan := func(*meter.Meter, meter.Choice) (Plan, error) { return brokenPlan{count: count}, nil }
		release, err := New(Request{Budget: b, Unit: meter.Unit{MaxRows: 1}, NewPlan: newPlan})
		if err != nil {
			t.Fatal(err)
		}
		if r, err := release.Publish(t.Context(), nil, nil); r != nil || !errors.Is(err, result.ErrNotFinite) {
			t.Errorf("a count of %v gives the error %v", count, err)
		}
	}
}
