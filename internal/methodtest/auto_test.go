package methodtest

import (
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/dphist/dphist"
	"github.com/dphist/dphist/budget"
	"github.com/dphist/dphist/domain"
	"github.com/dphist/dphist/internal/score"
	"github.com/dphist/dphist/kernels/kernelstest"
	"github.com/dphist/dphist/threads"
)

var bothWorkloads = []dphist.Workload{dphist.Cells, dphist.Ranges}

// plainInputs returns the kinds of input that give a prior the least to go on, or
// mislead it. Their counts are about level.
func plainInputs(d *domain.Domain, level int64) map[string][]int64 {
	n, first := must(d.Cells()), d.Shape()[0]
	comb, spike, ramp := make([]int64, n), make([]int64, n), make([]int64, n)
	spike[n/3] = 10 * level
	for i := range n {
		comb[i], ramp[i] = 2*level*int64(i%2), 2*level*int64(i/(n/first))/int64(first)
	}
	return map[string][]int64{
		"flat": slices.Repeat([]int64{level}, n), "random": randomCounts(7, d, 2*level+1), "comb": comb, "spike": spike, "ramp": ramp,
	}
}

// eachPlainInput visits the empty table, and each kind of input at each level.
func eachPlainInput(d *domain.Domain, levels []int64, visit func(name string, x []int64)) {
	visit(fmt.Sprint("empty ", d.Shape()), make([]int64, must(d.Cells())))
	for _, level := range levels {
		for kind, x := range plainInputs(d, level) {
			visit(fmt.Sprint(kind, " ", level, " ", d.Shape()), x)
		}
	}
}

// With one seed, auto denoises the very noise that laplace adds, so few trials give
// a steady ratio. That of the total is the roughest: at most 1.09, give or take 0.03.
func TestAutoIsNeverFarBehindLaplace(t *testing.T) {
	for _, d := range []*domain.Domain{
		gridOf(4), gridOf(500), gridOf(24, 20), gridOf(8, 8, 8), gridOf(4, 5, 4, 5), domainOf("sex=F,M", "b=a,b,c,d,e,f,g,h,i"),
	} {
		eachPlainInput(d, []int64{1, 20, 5000}, func(name string, x []int64) {
			errs := map[string]*[2]float64{}
			for seed := range uint64(60) {
				for i, m := range []dphist.Method{dphist.Auto{}, dphist.Laplace{}} {
					e := score.Of(d.Shape(), publish(t, seed, x, d, epsilon("0.1"), m).Counts, x)
					measures := map[string]float64{"cells": e.Cells(), "total": e.Total()}
					for axis := range d.Shape() {
						measures[fmt.Sprint("margin ", axis)] = e.Margin(axis)
					}
					for measure, v := range measures {
						if errs[measure] == nil {
							errs[measure] = new([2]float64)
						}
						errs[measure][i] += v
					}
				}
			}
			for measure, e := range errs {
				if ratio := math.Sqrt(e[0] / e[1]); !(ratio <= 1.15) {
					t.Errorf("%s: %s has %.2f times the error of laplace", name, measure, ratio)
				}
			}
		})
	}
}

// Neither input tells a prior much: one is far above the noise, and the other's
// heaps are no likelier beside each other. Each ratio is known to about 0.02.
func TestAutoFindsSmoothAndPeriodicCounts(t *testing.T) {
	d := gridOf(1000)
	smooth, heaped := make([]int64, 1000), make([]int64, 1000)
	for i := range smooth {
		smooth[i] = int64(3000 + 1000*math.Sin(float64(i)/100))
		if i%25 == 0 {
			heaped[i] = 400
		}
	}
	for name, c := range map[string]struct {
		x     []int64
		limit float64
	}{"smooth": {smooth, 0.6}, "heaped": {heaped, 0.2}} {
		var ours, plain float64
		for seed := range uint64(20) {
			ours += score.Of(d.Shape(), publish(t, seed, c.x, d, epsilon("0.01"), dphist.Auto{}).Counts, c.x).Cells()
			plain += score.Of(d.Shape(), publish(t, seed, c.x, d, epsilon("0.01"), dphist.Laplace{}).Counts, c.x).Cells()
		}
		if ratio := math.Sqrt(ours / plain); !(ratio <= c.limit) {
			t.Errorf("%s counts have %.2f times the error of laplace", name, ratio)
		}
	}
}

