package auto

import (
	"github.com/dphist/dphist/internal/large"
	"github.com/dphist/dphist/internal/scratch"
	"github.com/dphist/dphist/kernels"
	"github.com/dphist/dphist/kernels/generic"
)

// smoothed draws the cells of one ordered axis towards a running mean of their
// neighbours, where the counts are well above their own scatter.
//
// The priors are too coarse for such counts, and pass the largest through. Here a
// Wiener filter takes over. Its signal variance is the scatter about the running
// mean that noise does not explain, and at least that of Poisson counts, so near a
// spike or an edge it leaves the noisy count nearly as it is.
func (l *level) smoothed(estimates source) source {
	const near, far = generic.NeighbourReach, generic.ScatterReach
	const halo = near + far
	n := len(l.noisy)
	if n <= halo {
		return estimates
	}
	noise := float32(l.variance())
	filter := kernels.Filter{Noise: noise, Least: noise * (1 + 1./(2*near)), From: smoothFrom, Most: smoothMost}
	return func(dst []float64, lo int) {
		// The arrays are padded to whole vectors, and what is worked out from the padding is not used.
		length := padded(len(dst)) + 2*halo + generic.Lanes
		room := scratch.Borrow(3 * length)
		defer room.Release()
		first, end := max(lo-halo, 0), min(lo+len(dst)+halo, n)
		old, rest := room.Floats()[:end-first], large.View[float32](room.Floats()[length:])
		a, b, means, squares := rest[:length], rest[length:2*length], rest[2*length:3*length], rest[3*length:]
		estimates(old, first)
		mirror(a, old, first-(lo-halo), len(dst)+2*halo)
		mirror(b, l.noisy[first:end], first-(lo-halo), len(dst)+2*halo)
		kernels.NeighbourMeans(means[:length-generic.Lanes], squares, b[near:], a)
		clear(squares[length-generic.Lanes:])
		kernels.SumsOfFive(a[:padded(len(dst))+2*generic.Lanes], squares, 1)
		kernels.SumsOfFive(squares[:padded(len(dst))], a, 5)
		kernels.Wiener(dst, old[lo-first:], l.noisy[lo:], means[far:], squares, &filter)
	}
}

// mirror copies values to dst from an index on, and mirrors them at both ends to fill dst[:n]. The rest of dst gets zeros.
func mirror(dst []float32, values []float64, first, n int) {
	last := first + len(values) - 1
	kernels.Narrow(dst[first:last+1], values)
	for i := range first {
		dst[i] = dst[2*first-i]
	}
	for i := last + 1; i < n; i++ {
		dst[i] = dst[2*last-i]
	}
	clear(dst[n:])
}
