package auto

import (
	"math"
	"slices"

	"github.com/dphist/dphist/internal/grid"
	"github.com/dphist/dphist/internal/marginal/lattice"
	"github.com/dphist/dphist/kernels"
	"gonum.org/v1/gonum/floats"
)

// A mender takes the bias out of the long sums of a table.
//
// Shrinking leaves each cell a small bias, and in a sum the biases add up faster than noise
// does. So the sums over the parts of many partitions are compared with the noisy sums. If the
// estimate is right, the residuals are independent, and the square of their sum is about the
// sum of their squares. Any excess is bias, and is given back.
type mender struct {
	*workers
	shape       []int
	mean, noisy []float64
	// room is each entry's share of a correction: its estimate, up to about the size of the noise.
	room []float64
	// squares has the squared residuals of each entry's cells.
	squares []float64

	cells   int     // of the level
	scatter float64 // the sum of their squared residuals
	// leastSpread is a variance that the bias of any sum is taken to have, relative to its room.
	leastSpread float64
	last        bool // no later partition will mend these sums
	// A chain has weighed the long sums already, so only gaps that are too wide for chance are closed.
	chained bool
}

// mend mends the cells: their margins of one axis bin by bin, and all others in merged blocks.
// byGuess has the classes of the mixture, if that gave the prior, and chained says whether a
// chain gave the estimates.
func (p *plan) mend(cells *draft, merged *grid.Blocks, byGuess classing, chained bool) {
	shape, n := merged.Fine, len(cells.mean)
	var repairs []repair
	for a, bins := range slices.Backward(shape) {
		// The slices of a very long axis are thin, and are taken a few at a time.
		side := slices.Clone(shape)
		side[a] = ceilDiv(bins, max(mostTerms, n/thinSlice))
		if parts := ceilDiv(bins, side[a]); merged.Coarse[a] < parts && bins < n && n >= leastPart*parts {
			repairs = append(repairs, repair{grid.Regular(shape, side), nil, (*mender).giveBack})
		}
	}
	cells.repair(append(repairs, repair{merged, cells.level.bySign(byGuess), func(table *mender) {
		table.leastSpread, table.chained = leastSpread, chained
		table.mendMargins(p.ordered)
	}}))
}

// leastPart is the fewest cells whose noise adds up to one that is nearly normal.
const leastPart = 4

// merge returns the mender of blocks of m's entries.
func (m *mender) merge(blocks *grid.Blocks) *mender {
	table := *m
	table.shape = blocks.Coarse
	for _, values := range []*[]float64{&table.mean, &table.noisy, &table.room, &table.squares} {
		*values = gather(m.workers, blocks, *values)
	}
	return &table
}

// moves lets change mend m, whose entries are these blocks, and returns how the parts of each
// must move: by a step times their room, and by an even amount. Either is nil where all are 0.
//
// No part moves by more than its room. What is still missing then is too thin to have
// been seen in any one of them, and is spread evenly.
func (m *mender) moves(blocks *grid.Blocks, change func(*mender)) (steps, even []float64) {
	before, rooms := slices.Clone(m.mean), slices.Clone(m.room)
	change(m)
	if slices.Equal(before, m.mean) {
		return nil, nil
	}
	steps, even = before, rooms
	missing := false
	for i, room := range rooms {
		gap := m.mean[i] - before[i]
		steps[i], even[i] = gap/(room+tiny), 0
		if steps[i] > 1 {
			steps[i], even[i], missing = 1, gap-room, true
		} else if steps[i] < -1 {
			steps[i] = -1
		}
	}
	if !missing {
		return steps, nil
	}
	floats.Div(even, blocks.Sizes())
	return steps, even
}

// within lets change mend the table of some blocks, and passes what it did on to m.
func (m *mender) within(blocks *grid.Blocks, change func(*mender)) {
	if slices.Equal(blocks.Coarse, m.shape) {
		change(m)
		return
	}
	steps, even := m.merge(blocks).moves(blocks, change)
	if steps != nil {
		m.withParents(blocks, steps, func(lo, hi int, step []float64) { kernels.Nudge(m.mean[lo:hi], step, m.room[lo:], 0) })
	}
	if even != nil {
		m.withParents(blocks, even, func(lo, hi int, even []float64) {
			kernels.Accumulate(m.mean[lo:hi], even)
			kernels.Accumulate(m.room[lo:hi], even)
		})
	}
}

