package domain_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/dphist/dphist/domain"
	"github.com/dphist/dphist/internal/expr"
	"github.com/dphist/dphist/internal/value"
	"pgregory.net/rapid"
)

// cellsOf lists a region's cells in order, with repeats if its boxes overlap.
func cellsOf(t rapid.TB, d *domain.Domain, r domain.Region) []int {
	var all []int
	for _, box := range r {
		cells := []int{0}
		for i, n := range d.Shape() {
			var longer []int
			for j, run := range box[i] {
				if run.Lo < 0 || run.Lo >= run.Hi || run.Hi > n || j > 0 && run.Lo <= box[i][j-1].Hi {
					t.Fatalf("bad runs %v", box[i])
				}
				for bin := run.Lo; bin < run.Hi; bin++ {
					for _, cell := range cells {
						longer = append(longer, cell*n+bin)
					}
				}
			}
			cells = longer
		}
		all = append(all, cells...)
	}
	if len(all) != r.Cells() {
		t.Fatalf("Cells() = %d, want %d", r.Cells(), len(all))
	}
	slices.Sort(all)
	return all
}

// rowOf returns a cell's label in each column.
func rowOf(d *domain.Domain, cell int) map[string]string {
	labels := map[string]string{}
	for _, a := range slices.Backward(d.Axes()) {
		for i, name := range a.Columns() {
			labels[name] = a.Label(i, cell%a.Len())
		}
		cell /= a.Len()
	}
	return labels
}

func small() *domain.Domain {
	return must(domain.New(must(domain.Indexes("n", 5)), places(), axis("sex=F,M"), axis("day=2024-01-01:2024-01-04")))
}

// literals all sort as text, so holds needs to know nothing of types.
var literals = map[string][]string{
	"n": {"0", "1", "2", "4", "5", "7"}, "day": {"2023-12-31", "2024-01-01", "2024-01-03", "2024-01-04"},
	"sex": {"F", "M"}, "state": {"Ohio", "Iowa"}, "county": {"Adams", "Wood", "Polk"}, "tract": {"1", "2", "3", "4"},
}

func drawExpr(t *rapid.T, depth int) expr.Expr {
	switch between(t, 0, min(depth*3, 3)) {
	case 1:
		return expr.And{drawExpr(t, depth-1), drawExpr(t, depth-1)}
	case 2:
		return expr.Or{drawExpr(t, depth-1), drawExpr(t, depth-1), drawExpr(t, depth-1)}
	case 3:
		return expr.Not{X: drawExpr(t, depth-1)}
	}
	c := expr.Condition{Name: pick(t, small().Columns()...), Op: pick(t, expr.Eq, expr.Ne, expr.In, expr.NotIn)}
	if c.Name == "n" || c.Name == "day" {
		c.Op = pick(t, c.Op, expr.Lt, expr.Le, expr.Gt, expr.Ge)
	}
	most := 1
	if c.Op == expr.In || c.Op == expr.NotIn {
		most = 3
	}
	c.Values = rapid.SliceOfN(rapid.SampledFrom(literals[c.Name]), 1, most).Draw(t, "values")
	return c
}

func holds(e expr.Expr, row map[string]string) bool {
	switch e := e.(type) {
	case expr.And:
		return !slices.ContainsFunc(e, func(x expr.Expr) bool { return !holds(x, row) })
	case expr.Or:
		return slices.ContainsFunc(e, func(x expr.Expr) bool { return holds(x, row) })
	case expr.Not:
		return !holds(e.X, row)
	}
	c := e.(expr.Condition)
	v, w := row[c.Name], c.Values[0]
	in := slices.Contains(c.Values, v)
	return map[expr.Op]bool{
		expr.Eq: in, expr.In: in, expr.Ne: !in, expr.NotIn: !in, expr.Lt: v < w, expr.Le: v <= w, expr.Gt: v > w, expr.Ge: v >= w,
	}[c.Op]
}

func noColumns(string) bool { return false }

func keeps(filter *value.Rule, row map[string]string) bool {
	var codes [][]int32
	for _, in := range filter.Inputs {
		codes = append(codes, []int32{int32(in.Coder.Code(value.Text([]byte(row[in.Column]))))})
	}
	verdict := []int32{0}
	filter.Combine(verdict, codes)
	return verdict[0] == value.Kept
}

func TestSelectAndFilterAgainstEveryCell(t *testing.T) {
	d := small()
	rapid.Check(t, func(t *rapid.T) {
		e := drawExpr(t, 4)
		filter := must(value.NewFilter(e, value.Notation{}, noColumns))
		var want []int
		for cell := range must(d.Cells()) {
			labels := rowOf(d, cell)
			keep := holds(e, labels)
			if keeps(filter, labels) != keep {
				t.Fatalf("the filter %v is wrong on %v", e, labels)
			}
			if keep {
				want = append(want, cell)
			}
		}
		if got := cellsOf(t, d, must(d.Select(e))); !slices.Equal(got, want) {
			t.Fatalf("%v selects %v, want %v", e, got, want)
		}
	})
}

