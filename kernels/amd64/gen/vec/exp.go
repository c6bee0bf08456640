package vec

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/reg"
)

// ShortExp follows shortExp in package generic. It overwrites x.
func (v ISA) ShortExp(x reg.VecVirtual) reg.VecVirtual {
	const squarings = 8
	build.VMULPD(Float64(1./(1<<squarings)), x, x)
	y := v.Load(Float64(1. / 720))
	for _, c := range []float64{1. / 120, 1. / 24, 1. / 6, 1. / 2, 1, 1} {
		build.VMULPD(x, y, y)
		build.VADDPD(Float64(c), y, y)
	}
	for range squarings {
		build.VMULPD(y, y, y)
	}
	return y
}
