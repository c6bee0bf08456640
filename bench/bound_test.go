package bench_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/dphist/dphist/budget"
	"github.com/dphist/dphist/domain"
	"github.com/dphist/dphist/internal/bound"
	"github.com/dphist/dphist/internal/count"
	"github.com/dphist/dphist/internal/dataset"
	"github.com/dphist/dphist/internal/meter"
	"github.com/dphist/dphist/internal/rows"
	"github.com/dphist/dphist/internal/tabulate"
	"github.com/dphist/dphist/job"
)

// A boundCase is a table of people's rows, on one axis.
type boundCase struct{ name, path, user, axis string }

// madeUpPeople draws each person's number of rows by size, and each row's cell with a skew.
func madeUpPeople(t *testing.T, name string, people, cells int, size func(*rand.Rand) float64) boundCase {
	rng, text := rand.New(rand.NewPCG(uint64(people), uint64(cells))), []byte("id,x\n")
	for id := range people {
		for range int(min(size(rng), 5000)) {
			text = fmt.Appendf(text, "%d,%d\n", id, rng.IntN(1+rng.IntN(cells)))
		}
	}
	path := filepath.Join(t.TempDir(), "people.csv")
	if err := os.WriteFile(path, text, 0o600); err != nil {
		t.Fatal(err)
	}
	return boundCase{name, path, "id", fmt.Sprint("x=0:", cells)}
}

func pareto(shape float64) func(*rand.Rand) float64 {
	return func(rng *rand.Rand) float64 { return math.Exp(rng.ExpFloat64() / shape) }
}

func geometric(mean float64) func(*rand.Rand) float64 {
	return func(rng *rand.Rand) float64 { return 1 + mean*rng.ExpFloat64() }
}

// TestChosenBound compares the mean absolute error under a chosen bound with that under the
// best fixed bound in hindsight, for Laplace noise. Run it with -v for the figures.
func TestChosenBound(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes seconds")
	}
	cdnow := dataset.Path(t, "cdnow.csv")
	t.Run("tuned on", func(t *testing.T) {
		compareBounds(t, 1.2, 1.35,
			boundCase{"groceries", dataset.Path(t, "groceries.csv"), "basket", "item=@" + dataset.Path(t, "groceries-items.txt")},
			boundCase{"cdnow by month", cdnow, "customer", "date=1997-01-01:1998-07-01:month"},
			boundCase{"cdnow by day", cdnow, "customer", "date=1997-01-01:1998-07-01:day"},
			madeUpPeople(t, "heavy tail", 20_000, 100, pareto(1.5)),
			madeUpPeople(t, "light tail", 20_000, 100, geometric(4)))
	})
	t.Run("set aside", func(t *testing.T) {
		compareBounds(t, 1.2, 1.35,
			boundCase{"cdnow by CDs", cdnow, "customer", "cds=1:41"},
			madeUpPeople(t, "log-normal", 10_000, 50, func(rng *rand.Rand) float64 { return 1 + math.Exp(1+rng.NormFloat64()) }),
			madeUpPeople(t, "heavier tail", 30_000, 1000, pareto(1.1)),
			madeUpPeople(t, "uniform sizes", 8000, 24, func(rng *rand.Rand) float64 { return 1 + 30*rng.Float64() }),
			madeUpPeople(t, "light tail, many cells", 50_000, 400, geometric(2)))
	})
	// Here the best bound cuts fewer people than the search can see.
	t.Run("two cells", func(t *testing.T) {
		compareBounds(t, 1.6, 2.2,
			madeUpPeople(t, "heavy tail", 30_000, 2, pareto(1.5)),
			madeUpPeople(t, "log-normal", 20_000, 2, func(rng *rand.Rand) float64 { return 1 + math.Exp(1+rng.NormFloat64()) }),
			madeUpPeople(t, "light tail", 20_000, 2, geometric(4)))
	})
}

