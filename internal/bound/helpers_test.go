package bound

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"testing"

	"github.com/dphist/dphist/internal/count"
	"github.com/dphist/dphist/noise"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// A row is in cell x, or in side cell ^x if x is negative. Its value is its own number.
type row struct {
	who    int
	x      int32
	weight int64
	number int
}

// A setting is a way of bounding. The person is an axis too, so each row that comes out names its own.
type setting struct {
	limits   Limits
	weighted bool
	values   int
	open     bool   // x is an open axis, which takes a word of its own
	route    string // streamed, held or parts
	threads  int
	seed     uint64
}

var routes = []string{"streamed", "held", "parts"}

// labels numbers the labels of x in the order of their arrival.
type labels struct {
	sync.Mutex
	met []string
}

func (l *labels) Label(_ int, bin int32) string {
	l.Lock()
	defer l.Unlock()
	return l.met[bin]
}

func (l *labels) Intern(_ int, label string) int32 {
	l.Lock()
	defer l.Unlock()
	if !slices.Contains(l.met, label) {
		l.met = append(l.met, label)
	}
	return int32(slices.Index(l.met, label))
}

func (s setting) layout() Layout {
	l := Layout{Shape: []int{1 << 16, 100}, Labels: new(labels), Weighted: s.weighted, Values: s.values, Keys: noise.NewUserKeys(&s.seed)}
	if s.open {
		l.Shape[1] = 0
	}
	return l
}

func (s setting) batch(l Layout, rows []row) *count.Batch {
	b := &count.Batch{Len: len(rows), Bins: make([][]int32, 2), Values: make([][]float64, s.values), NoUser: int64(len(rows))}
	for i, r := range rows {
		bin := r.x
		if s.open && bin >= 0 {
			bin = l.Labels.Intern(1, fmt.Sprint(bin))
		}
		b.Bins[0], b.Bins[1] = append(b.Bins[0], int32(r.who)), append(b.Bins[1], bin)
		if i == 0 || r.who != rows[i-1].who || r.number%37 == 0 { // a run may end anywhere
			b.Users, b.Runs = append(b.Users, l.Keys.ForName([]byte(strconv.Itoa(r.who)))), append(b.Runs, int32(i))
		}
		b.Side = append(b.Side, -1)
		if r.x < 0 {
			b.Side[len(b.Side)-1] = int32(r.who)*10 + ^r.x
		}
		if s.weighted {
			b.Weights = append(b.Weights, r.weight)
		}
		for v := range b.Values {
			b.Values[v] = append(b.Values[v], float64(r.number))
		}
	}
	b.Runs = append(b.Runs, int32(b.Len))
	if slices.Max(b.Side) < 0 {
		b.Side = nil
	}
	return b
}

const batchRows = 700

func (s setting) scan(l Layout, rows []row) Scan {
	return func(_ context.Context, newSink func() func(*count.Batch)) error {
		var running sync.WaitGroup
		for share := range slices.Chunk(rows, len(rows)/max(s.threads, 1)+1) {
			sink := newSink()
			running.Go(func() {
				for some := range slices.Chunk(share, batchRows) {
					sink(s.batch(l, some))
				}
			})
		}
		running.Wait()
		return nil
	}
}

// read returns the people, in one group or in several. A row's number picks its part.
func (s setting) read(t *testing.T, rows []row, limits Limits) (groups []*People) {
	l := s.layout()
	switch s.route {
	case "held":
		return []*People{must(Hold(t.Context(), s.scan(l, rows), l))}
	case "streamed":
		return []*People{must(Read(t.Context(), s.scan(l, rows), l, limits))}
	}
	var samples [2][][]byte
	for part := range 3 {
		own := slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return r.number%5%3 != part })
		l := s.layout()
		people := must(ReadPart(t.Context(), s.scan(l, own), l, limits, noise.NewUserKeys(new(s.seed+1+uint64(part)))))
		for group, sample := range people.Samples(len(samples)) {
			if sample != nil {
				samples[group] = append(samples[group], sample)
			}
		}
	}
	for _, group := range samples {
		groups = append(groups, must(Merge(s.layout(), limits, group)))
	}
	return groups
}

