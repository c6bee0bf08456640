package auto

import (
	"context"
	"math"
	"slices"

	"github.com/dphist/dphist/internal/grid"
	"github.com/dphist/dphist/internal/marginal/cube"
	"github.com/dphist/dphist/internal/marginal/fit"
	"github.com/dphist/dphist/internal/marginal/lattice"
	"github.com/dphist/dphist/internal/mixture"
	"github.com/dphist/dphist/kernels"
)

// leastModelled is the fewest cells that are worth the time of a fit.
const leastModelled = 1024

// learnByMixture returns a denoiser whose guesses are what a mixture of product distributions expects
// of each cell, with the classes of those guesses. It overwrites the draft. It returns nil unless the
// table has three axes or more, and a first denoiser shrinks many cells: no prior matters to large counts.
//
// The margins of the mended first estimate are fitted, and not the noisy cells, or each cell would
// find its own noise in its prior.
func (p *plan) learnByMixture(cells *draft, l binned, first *denoiser, merged *grid.Blocks) (*denoiser, classing) {
	t, n, axes := cells.workers, len(l.noisy), varying(merged.Coarse)
	if len(axes) < ways || n < leastModelled || t.err != nil || first.meanSquaredMove() <= l.variance()/4 {
		return nil, nil
	}
	cells.start(first.estimates)
	table, noise := cells.merge(merged, nil), float64(n)*l.variance()
	table.leastSpread = leastSpread
	table.mendMargins(p.ordered)
	if t.err != nil {
		return nil, nil
	}
	expected, err := fitMixture(t.ctx, table.mean, axes.Shape(merged.Coarse), noiseLeft*noise)
	if err != nil {
		t.err = err
		return nil, nil
	}
	byGuess := l.classesOf(t, interpolate(t, merged, l.blocks, expected, cells.mean))
	// In a large table, context adds little to the mixture, and would double the time.
	return learn(t, l, pick(n <= 4*mostTerms, p.ordered, nil), byGuess, cells.mean), byGuess
}

// meanSquaredMove returns how far the estimates lie from the noisy counts, in a sample of the cells.
func (d *denoiser) meanSquaredMove() float64 {
	const short = tile / 4
	n := len(d.bin)
	var estimates [short]float64
	var squares, count float64
	for k, every := 0, max(n/sampled, 1); scattered(k, every)*short < n; k++ {
		lo := scattered(k, every) * short
		noisy := d.level.noisy[lo:min(lo+short, n)]
		d.estimates(estimates[:len(noisy)], lo)
		for i, y := range noisy {
			squares += float64((y - estimates[i]) * (y - estimates[i]))
		}
		count += float64(len(noisy))
	}
	return squares / count
}

// fitMixture returns the table of a mixture that is fitted to a table's margins. The noise on
// the table's total has this variance, and so has each interaction term.
func fitMixture(ctx context.Context, table []float64, shape []int, variance float64) ([]float64, error) {
	all, sets := varying(shape), lattice.Subsets(len(shape), ways)
	family, err := lattice.New(shape, sets)
	if err != nil {
		return nil, err
	}
	basis := fit.NewBasis(family)
	values := make([]float64, basis.Len())
	cube.Margins(table, shape, all, sets, func(i int, margin []float64) { basis.Set(values, sets[i], slices.Clone(margin)) })
	terms := make([]mixture.Term, len(family.Sets))
	for i, axes := range family.Sets {
		terms[i] = mixture.Term{Axes: axes, Values: basis.Of(values, int32(i)), Variance: variance}
	}
	slices.SortFunc(terms, func(a, b mixture.Term) int { return lattice.Compare(a.Axes, b.Axes) })
	model, err := mixture.Fit(ctx, shape, terms, mixture.Options{Rough: true})
	if err != nil {
		return nil, err
	}
	return model.Table(all), nil
}

// bySign reads cells that have Laplace noise, and that a guess finds all but empty, by whether
// they are above zero. That has half the variance of the noisy count. It is scaled to have
// the mean of a count of 0 or 1, and so of any that lies far below the noise.
func (l *level) bySign(byGuess classing) reading {
	if byGuess == nil || l.sigma > 0 {
		return nil
	}
	q, empty := exp(-l.own), emptyGuess*math.Sqrt(l.variance())
	var shares [classes]float32
	for c := range shares {
		shares[c] = float32(empty / (guessOf(c)/l.own + empty))
	}
	return func(dst, mean []float64, lo int) {
		var share [grid.FoldTile]float32
		kernels.LookUp32(share[:len(dst)], byGuess[lo:], &shares)
		kernels.ReadBySign(dst, l.noisy[lo:], mean, share[:], 2/l.own, -q/(1-q), (1+q)/(1-q))
	}
}
