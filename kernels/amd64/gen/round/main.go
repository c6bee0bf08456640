// Command round writes the kernel that rounds estimates to hundredths.
package main

import (
	"math"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/dphist/dphist/kernels/amd64/gen/vec"
)

func main() { vec.Generate("round", hundredths) }

// hundredths follows its twin in package generic, whose sums are exact in any order.
func hundredths(v vec.ISA) {
	v.Func("Hundredths", "func(x []float64, dropped *float64)")
	x, dropped := vec.Base("x"), operand.Mem{Base: vec.Int("dropped")}
	hundred, whole, fine := v.Load(vec.Float64(100)), v.Load(vec.Float64(0x1.8p52)), v.Load(vec.Float64(0x1.8p22))
	before := v.Spread64(dropped)
	vec.Loop("values", vec.Len("x"), v.Bytes/8, func(i reg.Register) {
		vec.FetchAhead(vec.At(x, i, 8), v.Bytes)
		value, scaled, nearest, rest := v.Load(vec.At(x, i, 8)), v.Reg(), v.Reg(), v.Reg()
		build.VANDPD(vec.Const64(math.MaxInt64), value, scaled)
		small := smallLanes(v, scaled)
		if v == vec.AVX512 {
			build.VMULPD_Z(hundred, value, small, scaled)
		} else {
			build.VMULPD(hundred, value, scaled)
			build.VANDPD(small, scaled, scaled)
		}
		roundBy(whole, scaled, nearest)
		build.VSUBPD(nearest, scaled, rest)
		roundBy(fine, rest, rest)

		sums, last := runningSums(v, rest)
		build.VADDPD(before, sums, sums)
		build.VADDPD(last, before, before)
		build.VSUBPD(rest, sums, rest) // the sum without each lane
		build.VADDPD(whole, sums, sums)
		build.VADDPD(whole, rest, rest)
		build.VSUBPD(rest, sums, sums)
		build.VADDPD(sums, nearest, nearest)
		if v == vec.AVX512 {
			build.VDIVPD(hundred, nearest, small, value)
		} else {
			build.VDIVPD(hundred, nearest, nearest)
			build.VBLENDVPD(small, nearest, value, value)
		}
		build.VMOVUPS(value, vec.At(x, i, 8))
	})
	build.VMOVSD(before.AsX(), dropped)
	v.Return()
}

// smallLanes returns a mask of the sizes that are below 2⁴⁴.
func smallLanes(v vec.ISA, sizes reg.VecVirtual) reg.Register {
	const less = operand.U8(0x11)
	var mask reg.Register = v.Reg()
	if v == vec.AVX512 {
		mask = build.K()
	}
	build.VCMPPD(less, vec.Float64(1<<44), sizes, mask)
	return mask
}

// roundBy rounds src to the last place of a large constant.
func roundBy(large, src, dst reg.VecVirtual) {
	build.VADDPD(large, src, dst)
	build.VSUBPD(large, dst, dst)
}

// runningSums returns the sum up to each lane, and the last of those in every lane.
func runningSums(v vec.ISA, x reg.VecVirtual) (sums, last reg.VecVirtual) {
	sums, last = v.Reg(), v.Reg()
	zero, moved := v.Zero(), v.Reg()
	build.VUNPCKLPD(x, zero, moved)
	build.VADDPD(moved, x, sums)
	if v == vec.AVX2 {
		build.VPERMPD(operand.U8(0x55), sums, moved)
		build.VBLENDPD(operand.U8(3), zero, moved, moved)
		build.VADDPD(moved, sums, sums)
		build.VPERMPD(operand.U8(0xff), sums, last)
		return sums, last
	}
	build.VUNPCKHPD(sums, sums, last) // each pair's sum, in both of its lanes
	for _, lanes := range []int{2, 4} {
		build.VALIGNQ(operand.U8(8-lanes), zero, last, moved)
		build.VADDPD(moved, sums, sums)
		build.VADDPD(moved, last, last)
	}
	build.VSHUFF64X2(operand.U8(0xff), last, last, last)
	return sums, last
}
