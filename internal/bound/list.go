package bound

import "github.com/dphist/dphist/kernels"

// A person's list of rows lies in the arena, and its head in their few words. Each
// field of the head is a number in two words.
const (
	lengthField  = 2 * iota // rows in the list
	roomField               // rows that fit
	earlierField            // for a unitReservoir, the units from which the earlier sample was drawn
	drawsField              // and the place of the person's next random number

	lostField = earlierField // for a cellSampler, 1 once a cell has been dropped
)

// list returns a person's rows.
func (s *shard) list(p *person, stride int) []int32 {
	length := int(wide(p.few[lengthField:]))
	if length == 0 {
		return nil
	}
	return s.arena.from(p.at)[:length*stride]
}

// prefetchLists brings the ends of the lists of a queue's people into the cache.
func (s *shard) prefetchLists(q *queue, stride int) {
	q.targets = q.targets[:0]
	for _, p := range q.people {
		if rows := s.list(p, stride); len(rows) > 0 {
			q.targets = append(q.targets, &rows[len(rows)-1])
		}
	}
	kernels.Prefetch(q.targets)
}

// push adds a row to a person's list. If that is full it first calls shorten, and
// then doubles the room unless half of it is free.
func (s *shard) push(p *person, row []int32, shorten func(*shard, *person) []int32) {
	stride := len(row)
	length, room := int(wide(p.few[lengthField:])), int(wide(p.few[roomField:]))
	if length == room {
		kept := shorten(s, p)
		length = len(kept) / stride
		if 2*length > room || room == 0 {
			room = max(2*room, 2+6/stride)
			s.move(p, kept, room*stride)
			setWide(p.few[roomField:], int64(room))
		}
	}
	appendRow(s.arena.from(p.at)[:length*stride], row)
	setWide(p.few[lengthField:], int64(length+1))
}

// A cellSampler keeps a list of each person's rows, which it shortens by the shard's
// [cellLimiter] when it is full.
type cellSampler struct{ stride int }

func (k cellSampler) add(s *shard, q *queue) {
	s.prefetchLists(q, k.stride)
	words := q.words
	for i, p := range q.people {
		own := words[:int(q.lengths[i])*k.stride]
		p.units, words = plus(p.units, s.cells.units(own)), words[len(own):]
		for ; len(own) > 0; own = own[k.stride:] {
			s.push(p, own[:k.stride], k.shorten)
		}
	}
}

func (k cellSampler) shorten(s *shard, p *person) []int32 {
	rows, _, lost := s.cells.limit(p.UserKey, s.list(p, k.stride))
	if lost {
		p.few[lostField] = 1
	}
	return rows
}

func (k cellSampler) fill(r *record, s *shard, p *person) {
	r.rows, r.lostCell = s.list(p, k.stride), p.few[lostField] != 0
}

// A sideCount is the weight of one person's rows in one side cell. Counts, unlike a
// sample, can wait until it is known how many places the person's other rows leave.
type sideCount struct {
	cell  int32
	next  uint32 // the person's next in the shard's side counts, plus 1; or 0
	units int64
}

// addSide counts rows of sideFormat, but for people who already have full units in cells.
func (s *shard) addSide(q *queue, full int64) {
	for p, row := range q.rows(sideFormat.stride) {
		if p.units >= full {
			continue
		}
		n := p.side
		for n != 0 && s.side[n-1].cell != row[0] {
			n = s.side[n-1].next
		}
		if n == 0 {
			s.side = append(s.side, sideCount{cell: row[0], next: p.side})
			n = uint32(len(s.side))
			p.side = n
		}
		s.side[n-1].units = plus(s.side[n-1].units, sideFormat.weight(row))
	}
}

// appendSide appends a person's side counts, as rows of sideFormat.
func (s *shard) appendSide(rows []int32, p *person) []int32 {
	for n := p.side; n != 0; n = s.side[n-1].next {
		rows = appendWide(append(rows, s.side[n-1].cell), s.side[n-1].units)
	}
	return rows
}
