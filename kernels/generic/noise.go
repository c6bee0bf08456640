package generic

import "math"

// The samplers' kernels read one 32-bit word a sample. Its top bit is the sign.
// The complement of the rest is the prefix p of a uniform U, so U lies in
// [p, p+1)/2³¹. A kernel gives a signed value where all of that interval has
// one, and otherwise sets the lane's bit in a mask, and leaves its value arbitrary.

// Prefix returns the first 31 bits of the uniform that w starts.
func Prefix(w uint32) uint32 { return ^w & math.MaxInt32 }

func signed(magnitude int32, w uint32) int32 {
	sign := int32(w) >> 31
	return magnitude ^ sign - sign
}

// A LogBand brackets a function of the form offset − scale·ln U. With
// p + 1 = 2^(31+e)·(1.5 + x), for whole e and x in [−½, ½),
//
//	low  = Poly(x) + Slope·e
//	high = Growth·low + Width + r
//
// Reciprocal holds the bits of a float32 c, and r is c·2³¹/(p+1) to within 7%,
// found by subtracting bit patterns.
type LogBand struct {
	Poly                 [8]float32
	Slope, Growth, Width float32
	Reciprocal           uint32
}

// FloorLog decides the lanes whose band has a single whole part.
func FloorLog(dst []int32, undecided []uint64, words []uint32, band *LogBand) {
	c := band.Poly
	clear(undecided[:len(words)/64])
	for i, w := range words {
		g := math.Float32bits(float32(int32(w|1<<31))) - (1<<31 | 158<<23)
		x := math.Float32frombits(g&(1<<23-1)|127<<23) - 1.5
		low := ((((((c[7]*x+c[6])*x+c[5])*x+c[4])*x+c[3])*x+c[2])*x+c[1])*x + c[0]
		low += band.Slope * float32(int32(g)>>23)
		high := band.Growth*low + (band.Width + math.Float32frombits(band.Reciprocal-g))
		if high >= 1<<30 || int32(high) != int32(low) {
			undecided[i/64] |= 1 << (i % 64)
		}
		dst[i] = signed(int32(low), w)
	}
}

// LookUp finds d = table[p>>shift] − p. The magnitude is d>>shift, unless d is
// negative or a multiple of 2^shift.
func LookUp(dst []int32, undecided []uint64, words, table []uint32, shift int) {
	clear(undecided[:len(words)/64])
	for i, w := range words {
		p := Prefix(w)
		d := table[p>>(shift&31)] - p
		if int32(d&(1<<31|(1<<(shift&31)-1))) <= 0 {
			undecided[i/64] |= 1 << (i % 64)
		}
		dst[i] = signed(int32(d>>(shift&31)), w)
	}
}

// A Refinement appends Bits uniform bits, at most 16, to a magnitude h.
type Refinement struct {
	Bits, Slope, Offset uint32
}

// Refine appends the low bits of each fine word to the magnitudes in z. A lane
// becomes undecided if the result is 0, or if its fine word's top 16 bits, times
// 2¹², are below Slope·h + Offset.
func Refine(z []int32, undecided []uint64, words, fine []uint32, r *Refinement) {
	for i, w := range words {
		h := uint32(signed(z[i], w))
		magnitude := h<<r.Bits | fine[i]&(1<<r.Bits-1)
		if magnitude == 0 || int32(fine[i]>>16<<12) < int32(r.Slope*h+r.Offset) {
			undecided[i/64] |= 1 << (i % 64)
		}
		z[i] = signed(int32(magnitude), w)
	}
}

// Lengthen sets dst to z, with the low bits of each tail word appended to the magnitude.
func Lengthen(dst []int64, z []int32, tail []uint32, bits uint) {
	for i, word := range tail {
		sign := int64(z[i]) >> 63
		dst[i] = ((int64(z[i])^sign-sign)<<(bits&63) | int64(word)&(1<<(bits&63)-1)) ^ sign - sign
	}
}

// AddNoise sets dst to x + z.
func AddNoise[T int64 | float64](dst []T, x []int64, z []int32) {
	for i := range dst {
		dst[i] = T(x[i] + int64(z[i]))
	}
}

// Contenders marks each i at which the bits of float32(p) are at most
// max(0, limit − rate·(top − scores[i])). Those bits grow like log₂ p.
func Contenders(marked []uint64, scores []int64, words []uint32, top int64, rate, limit float64) {
	clear(marked[:len(scores)/64])
	for i, s := range scores {
		bits := math.Float32bits(float32(int32(Prefix(words[i]))))
		if bits == 0 || float64(bits) <= limit-rate*float64(uint64(top-s)) {
			marked[i/64] |= 1 << (i % 64)
		}
	}
}
