package dpbeam

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/dphist/dphist/internal/count"
	"github.com/dphist/dphist/job"
)

// With one seed and nobody over the bound, the noise and the rows are the same.
func TestReleaseIsThatOfOneMachine(t *testing.T) {
	folder := writeVisits(t, 6, 2000, 300)
	known := filepath.Join(t.TempDir(), "known.csv")
	check(t, os.WriteFile(known, []byte("sex,count\nF,5000\nM,5000\n"), 0o600))
	const (
		nobodyOver = "user: id\nmax-rows: 1000\n"
		open       = "by: [ward=*, 'sex=F,M']\nepsilon: 1e5\ndelta: 1e-6\n"
		exact      = "epsilon: 1e7\n" // and so the chosen bound cuts nobody
	)
	for name, spec := range map[string]string{
		"histogram":                 "",
		"weights and a filter":      "count: n\nwhere: ward < 40",
		"large domain":              "by: [age=0:100, 'sex=F,M', ward=0:2000]\nmethod: laplace\ncount: n",
		"unknown categories":        open,
		"marginals":                 "ways: 2",
		"constrained marginals":     "ways: 2\nimpossible: ['age < 5 and ward = 3']\nknown: ['" + known + "']",
		"statistics":                "by: ['sex=F,M']\nsum: [ward=0:40, n]\nmean: [age=0:100]",
		"quantiles":                 "by: ['sex=F,M']\nquantile: ['age=0:100@0.5,0.9']",
		"statistics by a new label": open + "mean: [age=0:100]",
		"people":                    nobodyOver,
		"people with weights":       nobodyOver + "count: n\nwhere: ward < 40",
		"people in marginals":       nobodyOver + "ways: 2\ncount: n",
		"people's totals":           nobodyOver + "by: ['sex=F,M']\nsum: [ward=0:50]",
		"distinct people":           open + "user: id\ndistinct: true\nmax-cells: 200",
		"sets":                      "user: id\nmethod: dpsense-s",
		"a chosen bound":            exact + "user: id",
		"chosen cells":              exact + "user: id\ndistinct: true",
		"survey weights":            "weight: n=3",
		"weighted statistics":       "by: ['sex=F,M']\nweight: n=2\nsum: [ward=0:40]\nmean: [age=0:100]",
		"chosen limits":             "by: ['sex=F,M']\nmean: [age]\nquantile: ['ward@0.5']",
		"many quantiles":            "by: ['sex=F,M']\nquantile: ['age=0:100@0.1,0.2,0.3,0.4,0.5,0.6,0.7,0.8,0.9']",
		"people's statistics":       nobodyOver + "by: ['sex=F,M']\nmean: [ward=0:50]\nquantile: ['age=0:100@0.5']",
		"people's weights":          nobodyOver + "by: ['sex=F,M']\nweight: n=3\nsum: [ward]",
		"people's chosen limits":    nobodyOver + "by: ['sex=F,M']\nsum: [n]\nmean: [age]\nquantile: ['ward@0.1,0.5']",
		"weights and chosen limits": "by: ['sex=F,M']\nweight: n=2\nsum: [ward]\nmean: [age]",
		"whole marginals":           "ways: 2\ndelta: 1e-6\ninteger: true",
		"no row":                    nobodyOver + "where: ward > 99",
	} {
		t.Run(name, func(t *testing.T) {
			if strings.Contains(spec, exact) {
				spec += "\nwhere: age < 100 and sex in (F, M)" // side rows would be sampled
			}
			samePublished(t, parseJob("insecure-seed: 3\n"+spec, folder))
		})
	}
}

// samePublished wants the release of one machine, which it returns.
func samePublished(t *testing.T, j *job.Job) string {
	got, gotWarnings := published(t, j, true)
	want, wantWarnings := published(t, j, false)
	if got != want || !slices.Equal(gotWarnings, wantWarnings) || strings.Count(want, "\n") < 3 {
		t.Errorf("got %.300s%q\nwant %.300s%q", got, gotWarnings, want, wantWarnings)
	}
	return want
}