// So many cells tell that all counts are alike, if the fit goes on for long enough. The ratio
// is about 0.03 then, and over 0.15 after a small table's number of steps.
func TestAutoLearnsThatALargeTableIsFlat(t *testing.T) {
	d := gridOf(333, 2500)
	x := slices.Repeat([]int64{7}, 333*2500)
	ours := score.Of(d.Shape(), publish(t, 1, x, d, epsilon("0.3"), dphist.Auto{}).Counts, x).Cells()
	plain := score.Of(d.Shape(), publish(t, 1, x, d, epsilon("0.3"), dphist.Laplace{}).Counts, x).Cells()
	if ratio := math.Sqrt(ours / plain); !(ratio <= 0.1) {
		t.Errorf("flat counts have %.2f times the error of laplace", ratio)
	}
}

// The ratios are at most 1.05, and 100 trials give each to within 0.035.
func TestAutoRangesAreNeverFarBehindLinearMethods(t *testing.T) {
	for _, d := range []*domain.Domain{gridOf(12), gridOf(300), gridOf(40, 30), gridOf(8, 8, 8), gridOf(5, 5, 5, 5)} {
		best := math.Inf(1)
		for _, m := range []dphist.Method{dphist.Laplace{}, dphist.Boost2{}} {
			forecast, _ := must(dphist.NewPlan(d, epsilon("0.1"), m)).Forecast()
			best = min(best, forecast.Range)
		}
		eachPlainInput(d, []int64{2, 30, 5000}, func(name string, x []int64) {
			const trials = 100
			sum := 0.0
			for seed := range uint64(trials) {
				sum += score.Of(d.Shape(), publish(t, seed, x, d, epsilon("0.1"), dphist.Auto{}, dphist.For(dphist.Ranges)).Counts, x).Ranges()
			}
			if ratio := math.Sqrt(sum/trials) / best; !(ratio <= 1.15) {
				t.Errorf("%s: ranges have %.2f times the error of the better linear method", name, ratio)
			}
		})
	}
}

// randomRegion returns two disjoint boxes. Their ends are multiples of step.
func randomRegion(rng *rand.Rand, shape []int, step int) domain.Region {
	region := domain.Region{nil, nil}
	for axis, n := range shape {
		ends := rng.Perm((n+step-1)/step + 1)[:3]
		slices.Sort(ends)
		runs := []domain.Run{{Lo: ends[0] * step, Hi: ends[1] * step}, {Lo: ends[1] * step, Hi: min(ends[2]*step, n)}}
		region[0], region[1] = append(region[0], runs[:1]), append(region[1], runs[1-min(axis, 1):][:1])
	}
	return region
}

