package main

import (
	"math"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/dphist/dphist/kernels/amd64/gen/vec"
)

// lanes writes expressions over 64-bit lanes. Each result is in a new register.
type lanes struct{ vec.ISA }

type (
	vector      = reg.VecVirtual
	instruction = func(...operand.Op)
)

const wholeRounder = 0x1.8p52

// op returns a ∘ b.
func (v lanes) op(emit instruction, a vector, b operand.Op) vector {
	result := v.Reg()
	emit(b, a, result)
	return result
}

func (v lanes) and(a vector, bits uint64) vector { return v.op(build.VANDPD, a, vec.Const64(bits)) }
func (v lanes) or(a, b vector) vector            { return v.op(build.VORPD, a, b) }
func (v lanes) abs(a vector) vector              { return v.and(a, math.MaxInt64) }
func (v lanes) left(a vector, n uint8) vector    { return v.op(build.VPSLLQ, a, operand.U8(n)) }
func (v lanes) right(a vector, n uint8) vector   { return v.op(build.VPSRLQ, a, operand.U8(n)) }
func (v lanes) constant(bits uint64) vector      { return v.Load(vec.Const64(bits)) }

func (v lanes) float(emit instruction, a vector, b float64) vector {
	return v.op(emit, a, vec.Float64(b))
}

// sumOfBytes adds up the bytes of each lane.
func (v lanes) sumOfBytes(a vector) vector {
	result := v.Reg()
	build.VPSADBW(vec.Const64(0), a, result)
	return result
}

// nonZeroBytes has 1 in each byte that is not 0.
func (v lanes) nonZeroBytes(a vector) vector {
	return v.op(build.VPMINUB, a, vec.Const64(0x01010101_01010101))
}

// The predicates of comparisons, none of which holds for NaN.
const (
	equal   = 0x00
	less    = 0x11
	atLeast = 0x1d
)

func (v lanes) compare(predicate uint8, a vector, b operand.Op) reg.Register {
	var mask reg.Register = v.Reg()
	if v.ISA == vec.AVX512 {
		mask = build.K()
	}
	build.VCMPPD(operand.U8(predicate), b, a, mask)
	return mask
}

func (v lanes) choose(mask reg.Register, yes, no vector) vector {
	result := v.Reg()
	if v.ISA == vec.AVX512 {
		build.VBLENDMPD(yes, no, mask, result)
	} else {
		build.VBLENDVPD(mask, yes, no, result)
	}
	return result
}

func (v lanes) ceiling(a vector) vector {
	const up = operand.U8(0x0a)
	result := v.Reg()
	if v.ISA == vec.AVX512 {
		build.VRNDSCALEPD(up, a, result)
	} else {
		build.VROUNDPD(up, a, result)
	}
	return result
}

func (v lanes) nearestWhole(a vector) vector {
	return v.float(build.VSUBPD, v.float(build.VADDPD, a, wholeRounder), wholeRounder)
}

// ifExact returns result where x is so many hundredths and smaller than limit, and elsewhere 0.
func (v lanes) ifExact(result, x, hundredths vector, limit float64) vector {
	result = v.choose(v.compare(equal, v.float(build.VDIVPD, hundredths, 100), x), result, v.Zero())
	return v.choose(v.compare(less, v.abs(x), vec.Float64(limit)), result, v.Zero())
}
