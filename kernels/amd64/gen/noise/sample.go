package main

import (
	"github.com/dphist/dphist/kernels/amd64/gen/vec"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	signBit = 1 << 31
	inStep  = 4 // vectors in one round of a loop
)

func floorLog(v vec.ISA) {
	v.Func("FloorLog", "func(dst []int32, undecided []uint64, words []uint32, band *[12]float32)")
	dst, words, band := vec.Base("dst"), vec.Base("words"), operand.Mem{Base: vec.Int("band")}
	const slope, growth, width, reciprocal = 8, 9, 10, 11
	field := func(i int) reg.VecVirtual { return v.Spread32(band.Offset(4 * i)) }
	mask := maskWriter{at: vec.Base("undecided")}

	vec.Loop("next", vec.Len("words"), inStep*v.Bytes/4, func(i reg.Register) {
		word := func(j int) operand.Mem { return vec.At(words, i, 4).Offset(j * v.Bytes) }
		g, x, low := regs(v, inStep), regs(v, inStep), regs(v, inStep)
		sign := v.Load(vec.Const32(signBit))
		for j := range inStep {
			build.VORPS(word(j), sign, g[j])
			build.VCVTDQ2PS(g[j], g[j])
			build.VPSUBD(vec.Const32(signBit|158<<23), g[j], g[j])
			build.VANDPS(vec.Const32(1<<23-1), g[j], x[j])
			build.VORPS(vec.Float32(1), x[j], x[j])
			build.VSUBPS(vec.Float32(1.5), x[j], x[j])
			build.VBROADCASTSS(band.Offset(4*7), low[j])
		}
		for degree := 6; degree >= 0; degree-- {
			c := field(degree)
			for j := range inStep {
				build.VFMADD213PS(c, x[j], low[j])
			}
		}
		perOctave, magic, fixed, factor := field(slope), field(reciprocal), field(width), field(growth)
		for j := range inStep {
			e, high := x[j], g[j]
			build.VPSRAD(operand.Imm(23), g[j], e)
			build.VCVTDQ2PS(e, e)
			build.VFMADD231PS(e, perOctave, low[j])
			build.VPSUBD(g[j], magic, high)
			build.VADDPS(fixed, high, high)
			build.VFMADD231PS(low[j], factor, high)
		}
		for j := range inStep {
			build.VCVTTPS2DQ(low[j], low[j])
			build.VCVTTPS2DQ(g[j], g[j])
			mask.add(laneBits(v, build.VPCMPEQD, low[j], g[j]), v.Bytes/4)
			applySign(v, word(j), low[j])
			build.VMOVUPS(low[j], vec.At(dst, i, 4).Offset(j*v.Bytes))
		}
		mask.invert()
		mask.store(build.MOVL, build.MOVQ)
	})
	v.Return()
}

func lookUp(v vec.ISA) {
	v.Func("LookUp", "func(dst []int32, undecided []uint64, words, table []uint32, shift, tested uint32)")
	dst, words, table := vec.Base("dst"), vec.Base("words"), vec.Base("table")
	shift, tested := v.Spread32(vec.Param("shift")), v.Spread32(vec.Param("tested"))
	low31, zero := v.Load(vec.Const32(signBit-1)), v.Zero()
	mask := maskWriter{at: vec.Base("undecided")}

	vec.Loop("next", vec.Len("words"), inStep*v.Bytes/4, func(i reg.Register) {
		for j := range inStep {
			word := vec.At(words, i, 4).Offset(j * v.Bytes)
			p, bucket := v.Load(word), v.Reg()
			build.VANDNPS(low31, p, p)
			build.VPSRLVD(shift, p, bucket)
			d := gather(v, table, bucket)
			build.VPSUBD(p, d, d)
			build.VANDPS(tested, d, bucket)
			mask.add(laneBits(v, build.VPCMPGTD, zero, bucket), v.Bytes/4)
			build.VPSRLVD(shift, d, d)
			applySign(v, word, d)
			build.VMOVUPS(d, vec.At(dst, i, 4).Offset(j*v.Bytes))
		}
		mask.invert()
		mask.store(build.MOVL, build.MOVQ)
	})
	v.Return()
}

// gather loads table[index] in each 32-bit lane.
func gather(v vec.ISA, table reg.Register, index reg.VecVirtual) reg.VecVirtual {
	d := v.Zero()
	if v == vec.AVX512 {
		all := build.K()
		build.KXNORW(reg.K0, reg.K0, all)
		build.VPGATHERDD(vec.At(table, index, 4), all, d)
	} else {
		build.VPGATHERDD(v.Load(vec.Const32(1<<32-1)), vec.At(table, index, 4), d)
	}
	return d
}

