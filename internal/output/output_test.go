package output

import (
	"bytes"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/dphist/dphist/domain"
	"github.com/dphist/dphist/internal/output/columnar"
	"github.com/dphist/dphist/internal/result"
	"github.com/parquet-go/parquet-go"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func over(axes ...string) *domain.Domain {
	var parsed []*domain.Axis
	for _, axis := range axes {
		parsed = append(parsed, must(domain.ParseAxis(axis)))
	}
	return must(domain.New(parsed...))
}

func TestNumbersAreRoundedForAPerson(t *testing.T) {
	for v, want := range map[float64]string{-0.001: "0", 1.356: "1.36", 20: "20", 99.97: "100", -1234567.8: "-1,234,568"} {
		if got := Rounded(v); got != want {
			t.Errorf("%v shows as %s", v, got)
		}
	}
}

func TestATableOfAnyColumnsIsWrittenAlikeInEachFormat(t *testing.T) {
	means := []float64{1.5, math.NaN(), -2}
	table := &result.Table{Domain: over("Pay_P50=a,b,c"), Others: []result.Column{
		{Name: "pay_mean", Values: means, Low: "pay_mean_low", High: "pay_mean_high", Intervals: func(low, high []float64, from int) {
			for i := range low {
				low[i], high[i] = means[from+i]-1, means[from+i]+1
			}
		}},
		{Name: "pay_p50", Values: []float64{7, 8, 9}},
	}}
	var csv, text, stored bytes.Buffer
	sheet := TableSheet(table)
	file, checksums, err := sheet.WriteParquet(t.Context(), &stored)
	for _, err := range []error{err, file.Close(), sheet.WriteCSV(t.Context(), &csv), sheet.WriteText(t.Context(), &text, Terminal{})} {
		if err != nil {
			t.Fatal(err)
		}
	}
	const want = "Pay_P50_bin,pay_mean,pay_mean_low,pay_mean_high,pay_p50\na,1.5,0.5,2.5,7\nb,,,,8\nc,-2,-3,-1,9\n"
	if csv.String() != want || !slices.Equal(strings.Fields(text.String()), strings.Fields(strings.ReplaceAll(want, ",", " "))) {
		t.Errorf("got\n%s\n%s", &csv, &text)
	}
	back := must(columnar.Open(bytes.NewReader(stored.Bytes()), int64(stored.Len())))
	for _, name := range table.Names() {
		got, want := must(back.Numbers(t.Context(), name, 3)), make([]float64, 3)
		table.Fill(want, name, 0)
		if slices.Compare(got, want) != 0 || columnar.Checksum(got) != checksums[name] {
			t.Errorf("%s is %v, and was %v", name, got, want)
		}
	}
}

func TestATerminalIsShownAllOfAFreshRelease(t *testing.T) {
	const cells = rowsAPage + 200
	table := &result.Table{Domain: over("x=0:" + strconv.Itoa(cells)), Counts: slices.Repeat([]float64{5}, cells)}
	for whole, want := range map[bool]int{true: 1 + cells, false: 2 + shownRows} {
		var text strings.Builder
		if err := TableSheet(table).WriteText(t.Context(), &text, Terminal{Width: 60, Whole: whole}); err != nil {
			t.Fatal(err)
		}
		lines := strings.Split(strings.TrimSpace(text.String()), "\n")
		if len(lines) != want || !strings.Contains(lines[want-1], "█") || strings.Contains(text.String(), "16,524 more cells") == whole {
			t.Errorf("whole is %v: %d lines, the last being %q", whole, len(lines), lines[len(lines)-1])
		}
	}
}

// givenBatches has a column of bins for each batch and axis.
type givenBatches [][][]int32

func (g givenBatches) BatchLen(batch int64) int {
	if batch >= int64(len(g)) {
		return 0
	}
	return len(g[batch][0])
}

func (g givenBatches) Fill(columns [][]int32, batch int64) {
	for axis, column := range columns {
		copy(column, g[batch][axis])
	}
}

func TestRowsOfLabelsKeepTheirEmptyValues(t *testing.T) {
	rows := func(d *domain.Domain) Rows { return Rows{d, givenBatches{{{1, -1}, {0, 1}}, {{-1}, {-1}}}} }
	both := over("sex=F,=M", "age=0:20:10")
	for d, want := range map[*domain.Domain]string{
		both:            "sex,age\n'=M,\"[0,10)\"\n,\"[10,20)\"\n,\n",
		over("sex=F,M"): "sex\nM\n\"\"\n\"\"\n",
	} {
		var text strings.Builder
		if err := rows(d).WriteCSV(t.Context(), &text); err != nil || text.String() != want {
			t.Errorf("got %q and %v", &text, err)
		}
	}
	var file bytes.Buffer
	if err := rows(both).WriteParquet(t.Context(), &file); err != nil {
		t.Fatal(err)
	}
	type row struct {
		Sex *string `parquet:"sex"`
		Age *string `parquet:"age"`
	}
	got := must(parquet.Read[row](bytes.NewReader(file.Bytes()), int64(file.Len())))
	if len(got) != 3 || *got[0].Sex != "=M" || got[1].Sex != nil || *got[1].Age != "[10,20)" || got[2] != (row{}) {
		t.Errorf("got %v", got)
	}
}
