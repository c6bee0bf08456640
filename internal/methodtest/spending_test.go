package methodtest

import (
	"fmt"
	"math"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/dphist/dphist"
	"github.com/dphist/dphist/budget"
	"github.com/dphist/dphist/domain"
	"github.com/dphist/dphist/internal/histogram"
	"github.com/dphist/dphist/internal/meter"
	"github.com/dphist/dphist/internal/score"
	"github.com/dphist/dphist/threads"
	"gonum.org/v1/gonum/floats"
)

// A method's shares are part of its proof, so each is pinned here. Were one doubled, the meter
// would refuse the plan, or the share that takes the rest would shrink.
func TestEachMethodSpendsItsShares(t *testing.T) {
	const free = "; the rows that fit no bin 1 (free)"
	want := map[string]string{
		"auto":           "the total, to choose a layout 0.01562; the counts 0.9844" + free,
		"boost1":         "the counts 1" + free,
		"boost2":         "the counts 1" + free,
		"dpcube":         "the cells 0.5; the boxes 0.5" + free,
		"dpsense":        "the rows that fit no bin 0.02; the bound on a person's cells 0.0196; the counts 0.9604",
		"dpsense-s":      "the rows that fit no bin 0.02; the bound on a person's cells 0.0196; the counts: their factor 0.01921; the counts 0.9412",
		"efpa":           "the choice of k 0.125; the frequencies 0.875" + free,
		"fpa":            "the frequencies 1" + free,
		"gaussian":       "the counts 1" + free,
		"laplace":        "the counts 1" + free,
		"noisefirst":     "the counts 1" + free,
		"php":            "the splits 0.25; the choice of a partition 0.25; the counts 0.5" + free,
		"privelet":       "the counts 1" + free,
		"spa":            "the choice of k 0.125; the frequencies 0.875" + free,
		"structurefirst": "the greatest count 0.05; the boundaries 0.0475; the counts 0.9025" + free,
	}
	d := gridOf(4096)
	eachMethod(t, func(t *testing.T, m dphist.Method, b func(string) budget.Budget) {
		plan := must(dphist.NewPlan(d, b("1/3"), m, dphist.For(dphist.Ranges)))
		data := dphist.Data{Counts: randomCounts(1, d, 100)}
		if histogram.TakesSets(m) {
			data = dphist.Data{People: [][]int32{{1, 2, 3}}}
		}
		// A release tells what became of the shares that were divided as the method ran.
		manifest := must(plan.Publish(t.Context(), nil, data)).Manifest
		var lines []string
		for _, s := range manifest.Spending {
			lines = append(lines, fmt.Sprintf("%s %.4g", s.What, s.Share))
			if s.Free {
				lines[len(lines)-1] += " (free)"
			}
		}
		if got := strings.Join(lines, "; "); got != want[manifest.Method] {
			t.Errorf("it spends on %s", got)
		}
		if spent := manifest.Budget; spent.Epsilon().RatString() != "1/3" || (spent.Delta() != nil) != (manifest.Method == "gaussian") {
			t.Errorf("it spends %v", spent)
		}
		if planned := plan.Manifest().Budget; planned.String() != manifest.Budget.String() {
			t.Errorf("it plans to spend %v", planned)
		}
	})
}

// Under one seed, a person of six rows must get the very noise that a row gets at a sixth of ε.
func TestEveryMethodHonoursTheUnit(t *testing.T) {
	d := gridOf(600)
	x := randomCounts(1, d, 100)
	eachMethod(t, func(t *testing.T, m dphist.Method, _ func(string) budget.Budget) {
		if m == (dphist.Gaussian{}) {
			t.Skip("its noise grows more slowly")
		}
		want := publish(t, 1, x, d, epsilon("1/6"), m).Counts
		for _, u := range []dphist.Unit{{MaxRows: 6}, {MaxCells: 6, MaxRowsPerCell: 1}, {MaxCells: 2, MaxRowsPerCell: 3, MaxRows: 9}, {MaxRows: 6, MaxCells: 2}} {
			if !slices.Equal(publish(t, 1, x, d, epsilon("1"), m, dphist.Protecting(u)).Counts, want) {
				t.Errorf("%v: the noise is not that of a row at a sixth of the budget", u)
			}
		}
	})
}

func TestGaussianNoiseGrowsAsTheRootOfTheCells(t *testing.T) {
	for unit, want := range map[dphist.Unit]float64{{MaxRows: 9}: 9, {MaxCells: 9, MaxRowsPerCell: 1}: 3, {MaxCells: 4, MaxRowsPerCell: 3}: 6} {
		f, _ := must(dphist.NewPlan(gridOf(10), must(budget.ParseRho("0.5")), nil, dphist.Protecting(unit))).Forecast()
		if math.Abs(f.Cell-want) > 1e-9 {
			t.Errorf("%v: the deviation is %v, not %v", unit, f.Cell, want)
		}
	}
}

// The forecast is of the raw measurements, so on dense counts, which leave little to denoise, it is near.
func TestForecastOfTheDefaultMethod(t *testing.T) {
	d := gridOf(2048)
	x := randomCounts(1, d, 10_000)
	for _, workload := range bothWorkloads {
		f, ok := must(dphist.NewPlan(d, epsilon("0.5"), nil, dphist.For(workload))).Forecast()
		var cells, ranges float64
		for seed := range uint64(100) {
			errs := score.Of(d.Shape(), publish(t, seed, x, d, epsilon("0.5"), nil, dphist.For(workload)).Counts, x)
			cells, ranges = cells+errs.Cells()/100, ranges+errs.Ranges()/100
		}
		if a, b := math.Sqrt(cells)/f.Cell, math.Sqrt(ranges)/f.Range; !ok || !f.BeforeDenoising || min(a, b) < 0.8 || max(a, b) > 1.15 {
			t.Errorf("%s: the errors are %.2f and %.2f of the forecast %+v", workload, a, b, f)
		}
	}
}

