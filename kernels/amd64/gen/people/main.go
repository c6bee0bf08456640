// Command people writes the kernels that find whose rows are whose. Package generic
// defines each. Where there is only an AVX2 form, it serves AVX-512 machines too.
package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/dphist/dphist/kernels/amd64/gen/vec"
)

func main() {
	vec.Generate("people", func(v vec.ISA) {
		if v == vec.AVX2 {
			prefetch(v)
			fieldRuns(v)
			fieldNumbers(v)
		}
		probe(v)
		rowBlocks(v)
		places(v)
	})
}

func prefetch(v vec.ISA) {
	v.Func("Prefetch", "func(lines []*byte)")
	lines, line := vec.Base("lines"), build.GP64()
	vec.Loop("next", vec.Len("lines"), 1, func(i reg.Register) {
		build.MOVQ(vec.At(lines, i, 8), line)
		build.PREFETCHT0(operand.Mem{Base: line})
	})
	build.RET()
}

// fieldRuns compares a vector of each field with that of the last, with no branch on the
// result. It returns −1 where it would read past a slice.
func fieldRuns(v vec.ISA) {
	v.Func("FieldRuns", "func(starts []int32, text []byte, bounds []uint32, firsts []int32) int")
	starts, text, bounds, firsts := vec.Base("starts"), vec.Base("text"), vec.Base("bounds"), vec.Base("firsts")
	lastBound, lastEnd := build.AllocLocal(8), build.AllocLocal(8)
	build.MOVQ(vec.Len("bounds"), lastBound)
	build.MOVQ(vec.Len("text"), lastEnd)
	build.DECQ(lastBound)
	build.SUBQ(operand.U8(v.Bytes), lastEnd)
	runs, last, lastLength, lastVector := build.GP64(), build.GP64(), build.GP64(), v.Zero()
	build.XORQ(runs, runs)
	build.MOVQ(text, last)
	build.MOVQ(operand.I32(-1), lastLength)

	vec.Loop("next", vec.Len("firsts"), 1, func(i reg.Register) {
		field, length, differs := build.GP64(), build.GP64(), build.GP64()
		build.MOVL(vec.At(firsts, i, 4), field.As32())
		build.CMPQ(field, lastBound)
		build.JGE(operand.LabelRef("outside"))
		build.MOVL(vec.At(bounds, field, 4).Offset(4), length.As32())
		build.MOVL(vec.At(bounds, field, 4), field.As32())
		build.CMPQ(length, lastEnd)
		build.JG(operand.LabelRef("outside"))
		build.SUBQ(field, length)
		build.JL(operand.LabelRef("outside"))
		build.ADDQ(text, field)

		// unequal sets a bit for each byte in which two vectors differ.
		unequal := func(x reg.VecVirtual, y operand.Op, bits reg.GPVirtual) {
			equal := v.Reg()
			build.VPCMPEQB(y, x, equal)
			build.VPMOVMSKB(equal, bits.As32())
			build.NOTL(bits.As32())
		}
		x := v.Load(operand.Mem{Base: field})
		unequal(x, lastVector, differs)
		build.VMOVDQA(x, lastVector)
		build.CMPQ(length, operand.U8(v.Bytes))
		build.JG(operand.LabelRef("long"))
		build.BZHIL(length.As32(), differs.As32(), differs.As32())

		build.Label("compared")
		build.XORQ(length, lastLength)
		build.MOVL(i.(reg.GPVirtual).As32(), vec.At(starts, runs, 4))
		build.ORQ(lastLength, differs)
		build.CMPQ(differs, operand.U8(1))
		build.SBBQ(operand.I8(-1), runs)
		build.MOVQ(field, last)
		build.MOVQ(length, lastLength)
		build.JMP(operand.LabelRef("done"))

		// The rest is compared from its end, and only as far as the last field reaches.
		build.Label("long")
		offset, bits := build.GP64(), build.GP64()
		build.MOVQ(length, offset)
		build.CMPQ(lastLength, length)
		build.JNE(operand.LabelRef("compared"))
		build.Label("rest")
		build.SUBQ(operand.U8(v.Bytes), offset)
		unequal(v.Load(vec.At(field, offset, 1)), vec.At(last, offset, 1), bits)
		build.ORQ(bits, differs)
		build.CMPQ(offset, operand.U8(v.Bytes))
		build.JG(operand.LabelRef("rest"))
		build.JMP(operand.LabelRef("compared"))
		build.Label("done")
	})
	build.Store(runs, build.ReturnIndex(0))
	v.Return()
	build.Label("outside")
	build.MOVQ(operand.I32(-1), runs)
	build.Store(runs, build.ReturnIndex(0))
	v.Return()
}

