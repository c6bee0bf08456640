package main

import (
	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/dphist/dphist/kernels/amd64/gen/vec"
)

// These repeat the constants of package generic.
const neighbourReach, scatterReach = 4, 12

// halves loads the two vectors of float64 that match one of float32.
func halves(v vec.ISA, at operand.Mem) [2]reg.VecVirtual {
	return [2]reg.VecVirtual{v.Load(at), v.Load(at.Offset(v.Bytes))}
}

// narrowed returns two vectors of float64 as one of float32.
func narrowed(v vec.ISA, x [2]reg.VecVirtual) reg.VecVirtual {
	both, high := v.Reg(), v.Half()
	if v == vec.AVX512 {
		VCVTPD2PS(x[0], both.AsY())
		VCVTPD2PS(x[1], high)
		VINSERTF64X4(operand.U8(1), high, both, both)
	} else {
		VCVTPD2PSY(x[0], both.AsX())
		VCVTPD2PSY(x[1], high)
		VINSERTF128(operand.U8(1), high, both, both)
	}
	return both
}

// widened returns one vector of float32 as two of float64.
func widened(v vec.ISA, x reg.VecVirtual) [2]reg.VecVirtual {
	both, high := [2]reg.VecVirtual{v.Reg(), v.Reg()}, v.Half()
	if v == vec.AVX512 {
		VCVTPS2PD(x.AsY(), both[0])
		VEXTRACTF64X4(operand.U8(1), x, high)
	} else {
		VCVTPS2PD(x.AsX(), both[0])
		VEXTRACTF128(operand.U8(1), x, high)
	}
	VCVTPS2PD(high, both[1])
	return both
}

func lookUpEstimates(v vec.ISA) {
	v.Func("LookUpEstimates", "func(dst, noisy []float64, class, bins []uint8, table *[32][256]float32, from, slope float64)")
	dst, noisy, class, bins, table := vec.Base("dst"), vec.Base("noisy"), vec.Base("class"), vec.Base("bins"), vec.Int("table")
	from, slope := v.Spread64(vec.Param("from")), v.Spread64(vec.Param("slope"))
	zero, one := v.Zero(), v.Load(vec.Float64(1))
	vec.Loop("cells", vec.Len("dst"), v.Bytes/4, func(i reg.Register) {
		vec.FetchAhead(vec.At(noisy, i, 8), 2*v.Bytes)
		vec.FetchAhead(vec.At(dst, i, 8), 2*v.Bytes)
		index, bin, found := v.Reg(), v.Reg(), v.Zero()
		VPMOVZXBD(vec.At(class, i, 1), index)
		VPMOVZXBD(vec.At(bins, i, 1), bin)
		VANDPS(vec.Const32(31), index, index)
		VPSLLD(operand.U8(8), index, index)
		VPADDD(bin, index, index)
		if v == vec.AVX512 {
			all := K()
			KXNORW(all, all, all)
			VGATHERDPS(vec.At(table, index, 4), all, found)
		} else {
			all := v.Load(vec.Const32(1<<32 - 1))
			VGATHERDPS(all, vec.At(table, index, 4), found)
		}
		for half, estimate := range widened(v, found) {
			y, share := v.Load(vec.At(noisy, i, 8).Offset(half*v.Bytes)), v.Reg()
			VSUBPD(from, y, share)
			VMULPD(slope, share, share)
			VMAXPD(zero, share, share)
			VMINPD(one, share, share)
			VMULPD(share, y, y)
			VSUBPD(share, one, share)
			VMULPD(share, estimate, estimate)
			VADDPD(y, estimate, estimate)
			VMOVUPS(estimate, vec.At(dst, i, 8).Offset(half*v.Bytes))
		}
	})
	v.Return()
}

