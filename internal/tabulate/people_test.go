package tabulate

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/dphist/dphist/internal/bound"
	"github.com/dphist/dphist/internal/rows"
	"github.com/dphist/dphist/kernels/kernelstest"
)

// idKinds spell the id of person n in each of the ways that mean the same.
var idKinds = []func(n int) []string{
	func(n int) []string { return spell(n, "%d", "%09d", "%d.0", " %d", "+%d", "%017d", "%020d") },
	func(n int) []string { return spell(n, "99999999999%06d", "099999999999%06d", "99999999999%06d.0") },
	func(n int) []string {
		return spell(775_700+n, "9223372036854%06d", "09223372036854%06d", "+9223372036854%06d")
	},
	func(n int) []string { return spell(n+1, "-%d", "-0%d", "-%d.0") },
	func(n int) []string { return spell(n, "P%d", " P%d", "P%d\t", "Ｐ%d") },
	func(n int) []string { return spell(n, "p%d") },
	func(n int) []string { return spell(n, "user-%08x", "user-%08x ", "ｕser-%08x") },
	func(n int) []string { return spell(n, "%d-of-ward-7", " %d-of-ward-7") },
	func(n int) []string {
		return spell(n, "ann.%d@example.org", "Ann.%d@EXAMPLE.org", "ann.%d@example.org ")
	},
	func(n int) []string { return spell(n, "ann.%d@home") },
	func(n int) []string { return spell(n, "Ann.%d@home") },
	func(n int) []string { return spell(n, `say "%d", twice`, ` say "%d", twice`) },
	func(n int) []string {
		return spell(n, strings.Repeat("x", n%90)+"y%d", strings.Repeat("x", n%90)+"y%d ")
	},
	func(n int) []string {
		return spell(n, "0123abcd-4567-89ef-0a1b-%012x", "0123ABCD-4567-89EF-0A1B-%012X", "0123abcd456789ef0a1b%012x",
			"0123ABCD456789EF0A1B%012X", "{0123abcd-4567-89ef-0a1b-%012x}")
	},
}

func spell(n int, formats ...string) (ids []string) {
	for _, format := range formats {
		ids = append(ids, fmt.Sprintf(format, n))
	}
	return ids
}

// A visit has its person as an axis too, so that each count is of one person. Who is −1 for nobody.
type visit struct {
	ID   *string `parquet:"id"`
	Who  int     `parquet:"who"`
	Keep int     `parquet:"keep"`
}

// randomVisits has runs of all lengths. Its ids are of a few kinds, and now and then oddly spelled.
func randomVisits(rng *rand.Rand, people int) (visits []visit) {
	kinds, odd := rng.Perm(len(idKinds))[:1+rng.IntN(1+rng.IntN(len(idKinds)))], rng.Float64()*float64(rng.IntN(2))
	for longest := []int{1, 4, 40, 1500}[rng.IntN(4)]; len(visits) < 8000; {
		who := rng.IntN(1 + rng.IntN(people))
		ids := idKinds[kinds[who%len(kinds)]](who / len(kinds))
		for range 1 + rng.IntN(1+rng.IntN(longest)) {
			v := visit{&ids[0], who, min(rng.IntN(8), 1)}
			if rng.Float64() < odd {
				v.ID = &ids[rng.IntN(len(ids))]
			}
			if rng.Float64() < odd/20 {
				v.ID, v.Who = []*string{nil, new(""), new("NA"), new(" null")}[rng.IntN(4)], -1
			}
			visits = append(visits, v)
		}
	}
	return visits
}

// visitsAsText has the id last, where the line's end follows it.
func visitsAsText(rng *rand.Rand, visits []visit) string {
	text, end, quoted := []byte("who,keep,id\n"), []string{"\n", "\r\n"}[rng.IntN(2)], rng.IntN(3)
	for _, v := range visits {
		id := ""
		if v.ID != nil {
			id = *v.ID
		}
		if strings.Contains(id, `"`) || rng.IntN(2) < quoted {
			id = `"` + strings.ReplaceAll(id, `"`, `""`) + `"`
		}
		text = fmt.Appendf(text, "%d,%d,%s%s", v.Who, v.Keep, id, end)
	}
	return string(text)
}

// A person who was split would keep too many rows, and two who were merged too few.
func TestEachPersonKeepsTheirBoundHoweverTheyAreSpelled(t *testing.T) {
	const people = 3000
	d := over(fmt.Sprint("who=0:", people))
	for seed := range uint64(40) {
		rng := rand.New(rand.NewPCG(seed, 7))
		visits, limits := randomVisits(rng, people), bound.Limits{MaxRows: []int64{1, 2, 5, 7, 8, 30}[rng.IntN(6)]}
		opt := rows.Options{User: "id", Where: []string{"", "keep = 1"}[rng.IntN(2)]}
		had := map[int]int64{}
		for _, v := range visits {
			if opt.Where == "" || v.Keep == 1 {
				had[v.Who]++
			}
		}
		want := make([]int64, people)
		for who := range want {
			want[who] = min(had[who], limits.MaxRows)
		}
		var file strings.Builder
		if err := parquet.Write(&file, visits, parquet.MaxRowsPerRowGroup(3000)); err != nil {
			t.Fatal(err)
		}
		paths := []string{write(t, "v.csv", visitsAsText(rng, visits)), write(t, "v.parquet", file.String())}
		kernelstest.Each(t, func(t *testing.T) {
			for _, path := range paths {
				table := must(New(Request{Paths: []string{path}, Axes: d.Axes(), Options: opt}))
				if seed%3 == 0 {
					must(table.Sizes(t.Context(), bound.Limits{}))
				}
				if got, loss := counts(t, table, d, limits); !slices.Equal(got[:people], want) || loss.NoUser != had[-1] {
					t.Errorf("seed %d, %s: %d rows were kept of %d, with %+v", seed, path, sum(got), sum(want), loss)
				}
			}
		})
	}
}
