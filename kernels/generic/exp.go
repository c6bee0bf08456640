package generic

const expSquarings = 8

var expSeries = [...]float64{1. / 720, 1. / 120, 1. / 24, 1. / 6, 1. / 2, 1, 1}

// shortExp is a short series for x/2^expSquarings, squared that many times. It has nine
// digits for x within ±10, and four at ±100.
func shortExp(x float64) float64 {
	x *= 1. / (1 << expSquarings)
	y := expSeries[0]
	for _, c := range expSeries[1:] {
		y = float64(y*x) + c
	}
	for range expSquarings {
		y *= y
	}
	return y
}
