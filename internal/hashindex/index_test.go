package hashindex

import (
	"math/rand/v2"
	"testing"
)

// The index grows many times, with buckets that have overflowed.
func TestGuessesAreRightButForLikeHashes(t *testing.T) {
	var x Index
	var known []uint32
	rng, numbers := rand.New(rand.NewPCG(2, 2)), map[uint32]uint32{}
	for batch := range 200 {
		hashes, records := make([]uint32, batch), make([]uint32, batch)
		for i := range hashes {
			key := rng.Uint32N(5000)
			hashes[i] = key<<16 | key*0x9e37&0xf3f0
		}
		x.Reserve(batch, func(record int) uint32 { return known[record] })
		x.Prefetch(hashes)
		x.Guess(records, hashes)
		for i, hash := range hashes {
			if _, ok := numbers[hash]; !ok {
				numbers[hash], known = uint32(len(known)), append(known, hash)
			}
			if records[i] != numbers[hash] {
				t.Fatalf("the hash %x is record %d, want %d", hash, records[i], numbers[hash])
			}
		}
	}
}

func TestIndexAgreesWithAMap(t *testing.T) {
	crowded := func(key int) uint32 { return uint32(key%7)*0x3fffffff | uint32(key%3)<<20 }
	spread := func(key int) uint32 { return uint32(key) * 0x9e3779b9 }
	for _, hashOf := range []func(int) uint32{crowded, spread} {
		var x Index
		var keys []int
		rng, want := rand.New(rand.NewPCG(1, 1)), map[int]int{}
		for range 5000 {
			key := rng.IntN(1500)
			x.Reserve(1, func(record int) uint32 { return hashOf(keys[record]) })
			at := x.First(hashOf(key))
			for x.Record(at) >= 0 && keys[x.Record(at)] != key {
				at = x.Next(hashOf(key), at)
			}
			record, known := want[key]
			if !known {
				record = -1
			}
			if x.Record(at) != record {
				t.Fatalf("key %d is record %d, want %d", key, x.Record(at), record)
			}
			if !known {
				want[key], keys = x.Insert(at, hashOf(key)), append(keys, key)
			}
		}
	}
}
