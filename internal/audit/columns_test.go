package audit

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/dphist/dphist"
	"github.com/dphist/dphist/budget"
	"github.com/dphist/dphist/internal/bound"
	"github.com/dphist/dphist/internal/count"
	"github.com/dphist/dphist/internal/histogram"
	"github.com/dphist/dphist/internal/meter"
	columns "github.com/dphist/dphist/internal/statistic"
	"github.com/dphist/dphist/internal/tail"
)

// A valueRow is in one of two cells. All its columns have the same value.
type valueRow struct {
	cell  int32
	value float64
}

// A columnCase is a table with statistics, its people, and the one who is added.
type columnCase struct {
	columns.Options
	others, added [][]valueRow
	rows          int64 // that a person may have, if more than 1
}

var alone = map[string]string{"count": "0"}

func columnClaims() []claim {
	x, open := []string{"x=-10:4"}, []string{"x"}
	one := func(value float64) [][]valueRow { return [][]valueRow{{{0, value}}} }
	spread := [][]valueRow{{{0, -1}}, {{0, 0}}, {{0, 0}}, {{0, 1}}, {{0, 2}}}
	quantiles := func(levels string) columns.Options {
		return columns.Options{Quantile: []string{"x=-10:4@" + levels}, Shares: alone}
	}
	var claims []claim
	add := func(name string, b budget.Budget, c columnCase) {
		claims = append(claims, claim{name, b, 4000, c.subject(b)})
	}
	add("sum, a value far past its limit", pure, columnCase{Options: columns.Options{Sum: x, Shares: alone}, added: one(-1e300)})
	add("sum, no value", pure, columnCase{Options: columns.Options{Sum: x, Shares: alone}, added: one(math.NaN())})
	add("sum, a person's total", pure, totalCase(false))
	add("sum, a person's total, gaussian", zCDP, totalCase(false))
	add("sum, a chosen total", pure, columnCase{columns.Options{Sum: open, Shares: alone}, slices.Repeat(one(3), 150), [][]valueRow{{{0, 4}, {1, 4}}}, 2})
	add("mean, between the limits", pure, columnCase{Options: columns.Options{Mean: x, Shares: alone}, added: one(-3)})
	add("mean, 2 rows, gaussian", zCDP, columnCase{columns.Options{Mean: x, Shares: alone}, nil, [][]valueRow{{{0, 4}, {0, 9}}}, 2})
	add("mean, chosen limits", pure, columnCase{Options: columns.Options{Mean: open, Shares: alone}, others: slices.Repeat(one(3), 150), added: one(4)})
	// The one who is added has four rows, of which a sample for so few people keeps one.
	four := [][]valueRow{{{0, -10}, {0, -10}, {0, -10}, {0, -10}}}
	sampled := func(o columns.Options) columnCase { return columnCase{o.Under(boundOfFour(5, 0)), spread, four, 4} }
	add("mean, a sample of rows", pure, sampled(columns.Options{Mean: x, Shares: alone}))
	// With about 100 people of four rows, whose values are not the others', the test for a tie may go either way.
	mean := columns.Options{Mean: x, Shares: alone}
	tied := slices.Concat(slices.Repeat(one(4), 150), slices.Repeat(four, 100))
	add("mean, values tied to the rows", pure, columnCase{mean.Under(boundOfFour(150, 100)), tied, four, 4})
	// Where few people have most of the rows, the searches take more of the budget.
	few := boundOfFour(150, 100)
	few.Few, mean.Mean = 100, open
	add("mean, a few with most of the rows", pure, columnCase{mean.Under(few), tied, four, 4})
	add("quantile, a sample of rows", pure, sampled(quantiles("0.5")))
	add("weight, a chosen limit on the product", pure, columnCase{Options: columns.Options{Weight: "w=5", Sum: open}, others: slices.Repeat(one(3), 150), added: one(99)})
	add("quantile, the median", pure, columnCase{Options: quantiles("0.5"), others: spread, added: one(-10)})
	add("quantile, two of 2 rows", pure, columnCase{quantiles("0.25,0.5"), slices.Repeat(one(-3), 8), [][]valueRow{{{0, -10}, {0, -3.1}}}, 2})
	add("quantile, concentrated", zCDP, columnCase{Options: quantiles("0.9"), others: spread, added: one(4)})
	add("weight, past the cap", pure, columnCase{Options: columns.Options{Weight: "w=2.5"}, added: one(99)})
	add("weight, with a sum and a mean", pure, columnCase{Options: columns.Options{Weight: "w=2.5", Sum: []string{"x=0:4"}, Mean: x}, added: one(99)})
	return claims
}

