package result

import "math"

// Tidy takes the rounding errors of addition off a sum of counts, so that 6112.95 does not
// print as 6112.950000000001. It keeps 9 decimals, or fewer where that is over 14 digits.
func Tidy(x float64) float64 {
	if x == math.Trunc(x) || math.IsNaN(x) {
		return x
	}
	scale := 1e9
	for scale > 1 && math.Abs(x)*scale >= 1e14 {
		scale /= 10
	}
	return float64(int64(math.Round(x*scale))) / scale // an integer is never −0
}
