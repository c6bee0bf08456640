package main

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/dphist/dphist"
	"github.com/dphist/dphist/internal/dataset"
	"github.com/dphist/dphist/marginal"
)

func TestTrueCountsOfPeople(t *testing.T) {
	cdnow, groceries := dataset.Path(t, "cdnow.csv"), dataset.Path(t, "groceries.csv")
	check := func(want []float64, args ...any) {
		t.Helper()
		if got := succeed(t, args...).counts(t); !slices.Equal(got, want) {
			t.Errorf("%v: got %v, want %v", args, got, want)
		}
	}
	check([]float64{69659}, "release", cdnow, "--by=cds=0:1000:1000", exact)
	check([]float64{11272}, "release", cdnow, "--by=date=1997-02-01:1997-03-01:month", exact)
	for bound, want := range map[string]float64{"1": 23570, "3": 42815, "5": 52106} {
		check([]float64{want}, "release", cdnow, "--by=cds=0:1000:1000", "--user=customer", "--max-rows", bound, exact)
	}
	const june = "--by=date=1998-06-01:1998-07-01:month"
	check([]float64{1506}, "release", cdnow, june, "--user=customer", "--max-rows=1", exact)
	check([]float64{1506}, "release", cdnow, june, "--user=customer", "--distinct", exact)
	check([]float64{69659}, "release", cdnow, "--by=cds=0:1000:1000", "--user=customer", exact)
	check([]float64{9835}, "release", groceries, "--by=item=...", "--user=basket", "--max-rows=1", exact)
	check([]float64{2513, 390}, "release", groceries, "--by=item=whole milk,cream cheese", "--user=basket", "--method=dpsense", "--epsilon=1e12")
	o := succeed(t, "release", groceries, "--by=item=*", "--user=basket", "--max-rows=32", "--delta=1e-9", "--epsilon=1e6")
	if !strings.Contains(o.out, "\ncream cheese,390,390,390\n") || !slices.IsSorted(o.column(t, "item")) {
		t.Errorf("got %s", o.out)
	}
	if n := len(succeed(t, "release", groceries, "--by=item=@"+dataset.Path(t, "groceries-items.txt"), exact).counts(t)); n != 169 {
		t.Errorf("there are %d items", n)
	}
}

func TestEveryCommandBoundsPeople(t *testing.T) {
	rows := tempFile(t, "v.csv", "who,x\n"+strings.Repeat("a,0\n", 9)+"b,1\n,1\n")
	state, bound := tempPath(t, "s.state"), []string{"--by=x=0:2", "--user=who", "--max-rows=2", "--epsilon=1e9"}
	succeed(t, "stream", "start", state, "--max-steps=1", bound)
	for _, args := range [][]any{{"release", rows, bound}, {"marginals", rows, "--ways=1", "--integer", bound}, {"stream", "next", state, rows, "--step=1"}} {
		if got := succeed(t, args...).counts(t); len(got) < 2 || got[len(got)-2] < 1.99 || got[len(got)-2] > 2.01 || got[len(got)-1] > 1.01 {
			t.Errorf("%v: got %v", args, got)
		}
	}
	for _, command := range [][]string{{"release", rows}, {"marginals", rows, "--ways=1"}, {"stream", "start", state + "2", "--steps=3"}} {
		for _, flag := range []string{"--max-rows=2", "--max-cells=2", "--distinct"} {
			failWith(t, 2, "needs --user", command, "--by=x=0:2", flag, "--epsilon=1")
		}
		failWith(t, 2, "must be from 1", command, "--by=x=0:2", "--user=who", "--max-cells=-1", "--epsilon=1")
		failWith(t, 2, "not known beforehand", command, "--by=x=*", "--epsilon=1")
	}
	failWith(t, 2, "takes no --max-rows", "release", rows, bound, "--method=dpsense-s")
	if o := succeed(t, "inspect", rows, "--user=who"); !strings.Contains(o.out, "11 rows: 10 counted, 1 with no user") {
		t.Errorf("got %s", o.out)
	}
}

// visitors has 2,000 people with three rows in the first cell, one in the second, and four that
// fit no bin. Their ids are spelled in several ways, and 1,000 more rows have none.
var visitors = "who,x\n" + numbered(2000, "%[1]d,0\n0%[1]d,9\n%[1]d.0,0\n%[1]d,\r\n %[1]d,0\n%[1]d,1\n%[1]d,abc\n%[1]d\n") +
	strings.Repeat("NA,0\n7,0,0\n", 500)

