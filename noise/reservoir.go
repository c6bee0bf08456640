package noise

import (
	"encoding/binary"
	"math"

	"github.com/dphist/dphist/kernels"
)

// A row's draw is 32 bits, so that one block serves several. The draws of a key's rows are
// among its first 2⁶⁰ numbers. After those, each row has 2¹⁶ for when its draw is rejected.
const (
	redraws     = 1 << 60
	redrawShift = 16
)

// Places finds where rows go in reservoirs of this size, and for each the arrivals that
// own it. A key's row n, from 0, takes the place n while there is one. After that it draws a
// place that is exactly uniform on [0, n], and that depends only on the key and on n. A row
// whose place is past the reservoir is given its size. The results last until the next call.
func (d *Draws) Places(arrivals []kernels.Arrivals, size uint32) (places, owners []uint32) {
	if d.cipher.Place(&d.placed, arrivals, min(size, math.MaxInt32)) {
		d.settle(d.placed.Places, arrivals, size)
	}
	return d.placed.Places, d.placed.Owners
}

// settle finds the places that the kernel left in doubt.
func (d *Draws) settle(places []uint32, arrivals []kernels.Arrivals, size uint32) {
	for _, a := range arrivals {
		for i, place := range places[:a.Rows] {
			if place&kernels.Doubtful != 0 {
				places[i] = uint32(min(d.place(a.User, a.Earlier+int64(i), int64(size)), int64(size)))
			}
		}
		places = places[a.Rows:]
	}
}

// place is that of one row. It rejects draws as [Draws.Below] does.
func (d *Draws) place(user uint64, n, size int64) int64 {
	if n < size {
		return n
	}
	if n < 1<<32 {
		d.Seek(UserKey{B: user}, uint64(n-n%kernels.BlockRows))
		product := uint64(binary.LittleEndian.Uint32(d.block()[n%kernels.BlockRows*4:])) * uint64(n+1)
		if int64(uint32(product)) >= 1<<32%(n+1) {
			return int64(product >> 32)
		}
	}
	d.Seek(UserKey{B: user}, redraws+uint64(n)<<redrawShift)
	return d.Below(n + 1)
}
