package kernels

import (
	"unsafe"

	"github.com/dphist/dphist/kernels/generic"
)

// These are as in package generic.
const (
	BucketEntries = generic.BucketEntries
	PageLines     = generic.PageLines
)

// Prefetch is [generic.Prefetch] for the first byte of each target, which no other thread may be writing.
func Prefetch[T any](targets []*T) {
	lines := recast[*byte](targets)
	if !tryPrefetch(active, lines) {
		generic.Prefetch(lines)
	}
}

// Probe is [generic.Probe] for records and keys of any types that have those sizes, and no
// pointers. It also starts to bring the records into the cache.
func Probe[Record, Key any](found []*Record, numbers []uint32, keys []Key, entries []uint32, pages []*[PageLines]Record, known int) int {
	if unsafe.Sizeof(*new(Record)) != unsafe.Sizeof(generic.Line{}) || unsafe.Sizeof(*new(Key)) != 16 {
		panic("kernels: Probe needs records of 64 bytes, and keys of 16")
	}
	if n := len(entries); n < BucketEntries || n&(n-1) != 0 || known+len(keys) > min(n-1, len(pages)*PageLines) {
		panic("kernels: Probe needs a power of two of entries, and room for all the keys in those and in the pages")
	}
	lines, words, linePages := recast[*generic.Line](found[:len(keys)]), recast[[2]uint64](keys), recast[*[PageLines]generic.Line](pages)
	if now, ok := tryProbe(active, lines, numbers[:len(keys)], words, entries, linePages, known); ok {
		return now
	}
	return generic.Probe(lines, numbers, words, entries, linePages, known)
}

// recast returns s as elements of another type, which has the same size and pointers.
func recast[To, From any](s []From) []To {
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(s))), len(s))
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
