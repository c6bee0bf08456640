package job_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dphist/dphist/job"
)

// frequentVisitors writes 20,000 people. So many have 156 rows of the value 400, and the rest one or two of 60.
func frequentVisitors(t *testing.T, frequent int) (path string, sum, mean float64) {
	t.Helper()
	text, rows := []byte("id,g,x\n"), 0
	for person := range 20_000 {
		own, x := 1+person/4%2, 60
		if person < frequent {
			own, x = 156, 400
		}
		text = append(text, strings.Repeat(fmt.Sprintf("%d,%d,%d\n", person, person%4, x), own)...)
		rows, sum = rows+own, sum+float64(own*x)
	}
	path = filepath.Join(t.TempDir(), "visits.csv")
	if err := os.WriteFile(path, text, 0o600); err != nil {
		t.Fatal(err)
	}
	return path, sum, sum / float64(rows)
}

// Without the 600 frequent visitors, the sum is a twentieth of the truth and the mean a fifth. The seeds are fixed.
func TestStatisticsSeeAFewPeopleWithMostOfTheRows(t *testing.T) {
	path, sum, mean := frequentVisitors(t, 600)
	for seed := range 16 {
		const spec = "{by: [g=0:4], user: id, sum: [x], mean: [x], quantile: [x], epsilon: 0.7, shares: {%s}, insecure-seed: %d}"
		j := check(job.Parse(fmt.Appendf(nil, spec, []string{"", "count: 0"}[seed%2], seed)))
		j.Inputs = []string{path}
		table := check(check(j.Run(t.Context(), job.Histogram)).Published(t.Context(), 0))
		for name, want := range map[string]float64{"x_sum": sum, "x_mean": 4 * mean} {
			cells := make([]float64, 4)
			table.Fill(cells, name, 0)
			if got := cells[0] + cells[1] + cells[2] + cells[3]; math.Abs(got/want-1) > 0.3 {
				t.Errorf("seed %d: the cells of %s are %v, and should add up to %v", seed, name, cells, want)
			}
		}
	}
}

// The two files have very different bounds. A refusal spends nothing, so it must not tell them apart.
func TestNoRefusalFollowsTheChosenBound(t *testing.T) {
	with, _, _ := frequentVisitors(t, 600)
	without, _, _ := frequentVisitors(t, 0)
	for _, statistic := range []string{"sum", "mean", "quantile"} {
		for _, share := range []string{"1e-4", "1e-6", "3e-7", "1e-7", "1e-8", "4e-9", "1.2e-9", "1e-9", "1e-12"} {
			var errs [2]string
			for i, path := range []string{with, without} {
				const spec = "{by: [g=0:4], user: id, %s: [x], epsilon: 1, shares: {count: 1, x_%[1]s: %s}, insecure-seed: 1}"
				j := check(job.Parse(fmt.Appendf(nil, spec, statistic, share)))
				j.Inputs = []string{path}
				_, err := j.Run(t.Context(), job.Histogram)
				errs[i] = fmt.Sprint(err)
			}
			if errs[0] != errs[1] || share == "1e-6" && errs[0] != "<nil>" {
				t.Errorf("a %s with the share %s gives %q", statistic, share, errs)
			}
		}
	}
}

// With 130 frequent visitors, the search sees them in some runs, and only suspects them in others. The seeds are fixed.
func TestAGroupThatTheBoundLeavesOutBringsAWarning(t *testing.T) {
	path, _, _ := frequentVisitors(t, 130)
	cut, warned := 0, 0
	for seed := range 20 {
		j := check(job.Parse(fmt.Appendf(nil, "{by: [g=0:4], user: id, epsilon: 1, insecure-seed: %d}", seed)))
		j.Inputs = []string{path}
		if m := check(j.Run(t.Context(), job.Histogram)).Describe(); m.Unit.MaxRows < 50 {
			cut++
			if strings.Contains(strings.Join(job.Warnings(m), "\n"), "far over the bound") {
				warned++
			}
		}
	}
	if cut == 0 || warned < cut-1 {
		t.Errorf("%d runs left them out, and %d of those warned", cut, warned)
	}
}
