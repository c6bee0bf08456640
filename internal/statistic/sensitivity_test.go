package statistic

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/dphist/dphist/budget"
	"github.com/dphist/dphist/internal/meter"
	"github.com/dphist/dphist/noise"
	"pgregory.net/rapid"
)

var anyValue = rapid.OneOf(rapid.Float64Range(-600, 600), rapid.Float64(),
	rapid.SampledFrom([]float64{math.NaN(), -math.NaN(), math.Inf(1), math.Inf(-1), math.MaxFloat64, -3 << 51, 500, -500, 0}))

var anyRow = rapid.Custom(func(t *rapid.T) row {
	return row{rapid.Int32Range(0, 2).Draw(t, "cell"), anyValue.Draw(t, "x"), anyValue.Draw(t, "w")}
})

func anyLimits(t *rapid.T) string {
	low := rapid.SampledFrom([]float64{-1e15, -500, -0.3, 0, 1e-9, 17.25}).Draw(t, "low")
	return fmt.Sprintf("x=%v:%v", low, low+rapid.SampledFrom([]float64{1, 3.3, 500, 1e14}).Draw(t, "width"))
}

// exactly returns all that noise is added to.
func exactly(t *totals, isSum bool) (values []int64) {
	for _, p := range t.pairs {
		if isSum {
			p = pair{first: p.first - p.second}
		}
		values = append(values, p.first, p.second)
	}
	return append(values, t.missing)
}

// The sensitivity is read back from the noise's own scale, at a budget of 1, so this covers the whole chain.
func TestAPersonMovesTotalsByNoMoreThanTheNoiseHides(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		unit, o := eachRow, Options{Shares: map[string]string{"count": "0"}}
		isSum, gaussian := rapid.Bool().Draw(t, "sum"), rapid.Bool().Draw(t, "gaussian")
		if rapid.Bool().Draw(t, "user") {
			unit = meter.Unit{User: "id", MaxRows: rapid.Int64Range(2, 6).Draw(t, "rows")}
		}
		if rapid.Bool().Draw(t, "weighted") {
			o.Weight = "w=" + rapid.SampledFrom([]string{"0.7", "3", "500"}).Draw(t, "cap")
		}
		if o.Mean = []string{anyLimits(t)}; isSum {
			o.Sum, o.Mean = o.Mean, nil
		}
		if isSum && unit.User != "" {
			o.MaxTotal = rapid.SampledFrom([]string{"0.01", "7", "900", "1e15"}).Draw(t, "total")
		}
		b := epsilon("1")
		if gaussian {
			b = must(budget.ParseRho("0.5"))
		}
		p, person := newTrial(3, b, unit, o), rapid.SliceOfN(anyRow, 1, int(unit.MaxRows))
		others := rapid.SliceOfN(person, 0, 5).Draw(t, "others")
		before, after := p.add(others...).totals[0], p.add(append(others, person.Draw(t, "added"))...).totals[0]
		var l1, l2 float64
		for i, x := range exactly(after, isSum) {
			move := math.Abs(float64(x - exactly(before, isSum)[i]))
			l1, l2 = l1+move, math.Hypot(l2, move)
		}
		share := 1.0
		if unit.User != "" {
			share = 0.98 // the side cells have the rest
		}
		if scale := after.noise.Scale * (1 + 1e-12); gaussian && l2 > scale*math.Sqrt(share) || !gaussian && l1 > scale*share {
			t.Fatalf("the totals move by %v in L1 and %v in L2, under noise of scale %v", l1, l2, scale)
		}
	})
}

func TestARowMovesWeightedCountsByNoMoreThanItStandsFor(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		most := rapid.SampledFrom([]float64{1e-15, 0.004, 1.5, 99.99, 500, 123456.7, 1e15}).Draw(t, "cap")
		p := newTrial(3, epsilon("1"), eachRow, Options{Weight: fmt.Sprint("w=", most)})
		person := rapid.Custom(func(t *rapid.T) []row {
			r := anyRow.Draw(t, "row")
			r.w *= most / 500
			return []row{r}
		})
		others := rapid.SliceOfN(person, 0, 9).Draw(t, "others")
		before := p.weights.data(p.add(others...).totals[0], nil)
		after := p.weights.data(p.add(append(others, person.Draw(t, "added"))...).totals[0], nil)
		move := after.Side[0].Count - before.Side[0].Count
		for i, n := range after.Counts {
			move += max(n-before.Counts[i], before.Counts[i]-n)
		}
		if stated := p.counts.Manifest().Unit.Rows(); move > stated {
			t.Fatalf("the counts move by %d, and the method hides %d", move, stated)
		}
	})
}

func TestRunningSumsAgreeWithAddingEachRow(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := newTrial(3, epsilon("1"), eachRow, Options{Sum: []string{anyLimits(t)}, Mean: []string{anyLimits(t)}})
		all := rapid.SliceOfN(anyRow, 1, 30).Draw(t, "rows")
		quick, slow, b := p.add(all), p.add(), p.batch(all)
		b.Weights = slices.Repeat([]int64{1}, b.Len)
		slow.Add(b)
		for i := range quick.totals {
			if got, want := exactly(quick.totals[i], false), exactly(slow.totals[i], false); !slices.Equal(got, want) {
				t.Fatalf("statistic %d has %v, and row by row %v", i, got, want)
			}
		}
	})
}