func refine(v vec.ISA) {
	v.Func("Refine", "func(z []int32, undecided []uint64, words, fine []uint32, bits, kept, slope, offset uint32)")
	z, words, fine := vec.Base("z"), vec.Base("words"), vec.Base("fine")
	bits, kept := v.Spread32(vec.Param("bits")), v.Spread32(vec.Param("kept"))
	slope, offset := v.Spread32(vec.Param("slope")), v.Spread32(vec.Param("offset"))
	mask := maskWriter{at: vec.Base("undecided")}

	vec.Loop("next", vec.Len("words"), inStep*v.Bytes/4, func(i reg.Register) {
		for j := range inStep {
			at := func(base reg.Register) operand.Mem { return vec.At(base, i, 4).Offset(j * v.Bytes) }
			h, f, needed, slack := v.Reg(), v.Load(at(fine)), v.Reg(), v.Reg()
			build.VPABSD(at(z), h)
			build.VPMULLD(slope, h, needed)
			build.VPADDD(offset, needed, needed)
			build.VPSRLD(operand.Imm(16), f, slack)
			build.VPSLLD(operand.Imm(12), slack, slack)
			build.VPSUBD(needed, slack, slack)
			build.VPSLLVD(bits, h, h)
			build.VANDPS(kept, f, f)
			build.VORPS(f, h, h)
			// The lane is undecided if the slack or the magnitude less 1 is negative.
			build.VPADDD(vec.Const32(1<<32-1), h, f)
			build.VORPS(f, slack, slack)
			mask.add(laneBits(v, build.VPCMPGTD, slack, v.Zero()), v.Bytes/4)
			sign := v.Load(at(words))
			build.VPSRAD(operand.Imm(31), sign, sign)
			build.VXORPS(sign, h, h)
			build.VPSUBD(sign, h, h)
			build.VMOVUPS(h, at(z))
		}
		mask.store(build.ORL, build.ORQ)
	})
	v.Return()
}

func lengthen(v vec.ISA) {
	v.Func("Lengthen", "func(dst []int64, z []int32, tail []uint32, bits, kept uint64)")
	dst, z, tail := vec.Base("dst"), vec.Base("z"), vec.Base("tail")
	bits, kept := v.Spread64(vec.Param("bits")), v.Spread64(vec.Param("kept"))

	vec.Loop("next", vec.Len("tail"), 16, func(i reg.Register) {
		for j := 0; j < 16; j += v.Bytes / 8 {
			value, sign, low := v.Reg(), v.Reg(), v.Reg()
			build.VPMOVSXDQ(vec.At(z, i, 4).Offset(4*j), value)
			build.VPSHUFD(operand.Imm(0xf5), value, sign) // each upper half
			build.VPMOVZXDQ(vec.At(tail, i, 4).Offset(4*j), low)
			build.VANDPS(kept, low, low)
			build.VXORPS(sign, low, low)
			build.VPSUBQ(sign, low, low)
			build.VPSLLVQ(bits, value, value)
			build.VPADDQ(low, value, value)
			build.VMOVUPS(value, vec.At(dst, i, 8).Offset(8*j))
		}
	})
	v.Return()
}

func contenders(v vec.ISA) {
	v.Func("Contenders", "func(marked []uint64, scores []int64, words []uint32, top int64, rate, limit float64)")
	scores, words := vec.Base("scores"), vec.Base("words")
	top, rate, limit := v.Spread64(vec.Param("top")), v.Spread64(vec.Param("rate")), v.Spread64(vec.Param("limit"))
	zero, lanes := v.Zero(), v.Bytes/8
	mask := maskWriter{at: vec.Base("marked")}

	vec.Loop("next", vec.Len("scores"), 32, func(i reg.Register) {
		for j := 0; j < 32; j += lanes {
			allowed, p, logP := v.Reg(), v.Half(), v.Reg()
			build.VPSUBQ(vec.At(scores, i, 8).Offset(8*j), top, allowed)
			toFloat(v, allowed, false)
			build.VFNMADD213PD(limit, rate, allowed)
			build.VMAXPD(zero, allowed, allowed)
			build.VMOVUPS(vec.At(words, i, 4).Offset(4*j), p)
			build.VANDNPS(vec.Const32(signBit-1), p, p)
			build.VCVTDQ2PS(p, p)
			build.VCVTDQ2PD(p, logP)
			const lessOrEqual = 2
			bits := build.GP32()
			if v == vec.AVX512 {
				k := build.K()
				build.VCMPPD(operand.Imm(lessOrEqual), allowed, logP, k)
				build.KMOVB(k, bits)
			} else {
				build.VCMPPD(operand.Imm(lessOrEqual), allowed, logP, logP)
				build.VMOVMSKPD(logP, bits)
			}
			mask.add(bits, lanes)
		}
		mask.store(build.MOVL, build.MOVQ)
	})
	v.Return()
}

func storeCached(x reg.VecVirtual, to operand.Mem) { build.VMOVUPS(x, to) }

// storePastCache spares the read of a line that is about to be overwritten. It
// stores by halves, which need only the 16-byte alignment that malloc gives.
func storePastCache(x reg.VecVirtual, to operand.Mem) {
	high := build.XMM()
	build.VEXTRACTF128(operand.Imm(1), x, high)
	build.VMOVNTPS(x.AsX(), to)
	build.VMOVNTPS(high, to.Offset(16))
}

func addNoise(v vec.ISA, name, element string, store func(reg.VecVirtual, operand.Mem)) {
	v.Func(name, "func(dst []"+element+", x []int64, z []int32)")
	dst, x, z := vec.Base("dst"), vec.Base("x"), vec.Base("z")
	vec.Loop("next", vec.Len("dst"), 16, func(i reg.Register) {
		for j := 0; j < 16; j += v.Bytes / 8 {
			sum := v.Reg()
			build.VPMOVSXDQ(vec.At(z, i, 4).Offset(4*j), sum)
			build.VPADDQ(vec.At(x, i, 8).Offset(8*j), sum, sum)
			if element == "float64" {
				toFloat(v, sum, true)
			}
			store(sum, vec.At(dst, i, 8).Offset(8*j))
		}
	})
	v.Return()
}
