package hashindex

import (
	"math/rand/v2"
	"testing"

	"github.com/dphist/dphist/kernels"
)

// The index grows many times, with buckets that have overflowed.
func TestGuessesAreRightButForLikeHashes(t *testing.T) {
	var x Index
	type record struct{ hash, _, _, _, _, _, _, _ uint64 }
	var pages []*[kernels.PageLines]record
	for range 50 {
		pages = append(pages, new([kernels.PageLines]record))
	}
	rng, want := rand.New(rand.NewPCG(2, 2)), map[uint64]uint32{}
	for batch := range 200 {
		keys, found, numbers := make([][2]uint64, batch), make([]*record, batch), make([]uint32, batch)
		for i := range keys {
			key := rng.Uint64N(5000)
			keys[i][0] = key<<16 | key*0x9e37&0xf3f0
		}
		x.Reserve(batch, func(n int) uint32 { return uint32(pages[n/kernels.PageLines][n%kernels.PageLines].hash) })
		Guess(&x, found, numbers, keys, pages)
		for i, key := range keys {
			if _, ok := want[key[0]]; !ok {
				want[key[0]] = uint32(len(want))
			}
			if numbers[i] != want[key[0]] || found[i].hash != key[0] {
				t.Fatalf("the hash %x is record %d, want %d", key[0], numbers[i], want[key[0]])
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
