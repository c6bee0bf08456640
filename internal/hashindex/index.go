// Package hashindex finds records by their hash. The caller keeps the records, numbered
// in the order of their arrival, so the index is small enough for a cache to hold where
// a table of the records would not be.
package hashindex

import (
	"github.com/dphist/dphist/internal/large"
	"github.com/dphist/dphist/kernels"
)

const bucket = kernels.BucketEntries

// An Index holds fewer than 2³¹ records. The zero value is empty. To find a record:
//
//	for at := x.First(hash); x.Record(at) >= 0; at = x.Next(hash, at) {
//		// compare record x.Record(at) with what is sought
//	}
//
// If none matched, that loop ends at the place for [Index.Insert].
type Index struct {
	entries []uint32 // as [kernels.Probe] has them
	mask    uint32
	records int
}

// Len returns the number of records.
func (x *Index) Len() int { return x.records }

// Reserve makes room for n more records, and must come before any search. Places found
// earlier are void after it. hashOf gives the hash of a record that is already there.
func (x *Index) Reserve(n int, hashOf func(record int) uint32) {
	size := max(bucket, len(x.entries))
	for size < 2*(x.records+n) {
		size *= 2
	}
	if size > len(x.entries) {
		x.grow(size, hashOf)
	}
}

// grow reads and writes the entries in order. An entry and its bucket tell all of its hash
// that matters, unless it may have overflowed from the bucket before, which is rare.
func (x *Index) grow(size int, hashOf func(record int) uint32) {
	entries, mask, oldMask := large.Make[uint32](size), uint32(size-1), x.mask
	filled := make([]uint8, size/bucket)
	for start := uint32(0); int(start) < len(x.entries); start += bucket {
		overflowed := x.entries[(start-1)&oldMask] != 0
		for _, entry := range x.entries[start:][:bucket] {
			if entry == 0 {
				break
			}
			hash, number := entry&^oldMask|start, entry&oldMask
			if overflowed {
				hash = hashOf(int(number - 1))
			}
			to := hash & mask / bucket
			for filled[to] == bucket {
				to = (to + 1) & (mask / bucket)
			}
			entries[to*bucket+uint32(filled[to])] = hash&^mask | number
			filled[to]++
		}
	}
	x.entries, x.mask = entries, mask
}

// Guess is [kernels.Probe] in an index that has room for all the keys. The caller must
// compare them with those of the records found, and search for any that do not match.
func Guess[Record, Key any](x *Index, found []*Record, numbers []uint32, keys []Key, pages []*[kernels.PageLines]Record) {
	x.records = kernels.Probe(found, numbers, keys, x.entries, pages, x.records)
}

// Touch loads the entry at which a search will start. Touching a batch of hashes, with
// no branch on the results, lets the cache misses overlap.
func (x *Index) Touch(hash uint32) uint32 { return x.entries[hash&x.mask] }

// First returns the first place that is free, or whose record may have this hash.
func (x *Index) First(hash uint32) (at uint32) { return x.Next(hash, hash&^(bucket-1)-1) }

// Next is [Index.First] for the places after at.
func (x *Index) Next(hash, at uint32) uint32 {
	for {
		at = (at + 1) & x.mask
		if entry := x.entries[at]; entry == 0 || entry^hash <= x.mask {
			return at
		}
	}
}

// Record returns the number of the record at a place, or -1 if the place is free.
func (x *Index) Record(at uint32) int { return int(x.entries[at]&x.mask) - 1 }

// Insert puts a new record at the free place where its search ended, and returns its number.
func (x *Index) Insert(at, hash uint32) (record int) {
	x.records++
	x.entries[at] = hash&^x.mask | uint32(x.records)
	return x.records - 1
}
