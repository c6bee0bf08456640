package generic

import "math"

// Lanes is the number of partial sums that every back end keeps, so that all
// of them round alike. For the same reason nothing here is fused.
const Lanes = 16

// RoughLog2 returns log₂ x for a positive normal x, by joining the powers of two
// with straight lines. It is at most 0.087 too low.
func RoughLog2(x float32) float32 {
	return float32(float32(int32(math.Float32bits(x)-127<<23)) * 0x1p-23)
}

// LinearBins sets dst[i] to src[i]·scale + offset, clamped to [0, top] and truncated.
func LinearBins(dst []uint8, src []float64, scale, offset, top float64) {
	for i, v := range src[:len(dst)] {
		dst[i] = uint8(min(max(float64(v*scale)+offset, 0), top))
	}
}

// LogBins sets dst[i] to steps·RoughLog2(src[i]·scale + offset), clamped to
// [0, top] and truncated.
func LogBins(dst []uint8, src []float32, scale, offset, steps, top float32) {
	for i, v := range src[:len(dst)] {
		dst[i] = uint8(min(steps*RoughLog2(max(float32(v*scale)+offset, 1)), top))
	}
}

// A Window describes the neighbourhoods of some runs of cells along one axis.
type Window struct {
	// Corners holds pairs of offsets into a table of running sums. The sum over the window of
	// cell i is that of table[a+i] − table[b+i] for each pair (a, b), or if Whole, of table[a] − table[b].
	Corners []int
	Whole   bool
	// A run has Width cells, a multiple of [Lanes]. Each lies so much further on than the one before.
	Width, SelfStep, TableStep int
	// The window of cell i holds Cross cells for each position in [0, Length)
	// that is within Radius of First + i.
	First, Radius, Length int32
	Cross                 float32
	// Floor is added to each mean. It must be positive.
	Floor float32
}

// AddWindowLogs adds to each of dst slope times the RoughLog2 of w.Floor plus the
// mean over its window, less the cell itself, which self holds.
func AddWindowLogs(dst []float32, self []uint16, table []uint32, w *Window, slope float32) {
	for run := range len(dst) / w.Width {
		for i := range w.Width {
			sum, shift := -uint32(self[run*w.SelfStep+i]), run*w.TableStep
			if !w.Whole {
				shift += i
			}
			for k := 0; k < len(w.Corners); k += 2 {
				sum += table[w.Corners[k]+shift] - table[w.Corners[k+1]+shift]
			}
			at := w.First + int32(i)
			width := min(at, w.Radius) + min(w.Length-1-at, w.Radius) + 1
			share := 1 / max(float32(float32(width)*w.Cross)-1, 1)
			dst[run*w.Width+i] += float32(slope * RoughLog2(float32(float32(int32(sum))*share)+w.Floor))
		}
	}
}

// AddScaled32 adds a·src[i] to dst[i].
func AddScaled32(dst, src []float32, a float32) {
	for i, v := range src[:len(dst)] {
		dst[i] += float32(a * v)
	}
}

// DotLanes adds a[i]·b[i] to sums[i%Lanes].
func DotLanes(sums *[Lanes]float32, a, b []float32) {
	for i, v := range b[:len(a)] {
		sums[i%Lanes] += float32(a[i] * v)
	}
}

// SumLanes adds x[i] to sums[i%Lanes].
func SumLanes(sums *[Lanes]float64, x []float64) {
	for i, v := range x {
		sums[i%Lanes] += v
	}
}

// SumLanes32 adds x[i] to sums[i%Lanes].
func SumLanes32(sums *[Lanes]float32, x []float32) {
	for i, v := range x {
		sums[i%Lanes] += v
	}
}

// Accumulate adds src[i] to dst[i].
func Accumulate(dst, src []float64) {
	for i, v := range src[:len(dst)] {
		dst[i] += v
	}
}

// TallyPositives adds each y[i] that is above 0 to sum[i], and counts it in count[i]. It
// raises top[i] to at least y[i].
func TallyPositives(sum, count, top, y []float64) {
	for i, v := range y {
		top[i] = max(top[i], v)
		if v > 0 {
			sum[i] += v
			count[i]++
		}
	}
}

// MultiplyBy multiplies dst[i] by src[i].
func MultiplyBy(dst, src []float64) {
	for i, v := range src[:len(dst)] {
		dst[i] *= v
	}
}

// Nudge adds step[i]·weight[i] to dst[i], and raises the result to at least floor.
func Nudge(dst, step, weight []float64, floor float64) {
	step, weight = step[:len(dst)], weight[:len(dst)]
	for i, v := range dst {
		dst[i] = max(v+float64(step[i]*weight[i]), floor)
	}
}

// AddOuter adds a[i]·b[j] to dst[i·len(b) + j]. It is fast where 8 divides len(b).
func AddOuter(dst, a, b []float64) {
	for i, x := range a {
		row := dst[i*len(b):][:len(b)]
		for j, y := range b {
			row[j] += float64(x * y)
		}
	}
}
