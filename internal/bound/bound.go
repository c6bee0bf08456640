package bound

import (
	"context"
	"sync/atomic"

	"github.com/dphist/dphist/internal/count"
	"github.com/dphist/dphist/noise"
	"github.com/dphist/dphist/threads"
)

// A Scan passes on batches that have [count.Batch.Users]. It calls newSink on its own
// goroutine, and gives each sink one batch at a time.
type Scan func(ctx context.Context, newSink func() func(*count.Batch)) error

// A Layout says what the rows of a [Scan] hold.
type Layout struct {
	// Shape has each axis's number of bins, or 0 for an open axis, whose bins Labels names.
	Shape    []int
	Labels   Labels
	Weighted bool
	Values   int
	// Keys made the rows' users, and gives them their random numbers.
	Keys *noise.UserKeys
}

// Labels is as [count.Labels].
type Labels interface {
	Label(axis int, bin int32) string
	Intern(axis int, label string) int32
}

// People holds enough of each person's rows to bound them. It is private.
type People struct {
	packing
	source
	read Loss // what only the reading saw: SideRows and NoUser
}

// A source lists people in shards, which different threads may visit.
type source interface {
	numShards() int
	// each passes on a record that is valid during the call, and must not be changed.
	each(shard int, visit func(*record))
}

// A record is what is held of one person.
type record struct {
	noise.UserKey
	units    int64   // the weight of all their rows that have a cell
	rows     []int32 // those that may yet be kept
	lostCell bool    // some of the others are in a cell that rows lacks
	side     []int32 // a row of sideFormat for each of their side cells

	number   uint32   // in their shard
	gathered gathered // where the rows of a rowLog lie
	targets  []*int32 // words to prefetch
}

// Read holds what these limits, and no others, need of each person. Memory grows with
// the people and the rows kept.
func Read(ctx context.Context, scan Scan, layout Layout, limits Limits) (*People, error) {
	return ReadPart(ctx, scan, layout, limits, layout.Keys)
}

// ReadPart is [Read] for one of several parts that [Merge] will bring together. Each
// part needs other keys for its samples, so that they are independent.
func ReadPart(ctx context.Context, scan Scan, layout Layout, limits Limits, samples *noise.UserKeys) (*People, error) {
	t := newTable(newPacking(layout, limits), samples)
	switch {
	case limits.onCells():
		t.sampler = cellSampler{t.stride}
		for i := range t.shards {
			t.shards[i].cells = newCellLimiter(&t.packing, limits)
		}
	case layout.Weighted:
		t.sampler, t.full = unitReservoir{t.format, limits.rows()}, limits.rows()
	default:
		t.sampler, t.full = rowReservoir{t.stride, limits.rows()}, limits.rows()
	}
	return t.read(ctx, scan)
}

// Hold holds every row, so that the limits can come later. A row takes 8 bytes, and 8
// more for a weight and for each value.
func Hold(ctx context.Context, scan Scan, layout Layout) (*People, error) {
	t := newTable(newPacking(layout, Limits{}), layout.Keys)
	t.sampler = rowLog{t.format}
	return t.read(ctx, scan)
}

// Bound passes on each person's rows within the limits, in batches that have
// [count.Batch.Ends]. It calls newSink on this goroutine, at most once for each thread.
// Under Distinct the rows have no values. Another call passes on the same sample.
func (p *People) Bound(ctx context.Context, limits Limits, newSink func() func(*count.Batch)) (Loss, error) {
	workers := make([]*limiter, min(threads.Count(ctx), p.numShards()))
	for i := range workers {
		workers[i] = newLimiter(&p.packing, limits, newSink())
	}
	var started atomic.Int64
	err := threads.ForWorkers(ctx, p.numShards(), 1, func() func(int, int) {
		w := workers[started.Add(1)-1]
		return func(shard, _ int) {
			p.each(shard, w.add)
			w.flush()
		}
	})
	loss, sideKept := p.read, int64(0)
	for _, w := range workers {
		loss.Add(w.loss)
		sideKept = plus(sideKept, w.sideKept)
	}
	loss.SideRowsCut = loss.SideRows - sideKept
	return loss, err
}

// Sizes counts the people by size, under limits that are not yet [Limits.Bounded].
func (p *People) Sizes(ctx context.Context, limits Limits) (Sizes, error) {
	shards := make([]Sizes, p.numShards())
	err := threads.For(ctx, len(shards), 1, func(shard, _ int) {
		shards[shard] = p.sizesOf(shard, limits)
	})
	all := Sizes{}
	for _, sizes := range shards {
		all.Add(sizes)
	}
	return all, err
}

func (p *People) sizesOf(shard int, limits Limits) Sizes {
	sizes := sizeCounter{large: Sizes{}}
	if t, ok := p.source.(*table); ok && !limits.onCells() {
		s := &t.shards[shard]
		for number := range uint32(s.index.Len()) { // with no need to gather the rows
			sizes.add(s.person(number).units)
		}
		return sizes.all()
	}
	cells, rows := newCellLimiter(&p.packing, limits), []int32(nil)
	p.each(shard, func(r *record) {
		size := r.units
		if limits.onCells() {
			rows, _, _ = cells.limit(r.UserKey, append(rows[:0], r.rows...))
			size = p.units(rows)
		}
		sizes.add(size)
	})
	return sizes.all()
}

// A sizeCounter spares most people a look-up in the map.
type sizeCounter struct {
	small [256]int64
	large Sizes
}

func (c *sizeCounter) add(size int64) {
	if size < int64(len(c.small)) {
		c.small[size]++
	} else {
		c.large[size]++
	}
}

func (c *sizeCounter) all() Sizes {
	for size, people := range c.small {
		if people > 0 {
			c.large[int64(size)] = people
		}
	}
	return c.large
}

func resize[T any](s []T, n int) []T {
	if cap(s) < n {
		return make([]T, n, n+n/8) // the next may be a little longer
	}
	return s[:n]
}
