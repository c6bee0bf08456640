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
	blocks := dst.resize(len(arrivals), len(arrivals))
	if each := unsafe.Slice((*[aes.BlockSize]byte)(blocks), len(arrivals)); generic.LoneBlocks(each, arrivals) {
		c.Encrypt(blocks[:wholeGroups(aes.BlockSize*len(arrivals))])
		return generic.LonePlaces(dst.Places, dst.Owners, each, arrivals, size)
	}
	blocks = dst.resize(rowsOf(arrivals), len(arrivals))
	words := recast[[3]uint64](arrivals)

	n, ok := tryRowBlocks(active, blocks, words)
	if !ok {
		c.Encrypt(blocks[:generic.RowBlocks(blocks, arrivals)])
		return generic.Places(dst.Places, dst.Owners, blocks, arrivals, size)
	}
	c.Encrypt(blocks[:wholeGroups(n+4*stepRows)]) // past the end too, where zeros would raise doubts
	doubts, _ = tryPlaces(active, dst.Places, dst.Owners, blocks, words, size)
	return doubts
}

// resize makes room for the results, and returns that for the blocks.
func (p *Placed) resize(rows, arrivals int) (blocks []byte) {
	p.Places, p.Owners = slices.Grow(p.Places[:0], rows+stepRows)[:rows], slices.Grow(p.Owners[:0], rows+stepRows)[:rows]
	p.blocks = slices.Grow(p.blocks[:0], wholeGroups(4*(rows+stepRows)+2*aes.BlockSize*arrivals))
	return p.blocks[:cap(p.blocks)]
}

// wholeGroups rounds a number of bytes up to what the cipher does fastest.
func wholeGroups(bytes int) int { return (bytes + 4*LaneGroup - 1) &^ (4*LaneGroup - 1) }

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
