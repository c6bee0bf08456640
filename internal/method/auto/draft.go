package auto

import (
	"cmp"
	"math"
	"slices"
	"sync/atomic"

	"github.com/dphist/dphist/internal/grid"
	"github.com/dphist/dphist/internal/scratch"
	"github.com/dphist/dphist/kernels"
)

// A draft holds the estimates of the cells while they are mended.
//
// A large table does not fit in a cache, so passes over it take most of the time. A change
// therefore waits for the next pass that reads the estimates, and is made tile by tile.
type draft struct {
	*workers
	level *level
	mean  []float64
	// pending brings at most a tile of estimates up to date. It may use spare, which is as long.
	pending func(mean, spare []float64, lo int)
}

// start sets the estimates.
func (d *draft) start(estimates source) {
	d.pending = func(mean, _ []float64, lo int) { estimates(mean, lo) }
}

// mostRoom returns the cap on a cell's room, which is otherwise its estimate.
func (d *draft) mostRoom() float64 {
	share := pick(len(varying(d.level.shape)) < ways, mostRoom, marginRoom)
	// Among few cells, there must be room for a few deviations of the total.
	return max(share, 4/math.Sqrt(float64(len(d.mean))))*math.Sqrt(d.level.variance()) + tiny
}

// A reading sets dst to what stands for the noisy counts of some cells, from lo on.
type reading func(dst, mean []float64, lo int)

// merge returns the mender of blocks of the cells. Unless read is nil, it takes the place of the noisy counts.
func (d *draft) merge(blocks *grid.Blocks, read reading) *mender {
	most, pending := float32(d.mostRoom()), d.pending
	sums, err := blocks.Fold(d.ctx, 4, func(lo, hi int, sums [][]float32, spare []float64) {
		mean, noisy := d.mean[lo:hi], d.level.noisy[lo:hi]
		if pending != nil {
			pending(mean, spare, lo)
		}
		if read != nil {
			noisy = spare
			read(noisy, mean, lo)
		}
		kernels.AddResiduals(sums[0], sums[1], sums[2], sums[3], mean, noisy, most)
	})
	d.pending, d.err = nil, cmp.Or(d.err, err)
	m := &mender{workers: d.workers, shape: blocks.Coarse, mean: sums[0], room: sums[1], noisy: sums[2], squares: sums[3], cells: len(d.mean)}
	kernels.Accumulate(m.noisy, m.mean)
	m.scatter = kernels.SumFloats(m.squares)
	return m
}

// A repair is a change to the table of some regular blocks.
type repair struct {
	blocks *grid.Blocks
	read   reading
	change func(*mender)
}

// repair makes some repairs in turn. Those whose blocks overlap in few pieces share a pass over the cells.
func (d *draft) repair(repairs []repair) {
	for len(repairs) > 0 {
		pieces, count := repairs[0].blocks, 1
		for ; count < len(repairs) && repairs[count].read == nil; count++ {
			finer := commonPieces(pieces, repairs[count].blocks)
			if grid.Size(finer.Coarse) > min(len(d.mean)/leastPiece, mostPieces) {
				break
			}
			pieces = finer
		}
		d.within(pieces, repairs[0].read, func(table *mender) {
			for _, r := range repairs[:count] {
				blocks, _ := pieces.Within(r.blocks)
				table.within(blocks, r.change)
			}
		})
		repairs = repairs[count:]
	}
}

// A shared pass must leave far less work than it saves.
const leastPiece, mostPieces = 48, 1 << 16

// commonPieces returns the largest regular blocks that nest in both a and b.
func commonPieces(a, b *grid.Blocks) *grid.Blocks {
	sides := make([]int, len(a.Fine))
	for axis := range sides {
		x, y := a.Cuts[axis].Step, b.Cuts[axis].Step
		if a.Coarse[axis] == 1 || b.Coarse[axis] == 1 {
			x, y = min(x, y), 0
		}
		for y > 0 {
			x, y = y, x%y
		}
		sides[axis] = x
	}
	return grid.Regular(a.Fine, sides)
}

// within lets change mend the table of some blocks, and passes what it did on to the cells.
func (d *draft) within(blocks *grid.Blocks, read reading, change func(*mender)) {
	table := d.merge(blocks, read)
	if table.scatter == 0 || d.err != nil {
		return
	}
	steps, even := table.moves(blocks, change)
	if steps == nil {
		return
	}
	most := d.mostRoom()
	d.pending = func(mean, spare []float64, lo int) {
		grid.Spread(blocks, spare, lo, steps)
		kernels.NudgeCapped(mean, spare, most)
		if even != nil {
			grid.Spread(blocks, spare, lo, even)
			kernels.Accumulate(mean, spare)
		}
	}
}

// finish makes the last change, and rounds the estimates to hundredths in a way that keeps their sums.
// It reports whether all are finite, which is cheap to see while they are in the cache.
func (d *draft) finish() (finite bool) {
	var faulty atomic.Bool
	d.runBy(len(d.mean), 2*grain, func(lo, hi int) {
		room := scratch.Borrow(grid.FoldTile)
		defer room.Release()
		var dropped float64
		for mean := range slices.Chunk(d.mean[lo:hi], grid.FoldTile) {
			if d.pending != nil {
				d.pending(mean, room.Floats()[:len(mean)], lo)
			}
			kernels.Hundredths(mean, &dropped)
			if sum := kernels.SumFloats(mean); math.IsNaN(sum) || math.IsInf(sum, 0) {
				faulty.Store(true)
			}
			lo += len(mean)
		}
	})
	return !faulty.Load()
}
