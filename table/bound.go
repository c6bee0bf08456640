package table

import (
	"context"
	"math"
	"sync/atomic"

	"github.com/dphist/dphist/threads"
)

// bound is [Scan] for a plan with a user. It passes on at most MaxRows rows of each
// person, side cells included, so that is the most that one person adds to all counts.
//
// Nobody else's rows change when a person is removed: each sample is drawn from
// that person's own rows with their own random numbers, and its law is the same
// in whatever order the rows arrive.
func (p *plan) bound(ctx context.Context, paths []string, newWorker func() func(*Batch)) error {
	if p.MaxRows == 0 {
		return ErrNoBound
	}
	reading := ctx
	if p.SampleSeed != nil {
		reading = threads.Limit(ctx, 1) // to repeat, each person's rows must arrive in order
	}
	r, err := enrol(reading, paths, p, func(stride int) keeper {
		if p.Count != "" {
			return unitSample{stride, p.MaxRows}
		}
		return rowSample{stride, p.MaxRows}
	})
	if err != nil {
		return err
	}
	sinks := make([]func(*Batch), min(threads.Count(ctx), len(r.shards)))
	for i := range sinks {
		sinks[i] = newWorker()
	}
	var started atomic.Int64
	return threads.ForWorkers(ctx, len(r.shards), 1, func() func(int, int) {
		sink, b, rows := sinks[started.Add(1)-1], new(Batch), []int32(nil)
		pass := func(atLeast int) {
			done := 0
			for len(rows)-done >= atLeast*r.stride {
				r.unpack(b, rows[done:min(len(rows), done+batchRows*r.stride)], r.stride)
				done += b.Len * r.stride
				sink(b)
			}
			rows = rows[:copy(rows, rows[done:])]
		}
		return func(shard, _ int) {
			r.each(shard, func(kept []int32) {
				if rows = append(rows, kept...); len(rows) >= batchRows*r.stride {
					pass(batchRows)
				}
			})
			pass(1)
			r.shards[shard].slots, r.shards[shard].arena = nil, nil
		}
	})
}

// A rowSample keeps a uniform sample of at most limit rows: past the limit, row n
// takes the place of a random one with probability limit/n.
type rowSample struct {
	stride int
	limit  int64
}

// firstRoom is the words that a person gets at once, if the limit can fill them.
const firstRoom = 8

// add goes in passes with few branches, so that the cache misses of one overlap.
func (k rowSample) add(s *shard, q *queue, places []int) {
	first := min(k.limit, int64(max(1, firstRoom/k.stride)))
	// Row i goes to place seats[i] in its person's sample, if there is such a place.
	q.seats = resize(q.seats, len(places))
	seats, earlier := q.seats, resize(q.earlier, len(places))
	for i, place := range places {
		p := &s.slots[place]
		n := max(p.seen, 0)
		p.seen, seats[i], earlier[i] = n+1, n, n
		if n == 0 {
			s.move(p, 0, int(first)*k.stride)
		} else if first < k.limit && n >= first && n < k.limit && n%first == 0 && n/first&(n/first-1) == 0 {
			s.move(p, int(n)*k.stride, int(min(2*n, k.limit))*k.stride)
		}
	}
	q.earlier = earlier
	s.draws.Places(seats, q.tickets)
	taken := 0
	for i, place := range places {
		seat := seats[i] ^ (seats[i]^earlier[i])&((earlier[i]-k.limit)>>63) // the next, while there is room
		seats[taken], earlier[taken] = int64(s.slots[place].at)+seat*int64(k.stride), int64(i)
		taken += int(uint64(seat-k.limit) >> 63)
	}
	for j, at := range seats[:taken] {
		if row := int(earlier[j]); k.stride == 1 {
			s.arena[at] = q.words[row]
		} else {
			copy(s.arena[at:], q.words[row*k.stride:][:k.stride])
		}
	}
}

func (k rowSample) kept(s *shard, p *slot) []int32 {
	return s.arena[p.at:][:int(min(p.seen, k.limit))*k.stride]
}