// Each kind of query is asked 5 times or more of 60 releases, so where 95% of the
// intervals cover, under 88% do so by chance about once in 10⁴. The levels put
// blocks on both sides of the thresholds at which they stop.
func TestAutoIntervalsCover(t *testing.T) {
	for _, d := range []*domain.Domain{gridOf(1000), gridOf(40, 36)} {
		for _, workload := range bothWorkloads {
			var allHit, allAsked float64
			eachPlainInput(d, []int64{2, 8, 33, 5000}, func(name string, x []int64) {
				truth, rng := publish(t, 1, x, d, epsilon("1e6"), dphist.Laplace{}), rand.New(rand.NewPCG(1, 1))
				hit, asked := map[string]float64{}, map[string]float64{}
				check := func(kind string, a dphist.Answer, want float64) {
					if !(0 <= a.Low && a.Low <= a.Count && a.Count <= a.High) {
						t.Fatalf("%s for %s: %+v", name, workload, a)
					}
					asked[kind]++
					if a.Low <= want && want <= a.High {
						hit[kind]++
					}
				}
				low, high := make([]float64, len(x)), make([]float64, len(x))
				for range 60 {
					r := publish(t, rng.Uint64(), x, d, epsilon("0.1"), dphist.Auto{}, dphist.For(workload))
					r.Cells().Intervals(low, high, 0)
					for i, count := range x {
						check("cell", dphist.Answer{Count: r.Counts[i], Low: low[i], High: high[i]}, float64(count))
					}
					for _, step := range slices.Repeat([]int{1, 8}, 5) {
						region := randomRegion(rng, d.Shape(), step)
						check(fmt.Sprint("region in steps of ", step), r.Sum(region), truth.Sum(region).Count)
					}
				}
				for kind, n := range asked {
					allHit, allAsked = allHit+hit[kind]/n, allAsked+1
					if hit[kind] < 0.88*n {
						t.Errorf("%s for %s: %s covered %.3f", name, workload, kind, hit[kind]/n)
					}
				}
			})
			if allHit < 0.94*allAsked {
				t.Errorf("%v for %s: the mean coverage is %.3f", d.Shape(), workload, allHit/allAsked)
			}
		}
	}
}

// patchyCounts are empty, thin and heavy by turns, so that every path of auto runs.
func patchyCounts(d *domain.Domain) []int64 {
	x := randomCounts(8, d, 60)
	for i := range x {
		x[i] *= int64(i * 7 / len(x) % 3 * (i / 50 % 3))
	}
	return x
}

func TestAutoGivesTheSameBitsEverywhere(t *testing.T) {
	for _, d := range []*domain.Domain{gridOf(70_001), gridOf(270, 250), gridOf(40, 45, 41), gridOf(30_000, 3), gridOf(9, 33, 7, 70)} {
		for _, workload := range bothWorkloads {
			x, plan := patchyCounts(d), must(dphist.NewPlan(d, epsilon("0.1"), dphist.Auto{}, dphist.For(workload), dphist.InsecureSeed(9)))
			want := must(plan.Publish(t.Context(), nil, dphist.Data{Counts: x})).Counts
			kernelstest.Each(t, func(t *testing.T) {
				for _, count := range []int{1, 3} {
					dirty := slices.Repeat([]float64{math.NaN()}, len(x))
					if !slices.Equal(must(plan.Publish(threads.Limit(t.Context(), count), dirty, dphist.Data{Counts: x})).Counts, want) {
						t.Errorf("%v for %s differs on %d threads", d.Shape(), workload, count)
					}
				}
			})
		}
	}
}

func TestAutoInTheCorners(t *testing.T) {
	for _, d := range append(awkwardDomains(), gridOf(4096), gridOf(1, 130, 1, 2), gridOf(slices.Repeat([]int{2}, 11)...), gridOf(17, 3, 5, 3, 4)) {
		n := must(d.Cells())
		spike := make([]int64, n)
		spike[n-1] = dphist.MaxTotal
		for _, x := range [][]int64{make([]int64, n), patchyCounts(d), spike, slices.Repeat([]int64{dphist.MaxTotal / int64(n)}, n)} {
			for _, workload := range bothWorkloads {
				for i, eps := range []float64{1e-6, 0.01, 0.23, 1, 2, 7.9, 9, 1e6, 1e-6, 0.23, 3.9, 1e3} {
					b := epsilon(fmt.Sprint(eps))
					if i >= 8 {
						b = must(budget.ParseRho(fmt.Sprintf("%.3g", eps*eps/2)))
					}
					r := publish(t, 1, x, d, b, dphist.Auto{}, dphist.For(workload))
					for i, count := range r.Counts {
						// No noise reaches 100 scales, and at ε = 10⁶ that leaves the true count.
						if !(count >= 0 && math.Abs(count-float64(x[i])) <= 100/eps) {
							t.Fatalf("%v for %s at ε = %g: cell %d is %g, and truly %d", d.Shape(), workload, eps, i, count, x[i])
						}
					}
					if back, err := store(r).restore(); err != nil || !sameAnswer(back.Sum(d.All()), r.Sum(d.All())) {
						t.Fatalf("%v for %s at ε = %g: the total %v came back from storage changed: %v", d.Shape(), workload, eps, r.Sum(d.All()), err)
					}
				}
			}
		}
	}
}

