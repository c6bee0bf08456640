package dphist

import (
	"math"

	"github.com/dphist/dphist/domain"
	"github.com/dphist/dphist/internal/interval"
)

// weighted is the error of estimates that are weighted sums of draws of one noise.
type weighted struct {
	// norms gives the sum of the squared weights.
	norms interface {
		Variance(region domain.Region) float64
		CellVariances(dst []float64, from int)
	}
	noise interval.Noise
}

func (m weighted) variance(region domain.Region) float64 {
	return m.norms.Variance(region) * m.noise.Variance()
}

func (m weighted) sumInterval(region domain.Region, estimate float64) (low, high float64) {
	width := m.noise.OfWeighted(m.norms.Variance(region))
	return estimate - width, estimate + width
}

func (m weighted) cellIntervals(low, high, estimates []float64, from int) {
	unit := m.noise.OfWeighted(1)
	m.norms.CellVariances(low, from)
	for i, estimate := range estimates {
		width := unit * math.Sqrt(low[i])
		low[i], high[i] = estimate-width, estimate+width
	}
}
