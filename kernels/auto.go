package kernels

import "github.com/dphist/dphist/kernels/generic"

// The kernels of the default method give the same bits on every back end.

func addLanes[T float32 | float64](s *[generic.Lanes]T) float64 {
	four := func(i int) T { return (s[i] + s[i+1]) + (s[i+2] + s[i+3]) }
	return float64((four(0) + four(4)) + (four(8) + four(12)))
}

// Dot32 returns Σ a[i]·b[i].
func Dot32(a, b []float32) float64 {
	var sums [generic.Lanes]float32
	dotLanes(&sums, a, b)
	return addLanes(&sums)
}

// SumFloats returns Σ a[i].
func SumFloats(a []float64) float64 {
	var sums [generic.Lanes]float64
	sumLanes(&sums, a)
	return addLanes(&sums)
}

// Sum32 returns Σ a[i].
func Sum32(a []float32) float64 {
	var sums [generic.Lanes]float32
	sumLanes32(&sums, a)
	return addLanes(&sums)
}

// A Window describes the neighbourhoods of some runs of cells along one axis.
type Window = generic.Window

// AddWindowLogs adds to each of dst slope times about log₂ of w.Floor plus the mean over
// its window, less the cell itself, which self holds. table holds running sums, which may
// wrap around; a window's sum must be below 2³¹.
func AddWindowLogs(dst []float32, self []uint16, table []uint32, w *Window, slope float32) {
	runs := len(dst) / w.Width
	if len(w.Corners)%2 != 0 || w.Width%generic.Lanes != 0 || runs < 1 || runs*w.Width != len(dst) || min(w.SelfStep, w.TableStep) < 0 {
		panic("kernels: a window needs pairs of corners, and runs of whole vectors")
	}
	_ = self[(runs-1)*w.SelfStep+w.Width-1]
	moving, fixed := w.Corners, w.Corners[:0]
	if w.Whole {
		moving, fixed = fixed, moving
	}
	lastRun := table[(runs-1)*w.TableStep:]
	for _, corner := range moving {
		_, _ = lastRun[corner], lastRun[corner+w.Width-1]
	}
	for _, corner := range fixed {
		_ = lastRun[corner]
	}
	// Between these cells, windows are all of one size: no border cuts them, or both do.
	evenFrom, evenTo := int(w.Radius)-int(w.First), int(w.Length)-int(w.Radius)-int(w.First)
	if w.Radius >= w.Length {
		evenFrom, evenTo = 0, int(w.Length-w.First)
	}
	if !tryAddWindowLogs(active, dst, self, table, moving, fixed, w.Width, w.SelfStep, w.TableStep,
		max(evenFrom, 0)+generic.Lanes, evenTo-generic.Lanes, w.First, w.Radius, w.Length-1, w.Cross, w.Floor, slope) {
		generic.AddWindowLogs(dst, self, table, w, slope)
	}
}

// A Filter holds the settings of [Wiener].
type Filter = generic.Filter

// RunningRows sets dst[i] to the sum of a[j]·b[j]·rows[j] over j ≤ i, or backwards over j ≥ i.
func RunningRows(dst, rows [][8]float64, a, b []float64, backwards bool) {
	first, step := 0, 1
	if backwards {
		first, step = len(rows)-1, -1
	}
	runningRows(dst, rows, a, b, first, step)
}
