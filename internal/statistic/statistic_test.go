package statistic

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/dphist/dphist/budget"
	"github.com/dphist/dphist/domain"
	"github.com/dphist/dphist/internal/count"
	"github.com/dphist/dphist/internal/meter"
	"github.com/dphist/dphist/internal/result"
	"github.com/dphist/dphist/internal/usage"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// sales returns people with so many rows each. A fifth of the values are 0, and some are negative.
func sales(people, rows, cells int) (all [][]row) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range people {
		own := make([]row, rows)
		for i := range own {
			own[i] = row{rng.Int32N(int32(cells)), math.Round(4000*math.Exp(rng.NormFloat64())-1000) / 100, float64(rng.IntN(400)) / 100}
			if rng.IntN(5) == 0 {
				own[i].x = 0
			}
		}
		all = append(all, own)
	}
	return all
}

// inCell returns a cell's values and weights, cut to their limits. The cell -1 is all of them.
func inCell(people [][]row, cell int, low, high, heaviest float64) (x, w []float64) {
	for _, r := range slices.Concat(people...) {
		if cell < 0 || int(r.cell) == cell {
			x, w = append(x, min(max(r.x, low), high)), append(w, min(r.w, heaviest))
		}
	}
	return x, w
}

func TestAHugeBudgetGivesTheTrueValues(t *testing.T) {
	for _, c := range []struct {
		limits    string
		low, high float64
		unit      meter.Unit
	}{
		{"=-5:120.5", -5, 120.5, eachRow},
		{"=20:60", 20, 60, eachRow},
		{"", -1e9, 1e9, eachRow},
		{"=-5:120.5", -5, 120.5, meter.Unit{User: "id", MaxRows: 3}},
		{"", -1e9, 1e9, meter.Unit{User: "id", MaxRows: 3}},
	} {
		people, x := sales(1500, int(c.unit.MaxRows), 3), []string{"x" + c.limits}
		plain := newTrial(3, epsilon("1e9"), c.unit, Options{Sum: x, Mean: x, Quantile: []string{x[0] + "@0.9,0.1,0.2,0.25,0.5,0.999"}})
		weighted := newTrial(3, epsilon("1e9"), c.unit, Options{Sum: x, Mean: x, Weight: "w=3.5"})
		table, weightedTable := cellsOf(plain.publish(plain.add(people...), 1)), cellsOf(weighted.publish(weighted.add(people...), 1))
		for cell := range 3 {
			x, w := inCell(people, cell, c.low, c.high, 3.5)
			for _, want := range []struct {
				table *result.Table
				name  string
				value float64
			}{
				{table, "count", float64(len(x))}, {table, "x_sum", floats.Sum(x)}, {table, "x_mean", stat.Mean(x, nil)},
				{weightedTable, "count", floats.Sum(w)}, {weightedTable, "x_sum", floats.Dot(x, w)}, {weightedTable, "x_mean", stat.Mean(x, w)},
			} {
				if got := columnOf(t, want.table, want.name)[cell]; math.Abs(got-want.value) > 1e-6*math.Abs(want.value) {
					t.Errorf("%+v: %s is %v, not %v", c, want.name, got, want.value)
				}
			}
			slices.Sort(x)
			for name, level := range map[string]float64{"x_p10": 0.1, "x_p20": 0.2, "x_p25": 0.25, "x_p50": 0.5, "x_p90": 0.9, "x_p99.9": 0.999} {
				rank := int(level * float64(len(x)))
				if got := columnOf(t, table, name)[cell]; got < x[rank-2] || rank+1 < len(x) && got > x[rank+1] {
					t.Errorf("%+v: %s is %v, not about %v", c, name, got, x[rank])
				}
			}
		}
	}
}