func TestTotalsStopAtTheCeiling(t *testing.T) {
	for _, o := range []Options{{Sum: []string{"x=-9:9"}}, {Mean: []string{"x=-9:9"}}, {Sum: []string{"x=-9:9"}, MaxTotal: "20"}} {
		p := newTrial(2, epsilon("1"), meter.Unit{User: "id", MaxRows: 1, Counted: true}, o)
		a := p.add()
		for range 10 {
			b := p.batch([]row{{0, 9, 0}, {0, 9, 0}, {1, -9, 0}, {1, math.NaN(), 0}})
			b.Weights = slices.Repeat([]int64{1 << 40}, 4)
			a.Add(b)
		}
		if all := exactly(a.totals[0], false); slices.Min(all) < 0 || slices.Max(all) > ceiling || all[0] == 0 {
			t.Errorf("%+v has the totals %v", o, all)
		}
	}
}

// logOdds returns the log of each point's chance under the selection that a ranking lists.
func logOdds(r *ranking, p part, fraction float64, heaped bool, points []int64) (odds []float64) {
	r.score(p, fraction, heaped)
	top, sum := slices.Max(r.scores), 0.0
	for _, score := range r.scores {
		sum += math.Exp(r.rate * float64(score-top))
	}
	for _, point := range points {
		i := slices.IndexFunc(r.gaps, func(g gap) bool { return g.low <= point && point <= g.high })
		odds = append(odds, r.rate*float64(r.scores[i]-top)-math.Log(sum*float64(r.gaps[i].high-r.gaps[i].low+1)))
	}
	return odds
}

// The two inputs share the other rows' points, as the argument has them.
func TestARowMovesAQuantilesOddsByNoMoreThanEpsilon(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		budget := rapid.SampledFrom([]string{"0.0001", "1", "30"}).Draw(t, "epsilon")
		p := newTrial(1, epsilon(budget), eachRow, Options{Quantile: []string{"x=0:1"}, Shares: map[string]string{"count": "0"}})
		q, _ := p.statistics[0].mechanism.(*quantiles)
		step := rapid.OneOf(rapid.Uint32Range(0, 3), rapid.Uint32Range(0, quantileSteps))
		with := &ranking{rate: q.selector.Rate, draws: noise.NewUserKeys(new(uint64(1))).Draws()}
		whole := with.start(rapid.SliceOfN(step, 1, 200).Draw(t, "steps"), 0, quantileSteps)
		probes := []int64{whole.low, whole.high}
		for rank := range with.steps {
			if with.point(rank) > 0 && rank > 0 && with.steps[rank] == with.steps[rank-1] && rapid.IntRange(0, 3).Draw(t, "shared") == 0 {
				with.points[rank] = with.points[rank-1]
			}
			probes = append(probes, with.point(rank), min(with.point(rank)+1, whole.high))
		}
		gone, fewer := rapid.IntRange(0, whole.to-1).Draw(t, "removed"), whole
		without := &ranking{rate: with.rate, points: slices.Delete(slices.Clone(with.points), gone, gone+1)}
		without.steps = slices.Delete(slices.Clone(with.steps), gone, gone+1)
		fewer.to--
		fraction := rapid.Float64Range(0.001, 0.999).Draw(t, "fraction")
		heaped := rapid.Bool().Draw(t, "heaped")
		before, after := logOdds(without, fewer, fraction, heaped, probes), logOdds(with, whole, fraction, heaped, probes)
		limit, _ := epsilon(budget).Epsilon().Float64()
		for i := range probes {
			if !(math.Abs(before[i]-after[i]) <= limit) {
				t.Fatalf("the log odds of point %d go from %v to %v", probes[i], before[i], after[i])
			}
		}
	})
}

func TestAPersonMovesTheOctavesByNoMoreThanTheNoiseHides(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		x, unit := []string{"x"}, meter.Unit{User: "id", MaxRows: rapid.Int64Range(1, 4).Draw(t, "rows")}
		o := rapid.SampledFrom([]Options{{Sum: x}, {Sum: x, Weight: "w=9"}, {Mean: x}, {Quantile: x}}).Draw(t, "options")
		p := newTrial(3, epsilon("1"), unit, o)
		s, person := p.statistics[0], rapid.SliceOfN(anyRow, 1, 6) // a search may read rows that have no bound yet
		s.Low, s.High = -maxLimit, maxLimit
		others := rapid.SliceOfN(person, 0, 5).Draw(t, "others")
		before := s.search.countPeople(s.spec, slices.Values(p.add(others...).held))
		var move float64
		for j, n := range s.search.countPeople(s.spec, slices.Values(p.add(append(others, person.Draw(t, "added"))...).held)) {
			move += math.Abs(float64(n - before[j]))
		}
		if spent := move / s.search.noise.Scale; spent > 0.08+1e-12 { // a tenth of four fifths
			t.Fatalf("the octaves move by %v, which costs %v", move, spent)
		}
	})
}

func TestAPersonMovesTheTieTestByNoMoreThanTheNoiseHides(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		o := Options{Mean: []string{anyLimits(t)}}
		p := newTrial(3, epsilon("1"), meter.Unit{User: "id", MaxRows: 4}, o.Under(boundOf(4, 1)))
		s, person, groups := p.statistics[0], rapid.SliceOfN(anyRow, 1, 70), rapid.IntRange(2, 5).Draw(t, "groups")
		others := rapid.SliceOfN(person, 0, 5).Draw(t, "others")
		before := s.pairsByGroup(slices.Values(p.add(others...).held), groups)
		var move float64
		for j, n := range s.pairsByGroup(slices.Values(p.add(append(others, person.Draw(t, "added"))...).held), groups) {
			move += math.Abs(float64(n - before[j]))
		}
		if spent := move / s.sampling.tie.noise.Scale; spent > 0.048+1e-12 { // 6% of four fifths
			t.Fatalf("the pairs move by %v, which costs %v", move, spent)
		}
	})
}
