package generic

import "encoding/binary"

// Unpack reads values of up to 32 bits each, lowest bit first. It may read 8 bytes past them.
func Unpack(dst []int32, src []byte, width int) {
	at, mask := uint(0), uint64(1)<<width-1
	for i := range dst {
		dst[i] = int32(binary.LittleEndian.Uint64(src[at/8:at/8+8]) >> (at % 8) & mask)
		at += uint(width)
	}
}

// Largest returns the largest of x, read as unsigned, or 0 if there is none.
func Largest(x []int32) (most uint32) {
	for _, v := range x {
		most = max(most, uint32(v))
	}
	return most
}

// Translate sets dst[i] to table[indexes[i]].
func Translate[T any](dst []T, indexes []int32, table []T) {
	for i, index := range indexes[:len(dst)] {
		dst[i] = table[index]
	}
}
