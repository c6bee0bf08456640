package output

import (
	"bytes"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/dphist/dphist/domain"
	"github.com/dphist/dphist/internal/output/columnar"
	"github.com/dphist/dphist/internal/result"
	"github.com/parquet-go/parquet-go"
)

// kindsOfNumbers each take another way through the writers.
var kindsOfNumbers = []func(random *rand.Rand, row int) float64{
	func(random *rand.Rand, _ int) float64 { return float64(random.IntN(40) - 5) },
	func(random *rand.Rand, _ int) float64 { return math.Round(5000*random.NormFloat64()) / 100 },
	func(random *rand.Rand, _ int) float64 { return math.Round(math.Exp(12+4*random.NormFloat64())) / 100 },
	func(random *rand.Rand, _ int) float64 { return math.Ldexp(random.Float64()+1, random.IntN(200)-10) },
	func(_ *rand.Rand, row int) float64 { return 1 + float64(row/300)/7 },
	func(random *rand.Rand, _ int) float64 {
		return []float64{math.NaN(), -math.NaN(), 0.5, 0.25, 0.125}[random.IntN(5)]
	},
}

// randomTable has counts with no intervals, and a column of each kind.
func randomTable(random *rand.Rand, d *domain.Domain) *result.Table {
	table := &result.Table{Domain: d}
	for i, draw := range kindsOfNumbers {
		values := make([]float64, must(d.Cells()))
		for row := range values {
			values[row] = draw(random, row)
		}
		if i == 0 {
			table.Counts = values
		} else {
			table.Others = append(table.Others, result.Column{Name: fmt.Sprint("kind", i), Values: values})
		}
	}
	return table
}

func numberText(v float64) string {
	if math.IsNaN(v) {
		return ""
	}
	return strconv.FormatFloat(v+0, 'f', -1, 64)
}

// plainRecords works out a sheet's rows one field at a time.
func plainRecords(d *domain.Domain, tables []*result.Table) (records [][]string) {
	for _, table := range tables {
		for row := range table.Rows() {
			record := make([]string, len(d.Columns()))
			for _, c := range labelColumns(table.Domain) {
				record[slices.Index(d.Columns(), c.axis.Columns()[c.column])] = c.label(row)
			}
			record = append(record, numberText(table.Counts[row]), "", "")
			for _, c := range table.Others {
				record = append(record, numberText(c.Values[row]))
			}
			records = append(records, record)
		}
	}
	return records
}

// parquetRecords reads a file with the library's own reader.
func parquetRecords(t *testing.T, file []byte) (records [][]string) {
	t.Helper()
	reader, rows := parquet.NewReader(bytes.NewReader(file)), make([]parquet.Row, 1024)
	for {
		n, err := reader.ReadRows(rows)
		for _, row := range rows[:n] {
			record := make([]string, len(row))
			for i, v := range row {
				if v.Kind() == parquet.Double {
					record[i] = numberText(v.Double())
				} else if !v.IsNull() {
					record[i] = v.String()
				}
			}
			records = append(records, record)
		}
		if errors.Is(err, io.EOF) {
			return records
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}

func TestSheetsReadBackAsTheirTables(t *testing.T) {
	long := strings.Repeat("long ", 6)
	labelled := over("a="+long+"1,"+long+"12,b,"+strings.Repeat(long, 300)+"1", "x=0:70:0.5", "day=2024-01-01:2024-02-01:day")
	margin := func(axes ...int) *domain.Domain {
		var kept []*domain.Axis
		for _, axis := range axes {
			kept = append(kept, labelled.Axes()[axis])
		}
		return must(domain.New(kept...))
	}
	for name, domains := range map[string][]*domain.Domain{
		"a long array":  {must(domain.Grid(2, maxKeptLabels+5000))},
		"a long axis":   {over("x=-1000:32000:0.5")},
		"several":       {labelled, margin(0), margin(1, 2), margin(0, 2), margin(2)},
		"a single cell": {over("x=0:1")},
	} {
		random, tables := rand.New(rand.NewPCG(1, 2)), []*result.Table{}
		for _, d := range domains {
			tables = append(tables, randomTable(random, d))
		}
		sheet := Sheet{domains[0], tables[0], len(tables), func(_ context.Context, i int) (*result.Table, error) { return tables[i], nil }, true}
		var text, stored bytes.Buffer
		file, checksums, err := sheet.WriteParquet(t.Context(), &stored)
		if err := errors.Join(err, file.Close(), sheet.WriteCSV(t.Context(), &text)); err != nil {
			t.Fatal(err)
		}
		want := plainRecords(domains[0], tables)
		if got := must(csv.NewReader(&text).ReadAll()); !slices.EqualFunc(got[1:], want, slices.Equal) {
			t.Errorf("%s: the CSV differs", name)
		}
		if !slices.EqualFunc(parquetRecords(t, stored.Bytes()), want, slices.Equal) {
			t.Errorf("%s: the Parquet file differs", name)
		}
		back := must(columnar.Open(bytes.NewReader(stored.Bytes()), int64(stored.Len())))
		for column, checksum := range checksums {
			if columnar.Checksum(must(back.Numbers(t.Context(), column, len(want)))) != checksum {
				t.Errorf("%s: %s does not match its checksum", name, column)
			}
		}
	}
}
