package output_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/dphist/dphist/domain"
	"github.com/dphist/dphist/internal/output"
	"github.com/dphist/dphist/internal/result"
)

func printed(t *testing.T, l output.Listing) string {
	var text strings.Builder
	if err := l.WriteText(&text); err != nil {
		t.Fatal(err)
	}
	return strings.Join(strings.Fields(text.String()), " ")
}

func TestANarrowIntervalKeepsItsDigits(t *testing.T) {
	for want, numbers := range map[string][]float64{
		"share low high 0.2459 0.2442 0.2476":                           {0.24591, 0.24419, 0.24762},
		"pay_mean pay_mean_low pay_mean_high 1,234.5 1,234.18 1,234.82": {1234.5, 1234.183, 1234.817},
		"count low high 1,863 1,848 1,877":                              {1862.56, 1848.17, 1876.98},
	} {
		l := output.Listing{Header: strings.Fields(want)[:3], Rows: []output.Row{{Numbers: numbers}}}
		if got := printed(t, l); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAQuantileHasNoColumnsForAnInterval(t *testing.T) {
	others := []result.Value{{Name: "p50", Value: 7, Low: math.NaN(), High: math.NaN()}, {Name: "sum", Value: 20, Low: 10, High: 30}}
	got := printed(t, output.Answers([]string{"all"}, []result.Answer{{Count: 2, Low: 1, High: 3, Others: others}}))
	if want := "query count low high p50 sum sum_low sum_high all 2 1 3 7 20 10 30"; got != want {
		t.Errorf("got %s", got)
	}
}

func TestABucketsCountHasNoRoundingErrors(t *testing.T) {
	const cells = 300_000
	grid, err := domain.Grid(cells)
	if err != nil {
		t.Fatal(err)
	}
	table := &result.Table{Domain: grid, Counts: slices.Repeat([]float64{48.3818}, cells), Bucket: make([]int32, cells)}
	if got := output.Buckets(table).Rows[0].Numbers[1]; got != 14_514_540 {
		t.Errorf("the bucket holds %v", got)
	}
}
