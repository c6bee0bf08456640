package fft

import "math"

// The relative errors, in the L2 norm, that README.md derives.
const (
	unit         = 0x1p-53     // u: one rounding
	rootError    = unit        // a tabulated root of unity
	productError = 2.83 * unit // a complex product, fused or not
	turnError    = productError + rootError
	rotateError  = 4.25 * unit          // a constant twiddle inside a butterfly
	foldError    = 5.2*unit + rootError // a twiddle folded into a sum and a difference
	// margin covers the terms of second order, and the rounding of the bounds themselves.
	margin = 1.001
)

// ErrorBound returns a proven bound on ‖computed − exact‖₂ / ‖exact‖₂ for
// Forward, short of overflow and underflow. It holds for the n/2+1 coefficients
// as they stand, and for the whole spectrum that they imply. It depends on the
// length and the back end, and never on the data.
//
// If n has a prime factor above 61, the bound may grow as √n. Where the input's
// L1 norm is limited, as a histogram's is, [Real.ErrorBoundL1] avoids that.
func (p *Real) ErrorBound() float64 {
	l2, _ := p.engine.bounds()
	return math.Sqrt2 * margin * l2
}

// ErrorBoundL1 returns a proven bound on ‖computed − exact‖₂ / (√n·‖src‖₁) for
// Forward, on the same terms as [Real.ErrorBound]. So for counts that add up to
// at most T, the orthonormal coefficients are within T·ErrorBoundL1 of the exact
// ones, in the L2 norm. It grows as log n.
func (p *Real) ErrorBoundL1() float64 {
	_, l1 := p.engine.bounds()
	return math.Sqrt2 * margin * l1
}

// ErrorBound is like [Real.ErrorBound], and holds for Inverse too.
func (p *Complex) ErrorBound() float64 {
	l2, _ := p.engine.bounds()
	return margin * l2
}

// butterflyError bounds a butterfly without its twiddles.
func butterflyError(radix int) float64 {
	total := 0.0
	for i, f := range primeFactors(radix) {
		if i > 0 {
			total += rotateError
		}
		if f == 2 {
			total += unit
		} else {
			total += float64(f/2+4) * math.Sqrt(float64(2*f)) * unit
		}
	}
	return total
}

func (s *stripPlan) bound() float64 {
	total := butterflyError(s.leaf)
	for _, p := range s.passes {
		total += turnError + foldError + butterflyError(p.radix)
	}
	return total
}

func (g *grid) bounds() (l2, l1 float64) {
	total := g.down.bound() + unit + 2*turnError + g.across.bound()
	return total, total
}

func (p *chirp) bounds() (l2, l1 float64) {
	n, m := float64(len(p.chirp)), float64(len(p.spectrum))
	peak := 0.0
	for _, z := range p.spectrum {
		peak = max(peak, real(z)*real(z)+imag(z)*imag(z))
	}
	inner, _ := p.inner.bounds()
	// The convolution as planned stretches its input by at most m·√peak.
	running := m * math.Sqrt(peak/n) * (2*turnError + productError + 2*inner)
	// The planned filter is off by this much in the L2 norm, over √n.
	planned := math.Sqrt((n+float64(p.outputs))/n) * (rootError + unit + inner)
	return running + math.Sqrt(n)*planned, running + planned
}