func compareBounds(t *testing.T, mostMean, mostWorst float64, cases ...boundCase) {
	var logs, ratios, worst float64
	for _, c := range cases {
		errors := newBoundErrors(t, c)
		for _, epsilon := range []string{"0.1", "1"} {
			b := must(budget.Parse(epsilon, "", ""))
			best, fixed := errors.bestFixed(b)
			typical, chosen := errors.chosen(b)
			t.Logf("%-24s ε = %-4s best bound %4d, error %7.1f; chosen %6.1f, error %7.1f; ratio %.2f", c.name, epsilon, best, fixed, typical, chosen, chosen/fixed)
			logs, ratios, worst = logs+math.Log(chosen/fixed), ratios+1, max(worst, chosen/fixed)
		}
	}
	mean := math.Exp(logs / ratios)
	t.Logf("geometric mean %.3f, worst %.3f", mean, worst)
	if mean > mostMean || worst > mostWorst {
		t.Errorf("want at most %v, and %v at worst", mostMean, mostWorst)
	}
}

// boundErrors gives a table's expected error under each bound.
type boundErrors struct {
	t      *testing.T
	domain *domain.Domain
	table  *tabulate.Table
	sizes  bound.Sizes
	counts map[int64][]int64 // by bound, where 0 is none
}

func newBoundErrors(t *testing.T, c boundCase) *boundErrors {
	d := must((&job.Job{By: []job.Axis{must(job.ParseAxis(c.axis))}}).Domain())
	table := must(tabulate.New(tabulate.Request{Paths: []string{c.path}, Axes: d.Axes(), Options: rows.Options{User: c.user}, Seed: new(uint64(1))}))
	return &boundErrors{t, d, table, must(table.Sizes(t.Context(), bound.Limits{})), map[int64][]int64{}}
}

func (e *boundErrors) under(most int64) []int64 {
	if e.sizes.Over(most) == 0 {
		most = 0
	}
	if e.counts[most] == nil {
		sum, _, err := e.table.Accumulate(e.t.Context(), bound.Limits{MaxRows: most}, func() count.Accumulator {
			return count.NewDense(e.domain, rows.SideCells(e.domain.Axes(), e.table.Options))
		})
		e.counts[most] = must(sum, err).(*count.Dense).Counts()
	}
	return e.counts[most]
}

// expected uses that, for discrete Laplace noise Z of rate r, E|d + Z| = d + exp(−r·d)/sinh(r).
func (e *boundErrors) expected(most int64, epsilon float64) (mean float64) {
	rate, truth := epsilon/float64(most), e.under(0)
	for cell, kept := range e.under(most) {
		lost := float64(truth[cell] - kept)
		mean += (lost + math.Exp(-rate*lost)/math.Sinh(rate)) / float64(len(truth))
	}
	return mean
}

// bestFixed tries every bound up to 40, and steps of 5% from there until the error has doubled.
func (e *boundErrors) bestFixed(b budget.Budget) (best int64, least float64) {
	m := meter.New(b, meter.Unit{User: "id", MaxRows: 1})
	must(m.PeopleCounts(1))
	least = math.Inf(1)
	for most := int64(1); ; most += max(1, most/20) {
		mean := e.expected(most, m.Epsilon())
		if mean > 2*least {
			return best, least
		}
		if mean < least {
			best, least = most, mean
		}
	}
}

// chosen returns the geometric mean of the chosen bounds, and the mean of their errors.
func (e *boundErrors) chosen(b budget.Budget) (typical, mean float64) {
	const trials = 2000
	m := meter.New(b, meter.Unit{User: "id"})
	must(m.PeopleCounts(1))
	search, times := must(m.Search("the bound", len(e.under(0)))), map[int64]float64{}
	for seed := range uint64(trials) {
		times[must(search.Choose(e.t.Context(), m.Start(&seed), e.sizes.Over, meter.MaxBound)).Bound]++
	}
	for most, n := range times {
		typical += n * math.Log(float64(most)) / trials
		mean += n * e.expected(most, m.Epsilon()) / trials
	}
	return math.Exp(typical), mean
}
