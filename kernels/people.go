package kernels

import (
	"unsafe"

	"github.com/dphist/dphist/kernels/generic"
)

// BucketEntries is [generic.BucketEntries].
const BucketEntries = generic.BucketEntries

// Prefetch is [generic.Prefetch] for the first byte of each target, which no other thread may be writing.
func Prefetch[T any](targets []*T) {
	lines := unsafe.Slice((**byte)(unsafe.Pointer(unsafe.SliceData(targets))), len(targets))
	if !tryPrefetch(active, lines) {
		generic.Prefetch(lines)
	}
}

// PrefetchBuckets is [generic.PrefetchBuckets].
func PrefetchBuckets(hashes, entries []uint32) {
	if !tryPrefetchBuckets(active, hashes, entries) {
		generic.PrefetchBuckets(hashes, entries)
	}
}

func checkProbe(records, hashes, entries, known int) {
	if records < hashes || entries < BucketEntries || entries&(entries-1) != 0 || known+hashes >= entries {
		panic("kernels: Probe needs a record for each hash, and a power of two of entries, with room for all")
	}
}

// FieldRuns is [generic.FieldRuns]. It needs a start for each row, and is quick if
// the text has 32 bytes of spare capacity.
func FieldRuns(starts []int32, text []byte, bounds []uint32, firsts []int32) int {
	if runs, ok := tryFieldRuns(active, starts[:len(firsts)], text[:cap(text)], bounds, firsts); ok && runs >= 0 {
		return runs
	}
	return generic.FieldRuns(starts, text, bounds, firsts)
}

// FieldNumbers is [generic.FieldNumbers]. It is quick if the text has 16 bytes of spare capacity.
func FieldNumbers(dst []int64, text []byte, bounds []uint32, firsts, rows []int32) bool {
	if signs, ok := tryFieldNumbers(active, dst, text[:cap(text)], bounds, firsts, rows[:len(dst)]); ok && signs != outside {
		return signs >= 0
	}
	return generic.FieldNumbers(dst, text, bounds, firsts, rows)
}

// outside is what the assembly returns where it would read past a slice.
const outside = -1 << 63
