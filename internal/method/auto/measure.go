package auto

import (
	"cmp"
	"context"
	"math/big"
	"slices"

	"github.com/dphist/dphist/internal/grid"
	"github.com/dphist/dphist/internal/large"
	"github.com/dphist/dphist/internal/meter"
	"github.com/dphist/dphist/internal/method"
)

// A mechanism holds the draws of a plan.
//
// Where the plan has several layouts, a noisy total chooses among them first, and
// the rest of the budget is in reserve until then. One row changes the total by 1.
type mechanism struct {
	plan    *plan
	probe   *meter.Noise
	reserve *meter.Reserve
	levels  levelDraws // where there is one layout
}

func newMechanism(p *plan, m *meter.Meter) (_ *mechanism, err error) {
	c := &mechanism{plan: p}
	if p.thin == nil {
		c.levels, err = p.full.draws(m.Rest(method.Counts))
		return c, err
	}
	if c.probe, err = m.Take("the total, to choose a layout", probeShare, wholeShare).Laplace(meter.PerRow(1)); err != nil {
		return nil, err
	}
	c.reserve, err = m.Rest(method.Counts).Reserve()
	if err != nil {
		return nil, err
	}
	// The least share of any layout has the widest noise.
	least := p.full.leastShare()
	for _, thin := range p.thin {
		least = min(least, thin.leastShare())
	}
	_, err = c.reserve.Trial().Take("", least, wholeShare).Laplace(meter.PerRow(1))
	return c, err
}

func (l layout) leastShare() int64 {
	return slices.MinFunc(l, func(a, b step) int { return cmp.Compare(a.share, b.share) }).share
}

// levelDraws has the noise of a layout: a draw for each level, from the top down.
type levelDraws []levelDraw

type levelDraw struct {
	step
	law
	descent *meter.Descent // where blocks may stop
	noise   *meter.Noise   // where they may not
}

// draws divides a meter among the levels. The blocks of a level partition the cells, so one
// row changes one of them by 1. On the last level, that is the row's own cell.
//
// Shares of a ρ add up in the variance and not in the deviation, so Gaussian levels lose
// little to each other, and their blocks never stop.
func (l layout) draws(m *meter.Meter) (draws levelDraws, err error) {
	for i, s := range l {
		d, last := levelDraw{step: s}, i == len(l)-1
		switch {
		case m.IsConcentrated():
			d.noise, err = m.Take("", s.share, wholeShare).Gaussian(pick(last, meter.PerCell(1), meter.PerRow(1)))
			if err == nil {
				d.law = gaussianLaw(d.noise.Scale)
			}
		case last:
			d.own = toFloat(m.RowEpsilon())
			d.rest = d.own
			d.noise, err = m.Laplace(meter.PerRow(1))
		default:
			d.descent, err = m.Descent(s.share, wholeShare)
			if err == nil {
				d.law = law{own: d.descent.Own, rest: d.descent.Rest}
			}
		}
		if err != nil {
			return nil, err
		}
		draws = append(draws, d)
	}
	return draws, nil
}

// choose returns the draws of the layout that suits the number of rows.
func (c *mechanism) choose(t *workers, run *meter.Run, x []int64) (levelDraws, error) {
	if c.probe == nil {
		return c.levels, nil
	}
	p := c.plan
	total := gather(t, grid.Regular(p.shape, p.shape), x)
	if t.err != nil {
		return nil, t.err
	}
	if err := c.probe.Add(t.ctx, run, total, total); err != nil {
		return nil, err
	}
	m, err := c.reserve.Open(run)
	if err != nil {
		return nil, err
	}
	for _, thin := range p.thin {
		if float64(total[0]) < thin.below {
			return thin.draws(m)
		}
	}
	return p.full.draws(m)
}

// measure releases noisy sums of x over nested blocks, from the top down. It is the only
// code in this package that sees true counts. Nothing inside a block that stopped is
// kept, which is what [meter.Descent] asks.
func (c *mechanism) measure(ctx context.Context, run *meter.Run, x []int64) (*measurements, error) {
	t := &workers{ctx: ctx}
	draws, err := c.choose(t, run, x)
	if err != nil {
		return nil, err
	}
	m := &measurements{shape: c.plan.shape}
	blocks, sums := make([]*grid.Blocks, len(draws)), make([][]int64, len(draws))
	for i, d := range slices.Backward(draws) {
		blocks[i], sums[i] = d.blocks(m.shape), x
		if i < len(draws)-1 {
			children, _ := blocks[i+1].Within(blocks[i])
			sums[i] = gather(t, children, sums[i+1])
		}
	}
	for i, d := range draws {
		l := m.appendLevel(t, blocks[i], d.law, d.stopAt)
		if d.descent != nil {
			l.measureBlocks(t, run, d.descent, sums[i])
		} else {
			l.measureAll(t, run, d.noise, sums[i])
		}
	}
	if t.err != nil {
		return nil, t.err
	}
	return m, nil
}

// measureAll measures a level whose blocks do not stop.
func (l *level) measureAll(t *workers, run *meter.Run, noise *meter.Noise, x []int64) {
	l.noisy = large.Unset[float64](len(x))
	if t.err == nil {
		t.err = noise.AddFloat(t.ctx, run, l.noisy, x)
	}
	if l.state == nil {
		return
	}
	t.run(len(x), 1, func(lo, hi int) {
		for i, s := range l.state[lo:hi] {
			if s == unmeasured {
				l.noisy[lo+i] = 0
			}
		}
	})
}

// measureBlocks measures a level whose blocks may stop. It overwrites the true sums.
func (l *level) measureBlocks(t *workers, run *meter.Run, descent *meter.Descent, sums []int64) {
	l.noisy = large.Unset[float64](len(sums))
	var stops []bool
	if t.err == nil {
		stops, t.err = descent.Measure(t.ctx, run, sums, l.threshold)
	}
	t.run(len(sums), 1, func(lo, hi int) {
		clear(l.noisy[lo:hi])
		for i := lo; i < hi; i++ {
			if l.state[i] != unmeasured {
				l.state[i], l.noisy[i] = pick(stops[i], stopped, split), float64(sums[i])
			}
		}
	})
}

func toFloat(r *big.Rat) float64 {
	f, _ := r.Float64()
	return f
}
