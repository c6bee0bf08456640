package bound

import (
	"math"
	"sync"

	"github.com/dphist/dphist/internal/hashindex"
	"github.com/dphist/dphist/kernels"
	"github.com/dphist/dphist/noise"
)

// A person fills one cache line, and starts with their key, as [kernels.Probe] needs.
type person struct {
	noise.UserKey
	units int64           // the weight of their rows that have a cell
	at    uint32          // where their words start in the arena
	side  uint32          // their first side count, plus 1; or 0
	few   [fewWords]int32 // room that needs no arena
}

const fewWords = 8

// A shard holds people in the order of their arrival, in pages that never move.
type shard struct {
	mu    sync.Mutex
	index hashindex.Index
	pages []*[pagePeople]person
	pool  *pool[person]

	arena arena
	log   shardLog
	side  []sideCount

	draws *noise.Draws
	cells *cellLimiter // for a cellSampler
	_     [64]byte     // keeps the next shard's lock off these cache lines
}

const pagePeople = kernels.PageLines

func (s *shard) person(number uint32) *person { return &s.pages[number/pagePeople][number%pagePeople] }

// find gives a queue the person of each run, and makes those who are new.
func (s *shard) find(q *queue) {
	n := len(q.users)
	q.numbers, q.people = resize(q.numbers, n), resize(q.people, n)
	s.index.Reserve(n, func(i int) uint32 { return uint32(s.person(uint32(i)).A) })
	for len(s.pages)*pagePeople < s.index.Len()+n {
		s.pages = append(s.pages, (*[pagePeople]person)(s.pool.take(pagePeople)))
	}
	hashindex.Guess(&s.index, q.people, q.numbers, q.users, s.pages)
	if haveKeys(q.people, q.users) {
		return
	}
	for i, user := range q.users {
		if q.people[i].UserKey != user {
			q.numbers[i] = s.findOne(user)
			q.people[i] = s.person(q.numbers[i])
		}
	}
}

// haveKeys reports whether all the people are the users.
//
//go:noinline
func haveKeys(people []*person, users []noise.UserKey) bool {
	users = users[:len(people)]
	var differences uint64
	for i, p := range people {
		differences |= p.A ^ users[i].A | (p.B ^ users[i].B)
	}
	return differences == 0
}

// findOne returns the number of the person with one key, who may be new.
func (s *shard) findOne(user noise.UserKey) uint32 {
	hash := uint32(user.A)
	at := s.index.First(hash)
	for ; s.index.Record(at) >= 0; at = s.index.Next(hash, at) {
		if number := uint32(s.index.Record(at)); s.person(number).UserKey == user {
			return number
		}
	}
	number := uint32(s.index.Insert(at, hash))
	s.person(number).UserKey = user
	return number
}

// move gives a person room for this many words in the arena, which start as kept.
// Rooms double, so the ones left behind add up to less than those in use.
func (s *shard) move(p *person, kept []int32, room int) {
	p.at = s.arena.take(room)
	copy(s.arena.from(p.at), kept)
}

// prefetchRooms brings the start of some people's rooms in the arena into the cache.
func (s *shard) prefetchRooms(targets []*int32, people []person) []*int32 {
	const lineWords = 16
	if s.arena.used == 0 {
		return targets
	}
	for i := range people {
		room := s.arena.from(people[i].at)
		targets = append(targets, &room[0], &room[min(lineWords, len(room))-1])
	}
	kernels.Prefetch(targets)
	return targets
}

// crowded reports whether the shard is near the end of its 32-bit places. A room or a
// queue that is added before then stays within them.
func (s *shard) crowded() bool {
	return max(s.arena.used, s.log.rows, uint64(len(s.side))) > math.MaxUint32-1<<20
}
