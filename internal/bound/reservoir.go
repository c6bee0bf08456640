package bound

import (
	"math"
	"math/bits"
	"unsafe"

	"github.com/dphist/dphist/kernels"
)

// A rowReservoir keeps a uniform sample of at most limit rows: past the limit, row n
// takes the place of a random one with probability limit/n.
type rowReservoir struct {
	stride int
	limit  int64
}

// words returns the room in which a person's rows are.
func (k rowReservoir) words(s *shard, p *person) []int32 {
	if min(p.units, k.limit)*int64(k.stride) <= fewWords {
		return p.few[:]
	}
	return s.arena.from(p.at)
}

func (k rowReservoir) rows(s *shard, p *person) []int32 {
	return k.words(s, p)[:int(min(p.units, k.limit))*k.stride]
}

// room returns how many rows fit where a sample of n is held.
func (k rowReservoir) room(n int64) int64 {
	if n*int64(k.stride) <= fewWords {
		return n
	}
	return min(1<<bits.Len64(uint64(n-1)), k.limit)
}

func (k rowReservoir) add(s *shard, q *queue) {
	q.arrivals = resize(q.arrivals, len(q.people))
	if k.stride == 1 && k.limit < fewWords {
		arrive(q.arrivals, q.people, q.lengths)
		places, owners := s.draws.Places(q.arrivals, uint32(k.limit))
		placeInFew(q.people, places, owners, q.words)
		return
	}
	for i, p := range q.people {
		k.makeRoom(s, p, p.units+int64(q.lengths[i]))
		arrive(q.arrivals[i:], q.people[i:i+1], q.lengths[i:])
	}
	size := uint32(min(k.limit, math.MaxUint32)) // a shard is crowded before a sample is so large
	places, owners := s.draws.Places(q.arrivals, size)
	q.targets, q.entering = resize(q.targets, len(places)), resize(q.entering, len(places))
	entering, n := q.entering, 0
	for row, place := range places { // with no branch, which would be a toss of a coin
		entering[n] = int32(row)
		n += int(min(size-place, 1))
	}
	targets := q.targets[:n]
	for i, row := range entering[:n] {
		targets[i] = &k.words(s, q.people[owners[row]])[int(places[row])*k.stride]
	}
	kernels.Prefetch(targets)
	for i, row := range entering[:n] {
		if k.stride == 1 {
			*targets[i] = q.words[row]
		} else {
			copy(unsafe.Slice(targets[i], k.stride), q.words[int(row)*k.stride:])
		}
	}
}

// arrive counts each run's rows among its person's.
func arrive(dst []kernels.Arrivals, people []*person, lengths []int32) {
	dst, lengths = dst[:len(people)], lengths[:len(people)]
	for i, p := range people {
		a := &dst[i]
		a.User, a.Earlier, a.Rows = p.B, p.units, int64(lengths[i])
		p.units += a.Rows
	}
}

// placeInFew stores rows of one word. Those that do not enter land in the word past the sample.
//
//go:noinline
func placeInFew(people []*person, places, owners []uint32, words []int32) {
	places, owners = places[:len(words)], owners[:len(words)]
	for row, word := range words {
		people[owners[row]].few[places[row]%fewWords] = word
	}
}

// makeRoom moves a person's sample, if need be, to where that of this many rows fits.
func (k rowReservoir) makeRoom(s *shard, p *person, rows int64) {
	wanted := min(rows, k.limit)
	if wanted*int64(k.stride) > fewWords && wanted > k.room(min(p.units, k.limit)) {
		s.move(p, k.rows(s, p), int(k.room(wanted))*k.stride)
	}
}

func (k rowReservoir) fill(r *record, s *shard, p *person) { r.rows = k.rows(s, p) }

// A unitReservoir keeps a uniform sample of at most limit units of weighted rows. A
// person's list starts with a sample of the units that came earlier, and goes on with
// whole rows. When it is full, it is sampled again.
type unitReservoir struct {
	format
	limit int64
}

func (k unitReservoir) add(s *shard, q *queue) {
	s.prefetchLists(q, k.stride)
	for p, row := range q.rows(k.stride) {
		if p.units < maxUnits {
			s.push(p, row, k.shorten)
			p.units += k.weight(row)
		}
	}
}

// shorten samples the list again. Of a uniform sample of all units, the number that came
// earlier is hypergeometric, and they are a uniform sample of the earlier sample.
func (k unitReservoir) shorten(s *shard, p *person) []int32 {
	head, rows := p.few[:], s.list(p, k.stride)
	earlier := wide(head[earlierField:])
	if p.units <= k.limit || p.units == earlier {
		return rows
	}
	sampled := 0
	for units := min(earlier, k.limit); units > 0; sampled += k.stride {
		units -= k.weight(rows[sampled:])
	}
	s.draws.Seek(p.UserKey, uint64(wide(head[drawsField:])))
	old := s.draws.Hypergeometric(p.units, earlier, k.limit)
	kept := k.sample(s.draws, rows, min(earlier, k.limit), old)
	kept = append(kept, k.sample(s.draws, rows[sampled:], p.units-earlier, k.limit-old)...)
	setWide(head[lengthField:], int64(k.length(kept)))
	setWide(head[earlierField:], p.units)
	setWide(head[drawsField:], int64(s.draws.Next))
	return kept
}

func (k unitReservoir) fill(r *record, s *shard, p *person) { r.rows = k.shorten(s, p) }
