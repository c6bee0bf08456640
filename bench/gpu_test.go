package bench_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/dphist/dphist"
	"github.com/dphist/dphist/dp"
	"github.com/dphist/dphist/internal/marginal/lattice"
	"github.com/dphist/dphist/internal/mixture"
	"github.com/dphist/dphist/kernels"
	"github.com/dphist/dphist/kernels/cuda"
	"github.com/dphist/dphist/marginal"
)

var openCard = sync.OnceValues(cuda.Open)

// gpu skips where there is no card. The CPU stands in silently for a card that
// fails, so a failure is looked for at the end.
func gpu(tb testing.TB) *cuda.Card {
	card, err := openCard()
	if err != nil {
		tb.Skip(err)
	}
	tb.Cleanup(func() {
		if _, err := card.Status(); err != nil {
			tb.Error(err)
		}
	})
	return card
}

func launches(card *cuda.Card) int {
	n, _ := card.Status()
	return n
}

// gpuSizes returns only the first size under -short.
func gpuSizes(sizes ...int) []int {
	if testing.Short() {
		return sizes[:1]
	}
	return sizes
}

func sameOnGPU[T comparable](t *testing.T, name string, work func(context.Context) []T) {
	t.Run(name, func(t *testing.T) {
		card := gpu(t)
		before := launches(card)
		if !slices.Equal(work(kernels.ForceDevice(t.Context(), card)), work(t.Context())) {
			t.Error("the card and the CPU differ")
		}
		if launches(card) == before {
			t.Error("the card was not used")
		}
		t.Logf("%d launches on the %s", launches(card)-before, card.Name())
	})
}

func countAll(ctx context.Context, plan *marginal.Plan, bins [][]int32, weights []int64) []int64 {
	counter := plan.NewCounter()
	_ = counter.Add(ctx, bins, weights) // Counts returns a failure
	return must(counter.Counts(ctx))
}

func TestGPUPartitions(t *testing.T) {
	gpu(t)
	for _, shape := range []string{"steps64", "noise", "ramp", "stairs"} {
		for _, n := range gpuSizes(1025, 1<<16, 200_003) {
			y := dpInput(shape, n)
			sameOnGPU(t, fmt.Sprintf("%s/n=%d", shape, n), func(ctx context.Context) []int {
				return must(dp.OptimalContext(ctx, y, 16))
			})
		}
	}
}

func TestGPUCounts(t *testing.T) {
	gpu(t)
	for _, bins := range []string{"2", "10", "mixed"} {
		plan := planThreeWays(t, bins, 30, marginal.Residual{})
		for _, n := range gpuSizes(1001, 2_500_003) {
			rows, weighted := skewedRows(plan, n, 3), make([]int64, n)
			for row := range weighted {
				weighted[row] = int64(row % 5000)
			}
			for _, weights := range [][]int64{nil, weighted} {
				sameOnGPU(t, fmt.Sprintf("%s/rows=%d/weighted=%v", bins, n, weights != nil), func(ctx context.Context) []int64 {
					return countAll(ctx, plan, rows, weights)
				})
			}
		}
	}
}

// fitInput makes up the interaction terms of up to three attributes, and lists their sets. A fit's work
// follows from the total and the noise alone, which are about those of a million rows at ε = 1.
func fitInput(attributes int) (shape []int, terms []mixture.Term, sets [][]int) {
	shape = slices.Repeat(binsOfAxes["mixed"], attributes/10)
	family, random := must(lattice.New(shape, lattice.Subsets(attributes, 3))), rand.New(rand.NewPCG(1, 2))
	variance := 100 * float64(len(family.Sets))
	for term, axes := range family.Sets {
		values := make([]float64, family.Freedom(int32(term)))
		for i := range values {
			values[i] = random.NormFloat64() * math.Sqrt(variance+1e9/math.Pow(4, float64(len(axes))))
		}
		terms = append(terms, mixture.Term{Axes: axes, Values: values, Variance: variance})
	}
	slices.SortFunc(terms, func(a, b mixture.Term) int { return lattice.Compare(a.Axes, b.Axes) })
	terms[0].Values[0] = 1e6
	for _, t := range terms {
		sets = append(sets, t.Axes)
	}
	return shape, terms, sets
}