func TestAPersonsTotalIsScaledDown(t *testing.T) {
	p := newTrial(3, epsilon("1e9"), meter.Unit{User: "id", MaxRows: 9}, Options{Sum: []string{"x"}, MaxTotal: "100"})
	r := p.publish(p.add([]row{{0, 90, 0}, {1, -50, 0}, {0, 60, 0}}, []row{{2, 80, 0}, {2, -70, 0}}, []row{{2, math.Inf(1), 0}}), 1)
	if got := columnOf(t, cellsOf(r), "x_sum"); !floats.EqualApprox(got, []float64{75, -25, 110}, 1e-5) {
		t.Errorf("the sums are %v", got)
	}
}

// Each share is of at least 2,000 intervals that cover 95% of the time, so it is under 93% about once in 10⁵ times.
func TestIntervalsCoverAndForecastsHold(t *testing.T) {
	const cells, runs = 4, 2000
	people := sales(600, 1, cells)
	for _, b := range []budget.Budget{epsilon("1"), epsilon("0.02"), must(budget.ParseRho("0.1"))} {
		p := newTrial(cells, b, eachRow, Options{Sum: []string{"x=0:100"}, Mean: []string{"x=0:100"}, Shares: map[string]string{"count": "0"}})
		a, covered, squares := p.add(people...), map[string]float64{}, 0.0
		first, _ := inCell(people, 0, 0, 100, 0)
		all, _ := inCell(people, -1, 0, 100, 0)
		ready := p.publish(a, 0).ready
		for seed := range uint64(runs) {
			r := p.publish(a, seed)
			r.ready[0].widths, r.ready[1].widths = ready[0].widths, ready[1].widths // they are slow to work out
			table, total := cellsOf(r), must(r.Select(t.Context(), r.Domain.All()))
			for i, truth := range [][2]float64{{floats.Sum(first), floats.Sum(all)}, {stat.Mean(first, nil), stat.Mean(all, nil)}} {
				v := total.Others[i]
				if columnOf(t, table, v.Name+"_low")[0] <= truth[0] && truth[0] <= columnOf(t, table, v.Name+"_high")[0] {
					covered[v.Name]++
				}
				if v.Low <= truth[1] && truth[1] <= v.High {
					covered["total "+v.Name]++
				}
			}
			squares += math.Pow(columnOf(t, table, "x_sum")[0]-floats.Sum(first), 2) / runs
		}
		for name, n := range covered {
			if n < 0.93*runs || len(covered) != 4 || b.Rho() != nil && n > 0.97*runs {
				t.Errorf("at %v, the intervals of %s cover %v of %d times", b, name, n, runs)
			}
		}
		if ratio := math.Sqrt(squares) / p.Forecasts()[0].Error; math.Abs(ratio-1) > 0.12 {
			t.Errorf("at %v, a sum's error is %.2f of its forecast", b, ratio)
		}
	}
}

// The mean square is over 1,000 or more draws, so the band is some eight deviations wide on each side.
func TestQuantilesComeInOrderWithTheErrorThatIsForecast(t *testing.T) {
	const cells, n = 250, 1000
	rng, people := rand.New(rand.NewPCG(3, 4)), make([][]row, cells*n)
	for i := range people {
		people[i] = []row{{int32(i % cells), (float64(i/cells) + rng.Float64()) / n, 0}}
	}
	for _, levels := range []string{"0.5", "0.1,0.2,0.3,0.4,0.5,0.6,0.7,0.8,0.9"} {
		p := newTrial(cells, epsilon("0.5"), eachRow, Options{Quantile: []string{"x=0:1@" + levels}})
		a := p.add(people...)
		var misses []float64
		for seed := range uint64(4) {
			table, last := cellsOf(p.publish(a, seed)), make([]float64, cells)
			for i, level := range p.statistics[0].Levels {
				for cell, value := range table.Others[i].Values {
					if value < last[cell] {
						t.Fatalf("the quantile at %v is below the one before it", level)
					}
					last[cell], misses = value, append(misses, n*(value-level))
				}
			}
		}
		if ratio := math.Sqrt(floats.Dot(misses, misses)/float64(len(misses))) / p.Forecasts()[0].Error; ratio < 0.7 || ratio > 1.35 {
			t.Errorf("the error at %s is %.2f of its forecast", levels, ratio)
		}
	}
}

