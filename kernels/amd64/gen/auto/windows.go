package main

import (
	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/dphist/dphist/kernels/amd64/gen/vec"
)

// addWindowLogs keeps the size of the windows from one vector to the next, from evenFrom up to evenTo.
func addWindowLogs(v vec.ISA) {
	v.Func("AddWindowLogs", `func(dst []float32, self []uint16, table []uint32, moving, fixed []int,
		width, selfStep, tableStep, evenFrom, evenTo int, first, radius, last int32, cross, floor, slope float32)`)
	dst, self, table, left := vec.Base("dst"), vec.Base("self"), vec.Base("table"), vec.Len("dst")
	moving, pairs, width := vec.Base("moving"), vec.Len("moving"), vec.Int("width")
	spread := func(name string) reg.VecVirtual { return v.Spread32(vec.Param(name)) }
	first, radius, last := spread("first"), spread("radius"), spread("last")
	cross, floor, slope := spread("cross"), spread("floor"), spread("slope")
	VMULPS(vec.Float32(0x1p-23), slope, slope) // the last step of roughLog2, which is exact
	var ramp []uint64
	for i := uint64(0); i < lanes; i += 2 {
		ramp = append(ramp, (i+1)<<32|i)
	}
	VPADDD(vec.Table("ramp32", ramp...), first, first)
	one, share := v.Load(vec.Float32(1)), v.Zero()

	Label("run")
	base := v.Zero()
	eachPair("fixed", vec.Base("fixed"), vec.Len("fixed"), table, func(plus, minus operand.Mem) {
		VPADDD(v.Spread32(plus), base, base)
		VPSUBD(v.Spread32(minus), base, base)
	})
	vec.Loop("cells", width, v.Bytes/4, func(i reg.Register) {
		sum, taken, here := v.Reg(), v.Reg(), GP64()
		VMOVUPS(base, sum)
		VPMOVZXWD(vec.At(self, i, 2), taken)
		LEAQ(vec.At(table, i, 4), here)
		eachPair("moving", moving, pairs, here, func(plus, minus operand.Mem) {
			VPADDD(plus, sum, sum)
			VPADDD(minus, taken, taken)
		})

		CMPQ(i, vec.Param("evenFrom"))
		JL(operand.LabelRef("count"))
		CMPQ(i, vec.Param("evenTo"))
		JLE(operand.LabelRef("counted"))
		Label("count")
		before, after := v.Reg(), v.Reg()
		VMOVQ(i, before.AsX())
		VPBROADCASTD(before.AsX(), before)
		VPADDD(first, before, before)
		VPSUBD(before, last, after)
		VPMINSD(radius, before, before)
		VPMINSD(radius, after, after)
		VPADDD(after, before, share)
		VPADDD(vec.Const32(1), share, share)
		VCVTDQ2PS(share, share)
		VMULPS(cross, share, share)
		VSUBPS(one, share, share)
		VMAXPS(one, share, share)
		VDIVPS(share, one, share)

		Label("counted")
		VPSUBD(taken, sum, sum)
		VCVTDQ2PS(sum, sum)
		VMULPS(share, sum, sum)
		VADDPS(floor, sum, sum)
		VPSUBD(one, sum, sum)
		VCVTDQ2PS(sum, sum)
		VMULPS(slope, sum, sum)
		VADDPS(vec.At(dst, i, 4), sum, sum)
		VMOVUPS(sum, vec.At(dst, i, 4))
	})
	LEAQ(vec.At(dst, width, 4), dst)
	LEAQ(vec.At(self, vec.Int("selfStep"), 2), self)
	LEAQ(vec.At(table, vec.Int("tableStep"), 4), table)
	SUBQ(width, left)
	JG(operand.LabelRef("run"))
	v.Return()
}

// eachPair emits a loop over the pairs in a list of count offsets into a table.
func eachPair(label string, list, count, table reg.Register, body func(plus, minus operand.Mem)) {
	k, plus, minus := GP64(), GP64(), GP64()
	MOVQ(count, k)
	JMP(operand.LabelRef(label + "Test"))
	Label(label)
	MOVQ(vec.At(list, k, 8), plus)
	MOVQ(vec.At(list, k, 8).Offset(8), minus)
	body(vec.At(table, plus, 4), vec.At(table, minus, 4))
	Label(label + "Test")
	SUBQ(operand.U8(2), k)
	JGE(operand.LabelRef(label))
}
