package tabulate

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/dphist/dphist/domain"
	"github.com/dphist/dphist/internal/bound"
	"github.com/dphist/dphist/internal/count"
	"github.com/dphist/dphist/internal/rows"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func write(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func over(axes ...string) *domain.Domain {
	var parsed []*domain.Axis
	for _, text := range axes {
		parsed = append(parsed, must(domain.ParseAxis(text)))
	}
	return must(domain.New(parsed...))
}

// counts returns the cells, and then the side cells.
func counts(t *testing.T, table *Table, d *domain.Domain, limits bound.Limits) ([]int64, bound.Loss) {
	t.Helper()
	sum, loss, err := table.Accumulate(t.Context(), limits, func() count.Accumulator {
		return count.NewDense(d, rows.SideCells(d.Axes(), table.Options))
	})
	if err != nil {
		t.Fatal(err)
	}
	dense := sum.(*count.Dense)
	all := dense.Counts()
	for _, cell := range dense.Side() {
		all = append(all, cell.Count)
	}
	return all, loss
}

func seeded(path string, d *domain.Domain, opt rows.Options) *Table {
	return must(New(Request{Paths: []string{path}, Axes: d.Axes(), Options: opt, Seed: new(uint64(5))}))
}

func TestOneSeedGivesOneSampleInEveryFormat(t *testing.T) {
	type row struct {
		Number int64   `parquet:"number"`
		Float  float64 `parquet:"float"`
		Text   string  `parquet:"text,dict"`
		X      int64   `parquet:"x"`
	}
	rng, all, lines := rand.New(rand.NewPCG(2, 2)), []row{}, "number,x\n"
	for range 5000 {
		id := rng.Int64N(200)*1e5 - 3e5
		all = append(all, row{id, float64(id), fmt.Sprintf(" %09d", id), rng.Int64N(50)})
		lines += fmt.Sprintf("%d,%d\n", id, all[len(all)-1].X)
	}
	var file strings.Builder
	if err := parquet.Write(&file, all, parquet.MaxRowsPerRowGroup(700)); err != nil {
		t.Fatal(err)
	}
	d, limits := over("x=0:45"), bound.Limits{MaxRows: 3}
	want, _ := counts(t, seeded(write(t, "a.csv", lines), d, rows.Options{User: "number"}), d, limits)
	for _, user := range []string{"number", "float", "text"} {
		got, _ := counts(t, seeded(write(t, "a.parquet", file.String()), d, rows.Options{User: user}), d, limits)
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", user, got, want)
		}
	}
}

// Ids from 2⁶³ on, and below 0, are names. Each is still one person in all its types.
func TestWideIDsAreTheSamePeopleInEveryType(t *testing.T) {
	type row struct {
		Signed   int64  `parquet:"signed"`
		Unsigned uint64 `parquet:"unsigned"`
		X        int64  `parquet:"x"`
	}
	all, lines := []row{}, "signed,unsigned,x\n"
	for _, id := range []uint64{0, 1e18 - 1, 1e18, 1e18 + 1, 1<<63 - 2, 1<<63 - 1, 1 << 63, 1<<63 + 1, 1e19, 1<<64 - 2, 1<<64 - 1} {
		all, lines = append(all, row{int64(id), id, 0}), lines+fmt.Sprintf("%d,%d,0\n", int64(id), id)
	}
	var file strings.Builder
	if err := parquet.Write(&file, all); err != nil {
		t.Fatal(err)
	}
	d, paths := over("x=0:1"), []string{write(t, "a.csv", lines), write(t, "b.parquet", file.String())}
	for _, user := range []string{"signed", "unsigned"} {
		table := must(New(Request{Paths: paths, Axes: d.Axes(), Options: rows.Options{User: user}}))
		if sizes := must(table.Sizes(t.Context(), bound.Limits{})); len(sizes) != 1 || sizes[2] != int64(len(all)) {
			t.Errorf("%s: the sizes are %v", user, sizes)
		}
	}
}

