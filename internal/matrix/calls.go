package matrix

import "github.com/dphist/dphist/kernels"

// rest returns a matrix's values from its first on, or nil for none.
func (m Matrix) rest() []float32 {
	if m.store == nil {
		return nil
	}
	return m.store.values[m.at:]
}

func checkProduct(dst, addend, a, b *Matrix) {
	fits := a.Height() == dst.rows && b.Width() == dst.columns && a.Width() == b.Height() && !dst.transposed
	if !fits || addend.store != nil && addend.stride != dst.stride {
		panic("matrix: the sizes of a product do not agree")
	}
}

func (w *worker) product(dst, addend, a, b []float32, sizes *kernels.Sizes) {
	w.do(func() { kernels.Product(dst, addend, a, b, sizes) })
}

func (w *worker) Product(dst, addend, a, b Matrix) {
	checkProduct(&dst, &addend, &a, &b)
	if b.transposed {
		panic("matrix: the second factor of a product needs Transpose")
	}
	sizes := &kernels.Sizes{Rows: dst.rows, Columns: dst.columns, Depth: b.rows, DstStride: dst.stride, BStride: b.stride}
	sizes.RowStride, sizes.DepthStride = a.strides()
	w.product(dst.rest(), addend.rest(), a.rest(), b.rest(), sizes)
}

func (w *worker) Transpose(m Matrix) Matrix {
	t := w.Scratch(m.columns, m.rows)
	dst, src, width := t.Values(), m.Values(), m.columns
	w.do(func() { transpose(dst, src, width) })
	return t
}

// transpose copies the rows of src, of this width, to the columns of dst, four at a time.
func transpose(dst, src []float32, width int) {
	height, i := len(src)/width, 0
	for ; i+4 <= height; i += 4 {
		a, b, c, d := src[i*width:][:width], src[(i+1)*width:][:width], src[(i+2)*width:][:width], src[(i+3)*width:][:width]
		for j := range a {
			to := (*[4]float32)(dst[j*height+i:])
			to[0], to[1], to[2], to[3] = a[j], b[j], c[j], d[j]
		}
	}
	for ; i < height; i++ {
		for j, x := range src[i*width:][:width] {
			dst[j*height+i] = x
		}
	}
}

func (w *worker) Clear(dst Matrix) {
	to := dst.Values()
	w.do(func() { clear(to) })
}

func (w *worker) Add(dst, src Matrix, factor float32) {
	to, from := dst.Values(), src.Values()
	if src.rows == dst.rows {
		w.do(func() { kernels.AddScaled32(to, from, factor) })
		return
	}
	w.product(to, to, []float32{factor}, from, &kernels.Sizes{Rows: dst.rows, Columns: dst.columns, Depth: 1, DstStride: dst.columns})
}

// combine calls a kernel that takes two matrices to a third.
func (w *worker) combine(kernel func(dst, a, b []float32), dst, a, b []float32) {
	if w.calls == nil { // which saves making a closure
		kernel(dst, a, b)
		return
	}
	w.do(func() { kernel(dst, a, b) })
}

func (w *worker) Multiply(dst, a, b Matrix) {
	w.combine(kernels.ScaleRows, dst.Values(), a.Values(), b.Values())
}

func (w *worker) AddMultiplied(dst, a, b Matrix) {
	w.combine(kernels.AddScaledRows, dst.Values(), a.Values(), b.Values())
}

func (w *worker) AddColumnDots(dst, a, b Matrix) {
	w.combine(kernels.AddColumnDots, dst.Values(), a.Values(), b.Values())
}

func (w *worker) SumRows(dst, src Matrix) {
	w.product(dst.Values(), nil, []float32{1}, src.Values(),
		&kernels.Sizes{Rows: 1, Columns: dst.columns, Depth: src.rows, DstStride: dst.columns, BStride: dst.columns})
}

func (w *worker) Exp(dst, src Matrix) {
	to, from := dst.Values(), src.Values()
	w.do(func() { kernels.Exp32(to, from) })
}

func (w *worker) Reciprocal(dst Matrix) {
	values := dst.Values()
	w.do(func() {
		for i, x := range values {
			values[i] = 1 / x
		}
	})
}

func (w *worker) Adam(x, mean, square, gradient, step Matrix, meanRate, squareRate float32) {
	to, first, second, slope, size := x.Values(), mean.Values(), square.Values(), gradient.Values(), step.Values()
	w.do(func() { kernels.Adam(to, first, second, slope, meanRate, squareRate, size[0]) })
}
