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
	kernels.LinearBins(linear, a, 2.3, 7.5, 200)
	kernels.LogBins(logs, a32, 1.7, 4, 30, 190)
	kernels.AddScaled32(scaled, b32, 0.3)
	kernels.Accumulate(added, b)
	kernels.MultiplyBy(multiplied, b)
	kernels.Nudge(nudged, b, a, 0.5)
	outer := slices.Repeat(a, min(n, 3))
	kernels.AddOuter(outer, a[:min(n, 3)], b)
	padded := slices.Concat(b, make([]float64, 8))
	masked, found, tilted := slices.Clone(a), make([]float32, n), make([]float64, n/8&^15)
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
	var marksOf [128]uint16
	for i := range marksOf {
		marksOf[i] = uint16(rng.Uint32())
	}
	marks, running, total, runs := make([]uint16, n), make([]uint32, n), uint32(1<<32-99_999), make([]float32, n/48)
	kernels.RunningMarks(marks, running, linear, &marksOf, &total)
	kernels.SumRuns32(runs, a32, 48)
	blended, scales := make([]float32, n), make([]float32, n)
	kernels.OverBlend32(scales, a32, b32, scaled, 0.2, 0.7, 0.1)
	kernels.Blend32(blended, a32, b32, scaled, scales, 0.3, 0.4, 0.6)
	return map[string]any{
		"OverBlend32": scales, "Blend32": blended,
		"RunningMarks": []any{marks, running, total}, "SumRuns32": runs,
		"TallyPositives": tally,
		"FillGuesses":    []any{filled, weights, guesses}, "AddWrapping": wrapped,
		"the kernels of cells": cellResults(a, b, linear, logs),
		"MultiplyUnless":       masked, "LookUp32": found, "Tilt": tilted,
		"RunningRows": forwards, "RunningRows backwards": backwards,
		"LinearBins": linear, "LogBins": logs, "AddScaled32": scaled, "Accumulate": added, "MultiplyBy": multiplied, "Nudge": nudged,
		"AddOuter": outer, "Dot32": kernels.Dot32(a32, b32), "SumFloats": kernels.SumFloats(a), "Sum32": kernels.Sum32(a32),
	}
}

// cellResults takes cells through the kernels that estimate, smooth and mend them.
func cellResults(noisy, other []float64, class, bins []uint8) []any {
	n, table := len(noisy), new([32][256]float32)
	for i := range 32 * 256 {
		table[i/256][i%256] = float32(i) / 700
	}
	singles := func() []float32 { return make([]float32, n+20) }
	estimates, filtered, read := make([]float64, n), make([]float64, n), make([]float64, n)
	narrow, narrowNoisy, means, squares, fives := singles(), singles(), singles(), singles(), singles()
	kernels.LookUpEstimates(estimates, noisy, class, bins, table, 12, 0.03)
	kernels.Narrow(narrow[:n], estimates)
	kernels.Narrow(narrowNoisy[:n], noisy)
	kernels.NeighbourMeans(means[:n], squares, narrowNoisy, narrow)
	kernels.SumsOfFive(fives[:n], squares, 5)
	kernels.Wiener(filtered, estimates, noisy, means, fives, &kernels.Filter{Noise: 30, Least: 40, From: 0.7, Most: 0.9})
	kernels.NudgeCapped(filtered, other, 9)
	kernels.ReadBySign(read, noisy, filtered, means, 8, -0.6, 2.2)
	sums := [4][]float32{slices.Clone(narrow), slices.Clone(means), slices.Clone(squares), slices.Clone(fives)}
	kernels.AddResiduals(sums[0], sums[1], sums[2], sums[3], filtered, read, 9)
	return []any{estimates, narrow, means, squares, fives, filtered, read, sums}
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

func TestAutoAddWindowLogs(t *testing.T) {
	const rows, n, radius, step = 3, 100, 7, 100 + 2*7 + 1
	rng := rand.New(rand.NewPCG(2, 2))
	self, table := make([]uint16, rows*n), make([]uint32, rows*step)
	table[0] = math.MaxUint32 - 1000 // so that the sums wrap around
	for i := 1; i < len(table); i++ {
		table[i] = table[i-1]
		if at := i%step - 1 - radius; at >= 0 && at < n {
			self[i/step*n+at] = uint16(rng.Uint32())
			table[i] += uint32(self[i/step*n+at])
		}
	}
	kernelstest.Each(t, func(t *testing.T) {
		// No border cuts the windows of the second run.
		for _, c := range []struct{ first, width, radius int }{{3, 96, radius}, {radius, 80, radius}, {n - 32, 32, radius}, {4, 96, 1000}} {
			w := kernels.Window{
				Corners: []int{c.first + 2*radius + 1, c.first}, Whole: c.radius > n, Width: c.width, SelfStep: n, TableStep: step,
				First: int32(c.first), Radius: int32(c.radius), Length: n, Cross: 1, Floor: 2,
			}
			if w.Whole {
				w.Corners = []int{step - 1, 0}
			}
			got := slices.Repeat([]float32{5}, rows*c.width)
			kernels.AddWindowLogs(got, self[c.first:], table, &w, 0.3)
			for k, v := range got {
				row, i := self[k/c.width*n:][:n], c.first+k%c.width
				window, sum := row[max(i-c.radius, 0):min(i+c.radius+1, n)], -int(row[i])
				for _, v := range window {
					sum += int(v)
				}
				mean := float32(float32(sum) * (1 / float32(len(window)-1)))
				if want := 5 + float32(0.3*generic.RoughLog2(mean+2)); v != want {
					t.Fatalf("%v, cell %d: got %g, want %g", c, k, v, want)
				}
			}
		}
	})
}