var queryAxes = map[string]string{
	"age": "age=0:100:10", "years": "years=0:100", "pay": "pay=-inf:0:1:2.5:inf", "day": "day=2024:2025:month", "sex": "sex=Female,Male,...",
}

func selectOnOneAxis(text string) (domain.Region, error) {
	name := regexp.MustCompile("age|years|pay|day|sex").FindString(value.Fold(text))
	return must(domain.New(axis(queryAxes[name]))).Select(parse(text))
}

func TestSelectBounds(t *testing.T) {
	for text, want := range map[string]string{
		"age >= 30 and AGE < 40": "{3 4}", "age = '[30,40)'": "{3 4}", "age <= '[30,40)'": "{0 4}", "age = '[30, 60)'": "{3 6}",
		"age > -5 and age <= 100": "{0 10}", "age < 1e300": "{0 10}", "age = 200": "", "age != 100": "{0 10}", "age < 0": "",
		"years = 35": "{35 36}", "years <= 35": "{0 36}", "years > 35.0": "{36 100}", "years in (2, 1, 9)": "{1 3} {9 10}",
		"pay = 0": "{1 2}", "pay >= 2.5": "{3 4}", "pay > -inf": "{0 4}", "pay <= inf": "{0 4}", "pay = '[-inf,0)'": "{0 1}",
		"age = '0-49'": "{0 5}", "age = '80+'": "{8 10}", "age = 'under 20'": "{0 2}", "years = '1 to 4 years'": "{1 5}",
		"day = 2024-02": "{1 2}", "day = 2024-Q2": "{3 6}", "day = 2024": "{0 12}", "day <= 2024-02-29": "{0 2}", "day > 2024-02": "{2 12}",
		"day >= '1 Mar 2024'": "{2 12}", "sex = male": "{1 2}", "sex != '(other)'": "{0 2}",
	} {
		region, err := selectOnOneAxis(text)
		if got := strings.Trim(fmt.Sprint(region), "[]"); err != nil || got != want {
			t.Errorf("%s selects %s, %v; want %s", text, got, err, want)
		}
	}
	for text, want := range map[string]string{
		"age = 35": "age = '[30,40)'", "age = 30": "from 30 to 40", "age <= 30": "age < 30, or else age < 40", "age > 39": "age >= 40",
		"age <= 0": "from 0 to 10", "years < 35.5": "from 35 to 36", "pay < 7": "from 2.5 to inf", "age = old": "not a number",
		"age = '0-50'": "from 50 to 60", "age = '0-9.5'": "not a number", "age = '> 89'": "not a number",
		"age = '[40,30)'": "must rise", "day = 2024-02-01": "from 2024-02-01 to 2024-03-01", "day < 03/04/2024": "either way round",
		"day < '2024-02-01 10:00'": "cuts through", "sex < Male": "no order", "sex = Femal": `did you mean "Female"`,
		"sex = x": "Female, Male and (other)", "age < 10 or agee < 20": `did you mean "age"`,
	} {
		_, err := selectOnOneAxis(text)
		wantError(t, text, err, want)
	}
}

func TestQueriesOnGatheringBinsAndTimes(t *testing.T) {
	d := must(domain.New(axis("pay=0:30:10,(missing),...")))
	hours := must(domain.New(axis("t=2024-01-01:2024-01-02:hour")))
	parts := must(domain.New(axis("hour(t)=0:24")))
	for text, c := range map[string]struct {
		d    *domain.Domain
		want []int
	}{
		"pay >= 10": {d, []int{1, 2}}, "pay < 500": {d, []int{0, 1, 2}}, "pay > 500": {d, nil}, "pay != '(missing)'": {d, []int{0, 1, 2, 4}},
		"pay in ('(other)', '[0,10)')": {d, []int{0, 4}}, "t <= 2024-01-01T01:00": {hours, []int{0, 1}},
		"t >= '2024-01-01 22:00'": {hours, []int{22, 23}}, "HOUR( t ) > 21": {parts, []int{22, 23}},
	} {
		if got := cellsOf(t, c.d, must(c.d.Select(parse(text)))); !slices.Equal(got, c.want) {
			t.Errorf("%s selects %v, want %v", text, got, c.want)
		}
	}
}

