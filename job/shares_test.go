package job_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/dphist/dphist/job"
)

// Shares are part of a proof, so each is pinned. Were one doubled, the meter would refuse the
// plan, or the share that takes the rest would shrink. Package methodtest pins those of the
// histogram methods.
func TestEachKindOfReleaseSpendsItsShares(t *testing.T) {
	const (
		ages   = "by: [age=0:100:20], method: laplace, "
		tables = "by: [age=0:100:20, 'sex=Female,Male', minutes=0:60:20], ways: 2, "
	)
	for _, c := range []struct {
		kind       job.Kind
		spec, want string
	}{
		{job.Histogram, ages + "epsilon: 1, user: patient, max-rows: 2",
			"the people cut and the rows with no id 0.02; the counts 0.98"},
		{job.Histogram, ages + "epsilon: 1, user: patient",
			"the people cut and the rows with no id 0.02; the bound on each person 0.12; the counts 0.86"},
		{job.Histogram, "by: [age=0:1000], rho: 1, user: patient, distinct: true",
			"the people cut and the rows with no id 0.02; the bound on each person 0.01; the counts 0.97"},
		{job.Histogram, "by: ['clinic=*'], epsilon: 1, delta: 1e-8", "the counts 1"},
		{job.Histogram, ages + "epsilon: 1, sum: [minutes], mean: ['age=0:100'], quantile: ['minutes=0:200@0.25,0.5,0.75']",
			"minutes_sum: the limits 0.02667; minutes_sum 0.24; age_mean 0.2667; minutes_quantile 0.2667; count: the counts 0.2"},
		{job.Histogram, ages + "rho: 1, user: patient, max-rows: 2, sum: [minutes]",
			"the people cut and the rows with no id 0.02; minutes_sum: the limits 0.03136; minutes_sum 0.7526; count: the counts 0.196"},
		{job.Histogram, "by: [age=0:100:20], epsilon: 1, user: patient, max-rows: 2, mean: [minutes], shares: {count: 0}",
			"the people cut and the rows with no id 0.02; the rows that fit no bin 0.0196; minutes_mean: the limits 0.09604; minutes_mean 0.8644"},
		{job.Histogram, ages + "epsilon: 1, user: patient, mean: ['age=0:100']", // the test for a tie has 6% of the mean's share
			"the people cut and the rows with no id 0.02; the bound on each person 0.12; age_mean: the rows of each person 0.04128; age_mean 0.6467; count: the counts 0.172"},
		{job.Histogram, "by: ['clinic=*'], epsilon: 1, delta: 1e-8, weight: minutes=100",
			"count: the weights 0.5; count: the counts 0.5"},
		{job.Marginals, tables + "epsilon: 1, method: mssm", "the tables 1"},
		{job.Marginals, tables + "epsilon: 1, method: priview", "the tables 1"},
		{job.Marginals, tables + "rho: 1, method: residual",
			"the total and the one-way tables 0.5902; the tables of two attributes or more 0.4098"},
	} {
		j := check(job.Parse([]byte("{inputs: [../examples/visits.csv], insecure-seed: 1, " + c.spec + "}")))
		r, err := j.Run(t.Context(), c.kind)
		if err != nil {
			t.Errorf("%s: %v", c.spec, err)
			continue
		}
		var lines []string
		for _, s := range r.Describe().Spending {
			if !s.Free {
				lines = append(lines, fmt.Sprintf("%s %.4g", s.What, s.Share))
			}
		}
		if got := strings.Join(lines, "; "); got != c.want {
			t.Errorf("%s spends on\n%s", c.spec, got)
		}
		if spent, given := r.Describe().Budget, check(j.Budget()); spent.String() != given.String() {
			t.Errorf("%s spends %v", c.spec, spent)
		}
	}
}
