// Package large allocates arrays that have a value for each cell or person.
package large

import "unsafe"

// Make is make([]T, n) for an array that is about to be used in full. A large one
// asks for huge pages, where faulting in small ones would cost more than the work.
func Make[T any](n int) []T {
	s := make([]T, n)
	if size := uintptr(n) * unsafe.Sizeof(*new(T)); size >= leastHuge {
		preferHugePages(uintptr(unsafe.Pointer(&s[0])), size)
	}
	return s
}

const leastHuge = 1 << 20 // bytes

// Aligned is [Make] for an array that starts a cache line, so that no vector straddles two.
func Aligned[T int64 | float64](n int) []T {
	const line = 64
	s := Make[T](n + line/8)
	return s[-uintptr(unsafe.Pointer(&s[0]))%line/8:][:n:n]
}

// View returns the memory of spare as numbers of another type.
func View[T uint16 | uint32 | float32](spare []float64) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(spare))), 8*len(spare)/int(unsafe.Sizeof(T(0))))
}

// Within returns n arbitrary numbers, in the memory of spare if that is enough, and what is left of spare.
func Within[T uint16 | uint32 | float32](spare []float64, n int) (numbers []T, left []float64) {
	words := (n*int(unsafe.Sizeof(T(0))) + 7) / 8
	if words > len(spare) {
		return Make[T](n), spare
	}
	return View[T](spare)[:n:n], spare[words:]
}