func TestSpellingsOfOnePerson(t *testing.T) {
	long, d := strings.Repeat("a", 99), over("x=0:1")
	for ids, people := range map[string]int64{
		"1| 1 |01|1.0|+1|1e+00|１": 1, "100000|1e+05|1.0E5": 1, "-7|-07.0": 1, "|NA|NaN|null": 0,
		"Zoë|Zoe\u0308| Zoë": 1, "a1B|A1b": 2, "Ann@example.org|ann@EXAMPLE.org": 1,
		"1000000000000000000000|1e+21|01000000000000000000000": 1, "1e5|100000|0e12|0e13|0": 5, "1.1|1.10": 2,
		"123456789012|+123456789012|0000123456789012": 1, "12345678|12345678.0": 1, "1:|20|1/|0/": 4, "\xff|\xfe": 2,
		"9007199254740992|9007199254740993": 2, long + "b|" + long + "a": 2, "ab|ab\x00|\x00ab": 3,
	} {
		path := write(t, "p.csv", "user,x\n"+strings.ReplaceAll(ids, "|", ",0\n")+",0\n")
		if got, _ := counts(t, seeded(path, d, rows.Options{User: "user"}), d, bound.Limits{MaxRows: 1}); got[0] != people {
			t.Errorf("%q are %d people, want %d", ids, got[0], people)
		}
	}
}

// lastBatch is an accumulator that only looks.
type lastBatch struct {
	count.Accumulator
	rows []string
}

func (l *lastBatch) Shared() bool { return true }

func (l *lastBatch) Add(b *count.Batch) {
	l.rows = append(l.rows, fmt.Sprint(b.Bins, b.Values, b.Side, b.Ends))
}

func TestPlacedBinsAndValuesPassThroughTheBound(t *testing.T) {
	path := write(t, "v.csv", "user,x,y,z,pay\na,?,?,?,1\na,999999999,?,7,2.5\na,?,?,?,1\n")
	axes := append(over("x=0:1e9").Axes(), over("y=0:1e5", "z=0:1000").Axes()...)
	keepWithoutY := func(b *count.Batch) {
		for row := range b.Side {
			if b.Bins[0][row] >= 0 {
				b.Bins[1][row], b.Side[row] = 1e5, -1
			}
		}
	}
	table := must(New(Request{
		Paths: []string{path}, Axes: axes, Options: rows.Options{User: "user"}, Values: []string{"pay"},
		Place: keepWithoutY, Shape: []int{1e9, 1e5 + 1, 1000},
	}))
	got := new(lastBatch)
	_, _, err := table.Accumulate(t.Context(), bound.Limits{MaxRows: 2}, func() count.Accumulator { return got })
	if want := []string{"[[999999999 0] [100000 0] [7 0]] [[2.5 0]] [-1 2] [2]"}; err != nil || !slices.Equal(got.rows, want) {
		t.Errorf("got %q and %v, want %q", got.rows, err, want)
	}
}

func TestRowsAreReadOnce(t *testing.T) {
	d, path := over("x=0:1"), write(t, "v.csv", "user,x\na,0\na,0\na,0\n")
	held := seeded(path, d, rows.Options{User: "user"})
	if sizes := must(held.Sizes(t.Context(), bound.Limits{})); sizes.Over(2) != 1 || sizes.Over(3) != 0 {
		t.Errorf("the sizes are %v", sizes)
	}
	streamed, plain := seeded(path, d, rows.Options{User: "user"}), seeded(path, d, rows.Options{})
	counts(t, streamed, d, bound.Limits{MaxRows: 1})
	counts(t, plain, d, bound.Limits{})
	if err := os.Remove(path); err != nil {
		t.Fatal(err)
	}
	for most := int64(1); most <= 3; most++ {
		if got, _ := counts(t, held, d, bound.Limits{MaxRows: most}); got[0] != most {
			t.Errorf("%d rows were kept of at most %d", got[0], most)
		}
	}
	for table, limits := range map[*Table]bound.Limits{streamed: {MaxRows: 2}, plain: {}} {
		if _, _, err := table.Accumulate(t.Context(), limits, nil); !errors.Is(err, errRead) {
			t.Errorf("a second pass under %+v gave %v", limits, err)
		}
	}
}
