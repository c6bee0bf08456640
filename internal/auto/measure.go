package auto

import (
	"context"
	"math/big"
	"slices"

	"github.com/dphist/dphist/internal/grid"
	"github.com/dphist/dphist/noise"
)

// Measure releases noisy sums of x over nested blocks, from the top down. It is
// the only code in this package that sees true counts, and is ε-private for
// adding or removing one row.
//
// Let a level have the budget e, and let E be e plus the budgets of all levels
// below. Lap(e) is discrete Laplace noise of scale 1/e. A block with true count X
// draws u = X + Lap(E). On the last level it releases u. Above, it blurs u into
// v = u + B, where B is 0 with probability p = sinh²(e/2)/sinh²(E/2), and else
// Lap(e). If v is below a threshold the block stops: it releases u, and nothing
// inside it is measured. Otherwise it splits: it releases v, u is discarded, and
// its children are measured.
//
// Lap(e) has the characteristic function 1/(1 + s(e)·(1 − cos t)), where
// s(e) = 1/(2 sinh²(e/2)). As p = s(E)/s(e), multiplying out shows that v − X is
// exactly Lap(e). So the outcome "split, with value y" costs e. A smaller p mixes
// that law with Lap(e) + Lap(E), which costs no more. The outcome "stop, with
// value y" has the probability P(u = y)·P(y + B < threshold), whose second factor
// does not involve X, so it costs E. Blocks draw independently, and one row
// changes one block on each level. In any output those blocks split down to some
// level and end there, which costs the e of each level above and the E of that
// one: ε in all.
//
// Where the plan has several layouts, a noisy total chooses among them first. One
// row changes the total by 1, so that costs its share of ε. Each layout then
// costs what is left, and the two costs add up by composition.
func (p *Plan) Measure(ctx context.Context, src *noise.Source, x []int64) (*Measurements, error) {
	t := &team{ctx: ctx}
	steps, budget := p.full, p.epsilon
	if p.thin != nil {
		probe, total := portion(budget, probeShare), gather(t, grid.Regular(p.shape, p.shape), x)
		t.draw(probe, func(law *noise.Law) error { return src.Add(ctx, total, total, law) })
		budget = new(big.Rat).Sub(budget, probe)
		if i := slices.IndexFunc(p.thin, func(l thinLayout) bool { return float64(total[0]) < l.below }); i >= 0 {
			steps = p.thin[i].layout
		}
	}
	m := &Measurements{shape: p.shape}
	left := int64(wholeShare)
	sums := steps.sums(t, p.shape, x)
	for i, s := range steps {
		own, rest := portion(budget, s.share), portion(budget, left)
		l := m.appendLevel(t, s.side, toFloat(own), toFloat(rest), s.stopAt)
		if left -= s.share; left == 0 {
			l.measureCells(t, src, x, rest)
		} else {
			l.measureBlocks(t, src, sums[i], own, rest)
		}
	}
	if t.err != nil {
		return nil, t.err
	}
	return m, nil
}

// sums returns the true counts of each level's blocks. The last are x itself.
func (l layout) sums(t *team, shape []int, x []int64) [][]int64 {
	sums := make([][]int64, len(l))
	sums[len(l)-1] = x
	for i := len(l) - 1; i > 0; i-- {
		children := grid.Regular(divided(shape, l[i].side), divided(l[i-1].side, l[i].side))
		sums[i-1] = gather(t, children, sums[i])
	}
	return sums
}

// portion returns exactly share/wholeShare of a budget.
func portion(budget *big.Rat, share int64) *big.Rat {
	if share == wholeShare {
		return budget
	}
	part := big.NewRat(share, wholeShare)
	return part.Mul(part, budget)
}

// measureCells measures the last level.
func (l *level) measureCells(t *team, src *noise.Source, x []int64, rest *big.Rat) {
	t.draw(rest, func(law *noise.Law) error { return src.AddFloat(t.ctx, l.noisy, x, law) })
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

// measureBlocks measures a level above the last. It overwrites the true sums.
func (l *level) measureBlocks(t *team, src *noise.Source, sums []int64, own, rest *big.Rat) {
	u, v, keep := sums, make([]int64, len(sums)), make([]bool, len(sums))
	t.draw(rest, func(law *noise.Law) error { return src.Add(t.ctx, u, sums, law) })
	t.draw(own, func(law *noise.Law) error { return src.Add(t.ctx, v, u, law) })
	if t.err == nil {
		t.err = src.Bernoulli(t.ctx, keep, keepChance(l.own, l.rest))
	}
	t.run(len(sums), 1, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			if keep[i] {
				v[i] = u[i]
			}
			switch {
			case l.state[i] == unmeasured:
			case v[i] < l.threshold:
				l.state[i], l.noisy[i] = stopped, float64(u[i])
			default:
				l.noisy[i] = float64(v[i])
			}
		}
	})
}

// draw calls add with the Laplace law that costs epsilon.
func (t *team) draw(epsilon *big.Rat, add func(*noise.Law) error) {
	if t.err != nil {
		return
	}
	var law *noise.Law
	if law, t.err = noise.NewLaplace(new(big.Rat).Inv(epsilon)); t.err == nil {
		t.err = add(law)
	}
}

// keepChance returns 2³²·sinh²(own/2)/sinh²(rest/2), rounded down, for
// 0 < own < rest ≤ 16, each given to the nearest float64.
//
// The series below has positive terms, so nothing cancels: its roundings and
// those of its argument change it by a factor within 1 ± 2⁻⁴⁵, and its tail is
// below 2⁻⁶⁰ of it. The margin of 2⁻⁴⁰ covers four such factors and the rest.
func keepChance(own, rest float64) uint32 {
	sinh := func(x float64) float64 {
		sum := 1.0
		for k := 50.0; k > 0; k -= 2 {
			sum = 1 + sum*x*x/(k*(k+1))
		}
		return x * sum
	}
	ratio := sinh(own/2) / sinh(rest/2)
	return uint32(ratio * ratio * (1 - 0x1p-40) * 0x1p32)
}

func toFloat(r *big.Rat) float64 {
	f, _ := r.Float64()
	return f
}
