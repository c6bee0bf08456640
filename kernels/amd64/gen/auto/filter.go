package main

import (
	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/dphist/dphist/kernels/amd64/gen/vec"
)

// multiplyUnless is bound by memory, so it keeps to 256 bits on both back ends.
func multiplyUnless(v vec.ISA) {
	v.Func("MultiplyUnless", "func(dst, src []float64, skip []uint8)")
	dst, src, skip, zero := vec.Base("dst"), vec.Base("src"), vec.Base("skip"), vec.AVX2.Zero()
	vec.Loop("cells", vec.Len("dst"), 4, func(i reg.Register) {
		mask, old, x := YMM(), vec.AVX2.Load(vec.At(dst, i, 8)), YMM()
		VPMOVZXBQ(vec.At(skip, i, 1), mask)
		VPCMPEQQ(zero, mask, mask)
		VMULPD(vec.At(src, i, 8), old, x)
		VBLENDVPD(mask, x, old, x)
		VMOVUPS(x, vec.At(dst, i, 8))
	})
	v.Return()
}

// lookUp32 permutes each quarter of the table, and chooses among them by bits 3 and
// 4 of the index. It keeps to 256 bits on both back ends.
func lookUp32(v vec.ISA) {
	v.Func("LookUp32", "func(dst []float32, index []uint8, table *[32]float32)")
	dst, index, table := vec.Base("dst"), vec.Base("index"), operand.Mem{Base: vec.Int("table")}
	vec.Loop("cells", vec.Len("dst"), 8, func(i reg.Register) {
		k, bit, found := YMM(), YMM(), [4]reg.VecVirtual{YMM(), YMM(), YMM(), YMM()}
		VPMOVZXBD(vec.At(index, i, 1), k)
		for q, x := range found {
			VPERMPS(table.Offset(32*q), k, x)
		}
		VPSLLD(operand.U8(28), k, bit)
		VBLENDVPS(bit, found[1], found[0], found[0])
		VBLENDVPS(bit, found[3], found[2], found[2])
		VPSLLD(operand.U8(27), k, bit)
		VBLENDVPS(bit, found[2], found[0], found[0])
		VMOVUPS(found[0], vec.At(dst, i, 4))
	})
	v.Return()
}

func tilt(v vec.ISA) {
	v.Func("Tilt", "func(dst, base, rows []float64, theta *[8]float64)")
	dst, base, rows, n := vec.Base("dst"), vec.Base("base"), vec.Base("rows"), vec.Len("dst")
	theta := operand.Mem{Base: vec.Int("theta")}
	var factors [8]reg.VecVirtual
	for k := range factors {
		factors[k] = v.Spread64(theta.Offset(8 * k))
	}
	vec.Loop("values", n, v.Bytes/8, func(i reg.Register) {
		x, term, row := v.Zero(), v.Reg(), GP64()
		LEAQ(vec.At(rows, i, 8), row)
		for _, factor := range factors {
			VMULPD(operand.Mem{Base: row}, factor, term)
			VADDPD(term, x, x)
			LEAQ(vec.At(row, n, 8), row)
		}
		VMAXPD(vec.Float64(-100), x, x)
		VMINPD(vec.Float64(100), x, x)
		y := v.ShortExp(x)
		VMULPD(vec.At(base, i, 8), y, y)
		VMOVUPS(y, vec.At(dst, i, 8))
	})
	v.Return()
}

func runningRows(v vec.ISA) {
	v.Func("RunningRows", "func(dst, rows [][8]float64, a, b []float64, first, step int)")
	dst, rows, a, b := vec.Base("dst"), vec.Base("rows"), vec.Base("a"), vec.Base("b")
	i, step := vec.Int("first"), vec.Int("step")
	sums := make([]reg.VecVirtual, 64/v.Bytes)
	for k := range sums {
		sums[k] = v.Zero()
	}
	vec.Loop("rows", vec.Len("rows"), 1, func(reg.Register) {
		factor, x, at := v.Spread64(vec.At(a, i, 8)), v.Spread64(vec.At(b, i, 8)), GP64()
		VMULPD(x, factor, factor)
		IMUL3Q(operand.U8(8), i, at)
		for k, sum := range sums {
			VMULPD(vec.At(rows, at, 8).Offset(k*v.Bytes), factor, x)
			VADDPD(x, sum, sum)
			VMOVUPS(sum, vec.At(dst, at, 8).Offset(k*v.Bytes))
		}
		ADDQ(step, i)
	})
	v.Return()
}

