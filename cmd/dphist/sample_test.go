package main

import (
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// tallyRows counts the printed rows that have each combination of some columns.
func (o outcome) tallyRows(t *testing.T, names ...string) map[string]int {
	t.Helper()
	keys := o.column(t, names[0])
	for _, name := range names[1:] {
		for i, value := range o.column(t, name) {
			keys[i] += "|" + value
		}
	}
	counts := map[string]int{}
	for _, key := range keys {
		counts[key]++
	}
	return counts
}

// storedRelease runs a command on some rows, and returns the path of its release file.
func storedRelease(t *testing.T, command, rows string, flags ...any) string {
	t.Helper()
	path := tempPath(t, "release.parquet")
	succeed(t, append([]any{command, tempFile(t, "rows.csv", rows), "-o", path}, flags...)...)
	return path
}

const visitsByTown = "town,age,n\nAsh,5,30\nAsh,15,10\n\"Elm, East\",15,60\n"

var townAndAge = []string{"--by", `town=Ash,"Elm, East"`, "--by", "age=0:20:10", "--count", "n"}

func TestSampleHasTheCountsOfAHistogram(t *testing.T) {
	path := storedRelease(t, "release", visitsByTown, townAndAge, exact)
	for n, want := range map[string]map[string]int{
		"":   {"Ash|[0,10)": 30, "Ash|[10,20)": 10, "Elm, East|[10,20)": 60},
		"10": {"Ash|[0,10)": 3, "Ash|[10,20)": 1, "Elm, East|[10,20)": 6},
		"0":  {},
	} {
		args := []string{"sample", path}
		if n != "" {
			args = append(args, "-n", n)
		}
		if got := succeed(t, args).tallyRows(t, "town", "age"); !maps.Equal(got, want) {
			t.Errorf("-n %s: got %v, want %v", n, got, want)
		}
	}
}

func TestSampleRepeatsOnlyWithASeed(t *testing.T) {
	path := storedRelease(t, "release", visitsByTown, townAndAge, exact)
	seeded, file := succeed(t, "sample", path, "--seed", "0").out, tempPath(t, "rows.csv")
	succeed(t, "sample", path, "--seed", "0", "--threads", "1", "-o", file)
	if contents(t, file) != seeded {
		t.Error("one seed gave different rows")
	}
	if first, second := succeed(t, "sample", path), succeed(t, "sample", path); first.out == second.out {
		t.Error("two samples with no seed are the same")
	}
}

func TestSampleAsParquetCanBeReadAgain(t *testing.T) {
	path, rows := storedRelease(t, "release", visitsByTown, townAndAge, exact), tempPath(t, "rows.parquet")
	succeed(t, "sample", path, "-n", "100000", "-o", rows)
	if got := succeed(t, "release", rows, townAndAge[:2], exact).counts(t); !slices.Equal(got, []float64{40_000, 60_000}) {
		t.Errorf("got %v", got)
	}
}

func TestSampleKeepsALabelFromBeingAFormula(t *testing.T) {
	path := storedRelease(t, "release", "name,n\n=1+1,500\n007,300\nrare,1\n",
		"--by", "name=*", "--count", "n", "--epsilon", "5", "--delta", "1e-9", "--insecure-seed", "1")
	o := succeed(t, "sample", path)
	got, want := slices.Sorted(maps.Keys(o.tallyRows(t, "name"))), succeed(t, "query", path).column(t, "name")
	slices.Sort(want)
	if !slices.Equal(got, want) || len(got) != 2 || slices.Contains(got, "=1+1") || !slices.Contains(got, "007") {
		t.Errorf("got the labels %q, and the release has %q", got, want)
	}
	if !strings.Contains(o.err, "hidden") || !strings.Contains(o.err, "not private") {
		t.Errorf("got %q", o.err)
	}
}

// families has married adults, and children of whom none is married.
func families() string {
	rows := "age,married,sex,town,n\n"
	for i := range 60 {
		age := i % 5 * 15
		rows += fmt.Sprintf("%d,%v,%c,t%d,%d\n", age, age > 0 && i%7 < 4, "FM"[i%2], i%3, 5+i*i%23)
	}
	return rows
}

var familyAxes = []string{
	"--by", "age=0:75:15", "--by", "married=true,false", "--by", "sex=F,M", "--by", "town=t0,t1,t2", "--count", "n", "--ways", "2",
}

func TestSampleFollowsTheTablesOfEachMethod(t *testing.T) {
	for _, method := range []string{"auto", "mssm", "priview", "residual"} {
		path := storedRelease(t, "marginals", families(), familyAxes, "--method", method, "--rho", "0.5", "--insecure-seed", "1")
		rows, table := succeed(t, "sample", path, "--seed", "1").tallyRows(t, "age", "town"), succeed(t, "query", path, "--table", "age,town")
		ages, towns := table.column(t, "age"), table.column(t, "town")
		for i, count := range table.counts(t) {
			if got := rows[ages[i]+"|"+towns[i]]; math.Abs(float64(got)-count) > 2 {
				t.Errorf("%s: %s, %s has %d rows, and a count of %v", method, ages[i], towns[i], got, count)
			}
		}
	}
}

func TestSampleMeetsTheConstraints(t *testing.T) {
	known := tempFile(t, "known.csv", "sex,town,count\nF,t0,150\nM,t0,131\nF,t1,170\n")
	for _, method := range []string{"auto", "mssm", "residual"} {
		path := storedRelease(t, "marginals", families(), familyAxes, "--method", method, "--epsilon", "0.2", "--delta", "1e-6",
			"--insecure-seed", "1", "--impossible", "age < 15 and married = true", "--known", known)
		o := succeed(t, "sample", path, "--seed", "1")
		if got := o.tallyRows(t, "age", "married"); got["[0,15)|true"] != 0 || got["[15,30)|true"] == 0 {
			t.Errorf("%s: got %v", method, got)
		}
		if got := o.tallyRows(t, "sex", "town"); got["F|t0"] != 150 || got["M|t0"] != 131 || got["F|t1"] != 170 {
			t.Errorf("%s: got %v", method, got)
		}
		o = succeed(t, "sample", path, "-n", "20000")
		if o.tallyRows(t, "age", "married")["[0,15)|true"] != 0 || !strings.Contains(o.err, "only in proportion") {
			t.Errorf("%s: 20,000 rows have married children, or lack a note: %q", method, o.err)
		}
	}
}

func TestSampleSaysWhatItsRowsLack(t *testing.T) {
	path := storedRelease(t, "release", visitsByTown, townAndAge[:2], "--sum", "age=0:20", "--epsilon", "1000")
	if o := succeed(t, "sample", path); !strings.HasPrefix(o.out, "town\n") || !strings.Contains(o.err, "no column for a sum") {
		t.Errorf("got %+v", o)
	}
}

func TestSampleOfFormat1Files(t *testing.T) {
	paths, _ := filepath.Glob("testdata/format1/*.parquet")
	noRows := map[string]string{"boost1.parquet": "in order of size", "thresholded-empty.parquet": "passed its threshold"}
	for _, path := range paths {
		if cause, ok := noRows[filepath.Base(path)]; ok {
			failWith(t, exitUsage, cause, "sample", path, "-n", "50")
		} else if o := succeed(t, "sample", path, "-n", "50"); strings.Count(o.out, "\n") != 51 {
			t.Errorf("%s: got %q", path, o.out)
		}
	}
	if len(paths) == 0 {
		t.Error("no files were found")
	}
}

func TestSampleLosesNoRelease(t *testing.T) {
	ledger := tempPath(t, "ledger")
	succeed(t, "budget", "init", ledger, "--epsilon", "2")
	free := storedRelease(t, "release", visitsByTown, townAndAge, exact)
	paid := storedRelease(t, "release", visitsByTown, townAndAge, "--epsilon", "1", "--ledger", ledger)
	before := contents(t, free) + contents(t, paid)
	failWith(t, exitUsage, "is an input", "sample", free, "-o", free, "--force")
	failWith(t, exitUsage, "was paid for", "sample", free, "-o", paid)
	if contents(t, free)+contents(t, paid) != before {
		t.Error("a release has changed")
	}
}

func TestSampleRefusesWhatItCannotDo(t *testing.T) {
	path, array := storedRelease(t, "release", visitsByTown, townAndAge, exact), tempPath(t, "rows.npy")
	failWith(t, exitUsage, "from 0 up", "sample", path, "-n", "-5")
	failWith(t, exitUsage, "too many", "sample", path, "-n", "9000000000000000000")
	failWith(t, exitUsage, "must end in .csv or .parquet,", "sample", path, "-o", array)
	failWith(t, exitUsage, "must end in .csv or .parquet,", "sample", path, "-o", tempPath(t, "rows.csv.gz"))
	failWith(t, exitFailed, "rows.csv", "sample", tempFile(t, "rows.csv", visitsByTown))
	if _, err := os.Stat(array); err == nil {
		t.Error("a refused output was left behind")
	}
}
