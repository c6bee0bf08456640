package kernels

import (
	"unsafe"

	"github.com/dphist/dphist/kernels/amd64"
	"github.com/dphist/dphist/kernels/generic"
)

// LaneGroup divides the number of words that the samplers' kernels take, so
// that their masks are whole uint64s. Package generic defines each kernel.
const LaneGroup = 64

// The parameters of the samplers' kernels.
type (
	LogBand    = generic.LogBand
	Refinement = generic.Refinement
)

// Prefix returns the first 31 bits of the uniform that w starts.
func Prefix(w uint32) uint32 { return generic.Prefix(w) }

func checkLanes(words, values int, mask []uint64) {
	if words%LaneGroup != 0 || values < words || len(mask)*LaneGroup < words {
		panic("kernels: lanes do not fill their masks")
	}
}

// FloorLog is [generic.FloorLog].
func FloorLog(dst []int32, undecided []uint64, words []uint32, band *LogBand) {
	checkLanes(len(words), len(dst), undecided)
	switch active {
	case AVX512:
		amd64.FloorLogAVX512(dst, undecided, words, (*[12]float32)(unsafe.Pointer(band)))
	case AVX2:
		amd64.FloorLogAVX2(dst, undecided, words, (*[12]float32)(unsafe.Pointer(band)))
	default:
		generic.FloorLog(dst, undecided, words, band)
	}
}

// LookUp is [generic.LookUp].
func LookUp(dst []int32, undecided []uint64, words, table []uint32, shift int) {
	checkLanes(len(words), len(dst), undecided)
	_ = table[1<<(31-shift)-1]
	switch active {
	case AVX512:
		amd64.LookUpAVX512(dst, undecided, words, table, uint32(shift), 1<<31|(1<<shift-1))
	case AVX2:
		amd64.LookUpAVX2(dst, undecided, words, table, uint32(shift), 1<<31|(1<<shift-1))
	default:
		generic.LookUp(dst, undecided, words, table, shift)
	}
}

// Refine is [generic.Refine].
func Refine(z []int32, undecided []uint64, words, fine []uint32, r *Refinement) {
	checkLanes(len(words), min(len(z), len(fine)), undecided)
	switch active {
	case AVX512:
		amd64.RefineAVX512(z, undecided, words, fine, r.Bits, 1<<r.Bits-1, r.Slope, r.Offset)
	case AVX2:
		amd64.RefineAVX2(z, undecided, words, fine, r.Bits, 1<<r.Bits-1, r.Slope, r.Offset)
	default:
		generic.Refine(z, undecided, words, fine, r)
	}
}

// Lengthen is [generic.Lengthen].
func Lengthen(dst []int64, z []int32, tail []uint32, bits uint) {
	if len(tail)%LaneGroup != 0 || min(len(dst), len(z)) < len(tail) {
		panic("kernels: lanes do not fill their groups")
	}
	switch active {
	case AVX512:
		amd64.LengthenAVX512(dst, z, tail, uint64(bits), 1<<bits-1)
	case AVX2:
		amd64.LengthenAVX2(dst, z, tail, uint64(bits), 1<<bits-1)
	default:
		generic.Lengthen(dst, z, tail, bits)
	}
}

// Contenders is [generic.Contenders].
func Contenders(marked []uint64, scores []int64, words []uint32, top int64, rate, limit float64) {
	checkLanes(len(scores), len(words), marked)
	switch active {
	case AVX512:
		amd64.ContendersAVX512(marked, scores, words, top, rate, limit)
	case AVX2:
		amd64.ContendersAVX2(marked, scores, words, top, rate, limit)
	default:
		generic.Contenders(marked, scores, words, top, rate, limit)
	}
}

// AddNoise sets dst to x + z, which wraps around as an int64 does. dst may be x.
//
// With far, floats may bypass the caches. Other threads then see them after the
// next atomic operation, which any hand-over between goroutines has.
func AddNoise[T int64 | float64](dst []T, x []int64, z []int32, far bool) {
	x, z = x[:len(dst)], z[:len(dst)]
	n := len(dst) &^ 15
	ints, isInt := any(dst[:n]).([]int64)
	floats, _ := any(dst[:n]).([]float64)
	switch {
	case far && !isInt && active != Generic && uintptr(unsafe.Pointer(unsafe.SliceData(dst)))%16 == 0:
		amd64.StreamNoiseFloatAVX2(floats, x, z)
	case active == AVX512 && isInt:
		amd64.AddNoiseAVX512(ints, x, z)
	case active == AVX512:
		amd64.AddNoiseFloatAVX512(floats, x, z)
	case active == AVX2 && isInt:
		amd64.AddNoiseAVX2(ints, x, z)
	case active == AVX2:
		amd64.AddNoiseFloatAVX2(floats, x, z)
	default:
		n = 0
	}
	generic.AddNoise(dst[n:], x[n:], z[n:])
}