// Releases stored before twins could be declared must give the same answers.
func TestQueriesNameLabelsLoosely(t *testing.T) {
	d := must(domain.New(must(domain.Hierarchy([]string{"a", "b"}, [][]string{{"x", "Adams"}, {"x", "042"}, {"y", "ADAMS"}, {"y", "1.5"}}))))
	for text, want := range map[string][]int{"b = Adams": {0, 2}, "b = adams": {0, 2}, "b = 0042": {1}, "b = 1.50": {3}} {
		if got := cellsOf(t, d, must(d.Select(parse(text)))); !slices.Equal(got, want) {
			t.Errorf("%s selects %v, want %v", text, got, want)
		}
	}
	_, err := must(domain.New(axis("b=Aa,aA"))).Select(parse("b = aa"))
	wantError(t, "b = aa", err, "spell one exactly")
}

func TestEveryLabelSelectsItsBin(t *testing.T) {
	for text := range axisLabels {
		checkLabelsSelect(t, axis(text))
	}
}

func checkLabelsSelect(t *testing.T, a *domain.Axis) {
	d := must(domain.New(a))
	for _, bin := range []int{0, a.Len() / 2, a.Len() - 1} {
		c := expr.Condition{Name: a.Name(), Op: expr.Eq, Values: []string{a.Label(0, bin)}}
		if region, err := d.Select(c); err != nil || !slices.Equal(cellsOf(t, d, region), []int{bin}) {
			t.Errorf("%v selects %v, %v; want bin %d", c, region, err, bin)
		}
	}
}

func TestSelectStaysSmallOrRefuses(t *testing.T) {
	repeat := func(n int, word string, term func(int) string) expr.Expr {
		terms := make([]string, n)
		for i := range terms {
			terms[i] = term(i)
		}
		return parse(strings.Join(terms, word))
	}
	d := must(domain.Grid(slices.Repeat([]int{1 << 20}, 100)...))
	for boxes, e := range map[int]expr.Expr{
		100:  repeat(100, " or ", func(i int) string { return fmt.Sprintf("axis%d in (1, 3)", i) }),
		1:    repeat(20000, " or ", func(i int) string { return fmt.Sprintf("axis7 = %d", 2*i) }),
		5000: repeat(5000, " or ", func(i int) string { return fmt.Sprintf("axis0 = %d and axis1 = %d", i, i) }),
	} {
		if region, err := d.Select(e); err != nil || len(region) != boxes {
			t.Errorf("%.40v has %d boxes, %v; want %d", e, len(region), err, boxes)
		}
	}
	_, err := d.Select(repeat(50, " and ", func(i int) string { return fmt.Sprintf("(axis%d = 1 or axis%d = 1)", 2*i, 2*i+1) }))
	wantError(t, "2⁵⁰ boxes from a small diagram", err, "too many pieces")
	_, err = d.Select(repeat(50, " or ", func(i int) string { return fmt.Sprintf("axis%d = 1 and axis%d = 1", i, 50+i) }))
	wantError(t, "a diagram of 2⁵⁰ nodes", err, "too many pieces")
}

func TestMalformedTreesAreErrors(t *testing.T) {
	for _, e := range []expr.Expr{nil, expr.And{}, expr.Not{}, expr.Condition{Name: "n", Op: expr.Lt}, expr.Condition{Name: "n", Values: []string{"1"}}} {
		_, selectErr := small().Select(e)
		if _, filterErr := value.NewFilter(e, value.Notation{}, noColumns); selectErr == nil || filterErr == nil {
			t.Errorf("%#v gave the errors %v and %v", e, selectErr, filterErr)
		}
	}
}

func TestProjectAgainstEveryCell(t *testing.T) {
	d := small()
	rapid.Check(t, func(t *rapid.T) {
		columns := rapid.Permutation(d.Columns()).Draw(t, "columns")[:between(t, 1, 4)]
		p := must(d.Project(columns...))
		var covered []int
		for cell := range must(p.Domain.Cells()) {
			labels := rowOf(p.Domain, cell)
			for _, source := range cellsOf(t, d, p.Region(cell)) {
				for _, name := range slices.Concat(columns, p.Domain.Columns()) {
					if rowOf(d, source)[name] != labels[name] {
						t.Fatalf("the table's cell %v sums %v", labels, rowOf(d, source))
					}
				}
				covered = append(covered, source)
			}
		}
		if slices.Sort(covered); !slices.Equal(covered, cellsOf(t, d, d.All())) {
			t.Fatalf("the table covers %v", covered)
		}
	})
	p := must(d.Project("SEX", "county"))
	if got := fmt.Sprint(p.Domain.Columns(), p.Sources); got != "[sex state county] [{2 []} {1 [2 3 4 5]}]" {
		t.Errorf("the table is %s", got)
	}
	_, err := d.Project("sex", "Sex")
	wantError(t, "sex twice", err, "twice")
}
