package methodtest

import (
	"math"
	"slices"
	"testing"

	"github.com/dphist/dphist"
	"github.com/dphist/dphist/budget"
	"github.com/dphist/dphist/domain"
	"github.com/dphist/dphist/internal/histogram"
)

// The meter cannot see a sensitivity that is understated, and the audit is too coarse for a
// small draw. Under fixed seeds any change in the scale of any draw moves these errors, so a
// new figure here needs its reason. Auto has its own scores.
func TestSeededErrorsPinEveryDraw(t *testing.T) {
	want := map[string]float64{
		"boost1": 294.80, "boost2": 1341.60, "dpcube": 1290.89, "dpsense": 7836.22, "dpsense-s": 7882.61,
		"efpa": 1064.10, "fpa": 1349.49, "gaussian": 2272.93, "laplace": 669.00, "noisefirst": 1039.55,
		"php": 2153.45, "privelet": 669.00, "spa": 1377.45, "structurefirst": 1477.76,
	}
	d := domainOf("age=0:200,(missing)")
	counts := randomCounts(1, d, 30)
	var people [][]int32
	for i := range counts {
		counts[i] += int64(40 * (1 + math.Sin(float64(i)/9)))
	}
	for i := range 3000 {
		var set []int32
		for j := range 1 + i%7*(i%3) {
			set = append(set, int32((i+17*j)%len(counts)))
		}
		people = append(people, set)
	}
	eachMethod(t, func(t *testing.T, m dphist.Method, b func(string) budget.Budget) {
		if m == (dphist.Auto{}) {
			t.Skip()
		}
		side, truth := make([]domain.SideCell, 1), counts
		inputs := []dphist.Data{{Counts: counts, Side: side}}
		if histogram.TakesSets(m) {
			inputs = append(inputs, dphist.Data{People: people, Side: side})
		}
		if m == (dphist.Boost1{}) {
			truth = slices.Sorted(slices.Values(counts))
		}
		const seeds = 30
		var sum float64
		var name string
		for seed := range uint64(seeds) {
			for _, data := range inputs {
				r := must(must(dphist.NewPlan(d, b("0.3"), m, dphist.InsecureSeed(seed))).Publish(t.Context(), nil, data))
				name = r.Method
				sum += math.Abs(float64(r.Side[0].Count))
				for i, count := range r.Counts {
					sum += math.Abs(count - float64(truth[i]))
				}
			}
		}
		if got := sum / seeds; math.Abs(got-want[name]) > 0.05 {
			t.Errorf("the L1 error is %.2f, not %.2f", got, want[name])
		}
	})
}