// A person keeps the same cells on a cluster, but not the same rows. So here each person's
// rows differ only in the column "any". The bounds that are chosen cut about 50 people or more.
func TestReleaseIsThatOfOneMachineWhenPeopleAreCut(t *testing.T) {
	folder, random := t.TempDir(), rand.New(rand.NewPCG(3, 4))
	for part := range 3 {
		text := []byte("id,x,y,pay,any\n")
		for id := range 2000 {
			for range int(random.ExpFloat64() * float64(1+id%5)) {
				text = fmt.Appendf(text, "p%d,%d,%d,%d,%d\n", id, id%7, id%3, id%90, random.IntN(20))
			}
		}
		check(t, os.WriteFile(filepath.Join(folder, fmt.Sprint(part, ".csv")), text, 0o600))
	}
	const own = "by: [x=0:7, y=0:3]\n"
	for name, spec := range map[string]string{
		"a chosen bound":      own,
		"sums and means":      own + "sum: [pay]\nmean: [pay=0:90]",
		"quantiles":           own + "quantile: ['pay=0:90@0.25,0.5']",
		"chosen limits":       own + "mean: [pay]\nquantile: ['pay@0.5']",
		"weights":             own + "weight: pay=50",
		"weighted statistics": own + "weight: y=2\nsum: [pay]\nmean: [pay=0:90]",
		"counts":              own + "count: pay",
		"marginals":           own + "ways: 1",
		"unknown categories":  "by: [x=*]\ndelta: 1e-3",
		"distinct":            "by: [any=0:20]\ndistinct: true",
		"distinct labels":     "by: [any=*]\ndistinct: true\nmax-cells: 3\ndelta: 1e-6",
		"distinct marginals":  "by: [x=0:7, any=0:20]\ndistinct: true\nmax-cells: 2\nways: 1",
	} {
		t.Run(name, func(t *testing.T) { samePublished(t, parseJob("insecure-seed: 3\nuser: id\n"+spec, folder)) })
	}
}

// Each note holds what looks like two more rows, and most pieces start inside one.
func TestSplitFilesCountEachRowOnce(t *testing.T) {
	text := []byte("x,note\n")
	for i := range 3000 {
		text = fmt.Appendf(text, "%d,\"a note\n1,of\n2,\"\"three\"\"\nlines\"\n", i%3)
	}
	path := filepath.Join(t.TempDir(), "notes.csv")
	check(t, os.WriteFile(path, text, 0o600))
	h := newByHand(t, parseJob("by: [x=0:3]\nquote: double", path))
	for _, h.PieceBytes = range []int64{997, 20_000} {
		if got := h.counts(h.binParts()); len(h.pieces()) < 5 || !slices.Equal(got[:3], []int64{1000, 1000, 1000}) || slices.Max(got[3:]) > 0 {
			t.Errorf("%d pieces gave %v", len(h.pieces()), got)
		}
	}
}

func TestFoldersAreReadAsOnOneMachine(t *testing.T) {
	folder, rows := t.TempDir(), []byte("sex\nF\nM\nF\n")
	write := func(name string, text []byte) {
		check(t, os.MkdirAll(filepath.Dir(filepath.Join(folder, name)), 0o700))
		check(t, os.WriteFile(filepath.Join(folder, name), text, 0o600))
	}
	write("year=2023/a.csv", rows)
	write("year=2024/a.csv", append(rows, "M\n"...))
	write("year=2024/notes.pdf", rows)
	j := parseJob("by: [year=2023:2025]\nepsilon: 1e6\nmethod: laplace", folder)
	if got := samePublished(t, j); !strings.Contains(got, ",3,3,3\n") || !strings.Contains(got, ",4,4,4\n") {
		t.Errorf("got %s", got)
	}
	if _, warnings := published(t, j, true); len(warnings) != 1 || !strings.Contains(warnings[0], ".pdf") {
		t.Errorf("the warnings are %q", warnings)
	}
	for _, copied := range []string{"year=2023/a.csv.gz", "_delta_log/00000000000000000000.json"} {
		write(copied, rows)
		if _, err := NewTask(t.Context(), j); !errors.Is(err, job.ErrUsage) {
			t.Errorf("with %s, which may count people twice, got %v", copied, err)
		}
		check(t, os.Remove(filepath.Join(folder, copied)))
	}
}

func TestLossIsThatOfOneMachineWhenPeopleAreOverTheBound(t *testing.T) {
	folder := writeVisits(t, 6, 2000, 300) // about 40 rows each, and 7 in a part
	for _, spec := range []string{"max-rows: 3", "max-rows: 35", "max-rows: 50\ncount: n", "max-rows: 38\nways: 2", "distinct: true\nmax-cells: 33"} {
		h := newByHand(t, parseJob("user: id\n"+spec, folder))
		_, got := h.total(h.boundGroups(h.sampleParts()))
		_, newAccumulator, err := h.planned.Share(t.Context(), h.pass)
		check(t, err)
		_, want, err := must(h.planned.Source()).Accumulate(t.Context(), h.pass, newAccumulator)
		if err != nil || got != want || got.PeopleCut == 0 || got.NoUser == 0 {
			t.Errorf("%q: got %+v, want %+v and %v", spec, got, want, err)
		}
	}
}