// A search leaves the band under once in 100 times, so ten of 200 do about once in 10⁵ runs.
func TestChosenLimitsFollowTheValuesAtAnyScale(t *testing.T) {
	for _, unit := range []float64{1e-9, 1, -1, 1e9} {
		people, same := sales(5000, 1, 1), slices.Repeat([][]row{{{0, 3 * unit, 0}}}, 5000)
		for _, rows := range people {
			rows[0].x = max(rows[0].x, 0) * unit
		}
		x := []string{"x"}
		p := newTrial(1, epsilon("2"), eachRow, Options{Sum: x, Mean: x})
		spread, heaped := p.add(people...), p.add(same...)
		var reaches, opposites, heaps []float64
		for seed := range uint64(200) {
			mean := p.publish(spread, seed).Statistics[1]
			reaches, opposites = append(reaches, max(mean.Low/unit, mean.High/unit)), append(opposites, min(mean.Low/unit, mean.High/unit))
			heaps = append(heaps, p.publish(heaped, seed).Statistics[0].High/math.Abs(unit))
		}
		for _, c := range []struct {
			limits    []float64
			low, high float64
		}{{reaches, 500, 2600}, {opposites, 0, 0}, {heaps, 3, 13}} { // the target is 4 people; about 20 are over 500, and none over 2,600
			slices.Sort(c.limits)
			if c.limits[9] < c.low || c.limits[190] > c.high {
				t.Errorf("in units of %v, the limits go from %v to %v, not %v to %v", unit, c.limits[9], c.limits[190], c.low, c.high)
			}
		}
	}
}

// The noise in each octave has a scale of 12.5 people, and hides a group under twice in 100 times.
// So 5 of 20 are missed about once in 10⁴ runs.
func TestAFarGroupIsKeptOrWarnedOf(t *testing.T) {
	p := newTrial(1, epsilon("1"), eachRow, Options{Sum: []string{"x"}})
	group := func(people int, x float64) [][]row { return slices.Repeat([][]row{{{0, x, 0}}}, people) }
	for _, c := range []struct {
		far  [][]row
		kept bool
	}{{group(250, 40_000), true}, {slices.Concat(group(150, 30_000), group(150, 40_000)), true}, {group(170, 40_000), false}} {
		a := p.add(append(group(5000, 50), c.far...)...)
		var missed int
		for seed := range uint64(20) {
			if s := p.publish(a, seed).Statistics[0]; s.High < 40_000 && (c.kept || !s.Cut.Large) {
				missed++
			}
		}
		if missed >= 5 {
			t.Errorf("%d people far out were missed %d times", len(c.far), missed)
		}
	}
}

func TestWarnings(t *testing.T) {
	blank := slices.Repeat([][]row{{{0, math.NaN(), math.NaN()}}}, 500)
	for _, c := range []struct {
		o      Options
		people [][]row
		want   string
	}{
		{Options{Sum: []string{"x=0:9"}}, blank, "the statistics of x leave out about"},
		{Options{Mean: []string{"x=0:9"}}, blank, "the statistics of x leave out about"},
		{Options{Quantile: []string{"x=0:9"}}, blank, "the statistics of x leave out about"},
		{Options{Weight: "w=3"}, blank, "the weighted counts leave out about"},
		{Options{Quantile: []string{"x=0:9@0.2,0.4,0.6,0.8"}}, sales(20, 1, 1), "need about 76 rows at this budget, and 1 of the cells"},
		{Options{Sum: []string{"x"}}, sales(20, 1, 1), "set it with --sum x=LO:HI"},
		{Options{Mean: []string{"x"}}, sales(20, 1, 1), "set it with --mean x=LO:HI"},
		{Options{Quantile: []string{"x"}}, sales(20, 1, 1), "set it with --quantile x=LO:HI"},
		{Options{Sum: []string{"x"}, Mean: []string{"x"}, Quantile: []string{"x"}}, sales(30_000, 1, 1), ""},
	} {
		p := newTrial(1, epsilon("1"), eachRow, c.o)
		if got := strings.Join(p.publish(p.add(c.people...), 1).StatisticWarnings(), "\n"); !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%+v warns %q, not %q", c.o, got, c.want)
		}
	}
}