func addResiduals(v vec.ISA) {
	v.Func("AddResiduals", "func(means, capped, residuals, squares []float32, mean, noisy []float64, most float32)")
	sums := []reg.Register{vec.Base("means"), vec.Base("capped"), vec.Base("residuals"), vec.Base("squares")}
	mean, noisy, most := vec.Base("mean"), vec.Base("noisy"), v.Spread32(vec.Param("most"))
	vec.Loop("cells", vec.Len("mean"), v.Bytes/4, func(i reg.Register) {
		vec.FetchAhead(vec.At(mean, i, 8), 2*v.Bytes)
		vec.FetchAhead(vec.At(noisy, i, 8), 2*v.Bytes)
		means, gaps := halves(v, vec.At(mean, i, 8)), halves(v, vec.At(noisy, i, 8))
		for half, gap := range gaps {
			VSUBPD(means[half], gap, gap)
		}
		m, capped, residual, square := narrowed(v, means), v.Reg(), narrowed(v, gaps), v.Reg()
		VMINPS(most, m, capped)
		VMULPS(residual, residual, square)
		for k, x := range []reg.VecVirtual{m, capped, residual, square} {
			VADDPS(vec.At(sums[k], i, 4), x, x)
			VMOVUPS(x, vec.At(sums[k], i, 4))
		}
	})
	v.Return()
}

func nudgeCapped(v vec.ISA) {
	v.Func("NudgeCapped", "func(dst, step []float64, most float64)")
	dst, step, most := vec.Base("dst"), vec.Base("step"), v.Spread64(vec.Param("most"))
	vec.Loop("cells", vec.Len("dst"), v.Bytes/8, func(i reg.Register) {
		x, move := v.Load(vec.At(dst, i, 8)), v.Reg()
		VMINPD(most, x, move)
		VMULPD(vec.At(step, i, 8), move, move)
		VADDPD(move, x, x)
		VMOVUPS(x, vec.At(dst, i, 8))
	})
	v.Return()
}

func readBySign(v vec.ISA) {
	const atMost = operand.U8(0x12) // the predicate of an ordered, quiet ≤
	v.Func("ReadBySign", "func(dst, noisy, mean []float64, share []float32, limit, below, step float64)")
	dst, noisy, mean, share := vec.Base("dst"), vec.Base("noisy"), vec.Base("mean"), vec.Base("share")
	limit, below, step := v.Spread64(vec.Param("limit")), v.Spread64(vec.Param("below")), v.Spread64(vec.Param("step"))
	zero, one := v.Zero(), v.Load(vec.Float64(1))
	vec.Loop("cells", vec.Len("dst"), v.Bytes/8, func(i reg.Register) {
		y, m, move, part := v.Load(vec.At(noisy, i, 8)), v.Load(vec.At(mean, i, 8)), v.Reg(), v.Reg()
		VMAXPD(zero, y, move)
		VMINPD(one, move, move)
		VMULPD(step, move, move)
		VADDPD(below, move, move)
		VSUBPD(y, move, move)
		VCVTPS2PD(vec.At(share, i, 4), part)
		if v == vec.AVX512 {
			low := K()
			VCMPPD(atMost, limit, m, low)
			VMULPD_Z(part, move, low, move)
		} else {
			VCMPPD(atMost, limit, m, m)
			VMULPD(part, move, move)
			VANDPD(m, move, move)
		}
		VADDPD(move, y, y)
		VMOVUPS(y, vec.At(dst, i, 8))
	})
	v.Return()
}

func narrow(v vec.ISA) {
	v.Func("Narrow", "func(dst []float32, src []float64)")
	dst, src := vec.Base("dst"), vec.Base("src")
	vec.Loop("cells", vec.Len("dst"), v.Bytes/4, func(i reg.Register) {
		VMOVUPS(narrowed(v, halves(v, vec.At(src, i, 8))), vec.At(dst, i, 4))
	})
	v.Return()
}

