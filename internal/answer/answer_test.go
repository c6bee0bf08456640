package answer_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/dphist/dphist"
	"github.com/dphist/dphist/budget"
	"github.com/dphist/dphist/domain"
	"github.com/dphist/dphist/internal/answer"
	"github.com/dphist/dphist/internal/result"
	"github.com/dphist/dphist/internal/usage"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func domainOf(declared ...string) *domain.Domain {
	var axes []*domain.Axis
	for _, text := range declared {
		axes = append(axes, must(domain.ParseAxis(text)))
	}
	return must(domain.New(axes...))
}

// noiseless is a budget at which the noise is 0 all but never.
var noiseless = must(budget.Parse("1000000", "", ""))

func exact(t *testing.T, d *domain.Domain, counts ...int64) result.Result {
	return must(dphist.Publish(t.Context(), counts, noiseless, dphist.Laplace{}, dphist.Over(d), dphist.InsecureSeed(1)))
}

func columnOf(t *result.Table, name string) []float64 {
	values := make([]float64, t.Rows())
	if !t.Fill(values, name, 0) {
		panic(fmt.Sprint(name, " is not among ", t.Names()))
	}
	return values
}

// show writes each row's labels and the named columns.
func show(t *result.Table, names ...string) string {
	rows := make([]string, t.Rows())
	for row := range rows {
		var fields []string
		cell := row
		for _, a := range slices.Backward(t.Domain.Axes()) {
			for column := len(a.Columns()) - 1; column >= 0; column-- {
				fields = slices.Insert(fields, 0, a.Label(column, cell%a.Len()))
			}
			cell /= a.Len()
		}
		for _, name := range names {
			fields = append(fields, fmt.Sprintf("%.4g", columnOf(t, name)[row]))
		}
		rows[row] = strings.Join(fields, " ")
	}
	return strings.Join(rows, "; ")
}

func wantTable(t *testing.T, r result.Result, q answer.Question, names, want string) {
	t.Helper()
	table, err := answer.Ask(t.Context(), r, q)
	if err != nil {
		t.Fatalf("%+v: %v", q, err)
	}
	if got := show(table, strings.Fields(names)...); got != want {
		t.Errorf("%+v gives\n%s, want\n%s", q, got, want)
	}
}

