package kernels

import (
	"github.com/dphist/dphist/kernels/amd64"
	"github.com/dphist/dphist/kernels/generic"
)

// The kernels in this file give the same bits on every back end.

// wholeLanes returns how many of n elements go to assembly.
func wholeLanes(n int) int {
	if active == Generic {
		return 0
	}
	return n &^ (generic.Lanes - 1)
}

func addLanes[T float32 | float64](s *[generic.Lanes]T) float64 {
	four := func(i int) T { return (s[i] + s[i+1]) + (s[i+2] + s[i+3]) }
	return float64((four(0) + four(4)) + (four(8) + four(12)))
}

// LinearBins sets dst[i] to src[i]·scale, rounded and clamped to [0, top].
func LinearBins(dst []uint8, src []float64, scale, top float64) {
	n := wholeLanes(len(dst))
	switch active {
	case AVX512:
		amd64.LinearBinsAVX512(dst[:n], src[:n], scale, top)
	case AVX2:
		amd64.LinearBinsAVX2(dst[:n], src[:n], scale, top)
	}
	generic.LinearBins(dst[n:], src[n:], scale, top)
}

// LogBins sets dst[i] to about steps·log₂(src[i]·scale + offset), truncated and
// clamped to [0, top].
func LogBins(dst []uint8, src []float32, scale, offset, steps, top float32) {
	n := wholeLanes(len(dst))
	switch active {
	case AVX512:
		amd64.LogBinsAVX512(dst[:n], src[:n], scale, offset, steps, top)
	case AVX2:
		amd64.LogBinsAVX2(dst[:n], src[:n], scale, offset, steps, top)
	}
	generic.LogBins(dst[n:], src[n:], scale, offset, steps, top)
}

// AddScaled32 adds a·src[i] to dst[i].
func AddScaled32(dst, src []float32, a float32) {
	n := wholeLanes(len(dst))
	switch active {
	case AVX512:
		amd64.AddScaled32AVX512(dst[:n], src[:n], a)
	case AVX2:
		amd64.AddScaled32AVX2(dst[:n], src[:n], a)
	}
	generic.AddScaled32(dst[n:], src[n:], a)
}

// Accumulate adds src[i] to dst[i].
func Accumulate(dst, src []float64) {
	n := wholeLanes(len(dst))
	switch active {
	case AVX512:
		amd64.AccumulateAVX512(dst[:n], src[:n])
	case AVX2:
		amd64.AccumulateAVX2(dst[:n], src[:n])
	}
	generic.Accumulate(dst[n:], src[n:])
}

// MultiplyBy multiplies dst[i] by src[i].
func MultiplyBy(dst, src []float64) {
	n := wholeLanes(len(dst))
	switch active {
	case AVX512:
		amd64.MultiplyByAVX512(dst[:n], src[:n])
	case AVX2:
		amd64.MultiplyByAVX2(dst[:n], src[:n])
	}
	generic.MultiplyBy(dst[n:], src[n:])
}

// Nudge adds step[i]·weight[i] to dst[i], and raises the result to at least floor.
func Nudge(dst, step, weight []float64, floor float64) {
	n := wholeLanes(len(dst))
	switch active {
	case AVX512:
		amd64.NudgeAVX512(dst[:n], step[:n], weight[:n], floor)
	case AVX2:
		amd64.NudgeAVX2(dst[:n], step[:n], weight[:n], floor)
	}
	generic.Nudge(dst[n:], step[n:], weight[n:], floor)
}

// TallyPositives is [generic.TallyPositives].
func TallyPositives(sum, count, top, y []float64) {
	n := wholeLanes(len(y))
	switch active {
	case AVX512:
		amd64.TallyPositivesAVX512(sum[:n], count[:n], top[:n], y[:n])
	case AVX2:
		amd64.TallyPositivesAVX2(sum[:n], count[:n], top[:n], y[:n])
	}
	generic.TallyPositives(sum[n:], count[n:], top[n:], y[n:])
}

// Dot32 returns Σ a[i]·b[i].
func Dot32(a, b []float32) float64 {
	var sums [generic.Lanes]float32
	n := wholeLanes(len(a))
	switch active {
	case AVX512:
		amd64.DotLanesAVX512(&sums, a[:n], b[:n])
	case AVX2:
		amd64.DotLanesAVX2(&sums, a[:n], b[:n])
	}
	generic.DotLanes(&sums, a[n:], b[n:])
	return addLanes(&sums)
}

// SumFloats returns Σ a[i].
func SumFloats(a []float64) float64 {
	var sums [generic.Lanes]float64
	n := wholeLanes(len(a))
	switch active {
	case AVX512:
		amd64.SumLanesAVX512(&sums, a[:n])
	case AVX2:
		amd64.SumLanesAVX2(&sums, a[:n])
	}
	generic.SumLanes(&sums, a[n:])
	return addLanes(&sums)
}

// SquaredDistance returns Σ (a[i] − b[i])².
func SquaredDistance(a, b []float64) float64 {
	var sums [generic.Lanes]float64
	n := wholeLanes(len(a))
	switch active {
	case AVX512:
		amd64.DistanceLanesAVX512(&sums, a[:n], b[:n])
	case AVX2:
		amd64.DistanceLanesAVX2(&sums, a[:n], b[:n])
	}
	generic.DistanceLanes(&sums, a[n:], b[n:])
	return addLanes(&sums)
}

// AddOuter adds a[i]·b[j] to dst[i·len(b) + j]. It is fast where 8 divides len(b).
func AddOuter(dst, a, b []float64) {
	dst = dst[:len(a)*len(b)]
	switch {
	case active == Generic || len(b)%8 != 0:
		generic.AddOuter(dst, a, b)
	case active == AVX512:
		amd64.AddOuterAVX512(dst, a, b)
	default:
		amd64.AddOuterAVX2(dst, a, b)
	}
}

// A Window describes the neighbourhoods of a run of cells along one axis.
type Window = generic.Window

// WindowLogMeans sets dst[i] to about log₂ of w.Floor plus the mean over the
// window of cell i, less the cell itself, which holds self[i]. table holds
// running sums, which may wrap around; a window's sum must be below 2³¹.
func WindowLogMeans(dst []float32, self []uint16, table []uint32, w *Window) {
	if len(w.Corners)%2 != 0 {
		panic("kernels: a window's corners must come in pairs")
	}
	for _, corner := range w.Corners {
		_ = table[corner:][:len(dst)]
	}
	n := wholeLanes(len(dst))
	varying := n
	// Up to 2²⁴, positions are exact, and so are the sizes of windows that no border cuts, or both do.
	if w.Length <= 1<<24 && (w.Radius >= w.Length || w.First >= w.Radius && w.First+float32(n)+w.Radius < w.Length) {
		varying = 1
	}
	switch active {
	case AVX512:
		amd64.WindowLogMeansAVX512(dst[:n], self[:n], table, w.Corners, varying, w.Base, w.First, w.Radius, w.Length-1, w.Cross, w.Floor)
	case AVX2:
		amd64.WindowLogMeansAVX2(dst[:n], self[:n], table, w.Corners, varying, w.Base, w.First, w.Radius, w.Length-1, w.Cross, w.Floor)
	}
	generic.WindowLogMeans(dst, self, table, w, n)
}
