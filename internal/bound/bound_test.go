package bound

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/dphist/dphist/internal/count"
	"github.com/dphist/dphist/noise"
)

// checkPerson holds what one person keeps against the rules, and returns their loss.
func checkPerson(s setting, all, own, kept []row) (Loss, error) {
	most, mostCells := cmp.Or(s.limits.MaxRows, math.MaxInt32), cmp.Or(s.limits.MaxCells, math.MaxInt32)
	inCell := most
	if s.limits.Distinct {
		inCell = 1
	}
	hadCells, hadSide := byCell(own)
	cells, side := byCell(kept)
	var l1, l2, couldKeep, couldKeepSide int64
	for _, some := range []map[int32]int64{cells, side} {
		for x, n := range some {
			if n > hadCells[x]+hadSide[x] {
				return Loss{}, fmt.Errorf("has %d in cell %d, which is more than they had", n, x)
			}
			l1, l2 = l1+n, l2+n*n
		}
	}
	sensitivity, used := min(most, mostCells*inCell), int64(len(cells)+len(side))
	if l1 > sensitivity || l2 > inCell*sensitivity || used > mostCells {
		return Loss{}, fmt.Errorf("moves %d cells by %d, and by %d in squares", used, l1, l2)
	}
	for x := range cells {
		couldKeep += min(hadCells[x], inCell)
	}
	for x := range side {
		couldKeepSide += min(hadSide[x], inCell)
	}
	if l1 < most && (l1 != couldKeep+couldKeepSide || used != min(mostCells, int64(len(hadCells)+len(hadSide)))) {
		return Loss{}, fmt.Errorf("leaves a place free")
	}
	lost := len(cells) < len(hadCells) || total(cells) < couldKeep || !s.limits.Distinct && total(cells) < total(hadCells)
	if lost && len(side) > 0 {
		return Loss{}, fmt.Errorf("gives a side cell the place of a row with a cell")
	}
	seen := map[int]bool{}
	for _, r := range kept {
		if r.number < 0 {
			continue
		}
		if was := all[r.number]; seen[r.number] || was.who != r.who || was.x != r.x || was.weight < r.weight {
			return Loss{}, fmt.Errorf("has the value of row %+v in %+v", was, r)
		}
		seen[r.number] = true
	}
	loss := Loss{People: 1, Rows: total(hadCells), RowsCut: total(hadCells) - total(cells), SideRows: total(hadSide), SideRowsCut: total(hadSide) - total(side)}
	if lost {
		loss.PeopleCut = 1
	}
	return loss, nil
}

func TestEachPersonFillsTheirPlacesAndNoMore(t *testing.T) {
	for seed := range uint64(400) {
		rng := rand.New(rand.NewPCG(seed, 1))
		s := randomSetting(rng)
		s.threads = 1 + rng.IntN(3)
		rows := randomRows(rng, s.weighted)
		if seed%2 == 0 { // each person's rows lie together
			slices.SortStableFunc(rows, func(a, b row) int { return a.who - b.who })
			for i := range rows {
				rows[i].number = i
			}
		}
		kept, loss := s.bound(t, rows)
		want := Loss{NoUser: int64(len(rows))}
		for who, own := range byPerson(rows) {
			one, err := checkPerson(s, rows, own, kept[who])
			if err != nil {
				t.Fatalf("seed %d, %+v: person %d %v: %v of %v", seed, s, who, err, kept[who], own)
			}
			want.Add(one)
		}
		if loss != want {
			t.Fatalf("seed %d, %+v:\n got %+v\nwant %+v", seed, s, loss, want)
		}
	}
}

func TestRemovingPeopleChangesNobodyElse(t *testing.T) {
	for seed := range uint64(200) {
		rng := rand.New(rand.NewPCG(seed, 2))
		s := randomSetting(rng)
		rows := randomRows(rng, s.weighted)
		with, _ := s.bound(t, rows)
		if seed%2 == 0 { // nor does it matter whether a person's rows are adjacent
			slices.SortStableFunc(rows, func(a, b row) int { return a.who - b.who })
		}
		without, _ := s.bound(t, slices.DeleteFunc(rows, func(r row) bool { return r.who%7 == 1 }))
		for who, kept := range without {
			order := func(a, b row) int { return cmp.Or(int(a.x-b.x), a.number-b.number, int(a.weight-b.weight)) }
			slices.SortFunc(kept, order)
			slices.SortFunc(with[who], order)
			if !slices.Equal(kept, with[who]) {
				t.Fatalf("seed %d, %+v: person %d kept %v, and with others %v", seed, s, who, kept, with[who])
			}
		}
	}
}

