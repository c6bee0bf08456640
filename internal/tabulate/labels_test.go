package tabulate

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/dphist/dphist/domain"
	"github.com/dphist/dphist/internal/bound"
	"github.com/dphist/dphist/internal/count"
	"github.com/dphist/dphist/internal/rows"
)

// There are too many labels for a reader's cache, so most are coded in batches.
func TestManyOpenLabelsAgreeWithAMap(t *testing.T) {
	type row struct {
		Label string `parquet:"label"`
	}
	rng, want, unfit := rand.New(rand.NewPCG(3, 3)), map[string]int64{}, int64(0)
	all, text := []row{}, []byte("label,other\n")
	for range 60_000 {
		n := rng.IntN(20_000)
		label := fmt.Sprintf([]string{"a%d", "item %d", "é%d", strings.Repeat("z", 140) + "%d"}[n%4], n)
		spelled := []string{label, strings.ToUpper(label), " " + label}[rng.IntN(3)]
		if n%100 == 0 {
			spelled, unfit = strings.Repeat("x", n%200*3), unfit+1
		} else {
			want[label]++
		}
		all, text = append(all, row{spelled}), fmt.Appendf(text, "%s,1\n", spelled)
	}
	var file strings.Builder
	if err := parquet.Write(&file, all, parquet.MaxRowsPerRowGroup(20_000)); err != nil {
		t.Fatal(err)
	}
	d := over("label=*")
	for _, path := range []string{write(t, "a.csv", string(text)), write(t, "a.parquet", file.String())} {
		tally := domain.NewTally(d)
		table, open := must(New(Request{Paths: []string{path}, Axes: d.Axes(), Tally: tally})), count.NewOpen(tally, rows.SideCells(d.Axes(), rows.Options{}))
		if _, _, err := table.Accumulate(t.Context(), bound.Limits{}, func() count.Accumulator { return open }); err != nil {
			t.Fatal(err)
		}
		got, side := map[string]int64{}, int64(0)
		for cell, n := range tally.Counts() {
			got[tally.Labels(0).All()[tally.CellBin(cell, 0)]] = n
		}
		for _, cell := range open.Side() {
			side += cell.Count
		}
		if !maps.Equal(got, want) || side != unfit {
			t.Errorf("%s: got %d labels and %d unfit rows, want %d and %d", path, len(got), side, len(want), unfit)
		}
	}
}
