package noise

import (
	"math"
	"math/big"

	"github.com/dphist/dphist/kernels"
)

// Above wideLaplace, the lanes that float32 leaves undecided (about 3·10⁻⁶ of
// the scale) would cost more than the second word that a wide law reads.
const (
	wideLaplace       = 1 << 12
	laplaceCoarseBits = 10
)

// NewLaplace returns the discrete Laplace law, P(k) ∝ exp(−|k|/scale). Added to
// integers whose L1 sensitivity is Δ, it gives Δ/scale-differential privacy.
func NewLaplace(scale *big.Rat) (*Law, error) {
	b, _ := scale.Float64()
	if err := checkScale("scale", b, scale.Sign()); err != nil {
		return nil, err
	}
	l := &Law{rate: new(big.Rat).Inv(scale), rateFloat: 1 / b}
	if b <= wideLaplace {
		l.coarse = newGeometric(l.rate, b, true)
		return l, nil
	}
	k := fineBitsFor(b, laplaceCoarseBits)
	b = math.Ldexp(b, -int(k))
	l.coarse = newGeometric(shifted(l.rate, k), b, false)
	l.widen(k, 0, 1/b) // L/scale < 2^k/scale
	return l, nil
}

// geometric is the magnitudeLaw with tail(k) = q^k, where q = exp(−rate). Folded, it
// is that of a discrete Laplace magnitude: tail(k) = 2q^k/(1+q) for k ≥ 1.
// Either way its inverse is the whole part of t(U) = offset − scale·ln U.
type geometric struct {
	rate          *big.Rat
	folded        bool
	scale, offset float64
	band          kernels.LogBand
}

func newGeometric(rate *big.Rat, scale float64, folded bool) *geometric {
	g := &geometric{rate: rate, folded: folded, scale: scale}
	if folded {
		g.offset = -scale * math.Log1p(math.Expm1(-1/scale)/2) // in (0, ½]
	}
	if scale < 1.0/64 {
		// For U ≥ 2⁻³¹, t < 1 here and at 1/64 alike, which float32 can hold.
		g.band = logBand(1.0/64, 0)
	} else {
		g.band = logBand(scale, g.offset)
	}
	return g
}

// logPoly is within 2⁻²² of ln(1.5 + x) on [−½, ½].
var logPoly = [8]float64{
	0.4054652916, 0.6666657555, -0.2222454015, 0.09880488972,
	-0.04892899047, 0.02586221932, -0.017414196, 0.01048408905,
}

// logBand brackets t(U) over a prefix's interval [p, p+1)/2³¹.
//
// At the upper end, in units of 2⁻²⁴ and with or without fused operations, the
// float32 value is off by at most: 4·scale for the polynomial; 1·scale for
// rounding p+1; 4·scale + 1 for its coefficients and Horner's rule; and
// 2·scale + 3t for the exponent's product and the last sum. margin and the
// factor 1 − 2⁻²² take more than that off the low end. The high end adds twice
// as much back, and its own two roundings.
//
// Across the interval t rises by scale·ln(1 + 1/p) ≤ 2·scale/(p+1), which the
// reciprocal term covers. At p = 0, where t is unbounded, that term is above 1.
func logBand(scale, offset float64) kernels.LogBand {
	const shrink = 1 - 0x1p-22
	margin := (12*scale + 4) * 0x1p-24
	var band kernels.LogBand
	for i, c := range logPoly {
		band.Poly[i] = float32(-scale * c * shrink)
	}
	band.Poly[0] = float32((offset-scale*logPoly[0])*shrink - margin)
	band.Slope = float32(-scale * math.Ln2 * shrink)
	band.Growth = 1 + 5*0x1p-23
	band.Width = float32(2 * margin)
	band.Reciprocal = math.Float32bits(float32(2.2 * max(scale, 1) * 0x1p-31))
	return band
}

func (*geometric) vectorPays(int) bool { return true }

func (g *geometric) decide(dst []int32, undecided []uint64, words []uint32) {
	kernels.FloorLog(dst, undecided, words, &g.band)
}

func (g *geometric) settle(u, width float64) (int64, bool) {
	if u == 0 {
		return 0, false
	}
	high := g.offset - g.scale*math.Log(u)
	low := high - g.scale*width/u
	slack := (g.scale + high + 1) * 0x1p-46 // 128 roundings, where there are under ten
	k := int64(high + slack)
	return k, k == 0 || float64(k) <= low-slack
}

func (g *geometric) exactTail() func(k int64, prec uint) interval {
	return func(k int64, prec uint) interval {
		power := expNeg(new(big.Rat).Mul(g.rate, big.NewRat(k, 1)), prec)
		if !g.folded {
			return power
		}
		return power.plus(power).over(whole(1, prec).plus(expNeg(g.rate, prec)))
	}
}
