package kernels_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/dphist/dphist/kernels"
	"github.com/dphist/dphist/kernels/generic"
	"github.com/dphist/dphist/kernels/kernelstest"
)

func TestAddNormalIsItsTwinAndTheNormalDensity(t *testing.T) {
	kernelstest.Each(t, func(t *testing.T) {
		rng, got := rand.New(rand.NewPCG(1, 2)), new(kernels.NormalCells)
		number := func() float64 { return math.Ldexp(rng.Float64(), rng.IntN(30)-10) }
		for n := 0; n <= len(got.Size); n += 8 {
			*got = kernels.NormalCells{}
			for i := range got.Size {
				got.Size[i], got.Variance[i], got.Surprise[i], got.Gain[i] = number(), number(), number()-number(), number()
			}
			want, p := *got, kernels.NormalPart{Weight: rng.Float64(), Noise: number(), Fixed: number(), Linear: 1, Quadratic: 0.01}
			kernels.AddNormal(got, n, &p)
			generic.AddNormal(&want, n, &p)
			if *got != want {
				t.Fatalf("%d cells differ from the twin's", n)
			}
			for i, size := range got.Size[:n] {
				variance := got.Variance[i] + p.Fixed + size + 0.01*size*size + p.Noise
				peak := p.Weight / math.Sqrt(variance)
				if density := peak * math.Exp(-got.Surprise[i]*got.Surprise[i]/variance/2); math.Abs(got.Total[i]-density) > 1e-8*density+1e-12*peak {
					t.Fatalf("a density is %v, not %v", got.Total[i], density)
				}
			}
		}
	})
}