// A unitSample keeps a uniform sample of at most limit units, where a row stands for
// as many units as it weighs. A person's list starts with a sample of the units that
// came earlier, and goes on with whole rows. When it is full, it is sampled again.
type unitSample struct {
	stride int
	limit  int64
}

// The head of a list. Each field is a number in two words.
const (
	lengthField  = 2 * iota // rows in the list
	roomField               // rows that fit
	sampledField            // rows that are the earlier sample
	earlierField            // units from which that was drawn
	drawsField              // the place of the person's next random number
	headWords
)

// rows returns a person's list.
func (s *shard) rows(p *slot, stride int) []int32 {
	return s.arena[p.at+headWords:][:int(wide(s.arena[p.at+lengthField:]))*stride]
}

// warm loads the heads of some lists. No branch hangs on that, so the cache misses overlap.
func (s *shard) warm(places []int) {
	var touched int32
	for i := 0; i < len(places) && len(s.arena) > 0; i++ {
		at := s.slots[places[i]].at
		touched += s.arena[at] + s.arena[at+headWords]
	}
	s.touched = int64(touched)
}

// push adds a row to a person's list. If that is full it first calls shorten, and
// then doubles the room unless half of it is free.
func (s *shard) push(p *slot, row []int32, shorten func(*shard, *slot) []int32) {
	stride := len(row)
	if p.seen == newcomer {
		s.move(p, 0, headWords+2*stride)
		setWide(s.arena[p.at+roomField:], 2)
	}
	used, room := len(s.rows(p, stride)), int(wide(s.arena[p.at+roomField:]))
	if used == room*stride {
		if used = len(shorten(s, p)); 2*used > room*stride {
			s.move(p, headWords+used, headWords+2*room*stride)
			setWide(s.arena[p.at+roomField:], int64(2*room))
		}
	}
	copy(s.arena[p.at+headWords+used:], row)
	setWide(s.arena[p.at+lengthField:], int64(used/stride+1))
}

func (k unitSample) add(s *shard, q *queue, places []int) {
	s.warm(places)
	for i, place := range places {
		p, row := &s.slots[place], q.words[i*k.stride:][:k.stride]
		if p.seen < math.MaxInt64/2 { // rows past 2⁶² units are dropped, so that no sum overflows
			s.push(p, row, k.kept)
			p.seen = max(p.seen, 0) + wide(row[k.stride-2:])
		}
	}
}

// kept samples the list again. Of a uniform sample of all units, the number that came
// earlier is hypergeometric, and they are a uniform sample of the earlier sample.
func (k unitSample) kept(s *shard, p *slot) []int32 {
	head, rows := s.arena[p.at:], s.rows(p, k.stride)
	if p.seen <= k.limit {
		return rows
	}
	earlier, sampled := wide(head[earlierField:]), int(wide(head[sampledField:]))*k.stride
	s.draws.Seek(p.Ticket, uint64(wide(head[drawsField:])))
	kept := rows[:0]
	thin := func(rows []int32, units, wanted int64) {
		for ; wanted > 0; rows = rows[k.stride:] {
			weight := wide(rows[k.stride-2:])
			hits := s.draws.Hypergeometric(units, weight, wanted)
			if units, wanted = units-weight, wanted-hits; hits > 0 {
				kept = append(kept, rows[:k.stride]...)
				setWide(kept[len(kept)-2:], hits)
			}
		}
	}
	old := s.draws.Hypergeometric(p.seen, earlier, k.limit)
	thin(rows[:sampled], min(earlier, k.limit), old)
	thin(rows[sampled:], p.seen-earlier, k.limit-old)
	setWide(head[lengthField:], int64(len(kept)/k.stride))
	setWide(head[sampledField:], int64(len(kept)/k.stride))
	setWide(head[earlierField:], p.seen)
	setWide(head[drawsField:], int64(s.draws.Next))
	return kept
}