// A size is what the bound then limits: those over a bound are those whom it cuts.
func TestSizesTellWhoABoundWillCut(t *testing.T) {
	for seed := range uint64(100) {
		rng := rand.New(rand.NewPCG(seed, 3))
		s := randomSetting(rng)
		s.limits.MaxRows, s.route = 0, []string{"held", "parts"}[seed%2]
		if s.limits.Distinct {
			s.limits.MaxCells = 0
		}
		rows, got, want := randomRows(rng, s.weighted), Sizes{}, Sizes{}
		for _, people := range s.read(t, rows, s.limits.ForSizes()) {
			got.Add(must(people.Sizes(t.Context(), s.limits)))
		}
		unbounded, _ := s.bound(t, rows)
		for _, kept := range unbounded {
			cells, _ := byCell(kept)
			want[total(cells)]++
		}
		if !maps.Equal(got, want) {
			t.Fatalf("seed %d, %+v:\n got %v\nwant %v", seed, s, got, want)
		}
		if s.limits.MaxCells == 0 {
			s.limits = s.limits.With(3)
			if _, loss := s.bound(t, rows); loss.PeopleCut != got.Over(3) {
				t.Fatalf("seed %d, %+v: %d people were cut, and %d are over", seed, s, loss.PeopleCut, got.Over(3))
			}
		}
	}
}

// Everybody has the same rows in the same order. A count varies no more than a Poisson one,
// unless said otherwise. One of the 1,500 passes 5.5 deviations with probability under 10⁻⁴.
func TestSamplesAreUniform(t *testing.T) {
	const people, cells = 600, 20
	weightOf := func(x int32) int64 { return 1 + int64(max(x, ^x)%4*2) }
	for _, c := range []struct {
		setting
		side bool // the rows are in three side cells, but for one
	}{
		{setting: setting{limits: Limits{MaxRows: 2}}},
		{setting: setting{limits: Limits{MaxRows: 9}}},
		{setting: setting{limits: Limits{MaxRows: 17}, values: 1}},
		{setting: setting{limits: Limits{MaxRows: 5}, weighted: true}},
		{setting: setting{limits: Limits{MaxCells: 3, Distinct: true}}},
		{setting: setting{limits: Limits{MaxRows: 3, Distinct: true}, weighted: true, open: true}},
		{setting: setting{limits: Limits{MaxRows: 2, MaxCells: 7}}},
		{setting: setting{limits: Limits{MaxRows: 4}, weighted: true}, side: true},
		{setting: setting{limits: Limits{MaxCells: 2, Distinct: true}}, side: true},
	} {
		for _, c.route = range routes {
			var rows []row
			chance, sum := map[int32]float64{}, 0.0
			for i := range people * cells {
				r := row{i % people, int32(i / people), 1, i / people}
				if c.side && r.x > 0 {
					r.x = ^(r.x % 3)
				}
				if c.weighted {
					r.weight = weightOf(r.x)
				}
				rows = append(rows, r)
				if r.who == 0 && c.limits.Distinct {
					chance[r.x] = 1
				} else if r.who == 0 {
					chance[r.x] += float64(r.weight)
				}
			}
			places := float64(cmp.Or(c.limits.MaxRows, c.limits.MaxCells))
			if c.side {
				delete(chance, 0)
				places--
			}
			for _, weight := range chance {
				sum += weight
			}
			kept, _ := c.bound(t, rows)
			times, side := byCell(slices.Concat(slices.Collect(maps.Values(kept))...))
			maps.Copy(times, side)
			for x, weight := range chance {
				if want := people * places * weight / sum; math.Abs(float64(times[x])-want) > 5.5*math.Sqrt(want) {
					t.Errorf("%+v: cell %d was kept %d times, want about %.0f", c, x, times[x], want)
				}
			}
		}
	}
}

// Of the 15 pairs of 6 rows, none may be favoured: a fresh seed would fail once in 10⁶.
func TestEveryPairOfRowsIsAsLikely(t *testing.T) {
	const people = 6000
	var rows []row
	for i := range 6 * people {
		rows = append(rows, row{i / 6, int32(i % 6), 1, i % 6})
	}
	for _, route := range routes {
		for _, limits := range []Limits{{MaxRows: 2}, {MaxCells: 2}} {
			kept, _ := setting{limits: limits, route: route}.bound(t, rows)
			pairs := map[int]float64{}
			for _, pair := range kept {
				pairs[1<<pair[0].x|1<<pair[1].x]++
			}
			for pair, n := range pairs {
				if mean := people / 15.0; len(pairs) != 15 || math.Abs(n-mean) > 6*math.Sqrt(mean) {
					t.Errorf("%s, %+v: %06b was kept %v times, want about %v", route, limits, pair, n, mean)
				}
			}
		}
	}
}

// The person's room outgrows many of the arena's blocks.
func TestOnePersonWithManyRows(t *testing.T) {
	rows := make([]row, 30_000)
	for i := range rows {
		rows[i] = row{i % 100 / 99, int32(i % 50), 1, i}
	}
	for _, route := range routes {
		for _, limits := range []Limits{{MaxRows: 20_000}, {MaxRows: 20_000, MaxCells: 45}} {
			s := setting{limits: limits, values: 1, route: route}
			kept, _ := s.bound(t, rows)
			for who, own := range byPerson(rows) {
				if _, err := checkPerson(s, rows, own, kept[who]); err != nil {
					t.Errorf("%+v: person %d %v", s, who, err)
				}
			}
		}
	}
}

