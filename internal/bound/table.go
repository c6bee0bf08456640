package bound

import (
	"context"
	"errors"
	"math"
	"sync"

	"github.com/dphist/dphist/internal/count"
	"github.com/dphist/dphist/noise"
	"github.com/dphist/dphist/threads"
)

const shardBits = 6

func shardOf(user noise.UserKey) int { return int(user.A >> (64 - shardBits)) }

var errCrowded = errors.New("the rows to keep pass the limit of one machine, which is 16 GiB for one person " +
	"and 1 TiB in all: give a lower --max-rows, or use dphist-beam")

// A table holds some rows of each person. It is split into shards by key, so that
// threads seldom meet, and so that it grows a small piece at a time.
type table struct {
	packing
	sampler sampler
	full    int64 // the units in cells that leave a person no place for a side row
	pages   pool[person]
	words   pool[int32]
	records sync.Pool // for their scratch space
	shards  [1 << shardBits]shard
}

// A sampler decides which of a person's rows with a cell a table holds. It sees that person alone.
type sampler interface {
	// add takes the queue's rows, whose people have been found.
	add(s *shard, q *queue)
	// fill sets a record's rows, once all have been added.
	fill(r *record, s *shard, p *person)
}

func newTable(p packing, samples *noise.UserKeys) *table {
	t := &table{packing: p, full: math.MaxInt64}
	for i := range t.shards {
		s := &t.shards[i]
		s.draws, s.pool, s.arena.pool = samples.Draws(), &t.pages, &t.words
	}
	t.records.New = func() any { return new(record) }
	return t
}

func (t *table) read(ctx context.Context, scan Scan) (*People, error) {
	var writers []*writer
	err := scan(ctx, func() func(*count.Batch) {
		w := newWriter(t)
		writers = append(writers, w)
		return w.add
	})
	if err != nil {
		return nil, err
	}
	err = threads.For(ctx, len(writers), 1, func(i, _ int) {
		writers[i].finish()
	})
	if err != nil {
		return nil, err
	}
	for i := range t.shards {
		if t.shards[i].crowded() {
			return nil, errCrowded
		}
	}
	p := &People{packing: t.packing, source: t}
	for _, w := range writers {
		p.read.Add(w.loss)
	}
	return p, nil
}

func (t *table) numShards() int { return len(t.shards) }

func (t *table) each(shard int, visit func(*record)) {
	s, r := &t.shards[shard], t.records.Get().(*record)
	defer t.records.Put(r)
	if log, ok := t.sampler.(rowLog); ok {
		log.gather(&r.gathered, s)
	}
	for number := range uint32(s.index.Len()) {
		if number%pagePeople == 0 {
			r.targets = s.prefetchRooms(r.targets[:0], s.pages[number/pagePeople][:])
		}
		p := s.person(number)
		r.UserKey, r.units, r.side, r.number = p.UserKey, p.units, s.appendSide(r.side[:0], p), number
		t.sampler.fill(r, s, p)
		visit(r)
	}
}
