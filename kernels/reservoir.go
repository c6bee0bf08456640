package kernels

import (
	"crypto/aes"
	"slices"
	"unsafe"

	"github.com/dphist/dphist/kernels/generic"
)

// Arrivals is [generic.Arrivals].
type Arrivals = generic.Arrivals

// These are as in package generic.
const (
	BlockRows = generic.BlockRows
	Doubtful  = generic.Doubtful
)

// stepRows is how many rows the assembly takes at a step, and so may touch past the last.
const stepRows = 16

// Placed holds the results of [Cipher.Place], and its scratch space.
type Placed struct {
	Places, Owners []uint32
	blocks         []byte
}

// Place is [generic.Places], of the encryptions of [generic.RowBlocks]. It may report
// doubts where there are none.
func (c *Cipher) Place(dst *Placed, arrivals []Arrivals, size uint32) (doubts bool) {
	const group = 4 * LaneGroup // the bytes that the cipher does fastest
	rows := rowsOf(arrivals)
	dst.Places, dst.Owners = slices.Grow(dst.Places[:0], rows+stepRows)[:rows], slices.Grow(dst.Owners[:0], rows+stepRows)[:rows]
	dst.blocks = slices.Grow(dst.blocks[:0], 4*(rows+stepRows)+2*aes.BlockSize*len(arrivals)+group)
	blocks := dst.blocks[:cap(dst.blocks)]
	words := unsafe.Slice((*[3]uint64)(unsafe.Pointer(unsafe.SliceData(arrivals))), len(arrivals))

	n, ok := tryRowBlocks(active, blocks, words)
	if !ok {
		c.Encrypt(blocks[:generic.RowBlocks(blocks, arrivals)])
		return generic.Places(dst.Places, dst.Owners, blocks, arrivals, size)
	}
	c.Encrypt(blocks[:(n+4*stepRows+group-1)&^(group-1)]) // past the end too, where zeros would raise doubts
	doubts, _ = tryPlaces(active, dst.Places, dst.Owners, blocks, words, size)
	return doubts
}

func rowsOf(arrivals []Arrivals) int {
	var rows, all int64
	for i := range arrivals {
		rows += arrivals[i].Rows
		all |= arrivals[i].Rows
	}
	if uint64(all) >= 1<<30 {
		panic("kernels: arrivals must have from 0 to 2^30 rows")
	}
	return int(rows)
}
