package meter

import (
	"context"
	"errors"
	"math/big"

	"github.com/dphist/dphist/threads"
)

// A Descent is a draw for one level of a tree of nested blocks, measured from the top down.
// A block with a small count stops: it gets the budget of all levels below, and the caller
// must keep nothing that is measured inside it.
//
// Let the level have the budget e, and let E be e plus the budgets of all levels
// below. Lap(e) is discrete Laplace noise of scale 1/e. A block with true count X
// draws u = X + Lap(E), and blurs that into v = u + B, where B is 0 with probability
// p = sinh²(e/2)/sinh²(E/2), and else Lap(e). If v is below a threshold the block
// stops, and releases u. Otherwise it splits: it releases v, and u is discarded.
//
// Lap(e) has the characteristic function 1/(1 + s(e)·(1 − cos t)), where
// s(e) = 1/(2 sinh²(e/2)). As p = s(E)/s(e), multiplying out shows that v − X is
// exactly Lap(e). So the outcome "split, with value y" costs e. A smaller p mixes
// that law with Lap(e) + Lap(E), which costs no more. The outcome "stop, with
// value y" has the probability P(u = y)·P(y + B < threshold), whose second factor
// does not involve X, so it costs E. Blocks draw independently, and one row
// changes one block on each level. In any output those blocks split down to some
// level and end there, which costs the e of each level above and the E of that
// one: the meter's amount in all.
type Descent struct {
	// Own and Rest are e and E for one row, rounded.
	Own, Rest   float64
	sharp, blur *Noise
}

// Descent takes num/den of m for a level. The rest of m must go to the levels below it.
func (m *Meter) Descent(num, den int64) (*Descent, error) {
	left := m.left
	p, own, err := m.Take("", num, den).drawEpsilon(PerRow(1), 2)
	if err != nil {
		return nil, err
	}
	rows := PerRow(1).l1(m.unit)
	d := new(Descent)
	d.Own, _ = new(big.Rat).Quo(own, rows).Float64()
	d.Rest, _ = new(big.Rat).Quo(left, rows).Float64()
	if m.concentrated || !(d.Own < d.Rest && d.Rest <= 16) {
		return nil, errors.New("a level that may stop needs an epsilon of at most 16, and levels below it")
	}
	if d.blur, err = newLaplace(p, rows, own); err != nil {
		return nil, err
	}
	d.sharp, err = newLaplace(p, rows, left)
	return d, err
}

// Measure replaces the true count of each block by what it releases, and says which stopped.
func (d *Descent) Measure(ctx context.Context, r *Run, counts []int64, threshold int64) (stopped []bool, err error) {
	src, err := r.use(d.sharp.permit)
	if err != nil {
		return nil, err
	}
	u, v, unblurred := counts, make([]int64, len(counts)), make([]bool, len(counts))
	if err := src.Add(ctx, u, counts, d.sharp.law); err != nil {
		return nil, err
	}
	if err := src.Add(ctx, v, u, d.blur.law); err != nil {
		return nil, err
	}
	if err := src.Bernoulli(ctx, unblurred, keepChance(d.Own, d.Rest)); err != nil {
		return nil, err
	}
	stopped = unblurred // each is read before it is written
	return stopped, threads.For(ctx, len(v), 1<<15, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			blurred := v[i]
			if unblurred[i] {
				blurred = u[i]
			}
			stopped[i] = blurred < threshold
			if !stopped[i] {
				counts[i] = blurred
			}
		}
	})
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