func TestGPUMixture(t *testing.T) {
	gpu(t)
	for _, attributes := range gpuSizes(10, 20, 50) {
		shape, terms, sets := fitInput(attributes)
		var model *mixture.Model
		sameOnGPU(t, fmt.Sprintf("fit/attributes=%d", attributes), func(ctx context.Context) []float32 {
			model = must(mixture.Fit(ctx, shape, terms, mixture.Options{}))
			return slices.Concat(model.Weights, model.Shares)
		})
		if model == nil { // -run has left the fit out
			continue
		}
		sameOnGPU(t, fmt.Sprintf("tables/attributes=%d", attributes), func(ctx context.Context) []float64 {
			return slices.Concat(must(model.Tables(ctx, sets))...)
		})
	}
}

// One layer of the dense recurrence, with the copies to and from the card.
func BenchmarkGPUPairs(b *testing.B) {
	card, r := gpu(b), rand.New(rand.NewPCG(1, 2))
	for _, n := range gpuSizes(1<<12, 1<<14, 1<<16, 1<<18) {
		b.Run(fmt.Sprintf("n=%d", n), func(b *testing.B) {
			cost, sum, near := make([]float64, n), make([]float64, n+1), make([][2]int32, n)
			for i := range cost {
				cost[i], sum[i+1] = r.Float64(), sum[i]+r.NormFloat64()
			}
			pairs := float64(n) * float64(n+1) / 2
			for b.Loop() {
				if err := card.Bracket(b.Context(), near, cost, sum, 1e-9); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(pairs*float64(b.N)/float64(b.Elapsed().Nanoseconds()), "pairs/ns")
		})
	}
}

// besideCPU times a whole job on all cores, on the card, and as --gpu would choose.
func besideCPU(b *testing.B, name string, elements int, work func(context.Context)) {
	card := gpu(b)
	contexts := []context.Context{b.Context(), kernels.ForceDevice(b.Context(), card), kernels.WithDevice(b.Context(), card)}
	for i, way := range []string{"cpu", "card", "chosen"} {
		b.Run(name+"/on="+way, func(b *testing.B) {
			before := launches(card)
			loopPerElement(b, elements, func() error { work(contexts[i]); return nil })
			b.ReportMetric(float64(launches(card)-before)/float64(b.N), "launches/op")
		})
	}
}

func BenchmarkGPUOptimal(b *testing.B) {
	const k = 64
	for _, shape := range []string{"steps64", "ramp"} {
		for _, n := range gpuSizes(1<<10, 1<<12, 1<<14, 1<<16, 1<<18) {
			y := dpInput(shape, n)
			besideCPU(b, fmt.Sprintf("%s/n=%d/k=%d", shape, n, k), n, func(ctx context.Context) { must(dp.OptimalContext(ctx, y, k)) })
		}
	}
}

// An element is a row, which is counted in all tables of up to three attributes.
func BenchmarkGPUMarginalCount(b *testing.B) {
	gpu(b)
	for _, attributes := range gpuSizes(15, 30, 50) {
		plan := planThreeWays(b, "mixed", attributes, marginal.Residual{})
		for _, n := range gpuSizes(1<<14, 1<<17, 1<<20, 1<<22) {
			rows := skewedRows(plan, n, 2)
			besideCPU(b, fmt.Sprintf("attributes=%d/rows=%d", attributes, n), n, func(ctx context.Context) { countAll(ctx, plan, rows, nil) })
		}
	}
}

// An element is a whole fit, or all the tables of its model.
func BenchmarkGPUMixture(b *testing.B) {
	gpu(b)
	for _, attributes := range gpuSizes(10, 20, 30, 50) {
		shape, terms, sets := fitInput(attributes)
		fit := func(ctx context.Context) *mixture.Model {
			return must(mixture.Fit(ctx, shape, terms, mixture.Options{}))
		}
		besideCPU(b, fmt.Sprintf("fit/attributes=%d", attributes), 1, func(ctx context.Context) { fit(ctx) })
		model := fit(b.Context())
		besideCPU(b, fmt.Sprintf("tables/attributes=%d", attributes), 1, func(ctx context.Context) { must(model.Tables(ctx, sets)) })
	}
}

// An element is a whole default release of the three-way tables of fifty attributes, from a million rows in memory.
func BenchmarkGPUMarginalRelease(b *testing.B) {
	gpu(b)
	if testing.Short() {
		b.Skip("takes a minute")
	}
	rows := fiftyAttributes(b)
	plan := rows.plan(b, "1,1e-6", "auto", 1)
	besideCPU(b, "attributes=50", 1, func(ctx context.Context) {
		must(plan.Publish(ctx, dphist.Data{Counts: countAll(ctx, plan, rows.bins, nil)}))
	})
}