// All that a release allocates is at least its peak.
func TestMemoryCoversARelease(t *testing.T) {
	if testing.Short() {
		t.Skip("it makes large releases")
	}
	// A pool has a buffer for each core, and a collection empties it. Either would be counted twice.
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	eachMethod(t, func(t *testing.T, m dphist.Method, b func(string) budget.Budget) {
		for _, d := range []*domain.Domain{gridOf(262_147), gridOf(509, 521)} {
			for _, o := range []histogram.Options{{}, {Workload: dphist.Ranges, Integer: true}} {
				checkMemory(t, d, randomCounts(1, d, 1000), m, b("1"), o)
			}
		}
	})
}

// Small counts on several axes call for the mixture, and many axes have many margins.
func TestMemoryCoversAutoOnAnyShape(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	for _, shape := range [][]int{{1_000_003}, {15_011, 70}, {300_001, 3}, {3, 3, 100_003}, {23, 23, 23, 23}, slices.Repeat([]int{3}, 12)} {
		for _, workload := range bothWorkloads {
			d := gridOf(shape...)
			checkMemory(t, d, randomCounts(1, d, 3), dphist.Auto{}, must(budget.ParseEpsilon("1")), histogram.Options{Workload: workload})
		}
	}
}

func checkMemory(t *testing.T, d *domain.Domain, x []int64, m dphist.Method, b budget.Budget, o histogram.Options) {
	whole := meter.New(b, dphist.Unit{MaxRows: 1})
	plan := must(histogram.NewPlan(d, whole, m, o))
	var before, after runtime.MemStats
	runtime.GC() // twice, to empty the pools
	runtime.GC()
	runtime.ReadMemStats(&before)
	must(plan.PublishData(threads.Limit(t.Context(), 2), whole.Start(new(uint64(1))), nil, histogram.Data{Counts: x}))
	runtime.ReadMemStats(&after)
	used, n := float64(after.TotalAlloc-before.TotalAlloc), float64(len(x))
	if used > float64(plan.PublishMemory())+1<<20 {
		t.Errorf("%v %+v: %.0f bytes a cell, of an estimated %.0f", d.Shape(), o, used/n, float64(plan.PublishMemory())/n)
	}
}

// Most people have no age here. That must not spill into the oldest ages, nor the youngest.
func TestMissingValuesAreNobodysNeighbour(t *testing.T) {
	eachMethod(t, func(t *testing.T, m dphist.Method, b func(string) budget.Budget) {
		if m == (dphist.Boost1{}) {
			t.Skip("it has no labels")
		}
		for _, d := range []*domain.Domain{domainOf("age=0:100,(missing),..."), domainOf("sex=F,M", "age=0:100,(missing),...")} {
			for _, workload := range bothWorkloads {
				x := slices.Repeat([]int64{20}, must(d.Cells()))
				for i := 100; i < len(x); i += 102 {
					x[i], x[i+1] = 50_000, 3000
				}
				bias := make([]float64, len(x))
				for seed := range uint64(40) {
					for i, count := range publish(t, seed, x, d, b("1"), m, dphist.For(workload)).Counts {
						bias[i] += (count - float64(x[i])) / 40
					}
				}
				// No method's deviation is over 7 here, so this is over 5 standard errors.
				if worst := floats.Norm(bias, math.Inf(1)); worst > 6 {
					t.Errorf("%v for %s: a cell is off by %.1f on average", d.Shape(), workload, worst)
				}
			}
		}
	})
}

// The 3,000 cells are nearly independent, so each cover has a deviation under 1%.
func TestIntervalsAtOtherLevels(t *testing.T) {
	d := gridOf(3000)
	x := randomCounts(1, d, 10_000)
	eachMethod(t, func(t *testing.T, m dphist.Method, b func(string) budget.Budget) {
		for _, workload := range bothWorkloads {
			for _, level := range []float64{0.5, 0.8, 0.99} {
				r := publish(t, 1, x, d, b("0.05"), m, dphist.For(workload), dphist.Confidence(level))
				cells := r.Cells()
				if cells.Intervals == nil {
					t.Skip("the method gives no intervals")
				}
				low, high, cover := make([]float64, len(x)), make([]float64, len(x)), 0.0
				cells.Intervals(low, high, 0)
				for i, count := range x {
					if low[i] <= float64(count) && float64(count) <= high[i] {
						cover += 1 / float64(len(x))
					}
				}
				if cover < level-5*math.Sqrt(level*(1-level)/3000) || cover > level+0.25 {
					t.Errorf("for %s, intervals at %v cover %.3f", workload, level, cover)
				}
				later := must(publish(t, 1, x, d, b("0.05"), m, dphist.For(workload)).AtConfidence(level))
				want := r.Sum(d.All())
				if !sameAnswer(must(later.Select(t.Context(), d.All())), want) || !sameAnswer(must(store(r).restore()).Sum(d.All()), want) {
					t.Errorf("for %s, the level %v is not the same when set later, or when restored", workload, level)
				}
			}
		}
	})
}