func TestEveryMethodChoosesItsBound(t *testing.T) {
	rows := tempFile(t, "v.csv", visitors)
	var commands [][]string
	for _, m := range dphist.Methods() {
		if !strings.HasPrefix(m.Name, "dpsense") { // which have a bound of their own
			commands = append(commands, words("release", "--method", m.Name))
		}
	}
	for _, m := range marginal.Methods() {
		commands = append(commands, words("marginals", "--ways=1", "--method", m.Name))
	}
	for _, command := range commands {
		o := succeed(t, command, rows, "--by=x=0:2", "--user=who", "--epsilon=1000", "--delta=1e-6", "--insecure-seed=1")
		got := o.counts(t)
		if math.Abs(got[0]+got[1]-8000) > 20 || !strings.Contains(o.err, "chosen privately: --max-rows") || strings.Contains(o.err, "a guess") {
			t.Errorf("%v: got %v and %s", command, got, o.err)
		}
	}
}

func TestEachWayOfBounding(t *testing.T) {
	rows := tempFile(t, "v.csv", visitors)
	for _, c := range []struct {
		flags string
		total float64 // or 0 where it depends on the cells that are drawn
		most  float64 // in a cell
		says  string
	}{
		{"", 8000, 6000, "chosen privately: --max-rows 4"},
		{"--max-rows=3", 6000, 6000, "about 2,000 people"},
		{"--distinct", 4000, 2000, "chosen privately: --max-cells 2"},
		{"--distinct --max-cells=1", 2000, 1200, "about 2,000 people"},
		{"--distinct --max-rows=5", 4000, 2000, "the bound cut nobody"},
		{"--max-cells=1", 0, 3600, "chosen privately: --max-rows 3"},
		{"--max-cells=1 --max-rows=1", 2000, 1200, "about 2,000 people"},
	} {
		for _, axis := range [][]string{{"--by=x=0:2"}, {"--by=x=*", "--where=x != 9 and x != abc", "--delta=1e-6"}} {
			flags := slices.Concat(axis, strings.Fields(c.flags))
			o := succeed(t, "release", rows, flags, "--user=who", "--insecure-seed=1", exact)
			got := o.counts(t)
			if len(got) != 2 || c.total != 0 && got[0]+got[1] != c.total || slices.Max(got) > c.most {
				t.Errorf("%v: got %v", flags, got)
			}
			if !strings.Contains(o.err, c.says) || !strings.Contains(o.err, "about 1,000 rows have no id") {
				t.Errorf("%v: it said %s", flags, o.err)
			}
		}
	}
}

func TestDistinctMarginalsSayHowAPersonCounts(t *testing.T) {
	flags := words(tempFile(t, "v.csv", "who,x,y\n"+numbered(100, "%[1]d,a,0\n%[1]d,a,1\n")),
		"--by=x=a", "--by=y=0:2", "--ways=1", "--user=who", "--distinct", "--epsilon=1e6", "--integer")
	failWith(t, 2, "add --max-cells 1", "marginals", flags)
	if o := succeed(t, "marginals", flags, "--max-cells=1"); o.counts(t)[0] != 100 || !strings.Contains(o.err, "about 100 people had several") {
		t.Errorf("got %+v", o)
	}
	if o := succeed(t, "marginals", flags, "--max-cells=2"); o.counts(t)[0] != 200 || !strings.Contains(o.err, "up to 2 times") {
		t.Errorf("got %+v", o)
	}
}

func TestNoMoreCellsAreChosenThanThereAre(t *testing.T) {
	rows := tempFile(t, "v.csv", "who,x\n"+numbered(100, numbered(9, "%%[1]d,%d\n")))
	if o := succeed(t, "release", rows, "--by=x=0:9", "--user=who", "--distinct", exact); !strings.Contains(o.err, "--max-cells 9\n") {
		t.Errorf("it said %s", o.err)
	}
}

func TestABoundFromFewPeopleIsCalledAGuess(t *testing.T) {
	rows := tempFile(t, "v.csv", "who,x,w\n"+numbered(500, strings.Repeat("%[1]d,0,900\n", 20)))
	for flag, cure := range map[string]string{"--integer": "set --max-rows", "--weight=w=1000": "set --max-rows", "--distinct": "set --max-cells"} {
		if o := succeed(t, "release", rows, "--by=x=0:2", "--user=who", flag, "--epsilon=0.1", "--insecure-seed=1"); !strings.Contains(o.err, cure) {
			t.Errorf("%s: it said %s", flag, o.err)
		}
	}
}

