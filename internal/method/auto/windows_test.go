package auto

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/dphist/dphist/internal/grid"
	"github.com/dphist/dphist/kernels/generic"
)

// The oracle adds up the marks in a window cell by cell. The shapes have rows that span several
// pieces, rows that share a tile, and rows that do not lie along the last axis.
func TestFeaturesAreTheMeansOfWindows(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	var marks markTable
	for b := range marks[0] {
		marks[0][b] = uint16(b)
	}
	for _, shape := range [][]int{{100_003}, {2, 70_001}, {40, 1500}, {9001, 3}, {600, 70}, {9, 1, 33, 12, 19}, {3, 5, 4, 9, 2}} {
		bins, ordered := make([]uint8, grid.Size(shape)), slices.Repeat([]bool{true}, len(shape))
		for i := range bins {
			bins[i] = uint8(rng.IntN(90))
		}
		s := newWindowSums(shape, ordered)
		s.denoiser, s.floor = &denoiser{workers: &workers{ctx: t.Context()}, bin: bins}, 1
		s.sumMarks(&marks, slices.Repeat([]float64{math.Pi}, len(bins)))
		for range 12 {
			var p place
			s.locate(&p, rng.IntN(s.tiles))
			for f, w := range s.windows {
				got := make([]float32, p.rows*padded(p.n))
				s.addFeature(got, &p, f, 1)
				k, i := rng.IntN(p.rows), []int{0, rng.IntN(p.n), p.n - 1}[rng.IntN(3)]
				cell := p.block + k*p.blockStep + i*s.stride
				window := along([]int{cell}, s.length, s.stride, w.along)
				for a, ax := range s.across[1:] {
					window = along(window, ax.n, ax.stride, w.across[a+1])
				}
				sum := -float32(bins[cell])
				for _, other := range window {
					sum += float32(bins[other])
				}
				want := generic.RoughLog2(sum/float32(max(len(window)-1, 1)) + 1)
				if got := got[k*padded(p.n)+i]; math.Abs(float64(got-want)) > 1e-5 {
					t.Fatalf("%v, window %v at cell %d: got %g, want %g", shape, w, cell, got, want)
				}
			}
		}
	}
}

// along returns the cells that are within a radius of some others, on an axis.
func along(cells []int, n, stride, radius int) (near []int) {
	for _, cell := range cells {
		at := cell / stride % n
		for i := max(at-radius, 0); i <= min(at+radius, n-1); i++ {
			near = append(near, cell+(i-at)*stride)
		}
	}
	return near
}
