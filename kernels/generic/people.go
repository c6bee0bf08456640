package generic

import "bytes"

// Prefetch starts to bring some cache lines from memory. It loads a byte of each, with no
// branch on it, so that the misses overlap, and returns their sum, so that the loads stay.
//
//go:noinline
func Prefetch(lines []*byte) (sum byte) {
	for _, line := range lines {
		sum += *line
	}
	return sum
}

// BucketEntries is how many entries of a hash index fill a cache line.
const BucketEntries = 16

// PrefetchBuckets is [Prefetch] for the buckets at which [Probe] will start.
//
//go:noinline
func PrefetchBuckets(hashes, entries []uint32) (sum uint32) {
	for _, hash := range hashes {
		sum += entries[hash&uint32(len(entries)-1)]
	}
	return sum
}

// Probe sets each of records to that of the first entry that has its hash's tag, or else
// enters the next record after the known ones. It returns how many are known then.
//
// There is a power of two of entries, and some must stay free. An entry is 0, or its low
// bits are a record's number plus 1, and the others, its tag, are those of its hash. The
// search is linear, from the start of the bucket that the hash's low bits give.
func Probe(records, hashes, entries []uint32, known int) int {
	mask := uint32(len(entries) - 1)
	for i, hash := range hashes {
		at := hash & mask &^ (BucketEntries - 1)
		for entries[at] != 0 && entries[at]^hash > mask {
			at = (at + 1) & mask
		}
		if entries[at] == 0 {
			known++
			entries[at] = hash&^mask | uint32(known)
		}
		records[i] = entries[at]&mask - 1
	}
	return known
}

// FieldRuns lists in starts the rows whose field is not that of the row before, and
// returns their number. Row i has text[bounds[firsts[i]]:bounds[firsts[i]+1]].
func FieldRuns(starts []int32, text []byte, bounds []uint32, firsts []int32) (runs int) {
	var last []byte
	for i, first := range firsts {
		field := text[bounds[first]:bounds[first+1]]
		if i == 0 || !bytes.Equal(field, last) {
			starts[runs] = int32(i)
			runs++
		}
		last = field
	}
	return runs
}

// FieldNumbers reads the field of each of some rows, as [FieldRuns] has it but for its last
// byte. It gives the number if that is 1 to 16 digits, and otherwise −1, and reports whether
// all were numbers.
func FieldNumbers(dst []int64, text []byte, bounds []uint32, firsts, rows []int32) (all bool) {
	all = true
	for i, row := range rows[:len(dst)] {
		start, end := bounds[firsts[row]], bounds[firsts[row]+1]-1
		number := int64(0)
		if end-start-1 >= 16 {
			number = -1
		}
		for at := start; at < end && number >= 0; at++ {
			if digit := text[at] - '0'; digit <= 9 {
				number = 10*number + int64(digit)
			} else {
				number = -1
			}
		}
		dst[i], all = number, all && number >= 0
	}
	return all
}
