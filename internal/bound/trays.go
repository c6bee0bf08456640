package bound

import "github.com/dphist/dphist/noise"

// trays gather runs of one word on their way to the queue of each shard. They fit in a
// core's first cache, as the queues do not.
type trays struct {
	filled  [1 << shardBits]int32
	byShard [1 << shardBits]struct {
		users [trayRuns]noise.UserKey
		words [trayRuns]int32
	}
	inUse bool // some may not be empty
}

const trayRuns = 32

// deal puts rows in trays until one is full. It returns how many, and the last one's shard.
//
//go:noinline
func (ts *trays) deal(users []noise.UserKey, words []int32) (n, shard int) {
	for i, word := range words[:len(users)] {
		shard = shardOf(users[i])
		t, at := &ts.byShard[shard], ts.filled[shard]&(trayRuns-1)
		t.users[at], t.words[at], ts.filled[shard] = users[i], word, at+1
		if at == trayRuns-1 {
			return i + 1, shard
		}
	}
	return len(users), shard
}

// putWords is put for runs of one word each, as shuffled rows of a histogram are.
func (qs *queues) putWords(users []noise.UserKey, words []int32) {
	qs.trays.inUse = true
	for len(users) > 0 {
		n, shard := qs.trays.deal(users, words)
		users, words = users[n:], words[n:]
		if qs.trays.filled[shard] == trayRuns {
			qs.tip(shard)
		}
	}
}

// tip empties a tray into its queue.
func (qs *queues) tip(shard int) {
	q, t, n := &qs.byShard[shard], &qs.trays.byShard[shard], qs.trays.filled[shard]
	q.users = append(q.users, t.users[:n]...)
	q.words = append(q.words, t.words[:n]...)
	qs.trays.filled[shard] = 0
	if len(q.users) >= queueRuns {
		qs.offer(shard)
	}
}

// tipAll must come before a row joins a queue in any other way, so that each person's stay in order.
func (qs *queues) tipAll() {
	if !qs.trays.inUse {
		return
	}
	for shard := range qs.byShard {
		qs.tip(shard)
	}
	qs.trays.inUse = false
}
