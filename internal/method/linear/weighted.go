// Package linear has the methods that noise fixed sums of cells, and fit the cells to them
// by least squares. Their counts are unbiased, and their error is known beforehand.
package linear

import (
	"math"

	"github.com/dphist/dphist/domain"
	"github.com/dphist/dphist/internal/interval"
	"github.com/dphist/dphist/internal/method"
	"github.com/dphist/dphist/kernels"
)

// weighted is the error of estimates that are weighted sums of draws of one noise.
type weighted struct {
	norms norms
	storedNoise
	unit float64 // the half-width where the squared weights add up to 1
}

// norms gives the sum of the squared weights.
type norms interface {
	Variance(region domain.Region) float64
	CellVariances(dst []float64, from int)
}

func newWeighted(n norms, s storedNoise) weighted { return weighted{n, s, s.Noise.OfWeighted(1)} }

// storedNoise is the part of a stored layout that both methods have.
type storedNoise struct {
	Noise interval.Noise `json:"noise"`
	// Hundredths says that the counts are rounded, and so the intervals' ends are too.
	Hundredths bool `json:"hundredths,omitempty"`
}

func (s storedNoise) around(estimate, width float64) (low, high float64) {
	if s.Hundredths {
		return method.Around(estimate, width)
	}
	return estimate - width, estimate + width
}

func (m weighted) Forecast(t *method.Task) method.Forecast {
	return method.ForecastOf(t, func(region domain.Region) float64 { return m.norms.Variance(region) * m.Noise.Variance() })
}

func (m weighted) at(confidence float64) weighted {
	m.Noise = m.Noise.At(confidence)
	return newWeighted(m.norms, m.storedNoise)
}

func (m weighted) SumInterval(region domain.Region, estimate float64) (low, high float64) {
	return m.around(estimate, m.unit*math.Sqrt(max(m.norms.Variance(region), 0)))
}

func (m weighted) CellIntervals(low, high, estimates []float64, from int) {
	m.norms.CellVariances(low, from)
	if m.Hundredths {
		kernels.AroundEach(low, high, estimates, low, m.unit)
		return
	}
	for i, estimate := range estimates {
		low[i], high[i] = m.around(estimate, m.unit*math.Sqrt(low[i]))
	}
}
