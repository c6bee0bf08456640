package bound

import (
	"math"
	"sync"

	"github.com/dphist/dphist/internal/hashindex"
	"github.com/dphist/dphist/kernels"
	"github.com/dphist/dphist/noise"
)

// A person fills one cache line.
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
	pages [][]person
	pool  *pool[person]

	arena arena
	log   shardLog
	side  []sideCount

	draws *noise.Draws
	cells *cellLimiter // for a cellSampler
	_     [64]byte     // keeps the next shard's lock off these cache lines
}

const pagePeople = 128

func (s *shard) person(number uint32) *person { return &s.pages[number/pagePeople][number%pagePeople] }

// findStep is how many runs are looked up at a step. Their cache lines were asked for two steps
// before, and a core waits for about as many lines at once.
const findStep = 32

// find gives a queue the person of each run, and makes those who are new.
func (s *shard) find(q *queue) {
	n, known := len(q.users), uint32(s.index.Len())
	q.hashes, q.numbers, q.people = resize(q.hashes, n), resize(q.numbers, n), resize(q.people, n)
	hashesOf(q.hashes, q.users)
	s.index.Reserve(n, func(i int) uint32 { return uint32(s.person(uint32(i)).A) })
	s.index.Prefetch(q.hashes[:min(2*findStep, n)])
	for from := 0; from < n; from += findStep {
		to := min(from+findStep, n)
		s.index.Guess(q.numbers[from:to], q.hashes[from:to])
		s.index.Prefetch(q.hashes[min(to+findStep, n):min(to+2*findStep, n)])
		s.addPages()
		locate(q.people[from:to], q.numbers[from:to], s.pages)
		kernels.Prefetch(q.people[from:to])
	}
	if claim(q.people, q.numbers, q.users, known) {
		return
	}
	for i, user := range q.users {
		if q.people[i].UserKey != user {
			q.numbers[i] = s.findOne(user)
			q.people[i] = s.person(q.numbers[i])
		}
	}
}

func hashesOf(dst []uint32, users []noise.UserKey) {
	for i := range users[:len(dst)] {
		dst[i] = uint32(users[i].A)
	}
}

//go:noinline
func locate(dst []*person, numbers []uint32, pages [][]person) {
	for i, number := range numbers[:len(dst)] {
		dst[i] = &pages[number/pagePeople][number%pagePeople]
	}
}

// claim gives their keys to the people who are numbered from known on, and reports whether
// all the people are the users.
//
//go:noinline
func claim(people []*person, numbers []uint32, users []noise.UserKey, known uint32) bool {
	numbers, users = numbers[:len(people)], users[:len(people)]
	var differences uint64
	for i, p := range people {
		user := users[i]
		if numbers[i] == known {
			p.UserKey = user
			known++
		}
		differences |= p.A ^ user.A | (p.B ^ user.B)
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
	s.addPages()
	s.person(number).UserKey = user
	return number
}

// addPages makes room for all the people in the index.
func (s *shard) addPages() {
	for len(s.pages)*pagePeople < s.index.Len() {
		s.pages = append(s.pages, s.pool.take(pagePeople))
	}
}

// move gives a person room for this many words in the arena, which start as kept.
// Rooms double, so the ones left behind add up to less than those in use.
func (s *shard) move(p *person, kept []int32, room int) {
	p.at = s.arena.take(room)
	copy(s.arena.from(p.at), kept)
}

// crowded reports whether the shard is near the end of its 32-bit places. A room or a
// queue that is added before then stays within them.
func (s *shard) crowded() bool {
	return max(s.arena.used, s.log.rows, uint64(len(s.side))) > math.MaxUint32-1<<20
}
