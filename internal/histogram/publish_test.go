package histogram

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/dphist/dphist/budget"
	"github.com/dphist/dphist/domain"
	"github.com/dphist/dphist/internal/meter"
	"github.com/dphist/dphist/internal/method"
	"github.com/dphist/dphist/internal/result"
)

// broken is a mechanism whose estimate has one value that is not finite.
type broken struct{ Value float64 }

func (b broken) Measure(context.Context, *meter.Run, []int64, []float64) (method.Measurement, error) {
	return b, nil
}

func (b broken) Estimate(_ context.Context, e *method.Estimate) error {
	e.Counts[len(e.Counts)-2] = b.Value
	e.Finite = len(e.Counts) <= cachedCells // a false claim
	return nil
}

func TestAResultThatIsNotFiniteIsNeverPublished(t *testing.T) {
	b, _ := budget.ParseEpsilon("1")
	for _, value := range []float64{math.NaN(), math.Inf(1), math.Inf(-1)} {
		for _, cells := range []int{3, 600_000} {
			for _, integer := range []bool{false, true} {
				d, _ := domain.Grid(cells)
				m := meter.New(b, meter.Unit{MaxRows: 1})
				plan, err := NewPlan(d, m, nil, Options{Integer: integer})
				if err != nil {
					t.Fatal(err)
				}
				plan.input = countsInput{broken{value}}
				dst := make([]float64, cells)
				r, err := plan.PublishData(t.Context(), m.Start(nil), dst, Data{Counts: make([]int64, cells)})
				if r != nil || !errors.Is(err, result.ErrNotFinite) || slices.Max(dst) != 0 || slices.Min(dst) != 0 {
					t.Errorf("%v among %d cells: got %v, or the buffer was not cleared", value, cells, err)
				}
			}
		}
	}
}