func neighbourMeans(v vec.ISA) {
	v.Func("NeighbourMeans", "func(means, squares, noisy, src []float32)")
	means, squares, noisy, src := vec.Base("means"), vec.Base("squares"), vec.Base("noisy"), vec.Base("src")
	vec.Loop("cells", vec.Len("means"), v.Bytes/4, func(i reg.Register) {
		box, sum := v.Zero(), v.Zero()
		for k := 1; k <= neighbourReach; k++ {
			pair := v.Load(vec.At(src, i, 4).Offset(4 * (neighbourReach - k)))
			VADDPS(vec.At(src, i, 4).Offset(4*(neighbourReach+k)), pair, pair)
			VADDPS(pair, box, box)
			VADDPS(box, sum, sum)
		}
		VMULPS(vec.Float32(1./(neighbourReach*(neighbourReach+1))), sum, sum)
		VMOVUPS(sum, vec.At(means, i, 4))
		VSUBPS(vec.At(noisy, i, 4), sum, sum)
		VMULPS(sum, sum, sum)
		VMOVUPS(sum, vec.At(squares, i, 4))
	})
	v.Return()
}

func sumsOfFive(v vec.ISA) {
	v.Func("SumsOfFive", "func(dst, src []float32, stride int)")
	dst, stride, terms := vec.Base("dst"), vec.Int("stride"), []reg.Register{vec.Base("src")}
	for k := range 4 {
		terms = append(terms, GP64())
		LEAQ(vec.At(terms[k], stride, 4), terms[k+1])
	}
	vec.Loop("cells", vec.Len("dst"), v.Bytes/4, func(i reg.Register) {
		sum := v.Load(vec.At(terms[0], i, 4))
		for _, term := range terms[1:] {
			VADDPS(vec.At(term, i, 4), sum, sum)
		}
		VMOVUPS(sum, vec.At(dst, i, 4))
	})
	v.Return()
}

func wiener(v vec.ISA) {
	v.Func("Wiener", "func(dst, old, noisy []float64, means, squares []float32, noise, least, from, most float32)")
	dst, old, noisy, means, squares := vec.Base("dst"), vec.Base("old"), vec.Base("noisy"), vec.Base("means"), vec.Base("squares")
	spread := func(name string) reg.VecVirtual { return v.Spread32(vec.Param(name)) }
	noise, least, perFrom, most := spread("noise"), spread("least"), spread("from"), spread("most")
	zero, one := v.Zero(), v.Load(vec.Float32(1))
	VDIVPS(perFrom, one, perFrom)
	vec.Loop("cells", vec.Len("dst"), v.Bytes/4, func(i reg.Register) {
		mean, inverse, share := v.Load(vec.At(means, i, 4)), v.Load(vec.At(squares, i, 4)), v.Reg()
		VMULPS(vec.Float32(1./(2*scatterReach+1)), inverse, inverse)
		VADDPS(least, mean, share)
		VMAXPS(share, inverse, inverse)
		VSQRTPS(inverse, inverse)
		VDIVPS(inverse, one, inverse)

		y := halves(v, vec.At(noisy, i, 8))
		pull := narrowed(v, y)
		VSUBPS(pull, mean, pull)
		VMULPS(inverse, inverse, share)
		VMULPS(noise, share, share)
		VMULPS(share, pull, pull)

		VMULPS(inverse, mean, share)
		VMULPS(perFrom, share, share)
		VSUBPS(one, share, share)
		VMAXPS(zero, share, share)
		VMINPS(one, share, share)
		VMULPS(most, share, share)

		shares := widened(v, share)
		for half, shrunk := range widened(v, pull) {
			before := v.Load(vec.At(old, i, 8).Offset(half * v.Bytes))
			VADDPD(y[half], shrunk, shrunk)
			VMAXPD(zero, shrunk, shrunk)
			VSUBPD(before, shrunk, shrunk)
			VMULPD(shares[half], shrunk, shrunk)
			VADDPD(before, shrunk, shrunk)
			VMOVUPS(shrunk, vec.At(dst, i, 8).Offset(half*v.Bytes))
		}
	})
	v.Return()
}