// fillGuesses is bound by memory, so it keeps to 256 bits on both back ends.
func fillGuesses(v vec.ISA) {
	const above = 0x1e // the predicate of an ordered, quiet >
	v.Func("FillGuesses", "func(mean, weight []float64, guess []float32, known []uint8, least, extra float64)")
	mean, weight, guess, known := vec.Base("mean"), vec.Base("weight"), vec.Base("guess"), vec.Base("known")
	least, extra, zero := vec.AVX2.Spread64(vec.Param("least")), vec.AVX2.Spread64(vec.Param("extra")), vec.AVX2.Zero()
	vec.Loop("cells", vec.Len("mean"), 4, func(i reg.Register) {
		unknown, g, m, w := YMM(), YMM(), vec.AVX2.Load(vec.At(mean, i, 8)), vec.AVX2.Load(vec.At(weight, i, 8))
		VPMOVZXBQ(vec.At(known, i, 1), unknown)
		VPCMPEQQ(zero, unknown, unknown)
		VCVTPS2PD(vec.At(guess, i, 4), g)
		VBLENDVPD(unknown, g, m, m)
		VMOVUPS(m, vec.At(mean, i, 8))
		VADDPD(extra, g, g)
		VBLENDVPD(unknown, g, w, w)
		VMOVUPS(w, vec.At(weight, i, 8))
		VCMPPD(operand.U8(above), least, m, m)
		VANDNPD(m, unknown, m)
		VANDPD(vec.Float64(1), m, m)
		VCVTPD2PSY(m, m.AsX())
		VMOVUPS(m.AsX(), vec.At(guess, i, 4))
	})
	v.Return()
}

func addWrapping(v vec.ISA) {
	v.Func("AddWrapping", "func(dst, src []uint32)")
	dst, src := vec.Base("dst"), vec.Base("src")
	vec.Loop("cells", vec.Len("dst"), v.Bytes/4, func(i reg.Register) {
		x := v.Load(vec.At(dst, i, 4))
		VPADDD(vec.At(src, i, 4), x, x)
		VMOVUPS(x, vec.At(dst, i, 4))
	})
	v.Return()
}

func tallyPositives(v vec.ISA) {
	v.Func("TallyPositives", "func(sum, count, top, y []float64)")
	sum, count, top, y := vec.Base("sum"), vec.Base("count"), vec.Base("top"), vec.Base("y")
	zero, one := v.Zero(), v.Load(vec.Float64(1))
	vec.Loop("cells", vec.Len("y"), v.Bytes/8, func(i reg.Register) {
		x, positive, counted := v.Load(vec.At(y, i, 8)), v.Reg(), v.Reg()
		VMAXPD(zero, x, positive)
		const greater = 0x1e
		if v == vec.AVX512 {
			k := K()
			VCMPPD(operand.U8(greater), zero, x, k)
			VMOVUPD_Z(one, k, counted)
		} else {
			VCMPPD(operand.U8(greater), zero, x, counted)
			VANDPD(one, counted, counted)
		}
		VADDPD(vec.At(sum, i, 8), positive, positive)
		VADDPD(vec.At(count, i, 8), counted, counted)
		VMAXPD(vec.At(top, i, 8), x, x)
		VMOVUPS(positive, vec.At(sum, i, 8))
		VMOVUPS(counted, vec.At(count, i, 8))
		VMOVUPS(x, vec.At(top, i, 8))
	})
	v.Return()
}
