// Command noise generates the cipher, the samplers' vector passes, and the
// reductions that go with them. Package generic defines each kernel.
package main

import (
	"github.com/dphist/dphist/kernels/amd64/gen/vec"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func main() {
	vec.Generate("noise", func(v vec.ISA) {
		if v == vec.AVX2 {
			expandKey(v)
		}
		keystream(v)
		encryptBlocks(v)
		floorLog(v)
		lookUp(v)
		refine(v)
		lengthen(v)
		contenders(v)
		addNoise(v, "AddNoise", "int64", storeCached)
		addNoise(v, "AddNoiseFloat", "float64", storeCached)
		if v == vec.AVX2 { // memory sets the pace, so one width serves
			addNoise(v, "StreamNoiseFloat", "float64", storePastCache)
		}
		sumOr(v)
		maximum(v)
	})
}

// regs returns n new vector registers. Working on several vectors in step hides
// the latency of a long chain of dependent instructions.
func regs(v vec.ISA, n int) []reg.VecVirtual {
	r := make([]reg.VecVirtual, n)
	for i := range r {
		r[i] = v.Reg()
	}
	return r
}

// A comparison is one test of 32-bit lanes, in each instruction set's form.
type comparison = func(...operand.Op)

// laneBits returns one bit for each 32-bit lane in which compare(a, b) holds.
// AVX2 overwrites b.
func laneBits(v vec.ISA, compare comparison, a operand.Op, b reg.VecVirtual) reg.GPVirtual {
	bits := build.GP32()
	if v == vec.AVX512 {
		k := build.K()
		compare(a, b, k)
		build.KMOVW(k, bits)
	} else {
		compare(a, b, b)
		build.VMOVMSKPS(b, bits)
	}
	return bits
}

// A maskWriter gathers the lane bits of one round of a loop, and stores them.
type maskWriter struct {
	at     reg.Register
	bits   reg.GPVirtual
	filled int
}

func (m *maskWriter) add(bits reg.GPVirtual, lanes int) {
	if m.filled == 0 {
		m.bits = bits
	} else {
		build.SHLQ(operand.Imm(uint64(m.filled)), bits.As64())
		build.ORQ(bits.As64(), m.bits.As64())
	}
	m.filled += lanes
}

func (m *maskWriter) invert() { build.NOTQ(m.bits.As64()) }

// store ends a round of 32 or 64 lanes, with the instruction for that width.
func (m *maskWriter) store(op32, op64 func(src, dst operand.Op)) {
	if m.filled == 64 {
		op64(m.bits.As64(), operand.Mem{Base: m.at})
	} else {
		op32(m.bits.As32(), operand.Mem{Base: m.at})
	}
	build.ADDQ(operand.Imm(uint64(m.filled/8)), m.at)
	m.filled = 0
}

// applySign negates the lanes of z in which the word at w is negative. AVX2
// also clears a lane whose word is 0; that word has the greatest prefix, so its
// coarse magnitude is 0 in any case.
func applySign(v vec.ISA, w operand.Mem, z reg.VecVirtual) {
	if v == vec.AVX2 {
		build.VPSIGND(w, z, z)
		return
	}
	sign := v.Reg()
	build.VPSRAD(operand.Imm(31), w, sign)
	build.VPXORD(sign, z, z)
	build.VPSUBD(sign, z, z)
}

// toFloat converts the 64-bit lanes of x to float64, correctly rounded.
func toFloat(v vec.ISA, x reg.VecVirtual, signed bool) {
	switch {
	case v == vec.AVX512 && signed:
		build.VCVTQQ2PD(x, x)
	case v == vec.AVX512:
		build.VCVTUQQ2PD(x, x)
	default:
		// Each half goes into the mantissa of a large power of two, and the
		// powers are taken off exactly, so only the last addition rounds.
		highPower := 0x1p84
		if signed {
			highPower += 0x1p63
		}
		high := v.Reg()
		build.VPSRLQ(operand.Imm(32), x, high)
		build.VXORPS(vec.Float64(highPower), high, high)
		build.VPBLENDD(operand.Imm(0xaa), vec.Float64(0x1p52), x, x)
		build.VSUBPD(vec.Float64(highPower+0x1p52), high, high)
		build.VADDPD(high, x, x)
	}
}
