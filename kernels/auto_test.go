package kernels_test

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/dphist/dphist/kernels"
	"github.com/dphist/dphist/kernels/generic"
	"github.com/dphist/dphist/kernels/kernelstest"
)

// autoResults runs each elementwise kernel and sum on n seeded values.
func autoResults(n int) map[string]any {
	rng := rand.New(rand.NewPCG(1, uint64(n)))
	a, b, a32, b32 := make([]float64, n), make([]float64, n), make([]float32, n), make([]float32, n)
	for i := range n {
		a[i], b[i] = 50*rng.NormFloat64(), rng.NormFloat64()
		a32[i], b32[i] = float32(a[i]), float32(b[i])
	}
	linear, logs := make([]uint8, n), make([]uint8, n)
	scaled, added, multiplied, nudged := slices.Clone(a32), slices.Clone(a), slices.Clone(a), slices.Clone(a)
	kernels.LinearBins(linear, a, 2.3, 200)
	kernels.LogBins(logs, a32, 1.7, 4, 30, 190)
	kernels.AddScaled32(scaled, b32, 0.3)
	kernels.Accumulate(added, b)
	kernels.MultiplyBy(multiplied, b)
	kernels.Nudge(nudged, b, a, 0.5)
	outer := slices.Repeat(a, min(n, 3))
	kernels.AddOuter(outer, a[:min(n, 3)], b)
	padded, means, gaps := slices.Concat(b, make([]float64, 2*generic.ScatterReach)), make([]float64, n), make([]float64, n+2*generic.ScatterReach)
	filtered, masked, found, tilted := slices.Clone(b), slices.Clone(a), make([]float32, n), make([]float64, n/8&^15)
	kernels.NeighbourMeans(means, padded)
	kernels.SquaredGaps(gaps[:n], b, means)
	kernels.Wiener(filtered, a, multiplied, gaps, &kernels.Filter{Noise: 3, Least: 900, From: 1.25, Most: 0.9})
	kernels.MultiplyUnless(masked, b, linear)
	kernels.LookUp32(found, linear, (*[32]float32)(slices.Concat(a32, make([]float32, 32))))
	kernels.Tilt(tilted, b, a, (*[8]float64)(padded))
	rows, forwards, backwards := make([][8]float64, n), make([][8]float64, n), make([][8]float64, n)
	for i := range rows {
		rows[i] = [8]float64(padded[i:])
	}
	kernels.RunningRows(forwards, rows, a, b, false)
	kernels.RunningRows(backwards, rows, a, b, true)
	filled, weights, guesses := slices.Clone(a), slices.Clone(b), slices.Clone(b32)
	kernels.FillGuesses(filled, weights, guesses, linear, 20, 0.5)
	wrapped := make([]uint32, 2*n)
	for i := range wrapped {
		wrapped[i] = rng.Uint32()
	}
	kernels.AddWrapping(wrapped[:n], wrapped[n:])
	tally := [3][]float64{slices.Clone(b), slices.Clone(b), slices.Clone(b)}
	kernels.TallyPositives(tally[0], tally[1], tally[2], a)
	return map[string]any{
		"TallyPositives": tally,
		"FillGuesses":    []any{filled, weights, guesses}, "AddWrapping": wrapped,
		"NeighbourMeans": means, "SquaredGaps": gaps, "Wiener": filtered, "MultiplyUnless": masked, "LookUp32": found, "Tilt": tilted,
		"RunningRows": forwards, "RunningRows backwards": backwards,
		"LinearBins": linear, "LogBins": logs, "AddScaled32": scaled, "Accumulate": added, "MultiplyBy": multiplied, "Nudge": nudged,
		"AddOuter": outer, "Dot32": kernels.Dot32(a32, b32), "SumFloats": kernels.SumFloats(a), "SquaredDistance": kernels.SquaredDistance(a, b),
	}
}

func TestAutoKernelsGiveTheSameBits(t *testing.T) {
	sizes, want := []int{0, 1, 15, 16, 17, 48, 1003}, map[int]map[string]any{}
	active := kernels.Active()
	if err := kernels.Use(kernels.Generic); err != nil {
		t.Fatal(err)
	}
	for _, n := range sizes {
		want[n] = autoResults(n)
	}
	if err := kernels.Use(active); err != nil {
		t.Fatal(err)
	}
	kernelstest.Each(t, func(t *testing.T) {
		for _, n := range sizes {
			got := autoResults(n)
			for name := range got {
				if !reflect.DeepEqual(got[name], want[n][name]) {
					t.Errorf("%s of %d values differs from the portable kernel", name, n)
				}
			}
		}
	})
}

func TestAutoTiltIsExponential(t *testing.T) {
	for x := -100.0; x <= 100; x += 0.5 {
		var got [1]float64
		kernels.Tilt(got[:], []float64{3}, []float64{1, 0, 0, 0, 0, 0, 0, 1}, &[8]float64{0: x - 2, 7: 2})
		if miss := math.Abs(got[0]/(3*math.Exp(x)) - 1); miss > 2e-4 || math.Abs(x) <= 10 && miss > 1e-9 {
			t.Fatalf("at %g, Tilt is off by a factor of 1 ± %g", x, miss)
		}
	}
}

func TestAutoRoughLog2(t *testing.T) {
	for x := 1e-9; x < 1e12; x *= 1.01 {
		if got := generic.RoughLog2(float32(x)); math.Abs(float64(got)-math.Log2(x)) > 0.087 {
			t.Fatalf("RoughLog2(%g) = %g, want %g", x, got, math.Log2(x))
		}
	}
}

func TestAutoWindowLogMeans(t *testing.T) {
	const n, radius = 100, 7
	rng := rand.New(rand.NewPCG(2, 2))
	self, table := make([]uint16, n), make([]uint32, n+2*radius+1)
	table[0] = math.MaxUint32 - 1000 // so that the sums wrap around
	for i := range table[1:] {
		table[i+1] = table[i]
		if at := i - radius; at >= 0 && at < n {
			self[at] = uint16(rng.Uint32())
			table[i+1] += uint32(self[at])
		}
	}
	kernelstest.Each(t, func(t *testing.T) {
		// The middle run's windows are all whole.
		for _, run := range [][2]int{{3, n}, {radius, n - 2*radius}, {n - 32, n}} {
			first := run[0]
			w := kernels.Window{Corners: []int{first + 2*radius + 1, first}, Base: 5, First: float32(first), Radius: radius, Length: n, Cross: 1, Floor: 2}
			got := make([]float32, run[1]-first)
			kernels.WindowLogMeans(got, self[first:], table, &w)
			for i := first; i < run[1]; i++ {
				window := self[max(i-radius, 0):min(i+radius+1, n)]
				sum := 5 - int(self[i])
				for _, v := range window {
					sum += int(v)
				}
				if want := generic.RoughLog2(float32(sum)/float32(len(window)-1) + 2); got[i-first] != want {
					t.Fatalf("cell %d: got %g, want %g", i, got[i-first], want)
				}
			}
		}
	})
}
