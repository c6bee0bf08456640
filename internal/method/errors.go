package method

import (
	"context"
	"encoding/json"
	"math"
	"slices"

	"github.com/dphist/dphist/domain"
	"github.com/dphist/dphist/internal/interval"
	"github.com/dphist/dphist/internal/result"
	"github.com/dphist/dphist/internal/summed"
	"github.com/dphist/dphist/kernels"
)

// An ErrorModel gives intervals, from public and noisy values alone. They are at 95%
// unless it came from At. It is safe for concurrent use.
type ErrorModel interface {
	// SumInterval is for the true sum over a region, whose counts add up to estimate.
	SumInterval(region domain.Region, estimate float64) (low, high float64)
	// CellIntervals is for the cells from this one on, which have these estimates.
	CellIntervals(low, high, estimates []float64, from int)
	// At returns the model with its intervals at another level.
	At(confidence float64) ErrorModel
	// Store returns what the kind's [Restorer] needs. Stored files open for ever, so a
	// kind's meaning is fixed, and must not rest on a default that may be tuned.
	Store() (kind string, public any, arrays map[string][]float64)
}

// A NoisySums is an [ErrorModel] whose intervals start from the sum of noisy cells that it
// keeps. Many of those sums are found far sooner together than one by one.
type NoisySums interface {
	NoisyCells() *summed.Array
	// IntervalFrom is SumInterval, given the sum of the noisy cells in the region.
	IntervalFrom(region domain.Region, noisy, estimate float64) (low, high float64)
}

// A Restorer undoes [ErrorModel.Store]. array returns nil for a name that was not stored.
type Restorer func(d *domain.Domain, public json.RawMessage, array func(name string) []float64) (ErrorModel, error)

// The stored kinds of this package's models.
const (
	IndependentKind = "independent"
	NoisyCellsKind  = "noisy-cells"
)

// Independent is the error of counts that each carry one draw of the same noise. As a
// [Measurement], it publishes them as they are.
type Independent struct{ widths interval.Sums }

// NewIndependent returns the error of counts that carry this noise.
func NewIndependent(n interval.Noise) *Independent { return &Independent{interval.Sums{Noise: n}} }

// Noise returns that of each count.
func (m *Independent) Noise() interval.Noise { return m.widths.Noise }

func (m *Independent) Estimate(_ context.Context, e *Estimate) error {
	e.Errors, e.Finite = m, true
	return nil
}

func (m *Independent) Forecast(t *Task) Forecast {
	return ForecastOf(t, func(region domain.Region) float64 { return float64(region.Cells()) * m.widths.Variance() })
}

func (m *Independent) SumInterval(region domain.Region, estimate float64) (low, high float64) {
	width := m.widths.Of(region.Cells())
	return estimate - width, estimate + width
}

func (m *Independent) CellIntervals(low, high, estimates []float64, _ int) {
	width := m.widths.Of(1)
	for i, estimate := range estimates {
		low[i], high[i] = estimate-width, estimate+width
	}
}

func (m *Independent) At(confidence float64) ErrorModel {
	return NewIndependent(m.Noise().At(confidence))
}

func (m *Independent) Store() (kind string, public any, arrays map[string][]float64) {
	return IndependentKind, m.Noise(), nil
}

// RestoreIndependent is the [Restorer] of [IndependentKind].
func RestoreIndependent(_ *domain.Domain, public json.RawMessage, _ func(string) []float64) (ErrorModel, error) {
	m := new(Independent)
	return m, json.Unmarshal(public, &m.widths.Noise)
}

// NoisyCells is the error of counts that were smoothed from independent noisy
// cells. The bias of smoothing is unknown, so an interval is that of the noisy
// cells, widened to hold the published estimate. Widening only adds to its cover.
type NoisyCells struct {
	noise *Independent
	cells []float64
	sums  *summed.Array
}

// NewNoisyCells returns the error of counts that were smoothed from these cells, which it keeps.
func NewNoisyCells(noise *Independent, shape []int, cells []float64) *NoisyCells {
	return &NoisyCells{noise, cells, summed.New(cells, shape)}
}

const noisyCellsArray = "noisy"

func (m *NoisyCells) SumInterval(region domain.Region, estimate float64) (low, high float64) {
	return m.IntervalFrom(region, m.sums.Sum(region), estimate)
}

func (m *NoisyCells) NoisyCells() *summed.Array { return m.sums }

func (m *NoisyCells) IntervalFrom(region domain.Region, noisy, estimate float64) (low, high float64) {
	low, high = m.noise.SumInterval(region, noisy)
	return Holding(estimate, low, high)
}

func (m *NoisyCells) CellIntervals(low, high, estimates []float64, from int) {
	m.noise.CellIntervals(low, high, m.cells[from:from+len(estimates)], from)
	kernels.HoldEach(low, high, estimates)
}

func (m *NoisyCells) At(confidence float64) ErrorModel {
	return &NoisyCells{NewIndependent(m.noise.Noise().At(confidence)), m.cells, m.sums}
}

func (m *NoisyCells) Store() (kind string, public any, arrays map[string][]float64) {
	return NoisyCellsKind, m.noise.Noise(), map[string][]float64{noisyCellsArray: m.cells}
}

// RestoreNoisyCells is the [Restorer] of [NoisyCellsKind].
func RestoreNoisyCells(d *domain.Domain, public json.RawMessage, array func(string) []float64) (ErrorModel, error) {
	m := NewNoisyCells(new(Independent), d.Shape(), array(noisyCellsArray))
	cells, err := d.Cells()
	if err != nil || len(m.cells) != cells || slices.ContainsFunc(m.cells, func(v float64) bool { return math.IsNaN(v - v) }) {
		return nil, result.Mismatch("noisy cells")
	}
	return m, json.Unmarshal(public, &m.noise.widths.Noise)
}

// Holding cuts an interval off at zero, and stretches it to hold the estimate.
func Holding(estimate, low, high float64) (float64, float64) {
	return min(max(low, 0), estimate), max(high, estimate)
}
