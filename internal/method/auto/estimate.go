package auto

import (
	"context"
	"math"
	"slices"

	"github.com/dphist/dphist/internal/grid"
	"github.com/dphist/dphist/internal/large"
	"github.com/dphist/dphist/kernels"
	"gonum.org/v1/gonum/floats"
)

// tiny is the least count, so that any set of blocks can be rescaled.
const tiny = 1e-12

// A posterior holds an estimate for each block of a level, and a weight: roughly its
// variance, and so its share of any correction.
type posterior struct{ mean, weight []float64 }

// estimate sets counts to an estimate of each cell, in hundredths. None is negative.
func (p *plan) estimate(ctx context.Context, counts []float64, m *measurements) (finite bool, err error) {
	t := &workers{ctx: ctx}
	cells := &draft{workers: t, level: m.levels[len(m.levels)-1], mean: counts}
	if len(m.levels) == 1 {
		p.estimateFlat(cells)
	} else {
		p.estimateTree(t, m.levels, posterior{counts, large.Unset[float64](len(counts))})
	}
	finite = cells.finish()
	return finite, t.err
}

// A source sets dst to the estimates of at most a grain of cells, from lo on.
type source func(dst []float64, lo int)

// estimateFlat estimates cells that were measured with the whole budget.
func (p *plan) estimateFlat(cells *draft) {
	t := cells.workers
	l, n := cells.level.binned(t), len(cells.mean)
	merged := grid.Regular(l.shape, mergedSide(l.shape, p.ordered, l.rows/math.Sqrt(l.variance())))
	// A few cells are too few to learn a prior from.
	trust := ramp(math.Log(float64(n)), math.Log(fewCells), math.Log(enoughCells))
	if l.own > exactBudget || trust == 0 {
		cells.start(l.distrusting(nil, 0))
		p.mend(cells, merged, nil, false)
		return
	}
	best := learn(t, l, p.ordered, nil, cells.mean)
	var byGuess classing
	if modelled, classes := p.learnByMixture(cells, l, best, merged); modelled != nil && modelled.score > best.score+cellMargin {
		best, byGuess = modelled, classes
	}
	axis := slices.Index(l.shape, n)
	isLine := axis >= 0 && p.ordered[axis]
	var chain source
	if isLine && t.err == nil && l.isThin(l.rows) {
		chain = best.chained()
	}
	estimates := pick(chain != nil, chain, best.estimates)
	if trust < 1 {
		estimates = l.distrusting(estimates, trust)
	}
	if isLine {
		estimates = l.smoothed(estimates)
	}
	cells.start(estimates)
	p.mend(cells, merged, byGuess, chain != nil)
}

// distrusting gives some estimates only this share, and the noisy counts the rest.
func (l *level) distrusting(estimates source, share float64) source {
	return func(dst []float64, lo int) {
		if share == 0 {
			clear(dst)
		} else {
			estimates(dst, lo)
			floats.Scale(share, dst)
		}
		for i, y := range l.noisy[lo:][:len(dst)] {
			if y > 0 {
				dst[i] += (1 - share) * y
			}
		}
	}
}

// estimateTree denoises the levels from the top down, each with a guess from the
// one above. Then it reconciles them, up and down again, as least squares would.
func (p *plan) estimateTree(t *workers, levels []*level, cells posterior) {
	posteriors := make([]posterior, len(levels))
	below := make([]posterior, len(levels)) // the sums of each block's children
	var totals []float64
	for i, l := range levels {
		rounded := l.binned(t)
		var guess []float32
		if i == 0 {
			guess = interpolate(t, grid.Regular(p.shape, p.shape), l.blocks, []float64{rounded.rows}, nil)
		} else {
			guess = interpolate(t, levels[i-1].blocks, l.blocks, totals, nil)
		}
		b := cells
		if i < len(levels)-1 {
			b = posterior{large.Unset[float64](len(guess)), large.Unset[float64](len(guess))}
		}
		learn(t, rounded, p.ordered, l.classesOf(t, guess), b.mean).apply(b)
		posteriors[i] = b
		if i == 0 {
			totals = b.mean
			continue
		}
		b.fillUnmeasured(t, l, guess)
		below[i-1] = b.gathered(t, l.inParent)
		if i < len(levels)-1 {
			shared := posterior{slices.Clone(b.mean), b.weight}
			shared.share(t, l.inParent, below[i-1], totals)
			totals = shared.mean
		}
	}
	for i := len(levels) - 2; i >= 0; i-- {
		b := posteriors[i]
		if i < len(levels)-2 {
			below[i] = posteriors[i+1].gathered(t, levels[i+1].inParent)
		}
		doubt := levels[i+1].doubtOfGroups(below[i].weight)
		t.run(len(b.mean), 1, func(lo, hi int) {
			for j := lo; j < hi; j++ {
				if levels[i].state[j] == split {
					k := b.weight[j] / (b.weight[j] + doubt[j])
					b.mean[j] += k * (below[i].mean[j] - b.mean[j])
					b.weight[j] *= 1 - k
				}
			}
		})
	}
	for i := 1; i < len(levels); i++ {
		posteriors[i].share(t, levels[i].inParent, below[i-1], posteriors[i-1].mean)
	}
}

func (b posterior) gathered(t *workers, g *grid.Blocks) posterior {
	return posterior{gather(t, g, b.mean), gather(t, g, b.weight)}
}

// share makes the children of each parent add up to its total. sums is b, gathered.
func (b posterior) share(t *workers, g *grid.Blocks, sums posterior, totals []float64) {
	steps := large.Unset[float64](len(totals))
	t.run(len(totals), 1, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			steps[i] = (totals[i] - sums.mean[i]) / sums.weight[i]
		}
	})
	t.withParents(g, steps, func(lo, hi int, step []float64) { kernels.Nudge(b.mean[lo:hi], step, b.weight[lo:], tiny) })
	// Children that would have gone below zero have left an excess.
	factors := gather(t, g, b.mean)
	t.run(len(totals), 1, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			factors[i] = totals[i] / factors[i]
		}
	})
	t.withParents(g, factors, func(lo, hi int, factor []float64) { kernels.MultiplyBy(b.mean[lo:hi], factor) })
}
