package marginal

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/dphist/dphist"
	"github.com/dphist/dphist/threads"
)

const (
	blockRows = 1 << 17 // rows that wait to be tallied together
	// A row of this weight or more bypasses the sheets, so a block weighs under 2³¹.
	heavyRow = 1 << 14
)

// A Counter counts rows into all the tables that a plan measures, on all cores,
// in memory that does not grow with the rows. Its counts are true, and private.
// It is safe for concurrent use. After an error it returns only that error.
type Counter struct {
	plan *Plan

	mu     sync.Mutex
	counts []int64
	total  int64 // the weight of all rows, which stops just above the limit
	err    error

	sheets  []sheet
	large   []int // the tables that no sheet holds
	block   block
	held    []block // full ones, which wait only for a device
	tallied int64   // the weight held or in the sheets, which take up to 2³² − 1

	fromDevice   []uint32
	deviceFailed bool
}

// A block is rows that wait, column by column.
type block struct {
	rows    int
	bins    [][]uint16 // for each axis that some sheet has
	axes    []int      // those axes
	weights []uint32   // nil while all are 1
}

// NewCounter returns an empty counter.
func (p *Plan) NewCounter() *Counter {
	c := &Counter{plan: p, counts: make([]int64, p.cells())}
	c.sheets, c.large = packSheets(p.basis.Shape, p.strategy.measures)
	c.block.bins = make([][]uint16, len(p.basis.Shape))
	for _, s := range c.sheets {
		c.block.axes = append(c.block.axes, s.axes...)
	}
	slices.Sort(c.block.axes)
	c.block.axes = slices.Compact(c.block.axes)
	return c
}

// Add counts a batch of rows, which it does not keep. bins has a column for each
// axis of the domain, with each row's bin. weights says how many rows each stands
// for, or is nil for 1 each. Rows that fit no bin belong in the side cells.
func (c *Counter) Add(ctx context.Context, bins [][]int32, weights []int64) error {
	err := c.checkBatch(bins, weights)
	return c.update(func() error {
		for from := 0; err == nil && from < len(bins[0]); {
			to := min(len(bins[0]), from+blockRows-c.block.rows)
			if err = c.take(ctx, bins, weights, from, to); err == nil && c.block.rows == blockRows {
				err = c.tally(ctx)
			}
			from = to
		}
		return err
	})
}

// Merge adds the [Counter.Counts] of another counter of the same plan. As plans
// repeat, that counter may be in another process.
func (c *Counter) Merge(ctx context.Context, counts []int64) error {
	return c.update(func() error {
		if err := c.plan.checkCounts(ctx, counts); err != nil {
			return err
		}
		for _, count := range c.plan.table(counts, 0) {
			c.weigh(count)
		}
		for i, count := range counts {
			c.counts[i] += count
		}
		return nil
	})
}

// Counts returns the measured tables end to end, for [Plan.Publish] or
// [Counter.Merge]. They are valid until more is added.
func (c *Counter) Counts(ctx context.Context) ([]int64, error) {
	err := c.update(func() error {
		if c.total > dphist.MaxTotal {
			return dphist.CheckCounts(ctx, []int64{c.total})
		}
		if err := c.tally(ctx); err != nil {
			return err
		}
		return c.drain(ctx)
	})
	if err != nil {
		return nil, err
	}
	return c.counts, nil
}

// update remembers a failure, which may have left a row in some tables only.
func (c *Counter) update(change func() error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.err == nil {
		c.err = change()
	}
	return c.err
}

func (c *Counter) weigh(weight int64) { c.total = min(c.total+weight, dphist.MaxTotal+1) }

func (c *Counter) checkBatch(bins [][]int32, weights []int64) error {
	shape := c.plan.basis.Shape
	if len(bins) != len(shape) {
		return fmt.Errorf("the domain has %d axes, but the batch has %d columns", len(shape), len(bins))
	}
	for axis, column := range bins {
		if len(column) != len(bins[0]) || weights != nil && len(weights) != len(column) {
			return errors.New("the columns of a batch differ in length")
		}
		signs, last := int32(0), int32(shape[axis]-1)
		for _, bin := range column {
			signs |= bin | (last - bin)
		}
		if signs < 0 {
			return fmt.Errorf("a bin of %s is not from 0 to %d", c.plan.manifest.Domain.Axes()[axis].Name(), last)
		}
	}
	if slices.ContainsFunc(weights, func(w int64) bool { return w < 0 || w > dphist.MaxTotal }) {
		return errors.New("a row's weight is not from 0 to 2^40")
	}
	return nil
}

