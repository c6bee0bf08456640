package main

import (
	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/dphist/dphist/kernels/amd64/gen/vec"
)

func sumRuns32(v vec.ISA) {
	v.Func("SumRuns32", "func(dst, src []float32, fan int)")
	dst, src, fan := vec.Base("dst"), vec.Base("src"), vec.Int("fan")
	vec.Loop("runs", vec.Len("dst"), 1, func(run reg.Register) {
		low, high := YMM(), YMM()
		VXORPS(low, low, low)
		VXORPS(high, high, high)
		vec.Loop("cells", fan, lanes, func(i reg.Register) {
			VADDPS(vec.At(src, i, 4), low, low)
			VADDPS(vec.At(src, i, 4).Offset(32), high, high)
		})
		sum, upper := low.AsX(), high.AsX()
		VADDPS(high, low, low)
		VEXTRACTF128(operand.U8(1), low, upper)
		VADDPS(upper, sum, sum)
		VMOVHLPS(sum, sum, upper)
		VADDPS(upper, sum, sum)
		VMOVSHDUP(sum, upper)
		VADDSS(upper, sum, sum)
		VMOVSS(sum, vec.At(dst, run, 4))
		LEAQ(vec.At(src, fan, 4), src)
	})
	v.Return()
}

func runningMarks(v vec.ISA) {
	v.Func("RunningMarks", "func(marks []uint16, sums []uint32, bins []uint8, table *[128]uint16, sum *uint32)")
	marks, sums, bins := vec.Base("marks"), vec.Base("sums"), vec.Base("bins")
	table, total := operand.Mem{Base: vec.Int("table")}, operand.Mem{Base: vec.Int("sum")}
	before, zero := v.Spread32(total), v.Zero()
	last := v.Load(vec.Const32(uint32(v.Bytes/4 - 1)))
	vec.Loop("cells", vec.Len("marks"), v.Bytes/4, func(i reg.Register) {
		var x reg.VecVirtual
		if v == vec.AVX512 {
			x = permuteMarks(vec.At(marks, i, 2), vec.At(bins, i, 1), table)
		} else {
			x = gatherMarks(vec.At(marks, i, 2), vec.At(bins, i, 1), table)
		}
		moved := v.Reg()
		if v == vec.AVX512 {
			for shift := 1; shift < lanes; shift *= 2 {
				VALIGND(operand.U8(lanes-shift), zero, x, moved)
				VPADDD(moved, x, x)
			}
		} else {
			for _, bytes := range []operand.U8{4, 8} {
				VPSLLDQ(bytes, x, moved)
				VPADDD(moved, x, x)
			}
			VPSHUFD(operand.U8(0xff), x, moved)
			VPERM2I128(operand.U8(0x08), moved, moved, moved) // the low half's sum, in the high half alone
			VPADDD(moved, x, x)
		}
		VPERMD(x, last, moved)
		VPADDD(before, x, x)
		VPADDD(moved, before, before)
		VMOVUPS(x, vec.At(sums, i, 4))
	})
	VMOVSS(before.AsX(), total)
	v.Return()
}

// permuteMarks stores the marks of sixteen bins, and returns them widened.
func permuteMarks(marks, bins, table operand.Mem) reg.VecVirtual {
	index, upper := ZMM(), K()
	VPMOVZXBW(bins, index.AsY())
	low, high := vec.AVX512.Load(table), vec.AVX512.Load(table.Offset(128))
	VPERMT2W(table.Offset(64), index, low)
	VPERMT2W(table.Offset(192), index, high)
	VPTESTMW(vec.Const32(64<<16|64), index, upper)
	VMOVDQU16(high, upper, low)
	VMOVUPS(low.AsY(), marks)
	VPMOVZXWD(low.AsY(), low)
	return low
}

// gatherMarks does so for eight. It gathers the pair that holds each mark, so as to stay within the table.
func gatherMarks(marks, bins, table operand.Mem) reg.VecVirtual {
	index, shift, found, high := YMM(), YMM(), vec.AVX2.Zero(), XMM()
	VPMOVZXBD(bins, index)
	VPSLLD(operand.U8(4), index, shift)
	VPAND(vec.Const32(16), shift, shift)
	VPAND(vec.Const32(126), index, index)
	VPGATHERDD(vec.AVX2.Load(vec.Const32(1<<32-1)), vec.At(table.Base, index, 2), found)
	VPSRLVD(shift, found, found)
	VPAND(vec.Const32(1<<16-1), found, found)
	VEXTRACTI128(operand.U8(1), found, high)
	VPACKUSDW(high, found.AsX(), high)
	VMOVUPS(high, marks)
	return found
}