// The budget of one row is about 2⁻⁷⁰, and then 2⁻⁵², of which the noisy total has too small a share.
func TestAutoRefusesTooMuchNoiseWhilePlanning(t *testing.T) {
	for workload, rows := range map[dphist.Workload]int64{dphist.Cells: 1 << 40, dphist.Ranges: 1 << 22} {
		if _, err := dphist.NewPlan(gridOf(4096), epsilon("1e-9"), dphist.Auto{}, dphist.For(workload), dphist.Protecting(dphist.Unit{MaxRows: rows})); err == nil {
			t.Errorf("%s: a plan was made for noise that cannot be drawn", workload)
		}
	}
}

// The estimates take as much as the input.
func TestAutoAllocatesLittleMoreThanItsArrays(t *testing.T) {
	for _, d := range []*domain.Domain{gridOf(1 << 20), gridOf(1024, 1024)} {
		for _, workload := range bothWorkloads {
			x := patchyCounts(d)
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			publish(t, 1, x, d, epsilon("0.1"), dphist.Auto{}, dphist.For(workload))
			runtime.ReadMemStats(&after)
			if ratio := float64(after.TotalAlloc-before.TotalAlloc) / float64(8*len(x)); ratio > map[dphist.Workload]float64{dphist.Cells: 2.7, dphist.Ranges: 6}[workload] {
				t.Errorf("%v for %s allocated %.1f times its input", d.Shape(), workload, ratio)
			}
		}
	}
}

// A score is the error over that of the best published method for each case, as a
// geometric mean. These trials give each to within about 1.5%.
func TestAutoScoresOnDPBench(t *testing.T) {
	limits := map[int]rmse{1: {dphist.Cells: 0.81, dphist.Ranges: 0.63}, 2: {dphist.Cells: 0.59, dphist.Ranges: 0.65}}
	for axes, trials := range map[int]int{1: 40, 2: 15} {
		cases := benchCases(t, axes)
		for _, workload := range bothWorkloads {
			mean := 1.0
			for _, c := range cases {
				_, best := c.Best(string(workload))
				mean *= math.Pow(benchError(t, c, dphist.Auto{}, trials, dphist.For(workload))[workload]/best, 1/float64(len(cases)))
			}
			t.Logf("%d-D %s: %.3f", axes, workload, mean)
			if mean > limits[axes][workload] {
				t.Errorf("%d-D %s score over %v", axes, workload, limits[axes][workload])
			}
		}
	}
}

func BenchmarkAuto(b *testing.B) {
	for _, d := range []*domain.Domain{gridOf(4), gridOf(100), gridOf(4096), gridOf(256, 256), gridOf(1 << 20), gridOf(1024, 1024)} {
		for _, workload := range bothWorkloads {
			b.Run(fmt.Sprint(d.Shape(), "/", workload), func(b *testing.B) {
				data, ctx := dphist.Data{Counts: patchyCounts(d)}, threads.Limit(b.Context(), 1)
				plan := must(dphist.NewPlan(d, epsilon("0.1"), dphist.Auto{}, dphist.For(workload)))
				b.ReportAllocs()
				for b.Loop() {
					must(plan.Publish(ctx, nil, data))
				}
			})
		}
	}
}
