package auto

import (
	"math"
	"slices"

	"github.com/dphist/dphist/kernels"
)

// weights is the matrix W of the priors, by rows.
type weights [traits * features]float64

// A fitter finds the W of greatest likelihood, less |W|²/2. It works on counts by
// class and bin, so its cost does not grow with the number of blocks.
//
// The Laplace likelihood is exp(−ρy)·exp(ρa) for values a up to y, and the inverse above.
// So running sums over the values, from each end, serve all bins at once.
type fitter struct {
	*scale
	classes           []*class
	left, right       []float64 // of prior × likelihood
	leftPhi, rightPhi []vector  // of that × φ
	minusOnes         []float64
}

// fit sets each class's prior, and returns the penalised log likelihood.
func (s *scale) fit(list []*class, tolerance float64, steps int) float64 {
	n := len(s.values) + 1
	f := fitter{s, list, make([]float64, n), make([]float64, n), make([]vector, n), make([]vector, n), slices.Repeat([]float64{-1}, n)}
	for _, c := range list {
		s.setBase(c)
	}
	var w weights
	score := f.score(&w)
	for range steps {
		step := f.direction(&w)
		gain := 0.0
		for try := 0; try < 5 && gain <= 0; try++ {
			next := w
			for i := range next {
				next[i] += step[i]
				step[i] /= 2
			}
			gain = f.score(&next) - score
			if gain > 0 {
				w, score = next, score+gain
			}
		}
		if gain <= 0 {
			return f.score(&w)
		}
		if gain < tolerance {
			break
		}
	}
	return score
}

// score sets the priors that w gives, and returns the objective.
func (f *fitter) score(w *weights) (score float64) {
	for _, v := range w {
		score -= v * v / 2
	}
	for _, c := range f.classes {
		f.setPrior(c, w)
		for k, entries := range c.entries {
			if len(entries) == 0 {
				continue
			}
			kind := &f.kinds[k]
			f.setLikelihoods(c, kind, entries)
			for _, e := range entries {
				score += e.count * math.Log(e.likelihood)
			}
		}
	}
	return score
}

func (f *fitter) setLikelihoods(c *class, k *kind, entries []entry) {
	if k.gaussian != nil {
		for i := range entries {
			sum, row := 0.0, k.gaussian[entries[i].bin][:len(c.prior)]
			for j, p := range c.prior {
				sum += float64(p * row[j])
			}
			entries[i].likelihood = sum
		}
		return
	}
	f.runningSums(c, k)
	for i := range entries {
		b := &k.bins[entries[i].bin]
		entries[i].likelihood = f.left[b.below]*b.fall + f.right[b.below]*b.rise
	}
}

func (f *fitter) setPrior(c *class, w *weights) {
	var theta vector
	for r, psi := range c.psi {
		setPlusScaled(&theta, &theta, psi, (*vector)(w[r*features:]))
	}
	kernels.Tilt(c.prior[:cap(c.prior)], c.base, f.byFeature, &theta)
	total := 1 / kernels.SumFloats(c.prior[:cap(c.prior)])
	for i := range c.prior {
		c.prior[i] *= total
	}
}

// Inlined, the loops of runningSums would run out of registers.
//
//go:noinline
func (f *fitter) runningSums(c *class, k *kind) {
	var left, right float64
	prior := c.prior
	rise, fall, lefts, rights := k.rise[:len(prior)], k.fall[:len(prior)], f.left[1:][:len(prior)], f.right[:len(prior)]
	for i, p := range prior {
		left += p * rise[i]
		lefts[i] = left
	}
	for i := len(prior) - 1; i >= 0; i-- {
		right += prior[i] * fall[i]
		rights[i] = right
	}
}

// direction returns a Newton step from w, whose priors must be set. The sum of
// the squared gradients of the blocks stands in for the curvature.
func (f *fitter) direction(w *weights) (step weights) {
	const n, square = len(weights{}), features * features
	// ψ·ψᵀ is symmetric, so only its lower triangle is summed.
	const pairs = traits * (traits + 1) / 2
	var blocks [pairs * square]float64
	for _, c := range f.classes {
		moments, psi := f.gradients(c), &c.psi
		products := [pairs]float64{psi[0] * psi[0], psi[1] * psi[0], psi[1] * psi[1], psi[2] * psi[0], psi[2] * psi[1], psi[2] * psi[2]}
		kernels.AddOuter(step[:], psi[:], moments[square:])
		kernels.AddOuter(blocks[:], products[:], moments[:square])
	}
	// A lone class has no trend, so only the first row of W can move.
	free := pick(len(f.classes) == 1, features, n)
	var curvature [n * n]float64
	for i, v := range w[:free] {
		for q := range free / features {
			high, low := max(i/features, q), min(i/features, q)
			block := blocks[(high*(high+1)/2+low)*square:]
			*(*vector)(curvature[i*free+q*features:]) = vector(block[i%features*features:])
		}
		step[i] -= v
		curvature[i*free+i]++
	}
	solve(curvature[:], step[:free])
	longest := 2.0
	for _, v := range step {
		longest = max(longest, math.Abs(v))
	}
	for i := range step {
		step[i] *= 2 / longest
	}
	return step
}

// gradients returns the sum of g·gᵀ over a class's blocks, and then that of g,
// where g is the posterior mean of φ less its prior mean.
func (f *fitter) gradients(c *class) (moments [(features + 1) * features]float64) {
	kernels.RunningRows(f.leftPhi[1:], f.phi, c.prior, f.minusOnes, false)
	mean := f.leftPhi[len(c.prior)]
	for k, entries := range c.entries {
		if len(entries) == 0 {
			continue
		}
		kind := &f.kinds[k]
		if kind.gaussian == nil {
			first, last := kind.bins[entries[0].bin].below, kind.bins[entries[len(entries)-1].bin].below
			kernels.RunningRows(f.leftPhi[1:], f.phi[:last], c.prior, kind.rise, false)
			kernels.RunningRows(f.rightPhi[first:], f.phi[first:], c.prior[first:], kind.fall[first:], true)
		}
		for _, e := range entries {
			inverse := 1 / e.likelihood
			var g vector
			if kind.gaussian != nil {
				kernels.RunningRows(f.leftPhi[1:], f.phi, c.prior, kind.gaussian[e.bin], false)
				setPlusScaled(&g, &mean, inverse, &f.leftPhi[len(c.prior)])
			} else {
				b := &kind.bins[e.bin]
				setPlusScaled(&g, &mean, b.fall*inverse, &f.leftPhi[b.below])
				setPlusScaled(&g, &g, b.rise*inverse, &f.rightPhi[b.below])
			}
			n := e.count
			weighted := [features + 1]float64{n * g[0], n * g[1], n * g[2], n * g[3], n * g[4], n * g[5], n * g[6], n * g[7], n}
			kernels.AddOuter(moments[:], weighted[:], g[:])
		}
	}
	return moments
}

// setPlusScaled sets dst to x + a·y.
func setPlusScaled(dst, x *vector, a float64, y *vector) {
	dst[0], dst[1], dst[2], dst[3] = x[0]+a*y[0], x[1]+a*y[1], x[2]+a*y[2], x[3]+a*y[3]
	dst[4], dst[5], dst[6], dst[7] = x[4]+a*y[4], x[5]+a*y[5], x[6]+a*y[6], x[7]+a*y[7]
}