func TestRowsWithNoBinInOnePartLeaveThePlacesToAnother(t *testing.T) {
	folder := writeParts(t, 100, slices.Repeat([]string{"9,3"}, 20), []string{"1,1"}, []string{"x,2", "2,1"})
	for _, spec := range []string{"", "count: n"} {
		h := newByHand(t, parseJob("by: [x=0:3]\nuser: id\nmax-rows: 3\n"+spec, folder))
		sum, loss := h.total(h.boundGroups(h.sampleParts()))
		if got := sum.(*count.Dense).Counts(); !slices.Equal(got, []int64{0, 100, 100}) || loss.SideRows-loss.SideRowsCut != 100 {
			t.Errorf("%q: got %v and %+v", spec, got, loss)
		}
	}
}

func TestManyGroupsAreStoredInSeveralSlots(t *testing.T) {
	j := parseJob("insecure-seed: 1\nuser: id\nmax-rows: 100", writeVisits(t, 2, 2000, 1000))
	task, path := must(NewTask(t.Context(), j)), filepath.Join(t.TempDir(), "r.csv")
	task.Groups = 2 * fewSums
	must(Launcher{onPrism, t.TempDir()}.Publish(t.Context(), task, path))
	if want, _ := published(t, j, false); string(must(os.ReadFile(path))) != want {
		t.Error("the release is not that of one machine")
	}
}

// writeParts writes the same rows for each of many people. Each row is "x,n".
func writeParts(t *testing.T, people int, parts ...[]string) string {
	folder := t.TempDir()
	for i, rows := range parts {
		text := []byte("id,x,n\n")
		for id := range people {
			for _, row := range rows {
				text = fmt.Appendf(text, "p%d,%s\n", id, row)
			}
		}
		check(t, os.WriteFile(filepath.Join(folder, fmt.Sprint(i, ".csv")), text, 0o600))
	}
	return folder
}

// Each comparison is at 6 deviations, so a fresh seed would fail about once in 10⁷.
func TestSampleIsUniformOverParts(t *testing.T) {
	const people, bound = 6000, 2
	parts := [][]string{{"0,1"}, {"1,5", "2,1", "3,2"}, {"4,1", "5,1", "6,9"}}
	folder := writeParts(t, people, parts...)
	for spec, weights := range map[string][]float64{"": {1, 1, 1, 1, 1, 1, 1}, "count: n": {1, 5, 1, 2, 1, 1, 9}} {
		h := newByHand(t, parseJob("by: [x=0:7]\ninsecure-seed: 1\nuser: id\nmax-rows: 2\n"+spec, folder))
		counts, units := h.counts(h.boundGroups(h.sampleParts())), 0.0
		for _, weight := range weights {
			units += weight
		}
		for x, count := range counts[:len(weights)] {
			p := weights[x] / units
			if mean := people * bound * p; math.Abs(float64(count)-mean) > 6*math.Sqrt(mean*(1-p)) {
				t.Errorf("%q: row %d was kept %d times, want about %.0f", spec, x, count, mean)
			}
		}
	}
}

func TestRemovingAPersonChangesNobodyElse(t *testing.T) {
	rows := []string{"0,1", "1,2", "2,3", "3,1", "9,1", "x,1"}
	for _, spec := range []string{"", "count: n"} {
		var counts [2][]int64
		for extra := range counts {
			h := newByHand(t, parseJob("by: [x=0:4]\ninsecure-seed: 1\nuser: id\nmax-rows: 4\n"+spec, writeParts(t, 500+extra, rows, rows, rows)))
			counts[extra] = h.counts(h.boundGroups(h.sampleParts()))
		}
		var change int64
		for cell, count := range counts[0] {
			change += max(count-counts[1][cell], counts[1][cell]-count)
		}
		if change != 4 {
			t.Errorf("%q: one person changed the counts by %d, want 4", spec, change)
		}
	}
}

func TestAPersonWithManyRowsShufflesFew(t *testing.T) {
	rows := strings.Fields(strings.Repeat("1,1 2,7 ", 50_000))
	for _, spec := range []string{"", "count: n"} {
		h := newByHand(t, parseJob("by: [x=0:4]\nuser: id\nmax-rows: 5\n"+spec, writeParts(t, 1, rows, rows)))
		h.order = bytes.Replace(h.order, []byte(`"Groups":16`), []byte(`"Groups":1`), 1)
		if samples := h.sampleParts(); samples.bytes > 80 {
			t.Errorf("%q: %d bytes were shuffled", spec, samples.bytes)
		}
	}
}