func TestHugeWeightsAreSampledAtOnce(t *testing.T) {
	rows := []row{{1, 0, 6e10, 0}, {1, 1, 6e10, 1}, {1, 1, 6e10, 2}, {1, 1, 6e10, 3}}
	for _, route := range routes {
		kept, _ := setting{limits: Limits{MaxRows: 4e9}, weighted: true, route: route}.bound(t, rows)
		cells, _ := byCell(kept[1])
		if total(cells) != 4e9 || math.Abs(float64(cells[0])-1e9) > 2e5 { // the deviation is 27,400
			t.Errorf("%s: got %v", route, cells)
		}
	}
}

// These keys share one shard, a few places in its index and a few tags. Some differ only
// in A, and some only in B.
func TestPeopleWithSimilarKeysStayApart(t *testing.T) {
	const people = 300
	b := &count.Batch{Len: 3 * people, Bins: [][]int32{make([]int32, 3*people)}}
	for i := range b.Len {
		who := i % people
		b.Users = append(b.Users, noise.UserKey{A: uint64(who%3)<<31 | uint64(who%5*0x3fff) | uint64(who/15%2)<<40, B: uint64(who / 30)})
	}
	held := must(Hold(t.Context(), repeat(b, 1), Layout{Shape: []int{1}, Keys: noise.NewUserKeys(nil)}))
	if sizes := must(held.Sizes(t.Context(), Limits{})); !maps.Equal(sizes, Sizes{3: people}) {
		t.Errorf("got %v", sizes)
	}
}

func repeat(b *count.Batch, times int) Scan {
	return func(_ context.Context, newSink func() func(*count.Batch)) error {
		sink := newSink()
		b.Runs = b.Runs[:0]
		for row := range int32(b.Len + 1) {
			b.Runs = append(b.Runs, row)
		}
		for range times {
			sink(b)
		}
		return nil
	}
}

func TestMemoryForEachRow(t *testing.T) {
	const batches = 2000
	layout := Layout{Shape: []int{50}, Keys: noise.NewUserKeys(new(uint64(1)))}
	b := &count.Batch{Len: count.BatchRows, Bins: make([][]int32, 1)}
	for i := range b.Len {
		b.Bins[0], b.Users = append(b.Bins[0], int32(i%50)), append(b.Users, layout.Keys.ForName([]byte{byte(i % 201)}))
	}
	allocated := func(read func(Scan) (*People, error)) float64 {
		var before, between, after runtime.MemStats
		runtime.ReadMemStats(&before)
		must(read(repeat(b, batches/2)))
		runtime.ReadMemStats(&between)
		must(read(repeat(b, batches/2+batches)))
		runtime.ReadMemStats(&after)
		return (float64(after.TotalAlloc-between.TotalAlloc) - float64(between.TotalAlloc-before.TotalAlloc)) / (batches * count.BatchRows)
	}
	if bytes := allocated(func(scan Scan) (*People, error) { return Hold(t.Context(), scan, layout) }); bytes > 8.1 {
		t.Errorf("a held row takes %.2f bytes", bytes)
	}
	for _, limits := range []Limits{{MaxRows: 20}, {MaxRows: 20, MaxCells: 3}, {Distinct: true}} {
		if bytes := allocated(func(scan Scan) (*People, error) { return Read(t.Context(), scan, layout, limits) }); bytes > 0.05 {
			t.Errorf("%+v: a row that is not kept takes %.2f bytes", limits, bytes)
		}
	}
}

func TestADamagedSampleIsAnError(t *testing.T) {
	s := setting{limits: Limits{MaxRows: 5}, weighted: true, values: 1, open: true}
	l := s.layout()
	sample := must(Read(t.Context(), s.scan(l, []row{{1, 3, 2, 0}, {1, -1, 1, 1}}), l, s.limits)).Samples(1)[0]
	for n := 3; n < len(sample); n++ {
		if _, err := Merge(s.layout(), s.limits, [][]byte{sample[:n]}); err == nil {
			t.Errorf("the first %d of %d bytes were read", n, len(sample))
		}
	}
}

// Batches of lone rows take another road to the table than batches with longer runs.
func TestASampleIsTheSameHoweverRowsAreCutIntoRuns(t *testing.T) {
	for seed := range uint64(60) {
		rng := rand.New(rand.NewPCG(seed, 4))
		s := setting{limits: Limits{MaxRows: 1 + rng.Int64N(12), Distinct: seed%5 == 0}, route: routes[seed%3], seed: seed}
		var rows []row
		for batch := range 20 {
			longest := 1 + rng.IntN(2)*rng.IntN(9)
			for who := 0; len(rows) < batchRows*(batch+1); who = (who + 1 + rng.IntN(20)) % 300 {
				for range 1 + rng.IntN(longest) {
					rows = append(rows, row{who, rng.Int32N(100), 1, len(rows)})
				}
			}
		}
		mixed, _ := s.bound(t, rows)
		slices.SortStableFunc(rows, func(a, b row) int { return a.who - b.who })
		if together, _ := s.bound(t, rows); !maps.EqualFunc(mixed, together, slices.Equal) {
			t.Fatalf("seed %d, %+v: the samples differ", seed, s)
		}
	}
}