// Most releases of the heavy tail must warn, and none of the light one. The seeds are fixed.
func TestAHeavyTailBringsWarnings(t *testing.T) {
	publish := func(rowsOf func(rank int) int) (said string) {
		text := []byte("who,pay\n")
		for rank := 1; rank <= 20_000; rank++ {
			rows := rowsOf(rank)
			text = append(text, strings.Repeat(fmt.Sprintf("%d,%.0f\n", rank, 20+12*math.Log(float64(rows))), rows)...)
		}
		flags := words(tempFile(t, "v.csv", string(text)), "--by=pay=0:200:100", "--user=who", "--sum=pay=0:100", "--mean=pay=0:100", "--epsilon=1")
		for seed := range 7 {
			said += succeed(t, "release", flags, fmt.Sprint("--insecure-seed=", seed)).err
		}
		return said
	}
	heavy := publish(func(rank int) int { return int(math.Pow(20_000/float64(rank), 1/1.2)) })
	light := publish(func(rank int) int { return 1 + rank%4 })
	for _, warning := range []string{"far over the bound", "far over the limit of pay_sum", "have other values of pay"} {
		if strings.Count(heavy, warning) < 4 || strings.Contains(light, warning) {
			t.Errorf("%q should be said of the heavy tail alone:\n%s\n%s", warning, heavy, light)
		}
	}
	for _, note := range []string{"that limit cut", "of the sum", "that sample cut", "of their rows"} {
		if !strings.Contains(heavy, note) {
			t.Errorf("%q is missing from\n%s", note, heavy)
		}
	}
}

var openCities = []string{"--by=city=*", "--by=age=0:100:50", "--epsilon=2", "--delta=1e-6", "--insecure-seed=3"}

func TestHiddenCellsLeaveNoTrace(t *testing.T) {
	common := strings.Repeat("York,70\nLEEDS,1\n010,1\n9,1\n", 100)
	var files []string
	for _, rows := range []string{common, "Aberdeen,1\n10,1\n LeEdS ,99\n" + common + "Zennor,3\n"} {
		path := tempPath(t, "r.parquet")
		o := succeed(t, "release", tempFile(t, "c.csv", "city,age\n"+rows), openCities, "-o", path)
		files = append(files, contents(t, path)+o.err)
		if got := succeed(t, "query", path).column(t, "city"); !slices.Equal(got, []string{"9", "010", "leeds", "york"}) {
			t.Errorf("the labels are %v", got)
		}
		o = succeed(t, "query", path, "city = York and age >= 50", "city = york", "city = Zennor", "city != 9 and age >= 50")
		if low, n := o.column(t, "low"), o.counts(t); low[0] == "" || low[1]+low[2]+low[3] != "" || n[0] < 90 || n[1] != n[0] || n[2] != 0 || n[3] != n[0] {
			t.Errorf("got %s", o.out)
		}
		if n := succeed(t, "query", path, "--table=age").counts(t); len(n) != 2 || n[0] < 280 || n[1] < 90 {
			t.Errorf("the subtotals are %v", n)
		}
	}
	if files[0] != files[1] {
		t.Error("hidden cells changed the release")
	}
}

func TestThresholdedReleaseMayBeEmpty(t *testing.T) {
	rows, path := tempFile(t, "c.csv", "city,age\nAyr,1\n"+strings.Repeat("x", 5000)+",1\n\xff,1\n"), tempPath(t, "r.parquet")
	succeed(t, "release", rows, openCities, "-o", path, "--plot", tempPath(t, "p.svg"), "--integer")
	if o := succeed(t, "query", path); o.out != "city,age,count,low,high\n" || succeed(t, "query", path, "city = Ayr").counts(t)[0] != 0 {
		t.Errorf("got %q", o.out)
	}
	succeed(t, "query", path, "--table=city")
	failWith(t, 2, "no array", "release", "absent.csv", openCities, "-o", tempPath(t, "r.npy"))
	failWith(t, 2, "by laplace", "release", rows, openCities, "--method=auto")
	ledger := tempPath(t, "l")
	succeed(t, "budget", "init", ledger, "--rho=100")
	failWith(t, 3, "thresholded", "release", rows, openCities, "--ledger", ledger)
}
