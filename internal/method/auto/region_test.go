package auto

import (
	"math"
	"math/rand/v2"
	"sync"
	"testing"

	"github.com/dphist/dphist/budget"
	"github.com/dphist/dphist/domain"
	"github.com/dphist/dphist/internal/grid"
	"github.com/dphist/dphist/internal/meter"
)

// A tally is the oracle's estimate of the cells of a block that are inside a region.
type tally struct{ count, variance, covariance float64 }

// blockByBlock returns the low or the high estimate of a region, and its variance. It goes up
// through every cell and every block, with no running sums and no geometry but ParentOf.
func blockByBlock(m *measurements, inside []bool, high bool) (count, variance float64) {
	type block struct {
		all, part      tally
		cells, covered int
	}
	cells := m.levels[len(m.levels)-1]
	blocks := make([]block, len(inside))
	for i := range blocks {
		blocks[i] = block{all: tally{cells.noisy[i], cells.variance(), cells.variance()}, cells: 1}
		if inside[i] {
			blocks[i].part, blocks[i].covered = blocks[i].all, 1
		}
	}
	plus := func(a, b tally) tally {
		return tally{a.count + b.count, a.variance + b.variance, a.covariance + b.covariance}
	}
	for depth := len(m.levels) - 1; ; depth-- {
		grouping := m.levels[depth].inParent
		parents := make([]block, grid.Size(grouping.Coarse))
		for i, b := range blocks {
			p := &parents[grouping.ParentOf(i)]
			*p = block{plus(p.all, b.all), plus(p.part, b.part), p.cells + b.cells, p.covered + b.covered}
		}
		if depth == 0 {
			return parents[0].part.count, parents[0].part.variance
		}
		blocks = parents
		l := m.levels[depth-1]
		for i := range blocks {
			b, y, noise := &blocks[i], l.noisy[i], l.variance()
			var all, part tally
			switch l.state[i] {
			case stopped:
				all.count, all.variance = l.meanBlurred(y)
				if high {
					part = tally{y + math.Exp(-max(float64(l.threshold)-y, 0)*l.own)/l.own, all.variance, all.variance}
				}
			case split:
				trust, both := ramp((y-float64(l.threshold))*l.own, 0, trustSpan), noise+b.all.variance
				gap := trust*(y-b.all.count) - pick(trust < 1, noise*l.own/trustSpan, 0)
				// The whole moves by −k and the part by h times the difference of the block from its children.
				k, h := trust*noise/both, trust*b.part.covariance/both
				all = tally{count: y - noise/both*gap, variance: (1-k)*(1-k)*noise + k*k*b.all.variance}
				part.count = b.part.count + b.part.covariance/both*gap
				part.variance = b.part.variance - 2*h*b.part.covariance + h*h*both
				part.covariance = k*b.part.covariance + h*(noise-k*both)
			}
			all.covariance = all.variance
			b.all, b.part = all, pick(b.covered == b.cells, all, pick(b.covered > 0, part, tally{}))
		}
	}
}

// randomRuns returns up to so many runs, whose ends are often those of blocks.
func randomRuns(rng *rand.Rand, n, most int) (runs []domain.Run) {
	step := 1 << (rng.IntN(2) * rng.IntN(7))
	for from := 0; from < n && len(runs) < most; {
		lo := from + rng.IntN(n-from)/step*step/most
		hi := min(lo+step*(1+rng.IntN(n/step/most+1)), n)
		runs, from = append(runs, domain.Run{Lo: lo, Hi: hi}), hi+1
	}
	return runs
}

// randomRegion returns a range, a box of many runs, or several boxes that share blocks.
func randomRegion(rng *rand.Rand, shape []int) (region domain.Region) {
	most, along := 1+rng.IntN(2)*rng.IntN(5), rng.IntN(len(shape))
	for from := 0; from < shape[along]; {
		box := make(domain.Box, len(shape))
		for a, n := range shape {
			box[a] = pick(rng.IntN(4) == 0, []domain.Run{{Hi: n}}, randomRuns(rng, n, most))
		}
		if from == 0 && rng.IntN(3) > 0 {
			return domain.Region{box}
		}
		box[along] = []domain.Run{{Lo: from, Hi: from + 1 + rng.IntN(shape[along]-from)}}
		region, from = append(region, box), box[along][0].Hi
	}
	return region
}

func cellsOf(region domain.Region, shape []int) []bool {
	inside := make([]bool, grid.Size(shape))
	var mark func(box domain.Box, a, at int)
	mark = func(box domain.Box, a, at int) {
		if a == len(shape) {
			inside[at] = true
			return
		}
		for _, run := range box[a] {
			for i := run.Lo; i < run.Hi; i++ {
				mark(box, a+1, at*shape[a]+i)
			}
		}
	}
	for _, box := range region {
		mark(box, 0, 0)
	}
	return inside
}

// unevenCounts are sparse, flat, a ramp or lumpy, at a random height.
func unevenCounts(rng *rand.Rand, cells int) []int64 {
	x, kind, height := make([]int64, cells), rng.IntN(4), 1<<rng.IntN(9)
	for i := range x {
		x[i] = int64([]int{rng.IntN(50) / 49 * height, height / 8, i * height / cells, i * 7 / cells % 3 * (i / 37 % 2) * rng.IntN(height)}[kind])
	}
	return x
}

