package generic

import "math"

// LookUpEstimates sets dst[i] to table[class[i]%32][bins[i]]. As noisy[i] rises past
// from, the result moves over to it, at this slope.
func LookUpEstimates(dst, noisy []float64, class, bins []uint8, table *[32][256]float32, from, slope float64) {
	for i, y := range noisy[:len(dst)] {
		share := min(max((y-from)*slope, 0), 1)
		dst[i] = float64((1-share)*float64(table[class[i]%32][bins[i]])) + float64(share*y)
	}
}

// AddResiduals adds four things of each cell to running sums: its mean, that mean capped
// at most, its residual noisy[i] − mean[i], and the square of that.
func AddResiduals(means, capped, residuals, squares []float32, mean, noisy []float64, most float32) {
	for i, m := range mean {
		residual := float32(noisy[i] - m)
		means[i] += float32(m)
		capped[i] += min(float32(m), most)
		residuals[i] += residual
		squares[i] += float32(residual * residual)
	}
}

// NudgeCapped adds step[i]·min(dst[i], most) to dst[i].
func NudgeCapped(dst, step []float64, most float64) {
	for i, v := range dst {
		dst[i] = v + float64(step[i]*min(v, most))
	}
}

// ReadBySign sets dst[i] to the whole number noisy[i]. Where mean[i] is at most limit, it moves
// that by share[i] of the way to below, or if it is positive, to below + step.
func ReadBySign(dst, noisy, mean []float64, share []float32, limit, below, step float64) {
	for i, y := range noisy[:len(dst)] {
		move := 0.0
		if mean[i] <= limit {
			sign := below + float64(step*min(max(y, 0), 1))
			move = float64((sign - y) * float64(share[i]))
		}
		dst[i] = y + move
	}
}

// Narrow sets dst[i] to src[i], rounded.
func Narrow(dst []float32, src []float64) {
	for i, v := range src[:len(dst)] {
		dst[i] = float32(v)
	}
}

// How many values on each side [NeighbourMeans] and [Wiener] read.
const (
	NeighbourReach = 4
	ScatterReach   = 12
)

// NeighbourMeans sets means[i] to the mean of the values around src[i+NeighbourReach], with weights
// that fall linearly with the distance, and squares[i] to (noisy[i] − means[i])².
func NeighbourMeans(means, squares, noisy, src []float32) {
	for i := range means {
		var box, sum float32
		around := src[i:][:2*NeighbourReach+1]
		for k := 1; k <= NeighbourReach; k++ {
			box += around[NeighbourReach-k] + around[NeighbourReach+k]
			sum += box
		}
		means[i] = sum * (1. / (NeighbourReach * (NeighbourReach + 1)))
		squares[i] = (noisy[i] - means[i]) * (noisy[i] - means[i])
	}
}

// SumsOfFive sets dst[i] to the sum of five values from src[i] on, which lie stride apart.
func SumsOfFive(dst, src []float32, stride int) {
	for i := range dst {
		dst[i] = src[i] + src[i+stride] + src[i+2*stride] + src[i+3*stride] + src[i+4*stride]
	}
}

// A Filter holds the settings of [Wiener].
type Filter struct {
	Noise float32 // the variance of the noise
	Least float32 // the scatter is at least this plus the mean; it must be positive
	// The filter's share rises from 0 to Most as the mean goes from From to 2·From
	// times the root of the scatter.
	From, Most float32
}

// Wiener sets dst[i] to old[i], moved towards noisy[i] shrunk to means[i] by the part of the
// scatter that is noise. squares[i] adds up the 2·ScatterReach + 1 squared gaps around it.
func Wiener(dst, old, noisy []float64, means, squares []float32, f *Filter) {
	for i := range dst {
		scatter := max(squares[i]*(1./(2*ScatterReach+1)), means[i]+f.Least)
		inverse := 1 / float32(math.Sqrt(float64(scatter)))
		pull := (means[i] - float32(noisy[i])) * (inverse * inverse * f.Noise)
		share := min(max(float32(means[i]*inverse*(1/f.From))-1, 0), 1) * f.Most
		shrunk := max(noisy[i]+float64(pull), 0)
		dst[i] = old[i] + float64(float64(share)*(shrunk-old[i]))
	}
}
