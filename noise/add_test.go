package noise

import (
	"context"
	"errors"
	"math"
	"math/big"
	"slices"
	"sort"
	"testing"

	"github.com/dphist/dphist/kernels/kernelstest"
	"github.com/dphist/dphist/threads"
	"gonum.org/v1/gonum/stat/distuv"
)

func samples(t *testing.T, src *Source, law *Law, n, threadCount int) []int64 {
	t.Helper()
	z := make([]int64, n)
	if err := src.Add(threads.Limit(t.Context(), threadCount), z, z, law); err != nil {
		t.Fatal(err)
	}
	return z
}

// AddBig takes the scalar definition for every sample, with no vector pass.
func TestOneSeedGivesOneNoise(t *testing.T) {
	const n = piece + chunk + 77
	for name, law := range testLaws(t) {
		want := make([]*big.Int, n)
		for i := range want {
			want[i] = new(big.Int)
		}
		InsecureSource(7).AddBig(want, law)
		t.Run(name, func(t *testing.T) {
			kernelstest.Each(t, func(t *testing.T) {
				for _, threadCount := range []int{1, 3} {
					for i, z := range samples(t, InsecureSource(7), law, n, threadCount) {
						if z != want[i].Int64() {
							t.Fatalf("%d threads, sample %d: got %d, want %v", threadCount, i, z, want[i])
						}
					}
				}
			})
		})
	}
}

// A new Gaussian law draws without its table, and makes that part of the way through.
func TestTheTableChangesNoDraw(t *testing.T) {
	kernelstest.Each(t, func(t *testing.T) {
		for _, sigma := range []string{"1e-100", "0.5", "10", "1023.9", "1e4", "1e15"} {
			fresh, used := gaussian(t, sigma), gaussian(t, sigma)
			samples(t, InsecureSource(1), used, piece, 1)
			a, b, table := InsecureSource(2), InsecureSource(2), &fresh.coarse.(*gaussianTable).table
			for n := 1; n < 100; n++ {
				if !slices.Equal(samples(t, a, fresh, n, 1), samples(t, b, used, n, 1)) {
					t.Fatalf("σ = %s: the draws of %d differ", sigma, n)
				}
				if made := table.Load() != nil; n == 10 && made || n == 99 && !made {
					t.Errorf("σ = %s: after the draw of %d, the table is made: %v", sigma, n, made)
				}
			}
		}
	})
}

func TestAddFloatConvertsTheNoisyInteger(t *testing.T) {
	x := make([]int64, 1000)
	for i := range x {
		x[i] = int64(uint64(i)*0x9e3779b97f4a7c15) >> (i % 64)
	}
	kernelstest.Each(t, func(t *testing.T) {
		for _, law := range []*Law{laplace(t, "5"), laplace(t, "1e12")} {
			got := make([]float64, len(x))
			if err := InsecureSource(1).AddFloat(t.Context(), got, x, law); err != nil {
				t.Fatal(err)
			}
			for i, z := range samples(t, InsecureSource(1), law, len(x), 1) {
				if got[i] != float64(x[i]+z) {
					t.Fatalf("%d + %d gave %v", x[i], z, got[i])
				}
			}
		}
	})
}

func TestNoBitServesTwice(t *testing.T) {
	skipIfShort(t)
	law, src := laplace(t, "3e16"), InsecureSource(1)
	var all []int64
	for _, s := range []*Source{src, src, InsecureSource(2), NewSource(), NewSource()} {
		all = append(all, samples(t, s, law, 2*piece, 2)...)
	}
	// Two of these are equal by chance with probability 2·10⁻⁶.
	slices.Sort(all)
	if n := len(all); len(slices.Compact(all)) != n {
		t.Error("samples repeat")
	}
}

// fits is Pearson's test, which a right sampler fails with probability 10⁻⁶.
func fits(t *testing.T, counts []int, probabilities []float64) {
	t.Helper()
	total, chi, cells := 0, 0.0, 0
	for _, c := range counts {
		total += c
	}
	for i, p := range probabilities {
		if expected := p * float64(total); expected > 0 {
			chi += math.Pow(float64(counts[i])-expected, 2) / expected
			cells++
		} else if counts[i] > 0 {
			t.Errorf("outcome %d is impossible, and came %d times", i, counts[i])
		}
	}
	if cells > 1 && (distuv.ChiSquared{K: float64(cells - 1)}).Survival(chi) < 1e-6 {
		t.Errorf("χ² = %.1f on %d cells: %v", chi, cells, counts)
	}
}

func TestSamplesFitTheirLaws(t *testing.T) {
	skipIfShort(t)
	check := func(law *Law, spread float64, weight func(k float64) float64) {
		var edges []float64
		for e := -3.0; e <= 3; e += 0.25 {
			edges = append(edges, math.Floor(e*spread))
		}
		edges = slices.Compact(edges)
		counts, probabilities, sum := make([]int, len(edges)+1), make([]float64, len(edges)+1), 0.0
		step := math.Ceil(spread / 2e4)
		for k := -math.Ceil(30 * spread); k < 30*spread; k += step {
			probabilities[sort.SearchFloat64s(edges, k)] += weight(k)
			sum += weight(k)
		}
		for i := range probabilities {
			probabilities[i] /= sum
		}
		lowBits := make([]int, 16)
		for _, z := range samples(t, InsecureSource(3), law, 1<<19, 0) {
			counts[sort.SearchFloat64s(edges, float64(z))]++
			lowBits[z&15]++
		}
		fits(t, counts, probabilities)
		if spread > 1000 {
			fits(t, lowBits, slices.Repeat([]float64{1.0 / 16}, 16))
		}
	}
	for _, text := range []string{"0.5", "1", "7.5", "500", "5000", "1e6", "1e15"} {
		s, _ := rat(text).Float64()
		check(laplace(t, text), s, func(k float64) float64 { return math.Exp(-math.Abs(k) / s) })
		check(gaussian(t, text), s, func(k float64) float64 { return math.Exp(-k * k / (2 * s * s)) })
	}
}

func TestBernoulli(t *testing.T) {
	for p, want := range map[uint32]float64{0: 0, 1 << 29: 0.125, 3 << 30: 0.75} {
		coins, counts := make([]bool, 100_001), make([]int, 2)
		if err := InsecureSource(1).Bernoulli(t.Context(), coins, p); err != nil {
			t.Fatal(err)
		}
		for _, heads := range coins {
			if heads {
				counts[1]++
			}
		}
		counts[0] = len(coins) - counts[1]
		fits(t, counts, []float64{1 - want, want})
	}
}

func TestScalesOutOfRange(t *testing.T) {
	for _, text := range []string{"0", "-1", "1e40", "1e400"} {
		if _, err := NewLaplace(rat(text)); err == nil {
			t.Errorf("Laplace took %s", text)
		}
		if _, err := NewGaussian(rat(text)); err == nil {
			t.Errorf("Gaussian took %s", text)
		}
	}
}

func TestAddHonoursItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	x := make([]int64, 10)
	if err := NewSource().Add(ctx, x, x, laplace(t, "1")); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
