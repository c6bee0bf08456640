package columnar

import (
	"encoding/binary"
	"hash/crc32"
	"math"
	"slices"
	"sync"
	"unsafe"
)

// RowsAGroup is the number of rows that are encoded, and checksummed, at a time.
const RowsAGroup = 128 << 10

// null is the one NaN that stands for an empty value in a checksum.
var null = math.Float64frombits(0x7ff8_0000_0000_0000)

// GroupChecksum returns the CRC-32C of values as little-endian doubles, continued from
// the number of their group.
func GroupChecksum(number int, values []float64) uint32 {
	return crc32.Update(uint32(number), castagnoli, littleEndian(values))
}

// Checksum is that of a whole column: the exclusive or of its groups' checksums.
func Checksum(values []float64) (sum uint32) {
	for from := 0; from < len(values); from += RowsAGroup {
		sum ^= GroupChecksum(from/RowsAGroup, values[from:min(from+RowsAGroup, len(values))])
	}
	return sum
}

var someNulls = sync.OnceValue(func() []byte { return littleEndian(slices.Repeat([]float64{null}, 2<<10)) })

// nullsChecksum is the [GroupChecksum] of this many nulls.
func nullsChecksum(number, rows int) uint32 {
	sum, nulls := uint32(number), someNulls()
	for left := 8 * rows; left > 0; left -= len(nulls) {
		sum = crc32.Update(sum, castagnoli, nulls[:min(left, len(nulls))])
	}
	return sum
}

// littleEndian returns the bytes of values, which on most machines share their memory.
func littleEndian(values []float64) []byte {
	if binary.NativeEndian.Uint16([]byte{1, 0}) != 1 {
		bytes, _ := binary.Append(nil, binary.LittleEndian, values) // it takes any slice of floats
		return bytes
	}
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), 8*len(values))
}