// fieldNumbers shuffles a field's digits to the end of a vector, and adds them up in pairs.
// It returns the OR of the numbers, or −2⁶³ where it would read past a slice.
func fieldNumbers(v vec.ISA) {
	v.Func("FieldNumbers", "func(dst []int64, text []byte, bounds []uint32, firsts, rows []int32) int64")
	dst, text, bounds, firsts, rows := vec.Base("dst"), vec.Base("text"), vec.Base("bounds"), vec.Base("firsts"), vec.Base("rows")
	lastBound, lastStart := build.AllocLocal(8), build.AllocLocal(8)
	build.MOVQ(vec.Len("bounds"), lastBound)
	build.MOVQ(vec.Len("text"), lastStart)
	build.DECQ(lastBound)
	build.SUBQ(operand.U8(16), lastStart)
	half := func(m operand.Mem) reg.Register { return v.Load(m).AsX() }
	zeros, overNine := half(vec.Const32(0x30303030)), half(vec.Const32(0x76767676))
	tens, hundreds, myriads := half(vec.Const32(0x010a010a)), half(vec.Const32(1<<16|100)), half(vec.Const32(1<<16|10_000))
	eight, tops := half(vec.Const64(1e8)), half(vec.Const32(0x80808080))
	signs, shuffles, count, none := build.GP64(), build.GP64(), vec.Len("firsts"), build.GP64()
	build.XORQ(signs, signs)
	build.MOVQ(operand.I32(-1), none)
	build.LEAQ(vec.Table("digitsToEnd", 1<<64-1, 1<<64-1, 0x0706050403020100, 0x0f0e0d0c0b0a0908), shuffles)

	vec.Loop("next", vec.Len("dst"), 1, func(i reg.Register) {
		at, length := build.GP64(), build.GP64()
		build.MOVL(vec.At(rows, i, 4), at.As32())
		build.CMPQ(at, count)
		build.JGE(operand.LabelRef("outside"))
		build.MOVL(vec.At(firsts, at, 4), at.As32())
		build.CMPQ(at, lastBound)
		build.JGE(operand.LabelRef("outside"))
		build.MOVL(vec.At(bounds, at, 4).Offset(4), length.As32())
		build.MOVL(vec.At(bounds, at, 4), at.As32())
		build.CMPQ(at, lastStart)
		build.JG(operand.LabelRef("outside"))
		x, y := build.XMM(), build.XMM()
		build.VPXOR(vec.At(text, at, 1), zeros, x)
		build.SUBQ(at, length)
		build.MOVQ(none, at)
		build.SUBQ(operand.U8(2), length) // the digits less one
		build.CMPQ(length, operand.U8(16))
		build.JCC(operand.LabelRef("store"))
		build.VPSHUFB(vec.At(shuffles, length, 1).Offset(1), x, x)
		build.VPADDUSB(overNine, x, y)
		build.VPTEST(tops, y)
		build.JNZ(operand.LabelRef("store"))
		build.VPMADDUBSW(tens, x, x)
		build.VPMADDWD(hundreds, x, x)
		build.VPACKUSDW(x, x, x)
		build.VPMADDWD(myriads, x, x)
		build.VPMULUDQ(eight, x, y)
		build.VPSRLQ(operand.U8(32), x, x)
		build.VPADDQ(y, x, x)
		build.VMOVQ(x, at)
		build.Label("store")
		build.MOVQ(at, vec.At(dst, i, 8))
		build.ORQ(at, signs)
	})
	build.Store(signs, build.ReturnIndex(0))
	v.Return()
	build.Label("outside")
	build.MOVQ(operand.I64(-1<<63), signs)
	build.Store(signs, build.ReturnIndex(0))
	v.Return()
}
