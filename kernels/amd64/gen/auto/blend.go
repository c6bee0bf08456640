package main

import (
	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/reg"

	"github.com/dphist/dphist/kernels/amd64/gen/vec"
)

// blendKernel emits a kernel that sets dst to what finish makes of a·x + b·y + c·z at each index.
func blendKernel(v vec.ISA, name, params string, finish func(sum reg.VecVirtual, i reg.Register)) {
	v.Func(name, "func("+params+")")
	dst, rows := vec.Base("dst"), []reg.Register{vec.Base("x"), vec.Base("y"), vec.Base("z")}
	factors := []reg.VecVirtual{v.Spread32(vec.Param("a")), v.Spread32(vec.Param("b")), v.Spread32(vec.Param("c"))}
	vec.Loop("cells", vec.Len("dst"), v.Bytes/4, func(i reg.Register) {
		sum, term := v.Reg(), v.Reg()
		VMULPS(vec.At(rows[0], i, 4), factors[0], sum)
		for k := 1; k < len(rows); k++ {
			VMULPS(vec.At(rows[k], i, 4), factors[k], term)
			VADDPS(term, sum, sum)
		}
		finish(sum, i)
		VMOVUPS(sum, vec.At(dst, i, 4))
	})
	v.Return()
}

func blend32(v vec.ISA) {
	blendKernel(v, "Blend32", "dst, x, y, z, scale []float32, a, b, c float32", func(sum reg.VecVirtual, i reg.Register) {
		VMULPS(vec.At(vec.Base("scale"), i, 4), sum, sum)
	})
}

func overBlend32(v vec.ISA) {
	blendKernel(v, "OverBlend32", "dst, x, y, z []float32, a, b, c float32", func(sum reg.VecVirtual, i reg.Register) {
		VADDPS(vec.Float32(1e-20), sum, sum)
		VDIVPS(sum, v.Load(vec.At(vec.Base("y"), i, 4)), sum)
	})
}