func TestSumsHaveNoRoundingErrors(t *testing.T) {
	r := must(dphist.Publish(t.Context(), make([]int64, 3), noiseless, dphist.Laplace{}, dphist.Over(domainOf("x=0:3", "y=a"))))
	copy(r.Counts, []float64{0.1, 0.2, 0.4})
	got := []float64{
		must(answer.Counts(t.Context(), r, []string{"x < 2"}, 0))[0].Count,
		must(answer.Ask(t.Context(), r, answer.Question{Cumulative: "x"})).Counts[1],
		must(answer.Ask(t.Context(), r, answer.Question{Table: []string{"y"}})).Counts[0],
	}
	if want := []float64{0.3, 0.3, 0.7}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestQuantilesHaveNoMeaninglessDigits(t *testing.T) {
	r := exact(t, domainOf("age=0:40:20"), 3, 1)
	if got := columnOf(must(answer.Ask(t.Context(), r, answer.Question{Quantile: []string{"age"}})), "age_p50")[0]; got != 13.33333 {
		t.Errorf("the median is %v", got)
	}
}

var bySex = []string{"sex"}

func TestAnswersOfAHistogram(t *testing.T) {
	r := exact(t, domainOf("sex=F,M", "age=0:10:20:40:inf,(missing)"), 10, 20, 30, 40, 100, 5, 0, 0, 15, 7)
	for _, c := range []struct {
		q           answer.Question
		names, want string
	}{
		{answer.Question{}, "count", "all 227"},
		{answer.Question{Table: bySex, Where: "age >= 20"}, "count low high", "F 70 70 70; M 15 15 15"},
		{answer.Question{Table: bySex, Where: "sex = M or age < 10"}, "count", "F 10; M 27"},
		{answer.Question{Table: bySex, Share: "age < 20", Where: "age >= 0"}, "share low high", "F 0.3 0.3 0.3; M 0.25 0.25 0.25"},
		{answer.Question{Table: []string{"age"}, Share: "sex = M", Where: "age < 20"}, "share", "[0,10) 0.3333; [10,20) 0; [20,40) NaN; [40,inf) NaN; (missing) NaN"},
		{answer.Question{Cumulative: "age", Where: "sex = F"}, "count", "[0,10) 10; [10,20) 30; [20,40) 60; [40,inf) 100; (missing) 100"},
		{answer.Question{Table: bySex, Quantile: []string{"age@0.5"}}, "age_p50 age_p50_low age_p50_high", "F 33.33 20 40; M NaN 40 NaN"},
		{answer.Question{Quantile: []string{"AGE@0.025,0.25"}}, "age_p2.5 age_p25", "all 2 17.5"},
		{answer.Question{Top: 3}, "count", "F (missing) 100; F [40,inf) 40; F [20,40) 30"},
		{answer.Question{Top: 9, Table: []string{"age"}, Where: "age < 40 and sex = M"}, "count", "[0,10) 5; [10,20) 0; [20,40) 0"},
		{answer.Question{Top: 1, Table: bySex, Share: "age < 10"}, "share", "M 0.1852"},
	} {
		wantTable(t, r, c.q, c.names, c.want)
	}
}

func TestAnswersOverHierarchiesAndDates(t *testing.T) {
	places := must(domain.Hierarchy([]string{"state", "county"}, [][]string{{"Ohio", "Adams"}, {"Ohio", "Wood"}, {"Iowa", "Adams"}}))
	r := exact(t, must(domain.New(places, must(domain.ParseAxis("day=2024-01:2024-04:month")))), 1, 2, 3, 4, 5, 6, 0, 0, 0)
	wantTable(t, r, answer.Question{Table: []string{"state"}, Where: "county = Adams"}, "count", "Ohio 6; Iowa 0")
	wantTable(t, r, answer.Question{Table: []string{"county"}, Top: 1}, "count", "Ohio Wood 15")
	wantTable(t, r, answer.Question{Table: []string{"state"}, Quantile: []string{"day@0.5"}}, "count",
		"Ohio 2024-02 2024-02 2024-02 21; Iowa (missing) (missing) (missing) 0")
}

func TestAnswersOfAThresholdedRelease(t *testing.T) {
	d := domainOf("city=*", "age=0:30:10")
	tally := domain.NewTally(d)
	for row, n := range map[[2]string]int{{"Leeds", "5"}: 30, {"Leeds", "25"}: 10, {"York", "25"}: 50, {"Bath", "5"}: 1} {
		for range n {
			tally.AddRow(row[:]...)
		}
	}
	plan := must(dphist.NewPlan(d, must(budget.Parse("1000", "1e-9", "")), dphist.Laplace{}, dphist.InsecureSeed(1)))
	r := must(plan.Publish(t.Context(), nil, dphist.Data{Occupied: tally}))
	byCity := []string{"city"}
	wantTable(t, r, answer.Question{Table: byCity, Where: "age < 10"}, "count", "leeds 30")
	wantTable(t, r, answer.Question{Table: byCity, Share: "age >= 20"}, "share", "leeds 0.25; york 1")
	wantTable(t, r, answer.Question{Table: byCity, Cumulative: "age"}, "count", "leeds [0,10) 30; leeds [20,30) 40; york [20,30) 50")
	wantTable(t, r, answer.Question{Top: 2}, "count", "york [20,30) 50; leeds [0,10) 30")
	wantTable(t, r, answer.Question{Top: 2, Where: "city = Bath"}, "count", "")
}

func TestTopAgainstSorting(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	counts := make([]int64, 500)
	for i := range counts {
		counts[i] = rng.Int64N(60)
	}
	r, order := exact(t, must(domain.Grid(len(counts))), counts...), make([]string, len(counts))
	for i, n := range counts {
		order[i] = fmt.Sprintf("%d %d", i, n)
	}
	slices.SortStableFunc(order, func(a, b string) int {
		var i, x, y int
		must(fmt.Sscan(a, &i, &x))
		must(fmt.Sscan(b, &i, &y))
		return y - x
	})
	for _, k := range []int{1, 7, 250, 500, math.MaxInt} {
		wantTable(t, r, answer.Question{Top: k}, "count", strings.Join(order[:min(k, len(order))], "; "))
	}
}

func TestWrongQuestions(t *testing.T) {
	r := exact(t, domainOf("sex=F,M", "age=0:20:10"), 1, 2, 3, 4)
	for want, q := range map[string]answer.Question{
		"no order": {Cumulative: "sex"}, "has categories": {Quantile: []string{"sex@0.5"}}, "between 0 and 1": {Quantile: []string{"age@50"}},
		"out of --table": {Table: []string{"age"}, Quantile: []string{"age@0.5"}}, "cuts through": {Share: "age < 5"}, "no axis": {Table: []string{"pay"}},
		"one at a time": {Share: "sex = F", Cumulative: "age"}, "1 or more": {Top: -1}, "--confidence": {Confidence: 95}, "--where": {Where: "age >"},
		"a condition": {Share: "all"}, "name its columns": {Top: 1, Share: "sex = F"},
	} {
		if _, err := answer.Ask(t.Context(), r, q); !errors.Is(err, usage.Err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want a usage error with %q", q, err, want)
		}
	}
}

// Rows may well have a value that has no bin, so 0 ± 0 would be a wrong answer.
func TestValuesBeyondAnAxisAreRefused(t *testing.T) {
	r := exact(t, domainOf("age=0:4", "day=2024:2025:year", "pay=0:10:10,..."), 1, 2, 3, 4, 5, 6, 7, 8)
	for text, want := range map[string]string{
		"age = 150": "from 0 up to, but without, 4", "age = 4": "age = 4: ", "age = -1": "no bin",
		"age in (1, 150)": "no bin", "age = 1 or age = 150": "age = 150: ", "not age = 150": "no bin", "age = '[4,8)'": "no bin",
		"day = 2023": "from 2024-01-01", "pay = 10-19": "as pay = (other)",
	} {
		_, countErr := answer.Counts(t.Context(), r, []string{text}, 0)
		_, whereErr := answer.Ask(t.Context(), r, answer.Question{Where: text})
		_, shareErr := answer.Ask(t.Context(), r, answer.Question{Share: text})
		_, queryErr := r.(*dphist.Release).Query(text)
		for i, err := range []error{countErr, whereErr, shareErr, usage.Mark(queryErr)} {
			if !errors.Is(err, usage.Err) || !strings.Contains(err.Error(), want) {
				t.Errorf("%s, asked in way %d: got %v, want a usage error with %q", text, i, err, want)
			}
		}
	}
	// A bound beyond the axis is at its end, and no row meets two that contradict each other.
	for text, want := range map[string]float64{
		"age < 150": 36, "age < 0": 0, "age >= 4": 0, "age != 150": 36, "age not in (0, 150)": 33, "age < 1 and age > 2": 0,
	} {
		if got, err := answer.Counts(t.Context(), r, []string{text}, 0); err != nil || got[0].Count != want {
			t.Errorf("%s: got %v, %v; want %v", text, got, err, want)
		}
	}
}

func TestCountsAtALevel(t *testing.T) {
	r := must(dphist.Publish(t.Context(), []int64{50, 50}, must(budget.Parse("1", "", "")), dphist.Laplace{}, dphist.InsecureSeed(1)))
	for level, want := range map[float64]float64{0: 3, 0.5: 1, 0.99: 4} { // P(|Z| > k) = 2e^−k/(e + 1)
		if a := must(answer.Counts(t.Context(), r, []string{"bin = 0"}, level))[0]; a.High-a.Count != want {
			t.Errorf("at %v the interval is %+v, want ±%v", level, a, want)
		}
	}
}

func TestEdges(t *testing.T) {
	for declared, want := range map[string][]float64{
		"x=0:0.5:1:inf,(missing),...": {0, 0.5, 1, math.Inf(1)}, "x=1970-01-02:1970-01-02T12:00:1970-01-03": {1, 1.5, 2}, "x=a,b": nil,
	} {
		if got := answer.Edges(must(domain.ParseAxis(declared))); !slices.Equal(got, want) {
			t.Errorf("%s has the edges %v, want %v", declared, got, want)
		}
	}
}
