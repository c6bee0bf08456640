package large

import (
	"strings"
	"sync/atomic"
	"unsafe"
)

// Unset is [Make] for an array that is written in full before any of it is read or shown, since
// clearing it would take a pass on one thread. It may hold anything that the process has freed, such as
// true counts or a key, so a read before a write could publish private data. [Spoil] lets tests find one.
func Unset[T uint8 | int64 | float32 | float64](n int) []T {
	size := n * int(unsafe.Sizeof(T(0)))
	var s []T
	if size < leastHuge {
		s = make([]T, n)
	} else {
		// A builder is the standard library's one way to memory that is not cleared. So large a block starts a page.
		var room strings.Builder
		room.Grow(size)
		room.WriteByte(0)
		first := unsafe.Pointer(unsafe.StringData(room.String()))
		preferHugePages(uintptr(first), uintptr(size))
		s = unsafe.Slice((*T)(first), n)
	}
	if spoiling.Load() {
		bytes, filler := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), size), byte(fillers.Add(37))
		for i := range bytes {
			bytes[i] = filler
		}
	}
	return s
}

var (
	spoiling atomic.Bool
	fillers  atomic.Uint32
)

// Spoil makes [Unset] fill each array with other garbage from now on, so that a result which
// depends on it cannot be repeated. It is for tests.
func Spoil() { spoiling.Store(true) }