func TestWrongUsage(t *testing.T) {
	x, closed, open := []string{"x=0:9"}, must(domain.Grid(2)), must(domain.New(must(domain.Open("x_mean"))))
	for want, o := range map[string]Options{
		"below the second":     {Sum: []string{"x=9:0"}},
		"two numbers":          {Mean: []string{"x=0:inf"}},
		"between 0 and 1":      {Quantile: []string{"x=0:9@50"}},
		"no column":            {Sum: []string{"=0:9"}},
		"given twice":          {Sum: []string{"x", " X=0:9"}},
		"and a cap":            {Weight: "w"},
		"one number above 0":   {Weight: "w=0"},
		"cannot be weighted":   {Quantile: x, Weight: "w=9"},
		"needs --sum":          {Mean: x, MaxTotal: "9"},
		"needs --user":         {Sum: x, MaxTotal: "9"},
		"there are none":       {Shares: map[string]string{"count": "1"}},
		"count, x_sum":         {Sum: x, Shares: map[string]string{"y_sum": "1"}},
		"nothing for count":    {Sum: x, Shares: map[string]string{"sum": "1"}},
		"must be a number":     {Sum: x, Shares: map[string]string{"x_sum": "0"}},
		"(open) cannot be 0":   {Sum: x, Shares: map[string]string{"count": "0"}},
		"(open) have two colu": {Mean: x},
	} {
		want, isOpen := strings.CutPrefix(want, "(open) ")
		d := map[bool]*domain.Domain{false: closed, true: open}[isOpen]
		if _, err := tryPlan(d, must(budget.Parse("1", "1e-8", "")), eachRow, o); !errors.Is(err, usage.Err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v gives %v, not %q", o, err, want)
		}
	}
}

func TestSharesAddUpToTheBudget(t *testing.T) {
	x := []string{"x=0:9"}
	for want, shares := range map[string]map[string]string{
		"x_sum 0.4 x_mean 0.4 count 0.2":   nil,
		"x_sum 0.5 x_mean 0.5":             {"count": "0"},
		"x_sum 0.25 x_mean 0.25 count 0.5": {"count": "1/2"},
		"x_sum 0.6 x_mean 0.3 count 0.1":   {"count": "1", "sum": "6", "x_mean": "3"},
	} {
		m := newTrial(2, epsilon("0.7"), eachRow, Options{Sum: x, Mean: x, Shares: shares}).Manifest()
		var names, got []string
		sums := map[string]float64{}
		for _, line := range m.Spending {
			if name, _, _ := strings.Cut(line.What, ":"); !line.Free {
				names, sums[name] = append(names, name), sums[name]+line.Share
			}
		}
		for _, name := range slices.Compact(names) {
			got = append(got, fmt.Sprintf("%s %.3g", name, sums[name]))
		}
		if strings.Join(got, " ") != want || m.Budget.String() != epsilon("0.7").String() {
			t.Errorf("%v spends %v as %v, not %s", shares, m.Budget, got, want)
		}
	}
}

func text(table *result.Table) string {
	var all strings.Builder
	for _, name := range table.Names() {
		values := make([]float64, table.Rows())
		table.Fill(values, name, 0)
		fmt.Fprintln(&all, name, values)
	}
	return all.String()
}

