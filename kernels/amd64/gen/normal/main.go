// Command normal writes the kernel that weighs a mixture of normal laws.
package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/dphist/dphist/kernels/amd64/gen/vec"
)

func main() { vec.Generate("normal", addNormal) }

// The arrays of generic.NormalCells, in order, and the length of each.
const (
	sizes = iota
	variances
	surprises
	totals
	gains
	squaredGains
	spreads

	block = 256
)

// addNormal follows its twin in package generic, step for step.
func addNormal(v vec.ISA) {
	v.Func("AddNormal", "func(c *[1792]float64, n int, p *[5]float64)")
	cells, part := vec.Int("c"), operand.Mem{Base: vec.Int("p")}
	field := func(i int) reg.VecVirtual { return v.Spread64(part.Offset(8 * i)) }
	weight, noise, fixed, linear, quadratic := field(0), field(1), field(2), field(3), field(4)
	one := v.Load(vec.Float64(1))
	vec.Loop("cells", vec.Int("n"), v.Bytes/8, func(i reg.Register) {
		at := func(array int) operand.Mem { return vec.At(cells, i, 8).Offset(8 * block * array) }
		prior, precision, exponent, gain, term := v.Reg(), v.Reg(), v.Load(at(surprises)), v.Reg(), v.Reg()
		add := func(x reg.VecVirtual, array int) {
			build.VADDPD(at(array), x, term)
			build.VMOVUPS(term, at(array))
		}
		build.VMULPD(at(sizes), quadratic, prior)
		build.VADDPD(linear, prior, prior)
		build.VMULPD(at(sizes), prior, prior)
		build.VADDPD(fixed, prior, prior)
		build.VADDPD(at(variances), prior, prior)
		build.VADDPD(noise, prior, precision)
		build.VDIVPD(precision, one, precision)
		build.VMULPD(prior, precision, gain)

		build.VMULPD(exponent, exponent, exponent)
		build.VMULPD(precision, exponent, exponent)
		build.VMULPD(vec.Float64(-0.5), exponent, exponent)
		build.VMAXPD(vec.Float64(-100), exponent, exponent)
		density := v.ShortExp(exponent)
		build.VSQRTPD(precision, term)
		build.VMULPD(term, density, density)
		build.VMULPD(weight, density, density)

		add(density, totals)
		build.VMULPD(gain, density, density)
		add(density, gains)
		build.VMULPD(gain, density, term)
		add(term, squaredGains)
		build.VMULPD(noise, density, term)
		add(term, spreads)
	})
	v.Return()
}
