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
			place := placeOf(binary.LittleEndian.Uint32(blocks[4*at:]), n, size)
			places[row], owners[row], doubts = place, uint32(owner), doubts || place == Doubtful
			row++
			at++
		}
		at = (at + BlockRows - 1) &^ (BlockRows - 1)
	}
	return doubts
}

// LoneBlocks is [RowBlocks] if each of the arrivals has one row, and otherwise reports false.
func LoneBlocks(blocks [][16]byte, arrivals []Arrivals) bool {
	blocks = blocks[:len(arrivals)]
	for i := range arrivals {
		a := &arrivals[i]
		if a.Rows != 1 {
			return false
		}
		binary.LittleEndian.PutUint64(blocks[i][:], a.User)
		binary.LittleEndian.PutUint64(blocks[i][8:], uint64(a.Earlier&^(BlockRows-1)))
	}
	return true
}

// LonePlaces is [Places] for arrivals of one row each.
func LonePlaces(places, owners []uint32, blocks [][16]byte, arrivals []Arrivals, size uint32) (doubts bool) {
	places, owners, blocks = places[:len(arrivals)], owners[:len(arrivals)], blocks[:len(arrivals)]
	var all uint32
	for i := range arrivals {
		n := uint64(arrivals[i].Earlier)
		place := placeOf(binary.LittleEndian.Uint32(blocks[i][n%BlockRows*4:][:4]), n, size)
		places[i], owners[i] = place, uint32(i)
		all |= place
	}
	return all&Doubtful != 0
}

func placeOf(draw uint32, n uint64, size uint32) uint32 {
	product := uint64(draw) * (n + 1)
	if uint64(uint32(product))/2 <= n {
		return Doubtful
	}
	early := uint64(int64(n-uint64(size))>>63) & n // which no draw exceeds; a branch would be a toss of a coin
	return uint32(min(max(product>>32, early), uint64(size)))
}
