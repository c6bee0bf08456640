package statistic

import (
	"math"
	"slices"
	"testing"

	"github.com/dphist/dphist/internal/meter"
	"github.com/dphist/dphist/noise"
	"gonum.org/v1/gonum/floats"
)

// Each count is binomial with a deviation of 31, so one is off by 160 about once in 10⁶ runs.
func TestASampleIsUniformAndWithinItsBound(t *testing.T) {
	const people = 4000
	o := Options{Mean: []string{"x=0:9"}, Weight: "w=9"}
	p := newTrial(5, epsilon("1"), meter.Unit{User: "id", MaxRows: 5}, o.Under(boundOf(5, 1)))
	five := []row{{0, 0, 5}, {1, 1, 6}, {2, 2, 7}, {3, 3, 8}, {4, 4, 9}}
	held := p.add(append(slices.Repeat([][]row{five}, people), five[:1])...).held
	s := p.statistics[0]
	sample := s.sample(slices.Values(held), 2, noise.NewUserKeys(nil))
	pass := func() (times [5]float64) {
		for kept := range sample {
			for start, end := range kept.people() {
				if end-start > 2 {
					t.Fatalf("a person kept %d rows", end-start)
				}
			}
			for i, cell := range kept.cells {
				times[cell]++
				if got := (row{cell, kept.values[s.value][i], kept.values[s.weight][i]}); got != five[cell] {
					t.Fatalf("the sample has the row %v", got)
				}
			}
		}
		return times
	}
	times := pass()
	if again := pass(); again != times || floats.Sum(times[:]) != 2*people+1 {
		t.Fatalf("the rows were kept %v times, and on a second pass %v", times, again)
	}
	if slices.Min(times[:]) < 0.4*people-160 || slices.Max(times[:]) > 0.4*people+160 {
		t.Errorf("the five rows were kept %v times", times)
	}
}

func TestEachStatisticHasABoundOfItsOwn(t *testing.T) {
	const cells, bound = 10, 40
	people := slices.Concat(sales(6000, 2, cells), sales(50, bound, cells))
	heavy := slices.Repeat([]row{{0, 1, 0}}, 3*bound)
	x := []string{"x=0:200"}
	o := Options{Sum: x, Mean: x, Quantile: x}
	publish := func(budget string, o Options, people [][]row) *Result {
		p := newTrial(cells, epsilon(budget), meter.Unit{User: "id", MaxRows: bound}, o)
		bounded, all := p.add(append(people, heavy[:bound])...), p.add(append(people, heavy)...)
		return must(p.PublishWithAll(t.Context(), p.meter.Start(new(uint64(1))), bounded, all))
	}
	under := o.Under(boundOf(bound, 1, people...))
	own, declared := publish("1", under, people), publish("1", o, people)
	for i := 1; i < 3; i++ {
		if rows := own.Statistics[i].MaxRows; rows < 2 || rows > 5 || declared.Statistics[i].MaxRows != 0 {
			t.Errorf("the table has %v, and under a declared bound %v", own.Statistics[i], declared.Statistics[i])
		}
	}
	if ratio := own.measurements[1].Noise.Scale / declared.measurements[1].Noise.Scale * bound / float64(own.Statistics[1].MaxRows); math.Abs(ratio*(1-0.06)-1) > 1e-9 { // the share of the tie test
		t.Errorf("for each row that is kept, the mean has %v times the noise", ratio)
	}
	slices.Reverse(people)
	if got, want := text(cellsOf(publish("1", under, people))), text(cellsOf(own)); got != want {
		t.Errorf("in another order the people give\n%snot\n%s", got, want)
	}
	sums := func(o Options) float64 { return floats.Sum(columnOf(t, cellsOf(publish("1e9", o, people)), "x_sum")) }
	if more := sums(under) - sums(o); math.Abs(more-2*bound) > 1e-3 {
		t.Errorf("the rows past the chosen bound add %v to the sum", more)
	}
}

// The two tables have the same sizes. The seeds are fixed.
func TestValuesThatAreTiedToTheRowsGetALargerSample(t *testing.T) {
	o := Options{Mean: []string{"x=0:100"}}
	samples := func(slope float64) (rows []int64, warned int) {
		var people [][]row
		for rank := range int32(10_000) {
			size := min(math.Pow(10_000/float64(rank+1), 1/1.2), 500)
			people = append(people, slices.Repeat([]row{{rank % 2, 30 + slope*math.Log(size), 0}}, int(size)))
		}
		for seed := range uint64(21) {
			p := newTrial(2, epsilon("1"), meter.Unit{User: "id", MaxRows: 500}, o.Under(boundOf(500, 100+seed, people...)))
			s := p.publish(p.add(people...), seed).Statistics[0]
			rows = append(rows, s.MaxRows)
			if s.RowsCut.Large {
				warned++
			}
		}
		slices.Sort(rows)
		return rows, warned
	}
	tied, warned := samples(10)
	free, falsely := samples(0)
	if tied[10] < 2*free[10] || warned < 11 || falsely > 1 {
		t.Errorf("with a tie the samples are %v, with %d warnings, and without it %v, with %d", tied, warned, free, falsely)
	}
}

// The frequent visitors have three quarters of the rows, and are too few for the test of a tie to be sure of. The seeds are fixed.
func TestLimitsKeepTheValuesOfAFewWithMostOfTheRows(t *testing.T) {
	o := Options{Mean: []string{"x"}}
	var people [][]row
	for person := range int32(20_000) {
		own := slices.Repeat([]row{{person % 4, 60, 0}}, 1+int(person/4%2))
		if person < 600 {
			own = slices.Repeat([]row{{person % 4, 120, 0}}, 156)
		}
		people = append(people, own)
	}
	p := newTrial(4, epsilon("0.35"), meter.Unit{User: "id", MaxRows: 185}, o.Under(boundOf(185, 1, people...)))
	a, sampled := p.add(people...), 0
	for seed := range uint64(30) {
		if s := p.publish(a, seed).Statistics[0]; s.MaxRows > 50 {
			sampled++
			if s.High < 120 {
				t.Errorf("seed %d: the table has %v", seed, s)
			}
		}
	}
	if sampled < 15 {
		t.Errorf("only %d samples took in the frequent visitors", sampled)
	}
}

func TestRowsAreHeldOnce(t *testing.T) {
	x := []string{"x"}
	o := Options{Sum: x, Mean: x, Quantile: x}
	p := newTrial(10, epsilon("1"), meter.Unit{User: "id", MaxRows: 5}, o.Under(boundOf(5, 1)))
	if holds := p.NewBoundedAccumulator(nil, nil).(*accumulator).holds; slices.Contains(holds, true) {
		t.Errorf("beside all the rows, the bounded ones hold the columns %v", holds)
	}
}
