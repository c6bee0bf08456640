package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/dphist/dphist/kernels/amd64/gen/vec"
)

const (
	bucketEntries = 16 // generic.BucketEntries
	pageBits      = 7  // of generic.PageLines
	keyBytes      = 16
	// keysAhead is how long before its search a bucket is asked for: about the time that memory takes.
	keysAhead = 48
)

// probe compares a whole bucket at a step.
func probe(v vec.ISA) {
	v.Func("Probe", "func(found []*[8]uint64, numbers []uint32, keys [][2]uint64, entries []uint32, pages []*[128][8]uint64, known int) int")
	key, entries, n := operand.Mem{Base: vec.Base("keys")}, vec.Base("entries"), vec.Len("keys")
	mask, at := vec.Len("entries").(reg.GPVirtual), build.GP64()
	build.DECQ(mask)
	prefetchBucket := func(key operand.Mem) {
		build.MOVL(key, at.As32())
		build.ANDL(mask.As32(), at.As32())
		build.PREFETCHT0(vec.At(entries, at, 4))
	}
	early, unasked := build.GP64(), build.GP64()
	build.MOVQ(operand.U32(keysAhead), early)
	build.CMPQ(n, early)
	build.CMOVQLT(n, early)
	build.MOVQ(n, unasked)
	build.SUBQ(early, unasked)
	build.ADDQ(early, early)
	vec.Loop("early", early, 2, func(i reg.Register) { prefetchBucket(vec.At(key.Base, i, keyBytes/2)) })

	found, numbers, pages, known := vec.Base("found"), vec.Base("numbers"), vec.Base("pages"), vec.Int("known").(reg.GPVirtual)
	numberBits := v.Reg()
	build.VMOVD(mask.As32(), numberBits.AsX())
	build.VPBROADCASTD(numberBits.AsX(), numberBits)
	// locate leaves in at the address of the record with a number.
	locate := func(number reg.GPVirtual) {
		page := build.GP64()
		build.MOVL(number.As32(), page.As32())
		build.MOVL(number.As32(), at.As32())
		build.SHRL(operand.U8(pageBits), page.As32())
		build.ANDL(operand.U8(1<<pageBits-1), at.As32())
		build.SHLL(operand.U8(6), at.As32())
		build.ADDQ(vec.At(pages, page, 8), at)
	}
	vec.Loop("next", n, 1, func(i reg.Register) {
		build.CMPQ(i, unasked)
		build.JGE(operand.LabelRef("search"))
		prefetchBucket(key.Offset(keyBytes * keysAhead))
		build.Label("search")
		hash := v.Spread32(key)
		build.MOVL(key, at.As32())
		build.Label("bucket")
		build.ANDL(mask.As32(), at.As32())
		build.ANDL(operand.I8(-bucketEntries), at.As32())
		number := stops(v, vec.At(entries, at, 4), hash, numberBits)
		build.ADDL(operand.U8(bucketEntries), at.As32())
		build.TZCNTL(number, number)
		build.JCS(operand.LabelRef("bucket"))

		build.ADDL(number, at.As32())
		entry := vec.At(entries, at, 4).Offset(-4 * bucketEntries)
		build.MOVL(entry, number)
		build.ANDL(mask.As32(), number)
		build.JNZ(operand.LabelRef("known"))
		build.INCQ(known)
		build.ANDNL(key, mask.As32(), number)
		build.ORL(known.As32(), number)
		build.MOVL(number, entry)
		build.LEAL(operand.Mem{Base: known, Disp: -1}, number)
		locate(number)
		whole := build.XMM()
		build.VMOVUPS(key, whole)
		build.VMOVUPS(whole, operand.Mem{Base: at})
		build.MOVL(known.As32(), number)

		build.Label("known")
		build.DECL(number)
		locate(number)
		build.PREFETCHT0(operand.Mem{Base: at})
		build.MOVL(number, vec.At(numbers, i, 4))
		build.MOVQ(at, vec.At(found, i, 8))
		build.ADDQ(operand.U8(keyBytes), key.Base)
	})
	build.Store(known, build.ReturnIndex(0))
	v.Return()
}

// stops returns a bit for each entry of a bucket that is free, or has the hash's tag.
func stops(v vec.ISA, bucket operand.Mem, hash, numberBits reg.VecVirtual) reg.GPVirtual {
	if v == vec.AVX512 {
		x, free, like, bits := v.Load(bucket), build.K(), build.K(), build.GP32()
		build.VPTESTNMD(x, x, free)
		build.VPXORD(hash, x, x)
		build.VPCMPUD(operand.U8(2), numberBits, x, like) // at most
		build.KORW(free, like, like)
		build.KMOVW(like, bits)
		return bits
	}
	tag, zero, bits := v.Reg(), v.Zero(), [2]reg.GPVirtual{build.GP32(), build.GP32()}
	build.VPOR(numberBits, hash, tag)
	for half := range bits {
		x, free := v.Load(bucket.Offset(half*v.Bytes)), v.Reg()
		build.VPCMPEQD(zero, x, free)
		build.VPOR(numberBits, x, x)
		build.VPCMPEQD(tag, x, x)
		build.VPOR(free, x, x)
		build.VMOVMSKPS(x, bits[half])
	}
	build.SHLL(operand.U8(bucketEntries/2), bits[1])
	build.ORL(bits[1], bits[0])
	return bits[0]
}
