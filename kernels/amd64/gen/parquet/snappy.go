package main

import (
	"github.com/dphist/dphist/kernels/amd64/gen/vec"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
)

// unsnappy starts an element only within both buffers, and reaches under 80 bytes
// for one whose length it has not checked. So it stays within their slack.
func unsnappy(v vec.ISA) {
	v.Func("Unsnappy", "func(dst, src []byte, tags *[4][256]uint32) bool")
	out, start, outEnd := vec.Base("dst"), vec.Base("dst"), vec.Len("dst")
	in, inEnd, tags := vec.Base("src"), vec.Len("src"), vec.Int("tags")
	build.ADDQ(out, outEnd)
	build.ADDQ(in, inEnd)
	tag, kind, offset, length, from, body := build.GP64(), build.GP64(), build.GP64(), build.GP64(), build.GP64(), build.GP64()
	field := func(i int) operand.Mem { return vec.At(tags, tag, 4).Offset(1024 * i) }
	offsetMask, offsetHigh, lengthOf, leastOffset := field(0), field(1), field(2), field(3)
	to := func(label string) operand.LabelRef { return operand.LabelRef(label) }
	x, i := build.XMM(), build.GP64()
	build.JMP(to("test"))

	// Short literals and copies take the same path, for their order can't be predicted.
	build.Label("element")
	build.MOVBLZX(operand.Mem{Base: in}, tag.As32())
	build.LEAQ(operand.Mem{Base: in, Disp: 1}, body)
	build.ADDQ(operand.Imm(2), in)
	build.MOVL(operand.Mem{Base: body}, offset.As32())
	build.ANDL(offsetMask, offset.As32())
	build.ADDL(offsetHigh, offset.As32())
	build.MOVL(lengthOf, length.As32())
	build.MOVQ(out, from)
	build.SUBQ(offset, from)
	build.CMPQ(from, start)
	build.JL(to("fail"))
	build.MOVL(tag.As32(), i.As32())
	build.SHRL(operand.Imm(2), i.As32())
	build.ADDQ(i, in) // past a literal
	build.MOVL(tag.As32(), kind.As32())
	build.ANDL(operand.Imm(3), kind.As32())
	build.LEAQ(vec.At(body, kind, 1), i) // past a copy
	build.CMOVQNE(i, in)
	build.CMOVQEQ(body, from)
	build.CMPL(offset.As32(), leastOffset)
	build.JCS(to("unusual"))
	build.VMOVDQU(operand.Mem{Base: from}, x)
	build.VMOVDQU(x, operand.Mem{Base: out})
	build.Label("moved")
	build.ADDQ(length, out)
	build.CMPQ(out, outEnd)
	build.JHI(to("fail"))
	build.Label("test")
	build.CMPQ(in, inEnd)
	build.JCS(to("element"))
	build.JNE(to("fail"))
	build.CMPQ(out, outEnd)
	build.JNE(to("fail"))
	build.MOVB(operand.Imm(1), i.As8())
	build.Store(i.As8(), build.ReturnIndex(0))
	build.RET()

	build.Label("unusual")
	build.TESTL(kind.As32(), kind.As32())
	build.JEQ(to("literal"))
	build.TESTL(offset.As32(), offset.As32()) // as it is for a four-byte offset too
	build.JEQ(to("fail"))
	build.CMPQ(offset, operand.Imm(16))
	build.JCC(to("long"))
	build.VMOVDQU(operand.Mem{Base: from}, x)
	build.XORL(i.As32(), i.As32())
	build.Label("repeat")
	build.VMOVDQU(x, vec.At(out, i, 1))
	build.ADDQ(offset, i)
	build.CMPQ(i, length)
	build.JCS(to("repeat"))
	build.JMP(to("moved"))

	// A length of 61 to 64 means that the true one, less 1, is in the next 1 to 4 bytes.
	build.Label("literal")
	build.CMPQ(length, operand.Imm(60))
	build.JLS(to("long"))
	build.SUBQ(operand.Imm(60), length)
	build.ADDQ(length, from)
	build.SHLQ(operand.Imm(3), length)
	build.BZHIL(length.As32(), operand.Mem{Base: body}, length.As32())
	build.INCQ(length)
	build.LEAQ(vec.At(from, length, 1), in)
	build.CMPQ(in, inEnd)
	build.JHI(to("fail"))
	build.LEAQ(vec.At(out, length, 1), i)
	build.CMPQ(i, outEnd)
	build.JHI(to("fail"))

	build.Label("long")
	build.XORL(i.As32(), i.As32())
	build.Label("move")
	for half := range 2 {
		build.VMOVDQU(vec.At(from, i, 1).Offset(16*half), x)
		build.VMOVDQU(x, vec.At(out, i, 1).Offset(16*half))
	}
	build.ADDQ(operand.Imm(32), i)
	build.CMPQ(i, length)
	build.JCS(to("move"))
	build.JMP(to("moved"))

	build.Label("fail")
	build.MOVB(operand.Imm(0), i.As8())
	build.Store(i.As8(), build.ReturnIndex(0))
	build.RET()
}
