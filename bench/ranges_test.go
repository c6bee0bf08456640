package bench_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/dphist/dphist"
	"github.com/dphist/dphist/budget"
	"github.com/dphist/dphist/domain"
	"github.com/dphist/dphist/internal/result"
	"github.com/dphist/dphist/threads"
)

// rangeShapes have about a million cells each.
var rangeShapes = [][]int{
	{1_000_000}, {1000, 1000}, {10_000, 100}, {100, 100, 100}, {32, 32, 32, 32}, {64, 25, 25, 25},
	{1000, 10, 10, 10}, {16, 16, 16, 16, 16},
}

// randomRanges returns the two ends of n ranges.
func randomRanges(shape []int, n int) (lo, hi []int) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range n {
		for _, bins := range shape {
			a, b := rng.IntN(bins+1), rng.IntN(bins+1)
			lo, hi = append(lo, min(a, b)), append(hi, max(a, b))
		}
	}
	return lo, hi
}

// eachRangeShape runs a benchmark on each shape. release publishes one kind of counts in it.
func eachRangeShape(b *testing.B, kind int, epsilon string, m dphist.Method, w result.Workload, run func(b *testing.B, release func() *dphist.Release)) {
	for _, shape := range rangeShapes {
		b.Run(fmt.Sprint(shape), func(b *testing.B) {
			d := must(domain.Grid(shape...))
			plan := must(dphist.NewPlan(d, must(budget.ParseEpsilon(epsilon)), m, dphist.For(w), dphist.InsecureSeed(1)))
			data := dphist.Data{Counts: countsOf(kind, must(d.Cells()))}
			run(b, func() *dphist.Release { return must(plan.Publish(b.Context(), nil, data)) })
		})
	}
}

// timeRanges times n random ranges on one thread, once the release has built all that it keeps.
func timeRanges(b *testing.B, r *dphist.Release, n int, intervals bool) {
	lo, hi := randomRanges(r.Domain.Shape(), n)
	ctx, dst := threads.Limit(b.Context(), 1), dphist.Answers{Count: make([]float64, n)}
	if intervals {
		dst.Low, dst.High = make([]float64, n), make([]float64, n)
	}
	sum := func() error { return r.SumRanges(ctx, dst, lo, hi) }
	if err := sum(); err != nil {
		b.Fatal(err)
	}
	loopPerElement(b, n, sum)
}

func BenchmarkRangeSums(b *testing.B) {
	eachRangeShape(b, 0, "1", dphist.Laplace{}, dphist.Cells, func(b *testing.B, release func() *dphist.Release) {
		timeRanges(b, release(), 1_000_000, false)
	})
}

func BenchmarkRangeIntervals(b *testing.B) {
	run := func(b *testing.B, release func() *dphist.Release) { timeRanges(b, release(), 4000, true) }
	for kind, input := range inputs {
		for _, epsilon := range []string{"0.01", "1"} {
			b.Run("auto-ranges/"+input.name+"/"+epsilon, func(b *testing.B) {
				eachRangeShape(b, kind, epsilon, dphist.Auto{}, dphist.Ranges, run)
			})
		}
	}
	for _, m := range []struct {
		name   string
		method dphist.Method
	}{{"auto-cells", dphist.Auto{}}, {"laplace", dphist.Laplace{}}, {"boost2", dphist.Boost2{}}, {"privelet", dphist.Privelet{}}} {
		b.Run(m.name+"/random/1", func(b *testing.B) { eachRangeShape(b, 0, "1", m.method, dphist.Cells, run) })
	}
}

// BenchmarkFirstRange times the first query of a release, which builds what later ones use.
// Give it -benchtime 5x, since each round publishes anew.
func BenchmarkFirstRange(b *testing.B) {
	eachRangeShape(b, 0, "1", dphist.Auto{}, dphist.Ranges, func(b *testing.B, release func() *dphist.Release) {
		b.ReportAllocs()
		for b.Loop() {
			b.StopTimer()
			r := release()
			var box domain.Box
			for _, n := range r.Domain.Shape() {
				box = append(box, []domain.Run{{Lo: n/5 + 1, Hi: n - n/7}})
			}
			b.StartTimer()
			r.Sum(domain.Region{box})
		}
	})
}
