package grid

import (
	"context"
	"slices"

	"github.com/dphist/dphist/internal/large"
	"github.com/dphist/dphist/kernels"
	"github.com/dphist/dphist/threads"
)

const (
	// Tile is how many cells pass through several kernels while they are in the first cache.
	Tile = 1024
	// Grain is about how many cells a thread takes at a time.
	Grain = 1 << 15
)

// A Number can be summed.
type Number interface{ int64 | float32 | float64 }

// Sum returns each block's sum, in a new slice that has its full length even after an
// error. Sums of floats do not depend on the number of threads.
func Sum[T Number](ctx context.Context, b *Blocks, fine []T) (sums []T, err error) {
	sums, inner := fine, len(fine)
	for _, l := range b.lines {
		inner /= l.n
		if l.runs() < l.n && err == nil {
			sums, err = sumAlong(ctx, sums, l, inner)
		}
	}
	switch {
	case err != nil:
		return make([]T, Size(b.Coarse)), err
	case len(sums) == len(fine):
		return slices.Clone(fine), nil
	}
	return sums, nil
}

// sumAlong adds up each run of slabs, of inner entries, along one line.
func sumAlong[T Number](ctx context.Context, src []T, l line, inner int) ([]T, error) {
	runs := l.runs()
	size := len(src) / l.n * runs
	// Even where the runs are huge, a piece is wide enough for whole vectors.
	piece := max(Grain/(l.n/runs), min(inner, Tile))
	if part := max(Grain/inner, 64); runs == 1 && size < 16*piece && l.n >= 4*part { // too few pieces for all threads
		parts := line{Cut{Step: part}, l.n}
		sums, err := sumAlong(ctx, src, parts, inner)
		if err != nil {
			return nil, err
		}
		return sumAlong(ctx, sums, line{Cut{Step: parts.runs()}, parts.runs()}, inner)
	}
	dst := large.Unset[T](size)
	return dst, threads.For(ctx, size, piece, func(lo, hi int) {
		clear(dst[lo:hi])
		sumPiece(dst, src, l, inner, lo, hi)
	})
}

// sumPiece does the work of [sumAlong] for dst[lo:hi], which must hold zeros.
func sumPiece[T Number](dst, src []T, l line, inner, lo, hi int) {
	runs := l.runs()
	outer, run, i := lo/inner/runs, lo/inner%runs, lo%inner
	for width := 0; lo < hi; lo += width {
		start := l.start(run)
		slabs := src[(outer*l.n+start)*inner+i : (outer+1)*l.n*inner]
		switch {
		case inner > 1:
			width = min(inner-i, hi-lo)
			sumSlabs(dst[lo:lo+width], slabs, l.start(run+1)-start, inner)
			run, i = run+1, 0
		case l.Ends == nil:
			width = min(runs-run, hi-lo)
			sumRuns(dst[lo:lo+width], slabs, l.Step)
			run += width
		default:
			width = 1
			sumRuns(dst[lo:lo+1], slabs, l.Ends[run]-start)
			run++
		}
		if run == runs {
			outer, run = outer+1, 0
		}
	}
}

// sumRuns sets each of dst to the sum of the next fan entries of src, or of what is left.
func sumRuns[T Number](dst, src []T, fan int) {
	if floats, ok := any(src).([]float64); ok && fan >= 64 {
		for i := range dst {
			for piece := range slices.Chunk(floats[i*fan:min((i+1)*fan, len(src))], Grain) {
				dst[i] += T(kernels.SumFloats(piece))
			}
		}
		return
	}
	if floats, ok := any(src).([]float32); ok && fan%16 == 0 && fan <= Grain {
		whole := min(len(dst), len(src)/fan)
		kernels.SumRuns32(any(dst).([]float32)[:whole], floats, fan)
		dst, src = dst[whole:], src[whole*fan:]
	}
	if floats, ok := any(src).([]float32); ok && fan >= 64 {
		for i := range dst {
			dst[i] = T(kernels.Sum32(floats[i*fan : min((i+1)*fan, len(src))]))
		}
		return
	}
	for ; fan%8 == 0 && len(dst) > 0 && len(src) >= fan; dst, src = dst[1:], src[fan:] {
		var sum T
		for k := 0; k < fan; k += 8 {
			v := (*[8]T)(src[k : k+8])
			sum += ((v[0] + v[1]) + (v[2] + v[3])) + ((v[4] + v[5]) + (v[6] + v[7]))
		}
		dst[0] = sum
	}
	for i := range dst {
		var sum T
		k, end := i*fan, min((i+1)*fan, len(src))
		for ; k+4 <= end; k += 4 {
			four := src[k : k+4 : k+4]
			sum += (four[0] + four[1]) + (four[2] + four[3])
		}
		for _, v := range src[k:end] {
			sum += v
		}
		dst[i] = sum
	}
}

// sumSlabs adds to dst count slabs of src, which start stride apart.
func sumSlabs[T Number](dst, src []T, count, stride int) {
	if sums, ok := any(dst).([]float64); ok && len(dst) >= 16 {
		for k, floats := 0, any(src).([]float64); k < count; k++ {
			kernels.Accumulate(sums, floats[k*stride:])
		}
		return
	}
	if sums, ok := any(dst).([]float32); ok && len(dst) >= 16 {
		for k, floats := 0, any(src).([]float32); k < count; k++ {
			kernels.AddScaled32(sums, floats[k*stride:], 1)
		}
		return
	}
	for j, sum := range dst {
		k := j
		for end := j + (count-3)*stride; k < end; k += 4 * stride {
			sum += (src[k] + src[k+stride]) + (src[k+2*stride] + src[k+3*stride])
		}
		for end := j + count*stride; k < end; k += stride {
			sum += src[k]
		}
		dst[j] = sum
	}
}