func TestMergingChangesNothing(t *testing.T) {
	people := sales(900, 2, 3)
	p := newTrial(3, epsilon("5"), meter.Unit{User: "id", MaxRows: 2}, Options{Sum: []string{"x"}, Mean: []string{"x=0:99"}, Quantile: []string{"x@0.2,0.7"}})
	merged := p.add(people[600:]...)
	must(0, merged.Merge(p.add(people[:200]...)))
	data := must(p.add(people[200:600]...).MarshalBinary())
	must(0, merged.MergeBinary(data))
	if got, want := text(cellsOf(p.publish(merged, 7))), text(cellsOf(p.publish(p.add(people...), 7))); got != want {
		t.Errorf("merged:\n%sat once:\n%s", got, want)
	}
	if p.add().MergeBinary(data[:len(data)-1]) == nil {
		t.Error("data that was cut short was merged")
	}
}

// cities returns a release by an open axis, from two workers that meet its labels in different orders.
func cities(o Options) *Result {
	d := must(domain.New(must(domain.Open("city"))))
	p := must(tryPlan(d, must(budget.Parse("1e6", "1e-9", "")), eachRow, o))
	var all count.Accumulator
	for _, labels := range [][]string{{"york", "bath", "york"}, {"lone", "bath", "bath", "york"}} {
		tally := domain.NewTally(d)
		a := p.NewAccumulator(nil, tally)
		for _, label := range labels {
			a.Add(p.batch([]row{{count.Labels{Tally: tally}.Intern(0, label), float64(label[0]), 2}}))
		}
		if all == nil {
			all = a
		} else {
			must(0, all.MergeBinary(must(a.MarshalBinary())))
		}
	}
	a, _ := all.(*accumulator)
	return p.publish(a, 1)
}

func TestUnknownCategories(t *testing.T) {
	x := []string{"x=0:200"}
	plain, weighted := cellsOf(cities(Options{Mean: x, Quantile: x})), cellsOf(cities(Options{Sum: x, Weight: "w=5"}))
	got := slices.Concat(plain.Counts, columnOf(t, plain, "x_mean"), columnOf(t, plain, "x_p50"), weighted.Counts, columnOf(t, weighted, "x_sum"))
	if want := []float64{3, 3, 'b', 'y', 'b', 'y', 6, 6, 6 * 'b', 6 * 'y'}; !floats.EqualApprox(got, want, 1e-3) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// stored is a [result.Source] in memory.
type stored struct {
	result.Stored
	table *result.Table
}

func (s stored) Decode(keys any) error                { return json.Unmarshal(must(json.Marshal(s.Keys)), keys) }
func (s stored) Rows() int                            { return s.table.Rows() }
func (s stored) Array(name string) ([]float64, error) { return s.Arrays[name], nil }

func (s stored) Part(name string, from, n int) ([]float64, error) {
	return s.Arrays[name][from:][:n], nil
}

func (s stored) Column(name string) ([]float64, error) {
	if values := make([]float64, s.Rows()); s.table.Fill(values, name, 0) {
		return values, nil
	}
	return nil, nil
}

func TestAStoredResultGivesTheSameAnswers(t *testing.T) {
	x := []string{"x"}
	results := []*Result{cities(Options{Sum: x, Weight: "w=5"})}
	for _, o := range []Options{{Sum: x, Mean: x, Quantile: x}, {Mean: x, Weight: "w=3"}, {Weight: "w=3"}, {Sum: x, Shares: map[string]string{"count": "0"}}} {
		p := newTrial(3, epsilon("1"), eachRow, o)
		results = append(results, p.publish(p.add(sales(3000, 1, 3)...), 1))
	}
	for _, r := range results {
		var m result.Manifest
		must(0, json.Unmarshal(must(json.Marshal(r.Manifest)), &m))
		answers := func(r result.Result) string {
			r = must(r.AtConfidence(0.8))
			return fmt.Sprint(text(cellsOf(r)), must(r.Select(t.Context(), m.Domain.All())))
		}
		if got, want := answers(must(Restore(t.Context(), m, stored{must(r.Store()), cellsOf(r)}))), answers(r); got != want {
			t.Errorf("restored:\n%s\nfresh:\n%s", got, want)
		}
	}
}
