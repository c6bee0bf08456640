package methodtest

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/dphist/dphist"
	"github.com/dphist/dphist/budget"
)

func TestRangesInBulkAreTheQueriesOneByOne(t *testing.T) {
	eachMethod(t, func(t *testing.T, m dphist.Method, b func(string) budget.Budget) {
		const n = 300
		d, rng := gridOf(37, 600), rand.New(rand.NewPCG(1, 2))
		for _, option := range []dphist.Option{dphist.For(dphist.Ranges), dphist.Integer()} {
			r := publish(t, 1, randomCounts(1, d, 50), d, b("1"), m, option)
			var lo, hi []int
			queries := make([]string, n)
			for i := range queries {
				var conditions []string
				for _, axis := range r.Domain.Axes() {
					a, b := rng.IntN(axis.Len()+1), rng.IntN(axis.Len()+1)
					lo, hi = append(lo, min(a, b)), append(hi, max(a, b))
					conditions = append(conditions, fmt.Sprintf("%s >= %d and %[1]s < %[3]d", axis.Name(), min(a, b), max(a, b)))
				}
				queries[i] = strings.Join(conditions, " and ")
			}
			all := dphist.Answers{Count: make([]float64, n), Low: make([]float64, n), High: make([]float64, n)}
			if err := r.SumRanges(t.Context(), all, lo, hi); err != nil {
				t.Fatal(err)
			}
			for i, query := range queries {
				// As text, NaN equals itself.
				got := dphist.Answer{Count: all.Count[i], Low: all.Low[i], High: all.High[i]}
				if want := must(r.Query(query)); fmt.Sprint(got) != fmt.Sprint(want) {
					t.Fatalf("%s: %v, want %v", query, got, want)
				}
			}
		}
	})
}

func TestWrongRangesAreRefused(t *testing.T) {
	r := publish(t, 1, make([]int64, 12), gridOf(3, 4), must(budget.ParseEpsilon("1")), nil)
	one := make([]float64, 1)
	for _, c := range []struct {
		dst    dphist.Answers
		lo, hi []int
		want   string
	}{
		{dphist.Answers{Count: one}, []int{0}, []int{1}, "need 2 bins"},
		{dphist.Answers{Count: one, Low: one}, []int{0, 0}, []int{1, 1}, "as much room"},
		{dphist.Answers{Count: one}, []int{0, 0}, []int{3, 5}, "to bin 5 on axis 1"},
		{dphist.Answers{Count: one}, []int{-1, 0}, []int{3, 4}, "from bin -1"},
		{dphist.Answers{Count: one}, []int{2, 0}, []int{1, 4}, "from bin 2 to bin 1"},
	} {
		if err := r.SumRanges(t.Context(), c.dst, c.lo, c.hi); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%v to %v: got %v, want %q", c.lo, c.hi, err, c.want)
		}
	}
}