// bound returns the rows that each person keeps, and checks that they come together, once.
func (s setting) bound(t *testing.T, rows []row) (kept map[int][]row, loss Loss) {
	var mu sync.Mutex
	kept = map[int][]row{}
	for _, people := range s.read(t, rows, s.limits) {
		sink := func(b *count.Batch) {
			mu.Lock()
			defer mu.Unlock()
			start := 0
			for _, end := range b.Ends {
				own := s.rowsOf(people, b, start, int(end))
				for _, r := range own {
					if r.who != own[0].who || kept[r.who] != nil {
						t.Errorf("%+v: the rows of person %d are not together", s, r.who)
					}
				}
				if len(own) > 0 {
					kept[own[0].who] = own
				}
				start = int(end)
			}
			if start != b.Len {
				t.Errorf("%+v: the people of a batch end at row %d of %d", s, start, b.Len)
			}
		}
		loss.Add(must(people.Bound(t.Context(), s.limits, func() func(*count.Batch) { return sink })))
	}
	return kept, loss
}

func (s setting) rowsOf(p *People, b *count.Batch, start, end int) (rows []row) {
	for i := start; i < end; i++ {
		r := row{int(b.Bins[0][i]), b.Bins[1][i], b.Weight(i), -1}
		switch {
		case b.Side != nil && b.Side[i] >= 0:
			r.who, r.x = int(b.Side[i]/10), ^(b.Side[i] % 10)
		case s.open:
			r.x = int32(must(strconv.Atoi(p.labels.Label(1, r.x))))
		}
		if r.x >= 0 && len(b.Values) > 0 {
			r.number = int(b.Values[len(b.Values)-1][i])
		}
		rows = append(rows, r)
	}
	return rows
}

// randomRows interleaves people with from one row to hundreds.
func randomRows(rng *rand.Rand, weighted bool) []row {
	rows, cells, dirt := make([]row, 1500), 1+rng.Int32N(30), rng.Float64()
	for i := range rows {
		rows[i] = row{int(math.Pow(200, rng.Float64())), rng.Int32N(cells), 1, i}
		if rng.Float64() < dirt*dirt {
			rows[i].x = ^rng.Int32N(4)
		}
		if weighted {
			rows[i].weight = rng.Int64N(1 + rng.Int64N(12))
		}
	}
	return rows
}

// randomSetting has limits on each side of a person's own room.
func randomSetting(rng *rand.Rand) setting {
	some := func(values ...int64) int64 { return values[rng.IntN(len(values))] }
	return setting{
		limits:   Limits{MaxRows: some(0, 1, 2, 3, 7, 8, 9, 17, 1000), MaxCells: some(0, 0, 0, 1, 2, 5), Distinct: rng.IntN(4) == 0},
		weighted: rng.IntN(3) == 0, values: int(some(0, 0, 1, 4)), open: rng.IntN(3) == 0,
		route: routes[rng.IntN(3)], seed: rng.Uint64(),
	}
}

// byCell adds up rows by cell, and by side cell.
func byCell(rows []row) (cells, side map[int32]int64) {
	cells, side = map[int32]int64{}, map[int32]int64{}
	for _, r := range rows {
		if r.weight > 0 && r.x >= 0 {
			cells[r.x] += r.weight
		} else if r.weight > 0 {
			side[r.x] += r.weight
		}
	}
	return cells, side
}

func total(cells map[int32]int64) (sum int64) {
	for _, n := range cells {
		sum += n
	}
	return sum
}

func byPerson(rows []row) map[int][]row {
	people := map[int][]row{}
	for _, r := range rows {
		if r.weight > 0 {
			people[r.who] = append(people[r.who], r)
		}
	}
	return people
}
