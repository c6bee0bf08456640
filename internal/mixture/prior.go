package mixture

import (
	"math"

	"github.com/dphist/dphist/internal/matrix"
)

// A prior is Gaussian on a class's logits, with the mean and about the covariance of all
// the classes. So the classes learn from one another which bins go together.
//
// With S the deviations from the mean, its gradient is (SSᵀ/K + ridge)⁻¹·S. For many bins
// it takes the equal S·(SᵀS/K + ridge)⁻¹, which has no room for shrinkage or smoothness.
type prior struct {
	*problem
	byBins     bool
	size       int           // of the matrix that is inverted
	deviations matrix.Matrix // padded with rows of zeros
	inverse    matrix.Matrix
}

// maxPriorBins is the most bins whose own covariance is inverted.
const maxPriorBins = 384

// smoothReach is the part of an axis over which the smoothness falls by a factor of e.
const smoothReach = 0.4

// priorSize returns that of the matrix that is inverted.
func (p *problem) priorSize() int {
	if p.bins <= maxPriorBins {
		return matrix.Padded(p.bins)
	}
	return p.classes
}

func newPrior(p *problem) *prior {
	size := p.priorSize()
	return &prior{p, p.bins <= maxPriorBins, size, matrix.New(matrix.Padded(p.bins), p.classes), matrix.New(size, size)}
}

// multiplyDeviations sets inverse to SSᵀ or SᵀS.
func (p *prior) multiplyDeviations(ops matrix.Ops) {
	rows := p.deviations
	if p.byBins {
		rows = ops.Transpose(rows)
	}
	ops.Product(p.inverse, none, rows.T(), rows)
}

// learn turns that product into the inverse of the covariance, with this much added to the ridge.
// Elimination is a long chain of small steps, so it stays on the CPU.
func (p *prior) learn(product []float32, slack float64) {
	scale, ridge := 1/float64(p.classes), p.ridge+slack
	if p.byBins {
		scale *= 1 - p.shrinkage
		p.favourAxes(product)
	} else {
		ridge += p.smoothness
	}
	for i := range product {
		product[i] *= float32(scale / p.strength)
	}
	for i := range p.size {
		product[i*p.size+i] += float32(ridge / p.strength)
	}
	invert(product, p.size, pivots)
}

// favourAxes makes up for the shrinkage within each axis, and adds the smoothness there.
func (p *prior) favourAxes(product []float32) {
	for _, bins := range p.binsOf {
		near, fall := p.smoothness*float64(p.classes), math.Exp(-1/(smoothReach*float64(bins.len())))
		for gap := range bins.len() {
			for i := bins.lo; i+gap < bins.hi; i++ {
				x := float32((float64(product[i*p.size+i+gap]) + near) / (1 - p.shrinkage))
				product[i*p.size+i+gap], product[(i+gap)*p.size+i] = x, x
			}
			near *= fall
		}
	}
}

func (p *prior) addGradient(ops matrix.Ops, gradient matrix.Matrix) {
	a, b := p.deviations, p.inverse
	if p.byBins {
		a, b = b, a
	}
	eachBand(ops, p.bins, p.size*p.classes, func(ops matrix.Ops, band span) {
		ops.Product(band.of(gradient), band.of(gradient), band.of(a), b)
	})
}
