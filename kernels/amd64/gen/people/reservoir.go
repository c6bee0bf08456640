package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/dphist/dphist/kernels/amd64/gen/vec"
)

const (
	stepRows  = 16 // most runs take one step, so its branch is foreseen
	blockRows = 4
)

// eachRun calls body with a generic.Arrivals, its rows, and those before them in their first
// block. Then it moves blocks on, past that run's.
func eachRun(blocks reg.Register, body func(i reg.Register, run operand.Mem, rows, skipped reg.Register)) {
	run := operand.Mem{Base: vec.Base("arrivals")}
	vec.Loop("run", vec.Len("arrivals"), 1, func(i reg.Register) {
		rows, skipped := build.GP64(), build.GP64()
		build.MOVQ(run.Offset(8), skipped)
		build.MOVQ(run.Offset(16), rows)
		build.ANDQ(operand.U8(blockRows-1), skipped)
		body(i, run, rows, skipped)
		build.LEAQ(vec.At(rows, skipped, 1).Offset(blockRows-1), rows)
		build.ANDQ(operand.I8(-blockRows), rows)
		build.LEAQ(vec.At(blocks, rows, 4), blocks)
		build.ADDQ(operand.U8(24), run.Base)
	})
}

// steps emits: for row := 0; row == 0 || row < n; row += stepRows, with a call of body for each vector.
func steps(v vec.ISA, n reg.Register, body func(row reg.Register, offset int)) {
	row := build.GP64()
	build.XORL(row.As32(), row.As32())
	build.Label("step")
	for offset := 0; offset < 4*stepRows; offset += v.Bytes {
		body(row, offset)
	}
	build.ADDQ(operand.U8(stepRows), row)
	build.CMPQ(row, n)
	build.JL(operand.LabelRef("step"))
}

func rowBlocks(v vec.ISA) {
	v.Func("RowBlocks", "func(blocks []byte, arrivals [][3]uint64) int")
	blocks := vec.Base("blocks")
	const all, whole = 1<<64 - 1, 1<<64 - blockRows
	mask := v.Load(vec.Table("firstOfBlock", all, whole, all, whole, all, whole, all, whole))
	rises := v.Load(vec.Table("rowsOfBlocks", 0, 0, 0, blockRows, 0, 2*blockRows, 0, 3*blockRows))
	lanes := uint64(v.Bytes / 4)
	next := v.Load(vec.Table("rowsIn"+v.Name, 0, lanes, 0, lanes, 0, lanes, 0, lanes))
	eachRun(blocks, func(_ reg.Register, run operand.Mem, rows, skipped reg.Register) {
		x, n := v.Reg(), build.GP64()
		if v == vec.AVX512 {
			build.VBROADCASTI32X4(run, x)
		} else {
			build.VBROADCASTI128(run, x)
		}
		build.VANDPS(mask, x, x)
		build.VPADDQ(rises, x, x)
		build.LEAQ(vec.At(rows, skipped, 1), n)
		steps(v, n, func(row reg.Register, offset int) {
			build.VMOVUPS(x, vec.At(blocks, row, 4).Offset(offset))
			build.VPADDQ(next, x, x)
		})
	})
	build.SUBQ(vec.Base("blocks"), blocks)
	build.Store(blocks, build.ReturnIndex(0))
	v.Return()
}

func places(v vec.ISA) {
	v.Func("Places", "func(places, owners []uint32, blocks []byte, arrivals [][3]uint64, size uint32) bool")
	places, owners, blocks := vec.Base("places"), vec.Base("owners"), vec.Base("blocks")
	size, doubts, owner := v.Spread32(vec.Param("size")), v.Zero(), v.Zero()
	one, top, high := v.Load(vec.Const32(1)), v.Load(vec.Const32(1<<31)), v.Load(vec.Const64(1<<64-1<<32))
	lanes := v.Load(vec.Table("rowLanes", 1<<32, 3<<32|2, 5<<32|4, 7<<32|6, 9<<32|8, 11<<32|10, 13<<32|12, 15<<32|14))
	eachRun(blocks, func(_ reg.Register, run operand.Mem, rows, skipped reg.Register) {
		// n is the row's number, or has its top bit set in a run that starts past 2³¹.
		n, huge, draws := v.Spread32(run.Offset(8)), v.Spread32(run.Offset(12)), build.GP64()
		build.VPMINUD(one, huge, huge)
		build.VPSLLD(operand.U8(31), huge, huge)
		build.VORPS(huge, n, n)
		build.VPMINUD(top, n, n)
		build.VPADDD(lanes, n, n)
		build.LEAQ(vec.At(blocks, skipped, 4), draws)
		steps(v, rows, func(row reg.Register, offset int) {
			draw, count, place, x := v.Load(vec.At(draws, row, 4).Offset(offset)), v.Reg(), v.Reg(), v.Reg()
			build.VPADDD(one, n, count)
			build.VPMULUDQ(count, draw, place)
			build.VPSRLQ(operand.U8(32), place, place)
			odd := v.Reg()
			build.VPSRLQ(operand.U8(32), draw, odd)
			build.VPSRLQ(operand.U8(32), count, x)
			build.VPMULUDQ(x, odd, odd)
			build.VANDPS(high, odd, odd)
			build.VORPS(odd, place, place)

			build.VPSUBD(size, n, x) // an early row's place is n, which no draw exceeds
			build.VPSRAD(operand.U8(31), x, x)
			build.VANDPS(n, x, x)
			build.VPMAXUD(x, place, place)
			build.VPMINUD(size, place, place)

			build.VPMULLD(count, draw, x)
			build.VPSRLD(operand.U8(1), x, x)
			build.VPSUBD(count, x, x)
			build.VORPS(n, x, x)
			build.VANDPS(top, x, x)
			build.VORPS(x, doubts, doubts)
			build.VORPS(x, place, place)
			build.VMOVUPS(place, vec.At(places, row, 4).Offset(offset))
			build.VMOVUPS(owner, vec.At(owners, row, 4).Offset(offset))
			build.VPADDD(vec.Const32(uint32(v.Bytes/4)), n, n)
		})
		build.VPADDD(one, owner, owner)
		build.LEAQ(vec.At(places, rows, 4), places)
		build.LEAQ(vec.At(owners, rows, 4), owners)
	})
	bits, some := build.GP32(), build.GP8()
	if v == vec.AVX512 {
		k := build.K()
		build.VPMOVD2M(doubts, k)
		build.KMOVW(k, bits)
	} else {
		build.VMOVMSKPS(doubts, bits)
	}
	build.TESTL(bits, bits)
	build.SETNE(some)
	build.Store(some, build.ReturnIndex(0))
	v.Return()
}