// take puts some rows, for which there is room, in the block and the large tables.
func (c *Counter) take(ctx context.Context, bins [][]int32, weights []int64, from, to int) error {
	b := &c.block
	for _, axis := range b.axes {
		b.bins[axis] = slices.Grow(b.bins[axis][:b.rows], to-from)[:b.rows+to-from]
		column := b.bins[axis][b.rows:]
		for i, bin := range bins[axis][from:to][:len(column)] {
			column[i] = uint16(bin)
		}
	}
	if weights != nil && b.weights == nil {
		b.weights = slices.Repeat([]uint32{1}, blockRows)
	}
	if weights == nil {
		c.weigh(int64(to - from))
	}
	for row := from; weights != nil && row < to; row++ {
		c.weigh(weights[row])
		if b.weights[b.rows+row-from] = uint32(weights[row]); weights[row] < heavyRow {
			continue
		}
		b.weights[b.rows+row-from] = 0
		for _, s := range c.sheets {
			for _, table := range s.tables {
				c.countDirectly(table, bins, weights, row, row+1)
			}
		}
	}
	b.rows += to - from
	return threads.For(ctx, len(c.large), 1+(1<<14)/(to-from), func(lo, hi int) {
		for _, table := range c.large[lo:hi] {
			c.countDirectly(table, bins, weights, from, to)
		}
	})
}

func (c *Counter) countDirectly(table int, bins [][]int32, weights []int64, from, to int) {
	counts, axes, shape := c.plan.table(c.counts, table), c.plan.strategy.measures[table].Axes, c.plan.basis.Shape
	// With the cells worked out first, the cache misses of the increments overlap.
	var room [256]int
	for ; from < to; from += len(room) {
		cells := room[:min(len(room), to-from)]
		clear(cells)
		for _, axis := range axes {
			n := shape[axis]
			for i, bin := range bins[axis][from:][:len(cells)] {
				cells[i] = cells[i]*n + int(bin)
			}
		}
		for i, cell := range cells {
			if weights == nil {
				counts[cell]++
			} else {
				counts[cell] += weights[from+i]
			}
		}
	}
}

// tally moves the block into the sheets, or holds it for a device.
func (c *Counter) tally(ctx context.Context) error {
	b := &c.block
	if b.weights != nil {
		for _, weight := range b.weights[:b.rows] {
			c.tallied += int64(weight)
		}
	} else {
		c.tallied += int64(b.rows)
	}
	// The block swaps places with one that was held before, to reuse its memory.
	c.held = slices.Grow(c.held, 1)[:len(c.held)+1]
	last := &c.held[len(c.held)-1]
	if *last, *b = *b, (block{bins: last.bins, axes: b.axes}); b.bins == nil {
		b.bins = make([][]uint16, len(last.bins))
	}
	switch {
	case c.tallied >= 1<<31:
		return c.drain(ctx)
	case c.holdsMore(ctx):
		return nil
	}
	return c.tallyHeld(ctx)
}

// tallyHeld moves the held blocks into the sheets.
func (c *Counter) tallyHeld(ctx context.Context) error {
	done, err := c.tallyOnDevice(ctx)
	for b := 0; !done && err == nil && b < len(c.held); b++ {
		err = threads.ForWorkers(ctx, len(c.sheets), 1, func() func(int, int) {
			cells := make([]uint16, stripRows)
			return func(i, _ int) { c.sheets[i].tally(&c.held[b], c.plan.basis.Shape, cells) }
		})
	}
	c.held = c.held[:0]
	return err
}

// drain moves the held blocks and the sheets into the tables.
func (c *Counter) drain(ctx context.Context) error {
	if err := c.tallyHeld(ctx); err != nil {
		return err
	}
	c.tallied = 0
	return threads.For(ctx, len(c.sheets), 1, func(i, _ int) { c.sheets[i].drain(c.plan, c.counts) })
}
