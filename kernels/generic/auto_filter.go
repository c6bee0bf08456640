package generic

// MultiplyUnless multiplies dst[i] by src[i] where skip[i] is 0.
func MultiplyUnless(dst, src []float64, skip []uint8) {
	for i, s := range skip[:len(dst)] {
		if s == 0 {
			dst[i] *= src[i]
		}
	}
}

// LookUp32 sets dst[i] to table[index[i]%32].
func LookUp32(dst []float32, index []uint8, table *[32]float32) {
	for i, k := range index[:len(dst)] {
		dst[i] = table[k%32]
	}
}

// Tilt sets dst[i] to base[i]·exp(Σ theta[k]·rows[k·len(dst) + i]), with the exponent
// clamped to ±100. It has nine digits for exponents within ±10, and four at the ends.
// It is fast where [Lanes] divides len(dst).
func Tilt(dst, base, rows []float64, theta *[8]float64) {
	for i := range dst {
		x := 0.0
		for k, v := range theta {
			x += float64(v * rows[k*len(dst)+i])
		}
		dst[i] = shortExp(min(max(x, -100), 100)) * base[i]
	}
}

// RunningRows visits all rows from first on, by step, and sets each dst[i] to the
// sum so far of a[i]·b[i]·rows[i].
func RunningRows(dst, rows [][8]float64, a, b []float64, first, step int) {
	var sum [8]float64
	for j := range rows {
		i := first + j*step
		for k, v := range &rows[i] {
			sum[k] += float64(a[i] * b[i] * v)
		}
		dst[i] = sum
	}
}

// FillGuesses sets mean[i] to guess[i], and weight[i] to that plus extra, where known[i]
// is 0. It then sets guess[i] to 1 where a known mean is above least, and else to 0.
func FillGuesses(mean, weight []float64, guess []float32, known []uint8, least, extra float64) {
	for i, k := range known[:len(mean)] {
		g := float64(guess[i])
		guess[i] = 0
		if k == 0 {
			mean[i], weight[i] = g, g+extra
		} else if mean[i] > least {
			guess[i] = 1
		}
	}
}

// AddWrapping adds src[i] to dst[i], modulo 2³².
func AddWrapping(dst, src []uint32) {
	for i, v := range src[:len(dst)] {
		dst[i] += v
	}
}
