package meter

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/big"

	"github.com/dphist/dphist/internal/interval"
	"github.com/dphist/dphist/noise"
)

// Noise is a draw of independent integer noise for one vector.
type Noise struct {
	// Noise describes the law, rounded, for variances and intervals.
	interval.Noise
	permit *permit
	law    *noise.Law
}

// Noise spends what is left of m on Gaussian noise if it holds a ρ, and else on Laplace noise.
func (m *Meter) Noise(s Sensitivity) (*Noise, error) {
	if m.concentrated {
		return m.Gaussian(s)
	}
	return m.Laplace(s)
}

// Laplace spends what is left of m on discrete Laplace noise of scale Δ/ε.
func (m *Meter) Laplace(s Sensitivity) (*Noise, error) {
	p, epsilon, err := m.drawEpsilon(s, 2)
	if err != nil {
		return nil, err
	}
	return newLaplace(p, s.l1(m.unit), epsilon)
}

func newLaplace(p *permit, sensitivity, epsilon *big.Rat) (*Noise, error) {
	scale := new(big.Rat).Quo(sensitivity, epsilon)
	law, err := noise.NewLaplace(scale)
	if err != nil {
		return nil, err
	}
	return &Noise{interval.Noise{Scale: toFloat(scale)}, p, law}, nil
}

// Gaussian spends what is left of m on discrete Gaussian noise of variance Δ²/(2ρ). To
// share one δ among several draws, divide [Meter.Concentrated].
func (m *Meter) Gaussian(s Sensitivity) (*Noise, error) {
	m = m.Concentrated()
	p, rho, err := m.drawFor(s)
	if err != nil {
		return nil, err
	}
	return newGaussian(p, s.squaredL2(m.unit), rho)
}

func newGaussian(p *permit, squaredSensitivity, rho *big.Rat) (*Noise, error) {
	square := new(big.Rat).Add(rho, rho)
	square.Quo(squaredSensitivity, square)
	law, err := gaussianLaw(square)
	if err != nil {
		return nil, err
	}
	return &Noise{interval.Noise{Gaussian: true, Scale: math.Sqrt(toFloat(square))}, p, law}, nil
}

// drawFor is draw, for a sensitivity that the unit must be able to widen.
func (m *Meter) drawFor(s Sensitivity) (*permit, *big.Rat, error) {
	if s.amount < 1 {
		m.fail(fmt.Errorf("the sensitivity of %q is %d; it must be at least 1", m.what, s.amount))
	}
	if s.kind != perPerson {
		m.fail(m.unit.Check())
	}
	return m.draw()
}

// drawEpsilon is drawFor for a step of pure privacy, whose cost as a ρ is ε²/denominator.
func (m *Meter) drawEpsilon(s Sensitivity, denominator int64) (*permit, *big.Rat, error) {
	if s.kind == squaredPerRow {
		m.fail(errors.New("an L2 sensitivity serves Gaussian noise only"))
	}
	p, amount, err := m.drawFor(s)
	if err != nil {
		return nil, nil, err
	}
	epsilon := m.asEpsilon(amount, denominator)
	if epsilon.Sign() == 0 {
		return nil, nil, fmt.Errorf("the share for %q is too small: use a larger budget", m.what)
	}
	return p, epsilon, nil
}

// Add sets dst[i] to x[i] plus noise. dst may be x.
func (n *Noise) Add(ctx context.Context, r *Run, dst, x []int64) error {
	src, err := r.use(n.permit)
	if err != nil {
		return err
	}
	return src.Add(ctx, dst, x, n.law)
}

// AddFloat is like [Noise.Add], and then converts each noisy integer.
func (n *Noise) AddFloat(ctx context.Context, r *Run, dst []float64, x []int64) error {
	src, err := r.use(n.permit)
	if err != nil {
		return err
	}
	return src.AddFloat(ctx, dst, x, n.law)
}

// AddBig adds noise to a few integers of any size, in place.
func (n *Noise) AddBig(r *Run, x []*big.Int) error {
	src, err := r.use(n.permit)
	if err != nil {
		return err
	}
	src.AddBig(x, n.law)
	return nil
}

// AddNamed is like [Noise.Add], but under a seed each element's noise goes by a name of its
// own and not by its place. name appends that of element i, from any goroutine.
func (n *Noise) AddNamed(ctx context.Context, r *Run, dst, x []int64, name func(dst []byte, i int) []byte) error {
	if !r.Insecure() { // fresh draws are independent and alike, whichever element has which
		return n.Add(ctx, r, dst, x)
	}
	src, err := r.use(n.permit)
	if err != nil {
		return err
	}
	return src.AddNamed(ctx, dst, x, n.law, name)
}
