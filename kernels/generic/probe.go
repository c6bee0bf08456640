package generic

const (
	// BucketEntries is how many entries of a hash index fill a cache line.
	BucketEntries = 16
	// PageLines is how many records fill a page.
	PageLines = 128
)

// A Line is a record of one cache line. Its first two words are its key, and the low half of
// the first is its hash.
type Line = [8]uint64

// Probe finds for each key the record of the first entry that has its hash's tag, and that
// record's number. If there is none, it enters the next record after the known ones, and
// gives it the key. It returns how many are known then.
//
// There is a power of two of entries, and some must stay free. An entry is 0, or its low
// bits are a record's number plus 1, and the others, its tag, are those of its hash. The
// search is linear, from the start of the bucket that the hash's low bits give.
func Probe(found []*Line, numbers []uint32, keys [][2]uint64, entries []uint32, pages []*[PageLines]Line, known int) int {
	touchBuckets(keys, entries)
	mask := uint32(len(entries) - 1)
	for i, key := range keys {
		hash := uint32(key[0])
		at := hash & mask &^ (BucketEntries - 1)
		for entries[at] != 0 && entries[at]^hash > mask {
			at = (at + 1) & mask
		}
		if entries[at] == 0 {
			copy(pages[known/PageLines][known%PageLines][:], key[:])
			known++
			entries[at] = hash&^mask | uint32(known)
		}
		number := entries[at]&mask - 1
		found[i], numbers[i] = &pages[number/PageLines][number%PageLines], number
	}
	return known
}

// touchBuckets is [Prefetch] for the buckets at which [Probe] will start.
//
//go:noinline
func touchBuckets(keys [][2]uint64, entries []uint32) (sum uint32) {
	for _, key := range keys {
		sum += entries[key[0]&uint64(len(entries)-1)]
	}
	return sum
}
