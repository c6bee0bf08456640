package bench_test

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/dphist/dphist"
	"github.com/dphist/dphist/budget"
	"github.com/dphist/dphist/domain"
	"github.com/dphist/dphist/noise"
)

func benchmarkLaw(b *testing.B, newLaw func(scale *big.Rat) (*noise.Law, error)) {
	for _, text := range []string{"0.1", "1", "10", "100", "1000", "1e4", "1e6", "1e9", "1e15"} {
		b.Run(text, func(b *testing.B) {
			scale, _ := new(big.Rat).SetString(text)
			law, src, z := must(newLaw(scale)), noise.NewSource(), make([]int64, 1<<16)
			loopPerElement(b, len(z), func() error { return src.Add(b.Context(), z, z, law) })
		})
	}
}

func BenchmarkLaplace(b *testing.B) { benchmarkLaw(b, noise.NewLaplace) }

func BenchmarkGaussian(b *testing.B) {
	benchmarkLaw(b, func(sigma *big.Rat) (*noise.Law, error) { return noise.NewGaussian(sigma.Mul(sigma, sigma)) })
}

// inputs are the kinds of counts that releases are timed on.
var inputs = []struct {
	name  string
	count func(rng *rand.Rand, i, n int) int64
}{
	{"random", func(rng *rand.Rand, _, _ int) int64 { return rng.Int64N(100) }},
	{"flat", func(*rand.Rand, int, int) int64 { return 7 }},
	{"ramp", func(_ *rand.Rand, i, n int) int64 { return int64(i * 10_000 / n) }},
	{"sparse", func(rng *rand.Rand, _, _ int) int64 { return int64(rng.IntN(100)/99) * rng.Int64N(1000) }},
}

func countsOf(kind, n int) []int64 {
	rng, x := rand.New(rand.NewPCG(1, 2)), make([]int64, n)
	for i := range x {
		x[i] = inputs[kind].count(rng, i, n)
	}
	return x
}

func BenchmarkSelect(b *testing.B) {
	for kind, input := range inputs {
		b.Run(input.name, func(b *testing.B) {
			scores, src := countsOf(kind, 1e6), noise.NewSource()
			rule := must(noise.NewExponential(big.NewRat(1, 1), big.NewRat(1, 1)))
			loopPerElement(b, len(scores), func() error {
				_, err := src.Select(b.Context(), scores, rule)
				return err
			})
		})
	}
}

// BenchmarkRelease times a whole release at ε = 1, planning included, into a
// reused buffer. Its names are method/shape/input; choose some with -bench.
func BenchmarkRelease(b *testing.B) {
	shapes := [][]int{{100}, {4096}, {104_858}, {1 << 20}, {1 << 24}, {324, 324}, {1024, 1024}, {32, 32, 32, 32}}
	for _, info := range dphist.Methods() {
		b.Run(info.Name, func(b *testing.B) { benchmarkMethod(b, shapes, info.Name, dphist.Cells) })
	}
	b.Run("auto-ranges", func(b *testing.B) { benchmarkMethod(b, shapes, "auto", dphist.Ranges) })
}

func benchmarkMethod(b *testing.B, shapes [][]int, name string, workload dphist.Workload) {
	method, eps := must(dphist.ParseMethod(name, nil)), must(budget.Parse("1", "1e-6", ""))
	for _, shape := range shapes {
		label := fmt.Sprint(shape[0])
		for _, n := range shape[1:] {
			label += fmt.Sprint("x", n)
		}
		b.Run(label, func(b *testing.B) {
			d := must(domain.Grid(shape...))
			for kind, input := range inputs {
				b.Run(input.name, func(b *testing.B) {
					x, dst := countsOf(kind, must(d.Cells())), make([]float64, must(d.Cells()))
					clear(dst) // touch it
					b.ReportAllocs()
					loopPerElement(b, len(x), func() error {
						_, err := must(dphist.NewPlan(d, eps, method, dphist.For(workload))).Publish(b.Context(), dst, dphist.Data{Counts: x})
						return err
					})
				})
			}
		})
	}
}
