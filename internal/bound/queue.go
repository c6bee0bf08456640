package bound

import (
	"iter"
	"slices"

	"github.com/dphist/dphist/kernels"
	"github.com/dphist/dphist/noise"
)

// A thread gathers this many runs or words for a shard before it takes the lock. Where
// another thread has that, it goes on gathering, up to patience times as many.
const (
	queueRuns  = 256
	queueWords = 1024
	patience   = 4
)

// A queue holds one thread's rows for one shard, in the order of their arrival. They are in
// runs of one person, who is then looked up once for them all.
type queue struct {
	users   []noise.UserKey // of each run
	lengths []int32         // its rows, unless each run has one word
	words   []int32
	*scratch
}

var ones = slices.Repeat([]int32{1}, queueRuns)

// spell lists the lengths that putWords left out.
func (q *queue) spell() {
	for len(q.lengths) < len(q.users) {
		q.lengths = append(q.lengths, ones[:min(len(q.users)-len(q.lengths), len(ones))]...)
	}
}

// scratch is the space that all of a thread's queues use while they are emptied.
type scratch struct {
	// For each run.
	numbers  []uint32
	people   []*person
	arrivals []kernels.Arrivals

	entering []int32  // rows
	targets  []*int32 // words to prefetch
}

// rows yields each row, with its person.
func (q *queue) rows(stride int) iter.Seq2[*person, []int32] {
	return func(yield func(*person, []int32) bool) {
		words := q.words
		for i, p := range q.people {
			for range q.lengths[i] {
				if !yield(p, words[:stride]) {
					return
				}
				words = words[stride:]
			}
		}
	}
}

// queues has a queue for each shard.
type queues struct {
	stride  int
	shards  *[1 << shardBits]shard
	add     func(*shard, *queue)
	byShard [1 << shardBits]queue
	trays   trays
}

// put takes rows, with users and runs as a [count.Batch] has them.
func (qs *queues) put(users []noise.UserKey, runs, words []int32) {
	if len(words) == len(users) {
		qs.putWords(users, words)
		return
	}
	qs.tipAll()
	for i, user := range users {
		shard, start, end := shardOf(user), int(runs[i]), int(runs[i+1])
		q := &qs.byShard[shard]
		q.spell()
		q.users = append(q.users, user)
		q.lengths = append(q.lengths, int32(end-start))
		q.words = appendFew(q.words, words[start*qs.stride:end*qs.stride])
		if len(q.users) >= queueRuns || len(q.words) >= queueWords {
			qs.offer(shard)
		}
	}
}

// offer empties a queue that is full, unless its shard is busy and it can wait.
func (qs *queues) offer(shard int) {
	s, q := &qs.shards[shard], &qs.byShard[shard]
	if len(q.users) >= patience*queueRuns || len(q.words) >= patience*queueWords {
		qs.flush(shard)
	} else if s.mu.TryLock() {
		defer s.mu.Unlock()
		qs.empty(s, q)
	}
}

func (qs *queues) flush(shard int) {
	s := &qs.shards[shard]
	s.mu.Lock()
	defer s.mu.Unlock()
	qs.empty(s, &qs.byShard[shard])
}

// empty needs the shard's lock.
func (qs *queues) empty(s *shard, q *queue) {
	if len(q.users) > 0 && !s.crowded() {
		q.spell()
		s.find(q)
		qs.add(s, q)
	}
	q.users, q.lengths, q.words = q.users[:0], q.lengths[:0], q.words[:0]
}
