// Command output writes the kernels that turn estimates into text, codes and intervals.
// Each follows its twin in package generic.
package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/dphist/dphist/kernels/amd64/gen/vec"
)

func main() {
	vec.Generate("output", func(isa vec.ISA) {
		v := lanes{isa}
		v.decimalTexts()
		v.decimalCodes()
		v.aroundEach()
		v.holdEach()
	})
}

// decimalTexts builds the first 16 bytes of each text in two lanes. A shift by a negative
// count, or by more than 63, gives 0.
func (v lanes) decimalTexts() {
	v.Func("DecimalTexts", "func(dst [][32]byte, x []float64)")
	dst, x := vec.Base("dst"), vec.Base("x")
	vec.Loop("values", vec.Len("x"), v.Bytes/8, func(i reg.Register) {
		value := v.float(build.VADDPD, v.Load(vec.At(x, i, 8)), 0) // −0 becomes 0
		size, negative := v.abs(value), v.right(value, 63)
		hundredths := v.float(build.VADDPD, v.float(build.VMULPD, size, 100), wholeRounder)
		units := v.float(build.VADDPD, v.float(build.VSUBPD, size, 0.495), wholeRounder)
		cents := v.remainder(hundredths, units, 100)
		digits, decimals := v.eightDigits(units), v.pairsToDigits(cents)

		// Below the lowest bit that is set, each whole byte is a zero in front.
		marked := v.op(build.VORPD, digits, vec.Const64(1<<56))
		below := v.op(build.VANDNPD, marked, v.op(build.VPSUBQ, marked, vec.Const64(1)))
		zeroBits := v.sumOfBytes(v.and(v.right(below, 4), 0x08080808_08080808))
		digits = v.op(build.VPSRLVQ, v.op(build.VORPD, digits, vec.Const64(0x30303030_30303030)), zeroBits)
		fraction := v.op(build.VORPD, v.left(decimals, 8), vec.Const64('0'<<16|'0'<<8|'.'))

		// These count bits from the start of the text's length.
		first := v.op(build.VPADDQ, v.left(negative, 3), vec.Const64(8))
		pastLane := v.op(build.VPSUBQ, first, zeroBits) // the point, less 64
		point := v.op(build.VPADDQ, pastLane, vec.Const64(64))

		length := v.op(build.VPADDQ, v.right(point, 3), v.left(v.nonZeroBytes(cents), 1))
		length = v.op(build.VPADDQ, length, v.right(v.nonZeroBytes(decimals), 8))
		low := v.or(length, v.op(build.VPMULUDQ, negative, vec.Const64('-'<<8)))
		low = v.or(low, v.or(v.op(build.VPSLLVQ, digits, first), v.op(build.VPSLLVQ, fraction, point)))
		high := v.op(build.VPSRLVQ, digits, v.op(build.VPSUBQ, v.constant(64), first))
		high = v.or(high, v.op(build.VPSLLVQ, fraction, pastLane))
		high = v.or(high, v.op(build.VPSRLVQ, fraction, v.op(build.VPSUBQ, zeroBits, first)))
		low = v.ifExact(low, size, v.float(build.VSUBPD, hundredths, wholeRounder), 1e8)

		v.storeEveryOther(v.op(build.VPUNPCKLQDQ, low, high), operand.Mem{Base: dst})
		v.storeEveryOther(v.op(build.VPUNPCKHQDQ, low, high), operand.Mem{Base: dst, Disp: 32})
		build.ADDQ(operand.U32(32*v.Bytes/8), dst)
	})
	v.Return()
}

// remainder returns n − quotient·divisor, modulo 2³².
func (v lanes) remainder(n, quotient vector, divisor uint64) vector {
	return v.and(v.op(build.VPSUBQ, n, v.op(build.VPMULUDQ, quotient, vec.Const64(divisor))), 1<<32-1)
}

func words(w uint64) operand.Mem { return vec.Const64(w * 0x0001_0001_0001_0001) }

// eightDigits takes the low half of each lane.
func (v lanes) eightDigits(n vector) vector {
	upper := v.right(v.op(build.VPMULUDQ, n, vec.Const64(1<<45/10000+1)), 45)
	fours := v.or(upper, v.left(v.remainder(n, upper, 10000), 32))
	hundreds := v.op(build.VPSRLW, v.op(build.VPMULHUW, fours, words(1<<19/100+1)), operand.U8(3))
	rest := v.op(build.VPSUBW, fours, v.op(build.VPMULLW, hundreds, words(100)))
	return v.pairsToDigits(v.or(hundreds, v.left(rest, 16)))
}

