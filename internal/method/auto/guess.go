package auto

import (
	"slices"

	"github.com/dphist/dphist/internal/grid"
	"github.com/dphist/dphist/internal/large"
	"github.com/dphist/dphist/kernels"
)

// interpolate divides each parent's total among its children, so that the density
// runs smoothly from one parent to the next. It takes the axes in turn. It works in the two
// halves of spare, if that has a word for each child.
func interpolate(t *workers, parent, child *grid.Blocks, totals, spare []float64) []float32 {
	guess := make([]float32, len(totals))
	kernels.Narrow(guess, totals)
	both := large.View[float32](spare)
	free, used := both[:len(spare)], both[len(spare):]
	inner := 1
	for a, n := range slices.Backward(child.Fine) {
		if child.Coarse[a] > parent.Coarse[a] {
			size := len(guess) / parent.Coarse[a] * child.Coarse[a]
			if len(free) < size {
				free = large.Unset[float32](size)
			}
			if parent.Cuts[a].Ends != nil || child.Cuts[a].Ends != nil {
				divideGroups(t, free[:size], guess, parent, child, a, inner)
			} else {
				interpolateAxis(t, free[:size], guess, n, parent.Cuts[a].Step, child.Cuts[a].Step, inner)
			}
			guess, free, used = free[:size], used, free
		}
		inner *= child.Coarse[a]
	}
	return guess
}

// divideGroups divides the groups of a hierarchy by the sizes of their children.
func divideGroups(t *workers, dst, src []float32, parent, child *grid.Blocks, a, inner int) {
	parents, children := parent.Coarse[a], child.Coarse[a]
	size := func(b *grid.Blocks, i int) float32 { return float32(b.Start(a, i+1) - b.Start(a, i)) }
	t.run(len(dst)/inner, inner, func(lo, hi int) {
		clear(dst[lo*inner : hi*inner])
		for row := lo; row < hi; row++ {
			own := row % children
			group := parent.Holding(a, child.Start(a, own))
			kernels.AddScaled32(dst[row*inner:][:inner], src[(row/children*parents+group)*inner:], size(child, own)/size(parent, group))
		}
	})
}

// A blend is a child's share of the densities of the parent before its own, its
// own, and the one after.
type blend struct{ before, own, after float32 }

// blends returns those of the children of parent p along an axis of n cells, and their sum.
func blends(p, n, parentSide, side int) (each []blend, sum blend) {
	size := func(p int) float32 { return float32(min(parentSide, n-p*parentSide)) }
	last := ceilDiv(n, parentSide) - 1
	for lo := p * parentSide; lo < min(n, (p+1)*parentSide); lo += side {
		width := float32(min(side, n-lo))
		offset := (float32(lo-p*parentSide)+width/2)/size(p) - 0.5
		var b blend
		if p > 0 {
			b.before = max(-offset*lean, 0)
		}
		if p < last {
			b.after = max(offset*lean, 0)
		}
		b.own = 1 - b.before - b.after
		b = blend{b.before * width / size(max(p-1, 0)), b.own * width / size(p), b.after * width / size(min(p+1, last))}
		each = append(each, b)
		sum = blend{sum.before + b.before, sum.own + b.own, sum.after + b.after}
	}
	return each, sum
}

func interpolateAxis(t *workers, dst, src []float32, n, parentSide, side, inner int) {
	parents, children, fan := ceilDiv(n, parentSide), ceilDiv(n, side), ceilDiv(parentSide, side)
	// Only the first parent and the last two differ from the second.
	var each [4][]blend
	var sums [4]blend
	for k, p := range [4]int{0, min(1, parents-1), max(parents-2, 0), parents - 1} {
		each[k], sums[k] = blends(p, n, parentSide, side)
	}
	t.run(len(src), fan, func(lo, hi int) {
		most := pick(inner < 16, 1, min(inner, tile, hi-lo))
		scales := make([]float32, most)
		line, p, i := lo/inner/parents, lo/inner%parents, lo%inner
		for width := 1; lo < hi; lo += width {
			k := max(min(p, 1), p-parents+4)
			before, after, to := lo-min(p, 1)*inner, lo+min(parents-1-p, 1)*inner, (line*children+p*fan)*inner+i
			if most == 1 {
				mixOne(dst[to:], inner, each[k], sums[k].normalise(src[before], src[lo], src[after]))
			} else {
				width = min(most, inner-i, hi-lo)
				x, y, z := src[before:], src[lo:], src[after:]
				kernels.OverBlend32(scales[:width], x, y, z, sums[k].before, sums[k].own, sums[k].after)
				for j, b := range each[k] {
					kernels.Blend32(dst[to+j*inner:][:width], x, y, z, scales, b.before, b.own, b.after)
				}
			}
			i += width
			if i == inner {
				i, p = 0, p+1
				if p == parents {
					line, p = line+1, 0
				}
			}
		}
	})
}

// normalise scales the three totals around a parent so that its children, whose
// blends add up to sum, add up to its own.
func (sum blend) normalise(before, own, after float32) blend {
	scale := own / (sum.before*before + sum.own*own + sum.after*after + 1e-20)
	return blend{before * scale, own * scale, after * scale}
}

// mixOne sets the children of one parent, which lie stride apart.
//
//go:noinline
func mixOne(dst []float32, stride int, each []blend, totals blend) {
	j := 0
	for ; stride == 1 && j < len(each)-3; j += 4 {
		to, b := (*[4]float32)(dst[j:j+4]), (*[4]blend)(each[j:j+4])
		to[0], to[1], to[2], to[3] = b[0].of(totals), b[1].of(totals), b[2].of(totals), b[3].of(totals)
	}
	for ; j < len(each); j++ {
		dst[j*stride] = each[j].of(totals)
	}
}

func (b *blend) of(totals blend) float32 {
	return b.before*totals.before + b.own*totals.own + b.after*totals.after
}

// fillUnmeasured gives each unmeasured block its guess. In a table of several
// axes, data often lie along a few lines, such as that of the value zero. So the
// guess leans to the slices in which measured blocks are occupied more often than
// in the other slices through the same parents.
func (b posterior) fillUnmeasured(t *workers, l *level, guess []float32) {
	if !slices.Contains(l.state, unmeasured) {
		return
	}
	// The guesses move to the weights, and leave their room to the occupancy.
	occupied, least := guess, occupiedFrom/l.own
	t.run(len(guess), 1, func(lo, hi int) {
		kernels.FillGuesses(b.mean[lo:hi], b.weight[lo:], occupied[lo:], l.state[lo:], least, tiny)
	})
	for axis, cut := range l.inParent.Cuts {
		if cut.Step > 1 && l.shape[axis] < len(guess) {
			g := marginOn(l.shape, axis)
			t.withParents(g, leaning(gather(t, g, occupied), cut.Step), func(lo, hi int, factors []float64) {
				kernels.MultiplyUnless(b.mean[lo:hi], factors, l.state[lo:])
				kernels.MultiplyUnless(b.weight[lo:hi], factors, l.state[lo:])
			})
		}
	}
}

// leaning returns a factor for each slice, from its occupied blocks. Each fan of
// them has the mean 1.
func leaning(occupied []float32, fan int) []float64 {
	factors := make([]float64, len(occupied))
	for i, count := range occupied {
		factors[i] = (float64(count) + occupiedPrior) * (float64(count) + occupiedPrior)
	}
	factors[0] *= firstSlice
	for siblings := range slices.Chunk(factors, fan) {
		mean := kernels.SumFloats(siblings) / float64(len(siblings))
		for i := range siblings {
			siblings[i] /= mean
		}
	}
	return factors
}
