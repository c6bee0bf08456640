// Command auto writes the kernels with which the default method denoises.
// Each rounds exactly as its portable twin does, so none uses FMA.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/dphist/dphist/kernels/amd64/gen/vec"
)

// lanes is generic.Lanes. Every kernel but AddOuter and RunningRows takes a multiple of that many elements.
const lanes = 16

func main() {
	vec.Generate("auto", func(v vec.ISA) {
		linearBins(v)
		logBins(v)
		addWindowLogs(v)
		addScaled32(v)
		laneSums(v, "DotLanes", "sums *[16]float32, a, b []float32", 4, func(x reg.VecVirtual, b operand.Mem) { VMULPS(b, x, x) })
		laneSums(v, "SumLanes", "sums *[16]float64, a []float64", 8, nil)
		laneSums(v, "SumLanes32", "sums *[16]float32, a []float32", 4, nil)
		combine(v, "Accumulate", VADDPD)
		combine(v, "MultiplyBy", VMULPD)
		nudge(v)
		tallyPositives(v)
		addOuter(v)
		lookUpEstimates(v)
		addResiduals(v)
		nudgeCapped(v)
		readBySign(v)
		narrow(v)
		neighbourMeans(v)
		sumsOfFive(v)
		wiener(v)
		multiplyUnless(v)
		lookUp32(v)
		tilt(v)
		runningRows(v)
		fillGuesses(v)
		addWrapping(v)
		sumRuns32(v)
		runningMarks(v)
		blend32(v)
		overBlend32(v)
	})
}

// roughLog2 replaces x as generic.RoughLog2 does.
func roughLog2(x reg.VecVirtual) {
	VPSUBD(vec.Float32(1), x, x)
	VCVTDQ2PS(x, x)
	VMULPS(vec.Float32(0x1p-23), x, x)
}

// storeBytes stores eight integers below 256, four from each register, as bytes.
func storeBytes(low, high reg.Register, to operand.Mem) {
	VPACKSSDW(high, low, low)
	VPACKUSWB(low, low, low)
	VMOVQ(low, to)
}

func linearBins(v vec.ISA) {
	v.Func("LinearBins", "func(dst []uint8, src []float64, scale, offset, top float64)")
	dst, src := vec.Base("dst"), vec.Base("src")
	scale, top, zero := v.Spread64(vec.Param("scale")), v.Spread64(vec.Param("top")), v.Zero()
	offset := v.Spread64(vec.Param("offset"))
	clamped := func(at operand.Mem) reg.VecVirtual {
		x := v.Reg()
		VMULPD(at, scale, x)
		VADDPD(offset, x, x)
		VMAXPD(zero, x, x)
		VMINPD(top, x, x)
		return x
	}
	vec.Loop("cells", vec.Len("dst"), 8, func(i reg.Register) {
		low, high := v.Half(), XMM()
		if v == vec.AVX512 {
			VCVTTPD2DQ(clamped(vec.At(src, i, 8)), low)
			VEXTRACTI128(operand.U8(1), low, high)
		} else {
			VCVTTPD2DQY(clamped(vec.At(src, i, 8)), low)
			VCVTTPD2DQY(clamped(vec.At(src, i, 8).Offset(32)), high)
		}
		storeBytes(low.AsX(), high, vec.At(dst, i, 1))
	})
	v.Return()
}

func logBins(v vec.ISA) {
	v.Func("LogBins", "func(dst []uint8, src []float32, scale, offset, steps, top float32)")
	dst, src := vec.Base("dst"), vec.Base("src")
	scale, offset := v.Spread32(vec.Param("scale")), v.Spread32(vec.Param("offset"))
	steps, top := v.Spread32(vec.Param("steps")), v.Spread32(vec.Param("top"))
	vec.Loop("cells", vec.Len("dst"), v.Bytes/4, func(i reg.Register) {
		x := v.Reg()
		VMULPS(vec.At(src, i, 4), scale, x)
		VADDPS(offset, x, x)
		VMAXPS(vec.Float32(1), x, x)
		roughLog2(x)
		VMULPS(steps, x, x)
		VMINPS(top, x, x)
		VCVTTPS2DQ(x, x)
		if v == vec.AVX512 {
			VPMOVDB(x, vec.At(dst, i, 1))
			return
		}
		high := XMM()
		VEXTRACTI128(operand.U8(1), x, high)
		storeBytes(x.AsX(), high, vec.At(dst, i, 1))
	})
	v.Return()
}