// pairsToDigits turns each 16 bits, which are below 100, into two digits.
func (v lanes) pairsToDigits(twos vector) vector {
	tens := v.op(build.VPMULHUW, twos, words(1<<16/10+1))
	return v.or(tens, v.left(v.op(build.VPSUBW, twos, v.op(build.VPMULLW, tens, words(10))), 8))
}

// storeEveryOther stores each 16 bytes of a vector, two texts apart.
func (v lanes) storeEveryOther(pairs vector, to operand.Mem) {
	build.VMOVUPS(pairs.AsX(), to)
	for part := 1; part < v.Bytes/16; part++ {
		if v.ISA == vec.AVX512 {
			build.VEXTRACTF32X4(operand.U8(part), pairs, to.Offset(64*part))
		} else {
			build.VEXTRACTF128(operand.U8(part), pairs, to.Offset(64*part))
		}
	}
}

func (v lanes) decimalCodes() {
	v.Func("DecimalCodes", "func(dst []uint64, x []float64)")
	dst, x := vec.Base("dst"), vec.Base("x")
	vec.Loop("values", vec.Len("x"), v.Bytes/8, func(i reg.Register) {
		value := v.Load(vec.At(x, i, 8))
		hundredths := v.nearestWhole(v.float(build.VMULPD, value, 100))
		// The zigzag of a code is |2·code + ½| − ½.
		doubled := v.choose(v.compare(equal, v.nearestWhole(value), value),
			v.float(build.VADDPD, v.float(build.VMULPD, value, 4), 0.5),
			v.float(build.VADDPD, v.float(build.VMULPD, hundredths, 8), 2.5))
		groups := v.and(v.float(build.VADDPD, v.abs(doubled), 1<<52-0.5), 1<<49-1)
		for step, upper := range []uint64{0x00ffffff_f0000000, 0x0fffc000_0fffc000, 0x3f80_3f80_3f80_3f80} {
			groups = v.or(v.and(groups, ^upper), v.left(v.and(groups, upper), 4>>step)) // until each byte has 7 bits
		}
		continued := v.right(v.nonZeroBytes(groups), 8)
		for _, bits := range []uint8{8, 16, 32} {
			continued = v.or(continued, v.right(continued, bits))
		}
		length := v.op(build.VPADDQ, v.sumOfBytes(continued), vec.Const64(1))
		varint := v.or(v.or(groups, v.left(continued, 7)), v.left(length, 56))
		build.VMOVUPS(v.ifExact(varint, value, hundredths, 1<<38), vec.At(dst, i, 8))
	})
	v.Return()
}

func (v lanes) aroundEach() {
	v.Func("AroundEach", "func(low, high, estimates, variances []float64, unit float64)")
	low, high, estimates, variances := vec.Base("low"), vec.Base("high"), vec.Base("estimates"), vec.Base("variances")
	unit := v.Spread64(vec.Param("unit"))
	vec.Loop("values", vec.Len("estimates"), v.Bytes/8, func(i reg.Register) {
		estimate, width := v.Load(vec.At(estimates, i, 8)), v.Reg()
		build.VSQRTPD(vec.At(variances, i, 8), width)
		build.VMULPD(unit, width, width)
		large := v.compare(atLeast, v.op(build.VADDPD, v.abs(estimate), width), vec.Float64(1<<44))
		centre, reach := v.nearestWhole(v.float(build.VMULPD, estimate, 100)), v.ceiling(v.float(build.VMULPD, width, 100))
		end := func(move, outer instruction) vector {
			rounded := v.op(outer, v.float(build.VDIVPD, v.op(move, centre, reach), 100), estimate)
			return v.choose(large, v.op(move, estimate, width), rounded)
		}
		build.VMOVUPS(end(build.VSUBPD, build.VMINPD), vec.At(low, i, 8))
		build.VMOVUPS(end(build.VADDPD, build.VMAXPD), vec.At(high, i, 8))
	})
	v.Return()
}

// holdEach has each end as the last operand, which is the one that is kept if it is NaN.
func (v lanes) holdEach() {
	v.Func("HoldEach", "func(low, high, estimates []float64)")
	low, high, estimates := vec.Base("low"), vec.Base("high"), vec.Base("estimates")
	zero := v.constant(0)
	vec.Loop("values", vec.Len("estimates"), v.Bytes/8, func(i reg.Register) {
		estimate := v.Load(vec.At(estimates, i, 8))
		build.VMOVUPS(v.op(build.VMINPD, estimate, v.op(build.VMAXPD, zero, vec.At(low, i, 8))), vec.At(low, i, 8))
		build.VMOVUPS(v.op(build.VMAXPD, estimate, vec.At(high, i, 8)), vec.At(high, i, 8))
	})
	v.Return()
}
