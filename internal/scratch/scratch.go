// Package scratch lends large arrays, so that repeated releases need not fault
// in fresh pages.
package scratch

import (
	"math/bits"
	"sync"
	"unsafe"

	"github.com/dphist/dphist/internal/large"
)

// A Buffer is borrowed memory, which holds whatever its last user left there.
// Its views all share that memory.
type Buffer struct{ words []int64 }

// pools holds buffers by the bit length of their size.
var pools [bits.UintSize]sync.Pool

// Borrow returns a buffer of n eight-byte words, which starts a cache line.
func Borrow(n int) *Buffer {
	b, _ := pools[bits.Len(uint(n))].Get().(*Buffer)
	if b == nil || cap(b.words) < n {
		return &Buffer{large.Aligned[int64](n)}
	}
	b.words = b.words[:n]
	return b
}

// Release gives the buffer back. Its views must not be used afterwards.
func (b *Buffer) Release() { pools[bits.Len(uint(len(b.words)))].Put(b) }

// Ints returns the words as integers.
func (b *Buffer) Ints() []int64 { return b.words }

// Floats returns the words as real numbers.
func (b *Buffer) Floats() []float64 {
	return unsafe.Slice((*float64)(unsafe.Pointer(unsafe.SliceData(b.words))), len(b.words))
}

// Complexes returns pairs of words as complex numbers.
func (b *Buffer) Complexes() []complex128 {
	return unsafe.Slice((*complex128)(unsafe.Pointer(unsafe.SliceData(b.words))), len(b.words)/2)
}
