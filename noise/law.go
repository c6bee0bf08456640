package noise

import (
	"fmt"
	"math"
	"math/big"

	"github.com/dphist/dphist/kernels"
)

// maxScale is the greatest Laplace scale, or Gaussian σ, of a Law.
const maxScale = 1 << 55

// A Law is a symmetric distribution on the integers. One Law serves any number
// of draws and goroutines.
//
// A narrow law inverts one uniform for the magnitude, and adds a fair sign. A
// wide one has too many steps for 31 bits to tell apart, so it writes the
// magnitude as H·2^k + L. H comes by inversion from the law's own weights at
// multiples of 2^k; L is uniform below 2^k; and the pair is accepted with
// probability weight(H·2^k + L)/weight(H·2^k), which is nearly 1. Rejecting −0
// as well leaves each integer a probability proportional to its weight.
type Law struct {
	coarse   magnitudeLaw
	fineBits uint // k, which is 0 for a narrow law
	// −ln weight(m) is rate·m for Laplace, and rate·m² for the Gaussian.
	gaussian  bool
	rate      *big.Rat
	rateFloat float64
	quick     kernels.Refinement
}

// A magnitudeLaw turns a uniform U into the greatest k with U < tail(k), in three
// ways of rising cost. Each either gives that k or declines.
type magnitudeLaw interface {
	// vectorPays reports whether n more draws should take the vector pass. It changes none of them.
	vectorPays(n int) bool
	// decide is the vector pass over 31-bit prefixes.
	decide(dst []int32, undecided []uint64, words []uint32)
	// settle answers in float64 for U in [u, u+width), u being within 2⁻⁵³·u.
	settle(u, width float64) (k int64, ok bool)
	// exactTail returns the tail function, for one goroutine.
	exactTail() func(k int64, prec uint) interval
}

func checkScale(name string, scale float64, sign int) error {
	if sign <= 0 || scale > maxScale {
		return fmt.Errorf("the noise's %s would be %.3g, and must be above 0 and at most 2^55: use a larger budget", name, scale)
	}
	return nil
}

// widen makes l a wide law. bound(H) = slope·H + offset must be at least
// −ln of the acceptance probability for every L, so that 1 − bound is below it.
func (l *Law) widen(fineBits uint, slope, offset float64) {
	l.fineBits = fineBits
	l.quick = kernels.Refinement{
		Bits:   uint32(min(fineBits, 16)),
		Slope:  uint32(math.Ceil(slope * (1<<28 + 1))),
		Offset: uint32(math.Ceil(offset * (1<<28 + 1))),
	}
}

// fineBitsFor returns the least k with scale/2^k < 2^coarseBits.
func fineBitsFor(scale float64, coarseBits int) uint {
	_, exponent := math.Frexp(scale)
	return uint(exponent - coarseBits)
}

func shifted(r *big.Rat, n uint) *big.Rat {
	return new(big.Rat).SetFrac(new(big.Int).Lsh(r.Num(), n), r.Denom())
}

// A draw is the number ±(high·2^k + low).
type draw struct {
	negative  bool
	high, low int64
}

// int64 returns d modulo 2⁶⁴.
func (l *Law) int64(d draw) int64 {
	m := d.high<<l.fineBits + d.low
	if d.negative {
		return -m
	}
	return m
}

// draw is the definition of the sample at an address, whose first coarse and
// fine words are given. The vector pass is a short cut to the same number.
func (l *Law) draw(r *wordReader, at address, word, fine uint32) draw {
	for {
		d := draw{negative: word>>31 == 1, high: l.magnitude(r, at, kernels.Prefix(word))}
		if l.fineBits == 0 {
			return d
		}
		d.low = int64(fine & (1<<l.quick.Bits - 1))
		if l.fineBits > 16 {
			d.low = l.appendTail(d.low, r.word(at.inBlock(tailPart)))
		}
		if d != (draw{negative: true}) && l.accepts(r, at.inBlock(finePart), ^fine>>16, d) {
			return d
		}
		at.attempt++
		word, fine = r.word(at), r.word(at.inBlock(finePart))
	}
}

// appendTail appends the fine bits past the first 16.
func (l *Law) appendTail(m int64, word uint32) int64 {
	n := (l.fineBits - 16) & 63
	return m<<n | int64(word)&(1<<n-1)
}

func (l *Law) magnitude(r *wordReader, at address, prefix uint32) int64 {
	if k, ok := l.coarse.settle(float64(prefix)*0x1p-31, 0x1p-31); ok {
		return k
	}
	longer := int64(prefix)<<32 | int64(r.word(at.inBlock(1)))
	if k, ok := l.coarse.settle(float64(longer)*0x1p-63, 0x1p-63); ok {
		return k
	}
	return r.uniform(at, prefix, 31).invert(l.coarse.exactTail())
}

// accepts reports whether V < weight(H·2^k + L)/weight(H·2^k), for the uniform V
// at this address, which starts with these 16 bits.
func (l *Law) accepts(r *wordReader, at address, prefix uint32, d draw) bool {
	cost := l.rateFloat * float64(d.low)
	if l.gaussian {
		cost *= float64(d.high)*float64(int64(2)<<l.fineBits) + float64(d.low)
	}
	const slack = 0x1p-40 // the float error in chance is a few times 2⁻⁵³
	chance, v, width := math.Exp(-cost), float64(prefix)*0x1p-16, 0x1p-16
	if v <= chance+slack && chance-slack <= v+width {
		v, width = v+float64(r.word(at.inBlock(at.block+1)))*0x1p-48, 0x1p-48
	}
	if v > chance+slack || v+width < chance-slack {
		return v < chance
	}
	exact := big.NewInt(d.low)
	if l.gaussian {
		other := new(big.Int).Lsh(big.NewInt(d.high), l.fineBits+1)
		exact.Mul(exact, other.Add(other, exact))
	}
	exactCost := new(big.Rat).Mul(l.rate, new(big.Rat).SetInt(exact))
	return r.uniform(at, prefix, 16).less(func(prec uint) interval { return expNeg(exactCost, prec) })
}
