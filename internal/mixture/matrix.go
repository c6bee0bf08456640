package mixture

import (
	"math"

	"github.com/dphist/dphist/internal/matrix"
	"github.com/dphist/dphist/kernels"
)

// none is the addend of a plain product.
var none matrix.Matrix

func add(dst, src []float32) { kernels.AddScaled32(dst, src, 1) }

func multiply(dst, factors []float32) { kernels.ScaleRows(dst, dst, factors) }

// pivots is the number of rows that invert eliminates at a time.
const pivots = 16

// invert inverts a positive definite matrix in place, by Gauss-Jordan elimination of so many rows at a time.
func invert(a []float32, n, step int) {
	if n == 1 {
		a[0] = 1 / a[0]
		return
	}
	corner, rows, columns := make([]float32, step*step), make([]float32, step*n), make([]float32, n*step)
	for first := 0; first < n; first += step {
		size := min(step, n-first)
		for i := range n {
			for j, x := range a[i*n+first:][:size] {
				columns[i*step+j], a[i*n+first+j] = -x, 0
			}
		}
		for i := range size {
			for j := range size {
				corner[i*size+j] = -columns[(first+i)*step+j]
			}
			a[(first+i)*n+first+i] = 1
		}
		invert(corner, size, 1)
		kernels.Product(rows, nil, corner, a[first*n:],
			&kernels.Sizes{Rows: size, Columns: n, Depth: size, DstStride: n, RowStride: size, DepthStride: 1, BStride: n})
		kernels.Product(a, a, columns, rows,
			&kernels.Sizes{Rows: n, Columns: n, Depth: size, DstStride: n, RowStride: step, DepthStride: 1, BStride: n})
		copy(a[first*n:], rows[:size*n])
	}
}

// centre sets q to the coordinates of one axis's shares p in the basis of a [Term].
// That has one row fewer: q[j−1] = (√n·p[0] + 1)/(√n + 1) − √n·p[j].
func centre(ops matrix.Ops, q, p, ones matrix.Matrix) {
	root := float32(math.Sqrt(float64(p.Height())))
	ops.Clear(q)
	ops.Add(q, ones, 1/(root+1))
	ops.Add(q, p.Row(0), root/(root+1))
	ops.Add(q, p.Rows(1, p.Height()), -root)
}

// uncentre takes a gradient in the result of [centre] to one in the shares.
func uncentre(ops matrix.Ops, inP, inQ matrix.Matrix) {
	root := float32(math.Sqrt(float64(inP.Height())))
	sum := ops.Scratch(1, inP.Width())
	ops.SumRows(sum, inQ)
	ops.Clear(inP)
	ops.Add(inP.Row(0), sum, root/(root+1))
	ops.Add(inP.Rows(1, inP.Height()), inQ, -root)
}

// expand sets dst to the row scale times every product of one row from each factor, the
// last changing fastest: their Khatri-Rao product. The factors are runs of source's rows.
func expand(ops matrix.Ops, dst, source matrix.Matrix, factors []span, scale matrix.Matrix) {
	switch len(factors) {
	case 0:
		ops.Clear(dst)
		ops.Add(dst, scale, 1)
	case 1:
		ops.Multiply(dst, factors[0].of(source), scale)
	default:
		n := factors[0].len()
		scaled, part := ops.Scratch(n, scale.Width()), dst.Height()/n
		ops.Multiply(scaled, factors[0].of(source), scale)
		for i := range n {
			expand(ops, dst.Rows(i*part, (i+1)*part), source, factors[1:], scaled.Row(i))
		}
	}
}

// contract takes a gradient in the result of [expand], and adds what it gives to
// those in the source and in scale.
func contract(ops matrix.Ops, inSource, inScale, gradient, source matrix.Matrix, factors []span, scale matrix.Matrix) {
	if len(factors) == 0 {
		ops.Add(inScale, gradient, 1)
		return
	}
	first, n := factors[0].of(source), factors[0].len()
	if len(factors) > 1 {
		scaled, inScaled, part := ops.Scratch(n, scale.Width()), ops.Scratch(n, scale.Width()), gradient.Height()/n
		ops.Multiply(scaled, first, scale)
		ops.Clear(inScaled)
		for i := range n {
			contract(ops, inSource, inScaled.Row(i), gradient.Rows(i*part, (i+1)*part), source, factors[1:], scaled.Row(i))
		}
		gradient = inScaled
	}
	ops.AddMultiplied(factors[0].of(inSource), gradient, scale)
	ops.AddColumnDots(inScale, gradient, first)
}

// eachBand shares out so many rows among the threads, if a row has this many multiplications.
func eachBand(ops matrix.Ops, rows, work int, do func(ops matrix.Ops, band span)) {
	height := matrix.Padded(shardWork/work + 1)
	ops.Each((rows+height-1)/height, func(ops matrix.Ops, i int) {
		do(ops, span{i * height, min((i+1)*height, rows)})
	})
}
