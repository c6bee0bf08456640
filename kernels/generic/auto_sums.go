package generic

// SumRuns32 sets each of dst to the sum of the next fan values of src. It is fast where [Lanes] divides fan.
func SumRuns32(dst, src []float32, fan int) {
	for run := range dst {
		var sums [Lanes]float32
		SumLanes32(&sums, src[run*fan:][:fan])
		for half := Lanes / 2; half > 0; half /= 2 {
			for i := range half {
				sums[i] += sums[half+i]
			}
		}
		dst[run] = sums[0]
	}
}

// RunningMarks sets marks[i] to table[bins[i]%128]. It adds each to sum in turn, modulo 2³², and keeps that in sums[i].
func RunningMarks(marks []uint16, sums []uint32, bins []uint8, table *[128]uint16, sum *uint32) {
	sums, total := sums[:len(marks)], *sum
	for i, b := range bins[:len(marks)] {
		mark := table[b%128]
		total += uint32(mark)
		marks[i], sums[i] = mark, total
	}
	*sum = total
}

// Blend32 sets dst[i] to (a·x[i] + b·y[i] + c·z[i])·scale[i].
func Blend32(dst, x, y, z, scale []float32, a, b, c float32) {
	for i := range dst {
		dst[i] = (float32(a*x[i]) + float32(b*y[i]) + float32(c*z[i])) * scale[i]
	}
}

// OverBlend32 sets dst[i] to y[i]/(a·x[i] + b·y[i] + c·z[i] + 10⁻²⁰).
func OverBlend32(dst, x, y, z []float32, a, b, c float32) {
	for i := range dst {
		dst[i] = y[i] / (float32(a*x[i]) + float32(b*y[i]) + float32(c*z[i]) + 1e-20)
	}
}
