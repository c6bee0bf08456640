package generic

import "encoding/binary"

// Arrivals are rows that come to one user's reservoir, after some earlier ones.
type Arrivals struct {
	User          uint64
	Earlier, Rows int64
}

const (
	// BlockRows is how many rows' draws one block of a cipher holds.
	BlockRows = 4
	// Doubtful marks a place that [Places] could not settle.
	Doubtful = 1 << 31
)

// RowBlocks writes, for each of the arrivals, the blocks whose encryptions hold its rows'
// draws, and returns their bytes. A block is the user and the number of its first row,
// which is a multiple of [BlockRows], in 64 bits each.
func RowBlocks(blocks []byte, arrivals []Arrivals) (bytes int) {
	for _, a := range arrivals {
		for n := a.Earlier &^ (BlockRows - 1); n < a.Earlier+a.Rows; n += BlockRows {
			binary.LittleEndian.PutUint64(blocks[bytes:], a.User)
			binary.LittleEndian.PutUint64(blocks[bytes+8:], uint64(n))
			bytes += 16
		}
	}
	return bytes
}

// Places gives each row the arrivals that own it, and a place of at most size < 2³¹, from
// the encrypted [RowBlocks]. That of row n is n if n < size, and otherwise
// ⌊draw·(n+1) / 2³²⌋, or size if that is less. A row whose product's low half is under
// 2(n+1) has instead any place with the bit [Doubtful], and makes the result true.
func Places(places, owners []uint32, blocks []byte, arrivals []Arrivals, size uint32) (doubts bool) {
	row, at := 0, 0
	for owner, a := range arrivals {
		at += int(a.Earlier % BlockRows)
		for n := uint64(a.Earlier); n < uint64(a.Earlier+a.Rows); n++ {
			product := uint64(binary.LittleEndian.Uint32(blocks[4*at:])) * (n + 1)
			place := min(uint32(product>>32), size)
			if n < uint64(size) {
				place = uint32(n)
			}
			if uint64(uint32(product))/2 <= n {
				place, doubts = Doubtful, true
			}
			places[row], owners[row] = place, uint32(owner)
			row++
			at++
		}
		at = (at + BlockRows - 1) &^ (BlockRows - 1)
	}
	return doubts
}