func addScaled32(v vec.ISA) {
	v.Func("AddScaled32", "func(dst, src []float32, a float32)")
	dst, src, a := vec.Base("dst"), vec.Base("src"), v.Spread32(vec.Param("a"))
	vec.Loop("cells", vec.Len("dst"), v.Bytes/4, func(i reg.Register) {
		x := v.Reg()
		VMULPS(vec.At(src, i, 4), a, x)
		VADDPS(vec.At(dst, i, 4), x, x)
		VMOVUPS(x, vec.At(dst, i, 4))
	})
	v.Return()
}

// laneSums emits a kernel that adds a term for each element of a to its lane.
// The term is the element itself, or what term makes of it and its twin in b.
func laneSums(v vec.ISA, name, params string, size uint8, term func(x reg.VecVirtual, b operand.Mem)) {
	v.Func(name, "func("+params+")")
	out, a := operand.Mem{Base: vec.Int("sums")}, vec.Base("a")
	add, b := VADDPD, a
	if size == 4 {
		add = VADDPS
	}
	if term != nil {
		b = vec.Base("b")
	}
	sums := make([]reg.VecVirtual, lanes*int(size)/v.Bytes)
	for k := range sums {
		sums[k] = v.Load(out.Offset(k * v.Bytes))
	}
	vec.Loop("cells", vec.Len("a"), lanes, func(i reg.Register) {
		for k, sum := range sums {
			x := v.Load(vec.At(a, i, size).Offset(k * v.Bytes))
			if term != nil {
				term(x, vec.At(b, i, size).Offset(k*v.Bytes))
			}
			add(x, sum, sum)
		}
	})
	for k, sum := range sums {
		VMOVUPS(sum, out.Offset(k*v.Bytes))
	}
	v.Return()
}

func combine(v vec.ISA, name string, op func(...operand.Op)) {
	v.Func(name, "func(dst, src []float64)")
	dst, src := vec.Base("dst"), vec.Base("src")
	vec.Loop("cells", vec.Len("dst"), v.Bytes/8, func(i reg.Register) {
		x := v.Load(vec.At(dst, i, 8))
		op(vec.At(src, i, 8), x, x)
		VMOVUPS(x, vec.At(dst, i, 8))
	})
	v.Return()
}

func nudge(v vec.ISA) {
	v.Func("Nudge", "func(dst, step, weight []float64, floor float64)")
	dst, step, weight := vec.Base("dst"), vec.Base("step"), vec.Base("weight")
	floor := v.Spread64(vec.Param("floor"))
	vec.Loop("cells", vec.Len("dst"), v.Bytes/8, func(i reg.Register) {
		x := v.Load(vec.At(step, i, 8))
		VMULPD(vec.At(weight, i, 8), x, x)
		VADDPD(vec.At(dst, i, 8), x, x)
		VMAXPD(floor, x, x)
		VMOVUPS(x, vec.At(dst, i, 8))
	})
	v.Return()
}

func addOuter(v vec.ISA) {
	v.Func("AddOuter", "func(dst, a, b []float64)")
	row, a, b, width := vec.Base("dst"), vec.Base("a"), vec.Base("b"), vec.Len("b")
	vec.Loop("rows", vec.Len("a"), 1, func(i reg.Register) {
		factor := v.Spread64(vec.At(a, i, 8))
		vec.Loop("columns", width, 8, func(j reg.Register) {
			for offset := 0; offset < 64; offset += v.Bytes {
				x := v.Reg()
				VMULPD(vec.At(b, j, 8).Offset(offset), factor, x)
				VADDPD(vec.At(row, j, 8).Offset(offset), x, x)
				VMOVUPS(x, vec.At(row, j, 8).Offset(offset))
			}
		})
		LEAQ(vec.At(row, width, 8), row)
	})
	v.Return()
}