// boundOfFour stands for an earlier search, which found so many people with one row and with four. Both inputs get the same.
func boundOfFour(ones, fours int64) meter.Choice {
	m := meter.New(must(budget.ParseEpsilon("100")), meter.Unit{User: "id"})
	chosen := must(must(m.SearchFor(0)).Choose(oneThread, m.Start(new(uint64(1))), bound.Sizes{1: ones, 4: fours}.Over, 4))
	chosen.Bound = 4
	return chosen
}

// totalCase adds a person who is over the total in each of two cells. The fault limits
// their total in each cell, and not over all, by passing their cells on as two people.
func totalCase(faulty bool) columnCase {
	added := either(faulty, [][]valueRow{{{0, 30}}, {{1, -30}}}, [][]valueRow{{{0, 30}, {1, -30}}})
	return columnCase{columns.Options{Sum: []string{"x"}, MaxTotal: "10", Shares: alone}, nil, added, 2}
}

func totalInEachCell(faulty bool) Subject { return totalCase(faulty).subject(pure) }

// subject shows the observer all that a release file has.
func (c columnCase) subject(b budget.Budget) (s Subject) {
	runs := c.runs(b)
	s.Run = func(input int, seed uint64) Outcome { return runs[input](seed) }
	if c.others == nil { // then no limit is chosen, and a huge budget shows the values without noise
		for input, run := range c.runs(must(budget.ParseEpsilon("1e7"))) {
			s.Centres[input] = run(1).Values
		}
	} else {
		s.Centres = [2][]float64{{0}, {1}}
	}
	return s
}

func (c columnCase) runs(b budget.Budget) (runs [2]func(seed uint64) Outcome) {
	unit := meter.Unit{MaxRows: 1}
	if c.rows > 1 {
		unit = meter.Unit{User: "id", MaxRows: c.rows}
	}
	m := meter.New(b, unit)
	plan := must(columns.NewPlan(grid(2), m, c.Options, dphist.Laplace{}, histogram.Options{}))
	for input, people := range [][][]valueRow{c.others, slices.Concat(c.others, c.added)} {
		batch := &count.Batch{Bins: make([][]int32, 1), Values: make([][]float64, len(must(c.Columns())))}
		for _, rows := range people {
			for _, row := range rows {
				batch.Len, batch.Bins[0] = batch.Len+1, append(batch.Bins[0], row.cell)
				for column := range batch.Values {
					batch.Values[column] = append(batch.Values[column], row.value)
				}
			}
			batch.Ends = append(batch.Ends, int32(batch.Len))
		}
		sums := plan.NewAccumulator(nil, nil)
		sums.Add(batch)
		runs[input] = func(seed uint64) Outcome { return columnOutcome(must(plan.Publish(oneThread, m.Start(&seed), sums))) }
	}
	return runs
}

// columnOutcome has the noisy values in their column's units, and then the side cells.
func columnOutcome(r *columns.Result) (o Outcome) {
	stored := must(r.Store())
	var keys struct{ Measurements []struct{ Exponent int } }
	must(0, json.Unmarshal(must(json.Marshal(stored.Keys)), &keys))
	for _, name := range slices.Sorted(maps.Keys(stored.Arrays)) {
		var place, exponent int
		if _, err := fmt.Sscanf(name, "statistic%d", &place); err == nil {
			exponent = keys.Measurements[place].Exponent
		}
		for _, steps := range stored.Arrays[name] {
			o.Values = append(o.Values, steps*math.Pow10(exponent))
		}
	}
	for _, s := range r.Statistics {
		o.Values = append(o.Values, s.Missing)
		o.Structure += fmt.Sprint(s.MaxRows, " ")
		for _, cut := range []*tail.Cut{s.Cut, s.RowsCut} {
			if cut != nil {
				o.Values = append(o.Values, cut.People, cut.Excess)
				o.Structure += fmt.Sprint(cut.Large, " ")
			}
		}
	}
	o.Structure += fmt.Sprint(r.Chosen)
	return o
}
