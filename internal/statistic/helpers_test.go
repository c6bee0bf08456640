package statistic

import (
	"context"
	"slices"
	"testing"

	"github.com/dphist/dphist/budget"
	"github.com/dphist/dphist/domain"
	"github.com/dphist/dphist/internal/bound"
	"github.com/dphist/dphist/internal/count"
	"github.com/dphist/dphist/internal/histogram"
	"github.com/dphist/dphist/internal/meter"
	"github.com/dphist/dphist/internal/result"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// A row has a cell of the first axis, which is the only one that tests fill, and the columns x and w.
type row struct {
	cell int32
	x, w float64
}

var eachRow = meter.Unit{MaxRows: 1}

// A trial is a plan with its meter.
type trial struct {
	*Plan
	meter   *meter.Meter
	columns []string
}

func epsilon(text string) budget.Budget { return must(budget.ParseEpsilon(text)) }

func tryPlan(d *domain.Domain, b budget.Budget, u meter.Unit, o Options) (trial, error) {
	m := meter.New(b, u)
	p, err := NewPlan(d, m, o, nil, histogram.Options{})
	columns, _ := o.Columns()
	return trial{p, m, columns}, err
}

func newTrial(cells int, b budget.Budget, u meter.Unit, o Options) trial {
	return must(tryPlan(must(domain.Grid(cells)), b, u, o))
}

// boundOf returns what the search of a release at ε = 1 finds of some people, with the bound then set to the given one.
func boundOf(most int64, seed uint64, people ...[]row) meter.Choice {
	sizes := bound.Sizes{}
	for _, own := range people {
		sizes[int64(len(own))]++
	}
	m := meter.New(epsilon("0.12"), meter.Unit{User: "id"})
	chosen := must(must(m.SearchFor(0)).Choose(context.Background(), m.Start(&seed), sizes.Over, most))
	chosen.Bound = most
	return chosen
}

// batch returns some people's rows, as the bound would pass them on.
func (t trial) batch(people ...[]row) *count.Batch {
	b := &count.Batch{Bins: make([][]int32, 1), Values: make([][]float64, len(t.columns))}
	for _, rows := range people {
		for _, r := range rows {
			b.Len, b.Bins[0] = b.Len+1, append(b.Bins[0], r.cell)
			for c, name := range t.columns {
				b.Values[c] = append(b.Values[c], map[string]float64{"x": r.x, "w": r.w}[name])
			}
		}
		if t.manifest.Unit.User != "" {
			b.Ends = append(b.Ends, int32(b.Len))
		}
	}
	return b
}

func (t trial) add(people ...[]row) *accumulator {
	a, _ := t.NewAccumulator(nil, nil).(*accumulator)
	for some := range slices.Chunk(people, 100) {
		a.Add(t.batch(some...))
	}
	a.settle()
	return a
}

func (t trial) publish(a *accumulator, seed uint64) *Result {
	return must(t.Publish(context.Background(), t.meter.Start(&seed), a))
}

func columnOf(t testing.TB, table *result.Table, name string) []float64 {
	t.Helper()
	values := make([]float64, table.Rows())
	if !table.Fill(values, name, 0) {
		t.Fatalf("there is no %s among %v", name, table.Names())
	}
	return values
}

func cellsOf(r result.Result) *result.Table { return must(r.Published(context.Background(), 0)) }
