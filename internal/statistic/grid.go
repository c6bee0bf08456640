package statistic

import (
	"math"

	"github.com/dphist/dphist/internal/meter"
)

// A grid turns numbers into whole steps of a power of ten, counted from an origin.
// Whatever the number, the result is from least to most, and privacy rests on that alone.
type grid struct {
	exponent    int
	origin      float64
	perUnit     float64 // steps
	least, most int64
}

// newGrid returns the finest grid on which low and high are within so many steps of the origin.
func newGrid(origin, low, high, maxSteps float64) grid {
	reach := max(high-origin, origin-low)
	return gridOf(int(math.Ceil(math.Log10(reach/maxSteps)-1e-9)), origin, low, high)
}

func gridOf(exponent int, origin, low, high float64) grid {
	g := grid{exponent: exponent, origin: origin, perUnit: math.Pow10(-exponent)}
	g.least, g.most = int64(math.RoundToEven((low-origin)*g.perUnit)), int64(math.RoundToEven((high-origin)*g.perUnit))
	return g
}

// totalSteps returns the most steps for one row of a sum or a mean. Rounding is then far
// below the noise, and a cell still holds 2·10¹⁰ rows at the limit before it reaches [ceiling].
// A budget so large that it only serves to see the true values gets a finer grid. One so small that
// the noise would pass its greatest scale gets a coarser one, so that no chosen bound or limit makes a release fail.
func totalSteps(m *meter.Meter) float64 {
	const safeScale, fewestSteps = 1 << 52, 10
	if steps := safeScale * m.Epsilon() / float64(m.Unit().Rows()); steps < 1e8 {
		return max(steps, fewestSteps)
	}
	if m.Epsilon() >= 1000 && !m.Unit().Counted {
		return 1e10
	}
	return 1e8
}

// Adding rounder to a float below 2⁵¹ in size leaves the nearest whole number in its low
// bits. As integers, the bits of any other sum fall beyond those, on the right side.
const (
	rounder     = 3 << 51
	rounderBits = 0x4338 << 48
)

// steps cuts and rounds a number, with no branch. NaN gives one of the ends.
func (g *grid) steps(x float64) int64 {
	bits := int64(math.Float64bits(float64((x-g.origin)*g.perUnit) + rounder)) // the conversion forbids a fused multiply-add
	return min(max(bits, rounderBits+g.least), rounderBits+g.most) - rounderBits
}

// reach returns the most steps that a number can be from the origin.
func (g *grid) reach() int64 { return max(g.most, -g.least, 1) }

// scaled returns x·10^exponent, as the nearest float to the decimal.
func scaled(x float64, exponent int) float64 {
	if exponent < 0 {
		return x / math.Pow10(-exponent)
	}
	return x * math.Pow10(exponent)
}

// roundTo rounds x to a multiple of 10^exponent, in the given way.
func roundTo(round func(float64) float64, x float64, exponent int) float64 {
	steps := scaled(x, -exponent)
	if nearest := math.Round(steps); math.Abs(steps-nearest) < 1e-6 {
		steps = nearest
	}
	return scaled(round(steps), exponent) + 0 // not −0
}

// shownExponent returns the last decimal place that means something beside an error of this size.
func shownExponent(size float64, finest int) int {
	if size <= 0 {
		return finest
	}
	return max(min(int(math.Floor(math.Log10(size)))-3, 0), finest)
}