// mendMargins mends the total, and the margins of up to three axes from the coarsest on. Counts
// stop at zero, so the finer ones give more than they take, and the coarsest are mended again.
func (m *mender) mendMargins(ordered []bool) {
	axes, total := varying(m.shape), marginOn(m.shape)
	m.mend(total)
	for k := range min(ways, len(axes)) {
		for _, set := range lattice.Subsets(len(axes), k+1) {
			m.within(marginOn(m.shape, set.Shape(axes)...), func(margin *mender) { margin.mendScales(ordered) })
		}
	}
	m.mend(total)
	m.last = true
	for i := 0; len(axes) >= ways && i < len(axes); i++ {
		m.mend(marginOn(m.shape, axes[i]))
	}
}

// mendScales mends runs of bins on the ordered axes, from the longest to single bins.
func (m *mender) mendScales(ordered []bool) {
	longest := 1
	for a, n := range m.shape {
		longest = max(longest, pick(ordered[a], n, 1))
	}
	var sides [][]int
	for run := 1; run == 1 || run < longest; run *= 4 {
		side := make([]int, len(m.shape))
		for a, n := range m.shape {
			side[a] = pick(ordered[a], min(run, ceilDiv(n, 2)), 1)
		}
		sides = append(sides, side)
	}
	for _, side := range slices.Backward(sides) {
		m.mend(grid.Regular(m.shape, side))
	}
}

// mend mends the sums of one partition, unless its parts have too few cells.
func (m *mender) mend(parts *grid.Blocks) {
	if n := grid.Size(parts.Coarse); n == 1 || m.cells >= leastPart*n {
		m.within(parts, (*mender).giveBack)
	}
}

// giveBack moves each entry towards its noisy value, by as much as is likely to be bias.
//
// The biases are taken to be normal, with a variance that is learned, and that grows with an
// entry's room. As that may be wrong, no entry stays further from its noisy value than the
// greatest of so many residuals would by chance. A few entries say little of the variance, and stay nearer still.
func (m *mender) giveBack() {
	n := float64(len(m.mean))
	effects, variances, units := make([]float64, len(m.mean)), make([]float64, len(m.mean)), make([]float64, len(m.mean))
	for i, square := range m.squares {
		square += 2*m.scatter/float64(m.cells) + tiny // a few squares may all be small by chance
		units[i] = math.Sqrt(m.room[i] + tiny)
		effects[i], variances[i] = (m.noisy[i]-m.mean[i])/units[i], square/(units[i]*units[i])
	}
	spread := pick(m.chained, 0, spreadOf(effects, variances))
	chance, limit := 2*math.Log(n)+1, pick(m.chained, chainLimit, totalLimit)*math.Sqrt(n)
	if m.last {
		limit = min(limit, 1) // so that the error is at most √2 times the noise
	}
	for i, effect := range effects {
		spread := spread + m.leastSpread*m.room[i]
		z := math.Abs(effect)/math.Sqrt(variances[i]) + tiny
		back := max(spread/(spread+variances[i]), 1-chance/(z*z), 1-limit/z)
		move := back * effect * units[i]
		m.mean[i] = max(m.mean[i]+move, 0)
		m.room[i] = min(m.room[i]+max(move, 0), m.mean[i]+tiny) // a later partition may take it back
	}
}

// spreadOf returns the variance of greatest likelihood for effects that were seen with noise of these variances.
func spreadOf(effects, variances []float64) (spread float64) {
	for range 4 {
		var excess, sum float64
		for i, effect := range effects {
			precision := 1 / (spread + variances[i])
			excess += precision * precision * (effect*effect - variances[i])
			sum += precision * precision
		}
		if !(excess > 0) {
			return 0
		}
		spread = excess / sum
	}
	return spread
}
