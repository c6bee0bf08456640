package mixture

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/dphist/dphist/internal/matrix"
)

const (
	firstSpread = 0.5 // the deviation of the logits at the start

	meanRate, squareRate = 0.07, 0.08 // Adam's
	warmUp               = 10         // the steps over which the rate rises
	lastRate             = 0.3        // the part of the rate that is left at the end

	refresh   = 10   // the steps between changes of the prior
	slackFade = 0.97 // at each step
)

// A run is one descent from one start.
type run struct {
	*problem
	// logits has a row for each bin, and a last one for the classes' weights. The
	// next four have its shape.
	logits, shares, gradient, mean, square matrix.Matrix

	weights matrix.Matrix // the last row of shares, which adds up to 1
	q       matrix.Matrix // the coordinates, and then again as far as padded columns reach
	step    matrix.Matrix
	prior   *prior
}

func (p *problem) newRun(random *rand.Rand) *run {
	r := &run{problem: p, prior: newPrior(p), q: matrix.New(p.reach+8, p.classes), step: matrix.New(1, 1)}
	for _, x := range []*matrix.Matrix{&r.logits, &r.shares, &r.gradient, &r.mean, &r.square} {
		*x = matrix.New(p.bins+1, p.classes)
	}
	r.weights = r.shares.Row(p.bins)
	logits := r.logits.Values()
	for i := range p.bins * p.classes {
		logits[i] = p.base[i/p.classes] + float32(firstSpread*random.NormFloat64())
	}
	return r
}

// descend returns the shares and weights of some late steps. The matrices
// stay on the machine from step to step, and the logits come back at the end.
func (r *run) descend(m matrix.Machine) (kept [][]float32, err error) {
	start, multiplyDeviations := m.Compile(r.setPoint), m.Compile(r.prior.multiplyDeviations)
	steps := make([]matrix.Program, r.parts)
	for part, turn := range r.turns {
		steps[part] = m.Compile(func(ops matrix.Ops) { r.takeStep(ops, turn) })
	}
	gap := r.steps / (2*r.kept - 2) // so they span the second half
	err = m.Use(func() error {
		if err := start(); err != nil {
			return err
		}
		for t := 1; t <= r.steps; t++ {
			if (t-1)%refresh == 0 {
				if err := multiplyDeviations(); err != nil {
					return err
				}
				r.prior.learn(m.Fetch(r.prior.inverse), r.slack*math.Pow(slackFade, float64(t)))
				m.Send(r.prior.inverse)
			}
			r.step.Values()[0] = r.stepAt(float64(t))
			m.Send(r.step)
			if err := steps[t%r.parts](); err != nil {
				return err
			}
			if left := r.steps - t; left%gap == 0 && left/gap < r.kept {
				kept = append(kept, slices.Clone(m.Fetch(r.shares)))
			}
		}
		m.Fetch(r.logits)
		return nil
	})
	return kept, err
}

// stepAt returns the size of a step, with Adam's correction for the bias of its running means.
func (r *run) stepAt(age float64) float32 {
	step := r.rate * min(1, age/warmUp) * (1 - (1-lastRate)*age/float64(r.steps))
	return float32(step * math.Sqrt(1-math.Pow(1-squareRate, age)) / (1 - math.Pow(1-meanRate, age)))
}

func (r *run) takeStep(ops matrix.Ops, turn [][]*block) {
	r.setGradient(ops, turn)
	r.prior.addGradient(ops, r.gradient)
	ops.Adam(r.logits, r.mean, r.square, r.gradient, r.step, meanRate, squareRate)
	r.setPoint(ops)
}

// setPoint takes the logits to shares and weights, those to coordinates, and the logits to the prior's deviations.
func (r *run) setPoint(ops matrix.Ops) {
	ops.Exp(r.shares, r.logits)
	for axis, bins := range r.binsOf {
		p, scale := bins.of(r.shares), ops.Scratch(1, r.classes)
		ops.SumRows(scale, p)
		ops.Reciprocal(scale)
		ops.Multiply(p, p, scale)
		if bins.len() > 1 {
			centre(ops, r.spanOf(axis).of(r.q), p, r.ones)
		}
	}
	again := r.q.Rows(r.coordinates(), r.reach)
	ops.Clear(again)
	ops.Add(again, r.q.Rows(0, again.Height()), 1)

	scale := ops.Scratch(1, r.classes)
	r.spreadSums(ops, scale, none, r.weights, 1)
	ops.Reciprocal(scale)
	ops.Multiply(r.weights, r.weights, scale)

	logits := r.logits.Rows(0, r.bins)
	r.spreadSums(ops, r.prior.deviations.Rows(0, r.bins), logits, logits, -1/float32(r.classes))
}

// spreadSums sets each element of dst to that of addend, plus factor times the sum of its row in src.
func (r *run) spreadSums(ops matrix.Ops, dst, addend, src matrix.Matrix, factor float32) {
	// The CPU's product is quickest with eight columns, which here are all the same.
	sums, factors := ops.Scratch(src.Height(), 8), ops.Scratch(1, r.classes)
	ops.Product(sums, none, src, r.eightOnes)
	ops.Clear(factors)
	ops.Add(factors, r.ones, factor)
	ops.Product(dst, addend, sums.Columns(0, 1), factors)
}