func checkRegions(t *testing.T, rng *rand.Rand, m *measurements) {
	t.Helper()
	if len(m.levels) == 1 {
		return
	}
	iv := newIntervals(m, 0.95)
	for range 8 {
		region := randomRegion(rng, m.shape)
		if region.Cells() == 1 {
			continue
		}
		inside := cellsOf(region, m.shape)
		low, high := iv.sum(region)
		for end, got := range map[float64]float64{-1: low, 1: high} {
			count, variance := blockByBlock(m, inside, end > 0)
			width := iv.deviations*math.Sqrt(variance) + 0.5
			// The square root magnifies the rounding of a variance that should be 0.
			if want := count + end*width; !(math.Abs(got-want) <= 1e-9*math.Abs(count)+1e-4*(width+1/m.levels[0].own)) {
				t.Fatalf("%v of %v on %d levels: an end is %v, want %v", region, m.shape, len(m.levels), got, want)
			}
		}
	}
}

func TestIntervalsOfRegionsAreThoseFoundBlockByBlock(t *testing.T) {
	rng := rand.New(rand.NewPCG(6, 6))
	for i := range 200 { // hierarchies, and Gaussian noise
		d := randomDomain(rng)
		b := must(pick(i%3 == 0, budget.ParseRho, budget.ParseEpsilon)(pick(i%2 == 0, "0.05", "2")))
		checkRegions(t, rng, measureRanges(t, d, b, meter.Unit{MaxRows: 1}, unevenCounts(rng, must(d.Cells()))))
	}
	for range 200 { // layouts as deep as those of the largest tables
		shape := [][]int{{777}, {45, 70}, {1, 90, 3}, {19, 9, 21}, {9, 6, 11, 10}, {5, 4, 2, 7, 9}}[rng.IntN(6)]
		p := rangesPlan([]float64{0.01, 0.3, 5}[rng.IntN(3)], shape...)
		p.thin, p.full = nil, p.layOut(2+rng.IntN(3), rng.IntN(8), 1, 0.5)
		p.setThresholds(p.full, 30/p.epsilon)
		checkRegions(t, rng, measure(t, p, rng.Uint64(), unevenCounts(rng, grid.Size(shape))))
	}
}

func TestIntervalsOfCellsAreThoseOfTheBlocksAbove(t *testing.T) {
	rng := rand.New(rand.NewPCG(9, 9))
	for range 100 {
		d := randomDomain(rng)
		cells := must(d.Cells())
		m := measureRanges(t, d, must(budget.ParseEpsilon("0.3")), meter.Unit{MaxRows: 1}, unevenCounts(rng, cells))
		if len(m.levels) == 1 {
			continue
		}
		iv, from, last := newIntervals(m, 0.95), rng.IntN(cells), len(m.levels)-1
		low, high := make([]float64, cells-from), make([]float64, cells-from)
		iv.cells(low, high, from)
		for cell := from; cell < cells; cell++ {
			noisy := m.levels[last].noisy[cell]
			want := [2]float64{noisy - iv.reach[last], noisy + iv.reach[last]}
			for i, l := range m.levels {
				if block := l.blocks.ParentOf(cell); l.state[block] == stopped {
					want = [2]float64{0, l.noisy[block] + iv.reach[i]}
				}
			}
			if got := [2]float64{low[cell-from], high[cell-from]}; got != want {
				t.Fatalf("cell %d of %v is in %v, want %v", cell, m.shape, got, want)
			}
		}
	}
}

func TestAHugeCountLeavesOtherIntervalsAlone(t *testing.T) {
	p, x := rangesPlan(1, 100, 100), unevenCounts(rand.New(rand.NewPCG(7, 7)), 100*100)
	var ends [2][2]float64
	for i, count := range []int64{1000, 1 << 50} {
		x[0] = count
		ends[i][0], ends[i][1] = newIntervals(measure(t, p, 1, x), 0.95).sum(domain.Region{{{{Lo: 41, Hi: 77}}, {{Lo: 35, Hi: 99}}}})
	}
	if math.Abs(ends[0][0]-ends[1][0])+math.Abs(ends[0][1]-ends[1][1]) > 1e-6 {
		t.Errorf("%v became %v", ends[0], ends[1])
	}
}

func TestFirstQueriesMayComeAtOnce(t *testing.T) {
	rng, shape := rand.New(rand.NewPCG(8, 8)), []int{260, 250}
	m := measure(t, rangesPlan(1, shape...), 1, unevenCounts(rng, grid.Size(shape)))
	shared, alone := newIntervals(m, 0.95), newIntervals(m, 0.95)
	var queries sync.WaitGroup
	defer queries.Wait()
	for range 50 {
		region := randomRegion(rng, shape)
		wantLow, wantHigh := alone.sum(region)
		queries.Go(func() {
			if low, high := shared.sum(region); low != wantLow || high != wantHigh {
				t.Errorf("%v is in [%v, %v], want [%v, %v]", region, low, high, wantLow, wantHigh)
			}
		})
	}
}
