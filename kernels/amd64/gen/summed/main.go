// Command summed generates the kernel that reads tables of running sums.
// Package generic defines it.
package main

import (
	"github.com/dphist/dphist/kernels/amd64/gen/vec"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func main() { vec.Generate("summed", addDifferences) }

func addDifferences(v vec.ISA) {
	v.Func("AddDifferences", "func(sums []int64, at, plus, minus []int, table []int64)")
	sums, at, table := vec.Base("sums"), vec.Base("at"), vec.Base("table")
	plus, minus := vec.Base("plus"), vec.Base("minus")
	length, err := build.Param("table").Len().Resolve()
	if err != nil {
		panic(err)
	}
	size := v.Spread64(length.Addr)
	vec.Loop("next", vec.Len("sums"), v.Bytes/8, func(i reg.Register) {
		entry := func(offsets reg.Register) reg.VecVirtual {
			place := v.Load(vec.At(at, i, 8))
			build.VPADDQ(vec.At(offsets, i, 8), place, place)
			return gatherWithin(v, table, place, size)
		}
		sum := entry(plus)
		build.VPSUBQ(entry(minus), sum, sum)
		build.VPADDQ(vec.At(sums, i, 8), sum, sum)
		build.VMOVUPS(sum, vec.At(sums, i, 8))
	})
	v.Return()
}

// gatherWithin loads table[place] in each lane that has 0 ≤ place < size, and 0 in the others.
func gatherWithin(v vec.ISA, table reg.Register, place, size reg.VecVirtual) reg.VecVirtual {
	entries := v.Zero()
	if v == vec.AVX512 {
		const less = 1
		within := build.K()
		build.VPCMPUQ(operand.Imm(less), size, place, within)
		build.VPGATHERQQ(vec.At(table, place, 8), within, entries)
	} else {
		within := v.Reg() // only its sign bits count
		build.VPCMPGTQ(place, size, within)
		build.VPANDN(within, place, within)
		build.VPGATHERQQ(within, vec.At(table, place, 8), entries)
	}
	return entries
}
