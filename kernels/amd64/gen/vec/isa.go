package vec

import (
	"fmt"
	"math"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// An ISA is an instruction set. AVX2 includes FMA, BMI1 and BMI2; AVX512 adds
// F, DQ, BW and VL.
type ISA struct {
	Name  string // ends each kernel's name
	Bytes int    // in a vector
}

// The instruction sets.
var (
	AVX2   = ISA{"AVX2", 32}
	AVX512 = ISA{"AVX512", 64}
)

// Func starts the kernel that is called name followed by the ISA's name.
func (v ISA) Func(name, signature string) {
	build.TEXT(Unexported(name)+v.Name, build.NOSPLIT, signature)
	build.Pragma("noescape")
}

// Return ends a kernel.
func (ISA) Return() {
	build.VZEROUPPER()
	build.RET()
}

// Reg returns a new vector register.
func (v ISA) Reg() reg.VecVirtual {
	if v == AVX512 {
		return build.ZMM()
	}
	return build.YMM()
}

// Half returns a new register of half a vector's width.
func (v ISA) Half() reg.VecVirtual {
	if v == AVX512 {
		return build.YMM()
	}
	return build.XMM()
}

// Base loads the address of the slice parameter called name.
func Base(name string) reg.Register { return build.Load(build.Param(name).Base(), build.GP64()) }

// Len loads the length of the slice parameter called name.
func Len(name string) reg.Register { return build.Load(build.Param(name).Len(), build.GP64()) }

// Int loads the 64-bit integer or pointer parameter called name.
func Int(name string) reg.Register { return build.Load(build.Param(name), build.GP64()) }

// At addresses element i of the array at base, whose elements have size bytes.
func At(base, i reg.Register, size uint8) operand.Mem {
	return operand.Mem{Base: base, Index: i, Scale: size}
}

// Param returns the address of the scalar parameter called name.
func Param(name string) operand.Mem {
	b, err := build.Param(name).Resolve()
	check(err)
	return b.Addr
}

// Spread32 returns a register with the four bytes at m in every lane.
func (v ISA) Spread32(m operand.Mem) reg.VecVirtual {
	r := v.Reg()
	build.VBROADCASTSS(m, r)
	return r
}

// Spread64 returns a register with the eight bytes at m in every lane.
func (v ISA) Spread64(m operand.Mem) reg.VecVirtual {
	r := v.Reg()
	build.VBROADCASTSD(m, r)
	return r
}

var constants = map[string]operand.Mem{}

// Table returns the address of read-only data, which is emitted once.
func Table(name string, words ...uint64) operand.Mem {
	m, ok := constants[name]
	if !ok {
		m = build.GLOBL(name, build.RODATA|build.NOPTR)
		for i, w := range words {
			build.DATA(8*i, operand.U64(w))
		}
		constants[name] = m
	}
	return m
}

// Const64 returns the address of a vector with bits in every 64-bit lane.
func Const64(bits uint64) operand.Mem {
	return Table(fmt.Sprintf("all%016x", bits), bits, bits, bits, bits, bits, bits, bits, bits)
}

// Const32 returns the address of a vector with bits in every 32-bit lane.
func Const32(bits uint32) operand.Mem { return Const64(uint64(bits)<<32 | uint64(bits)) }

// Float64 returns the address of a vector with f in every lane.
func Float64(f float64) operand.Mem { return Const64(math.Float64bits(f)) }

// Float32 returns the address of a vector with f in every lane.
func Float32(f float32) operand.Mem { return Const32(math.Float32bits(f)) }

// Load returns a register that holds the vector at m.
func (v ISA) Load(m operand.Mem) reg.VecVirtual {
	r := v.Reg()
	build.VMOVUPS(m, r)
	return r
}

// Zero returns a register of zeros.
func (v ISA) Zero() reg.VecVirtual {
	r := v.Reg()
	build.VXORPS(r, r, r)
	return r
}

// FetchAhead asks for the bytes that lie a tile beyond so many at m. A kernel that runs in short bursts
// between others gives the processor too little time to see its stream. Any address is harmless.
func FetchAhead(m operand.Mem, bytes int) {
	const tile, line = 16 << 10, 64
	for offset := 0; offset < bytes; offset += line {
		build.PREFETCHT1(m.Offset(tile + offset))
	}
}

// Loop emits: for i := 0; i < n; i += step { body(i) }.
func Loop(label string, n reg.Register, step int, body func(i reg.Register)) {
	i := build.GP64()
	build.XORQ(i, i)
	build.JMP(operand.LabelRef(label + "Test"))
	build.Label(label)
	body(i)
	build.ADDQ(operand.U32(step), i)
	build.Label(label + "Test")
	build.CMPQ(i, n)
	build.JL(operand.LabelRef(label))
}
