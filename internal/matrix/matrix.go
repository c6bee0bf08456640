// Package matrix runs float32 matrix arithmetic on the CPU or on a device, with the same bits.
//
// A caller writes its arithmetic once, as a function of [Ops]. For the CPU, that becomes a list
// of calls to kernels. For a device, it is gathered into a few stages of independent
// operations. Either can then be repeated, and each sum keeps its order.
package matrix

// A Matrix is a view of some values, which it shares with the views that are made from it.
// The zero Matrix stands for none.
type Matrix struct {
	store         *store
	at, stride    int
	rows, columns int // as they are stored
	transposed    bool
}

// A store is the values behind some views. Those of a device's scratch space are nil.
type store struct{ values []float32 }

// New returns a matrix of zeros.
func New(rows, columns int) Matrix { return Of(make([]float32, rows*columns), columns) }

// Of returns a view of values, row by row.
func Of(values []float32, columns int) Matrix {
	return (&store{values}).view(len(values)/columns, columns)
}

// Filled returns a matrix that has x everywhere.
func Filled(rows, columns int, x float32) Matrix {
	values := make([]float32, rows*columns)
	for i := range values {
		values[i] = x
	}
	return Of(values, columns)
}

func (s *store) view(rows, columns int) Matrix {
	return Matrix{store: s, stride: columns, rows: rows, columns: columns}
}

// Height returns the number of rows.
func (m Matrix) Height() int {
	if m.transposed {
		return m.columns
	}
	return m.rows
}

// Width returns the number of columns.
func (m Matrix) Width() int { return m.T().Height() }

// T returns the transpose, as a view that only the first factor of a product may be.
func (m Matrix) T() Matrix {
	m.transposed = !m.transposed
	return m
}

// Rows returns the rows from lo up to hi.
func (m Matrix) Rows(lo, hi int) Matrix {
	if lo < 0 || hi < lo || hi > m.Height() {
		panic("matrix: a view is outside its matrix")
	}
	if m.transposed {
		m.at, m.columns = m.at+lo, hi-lo
	} else {
		m.at, m.rows = m.at+lo*m.stride, hi-lo
	}
	return m
}

// Row returns one row.
func (m Matrix) Row(i int) Matrix { return m.Rows(i, i+1) }

// Columns returns the columns from lo up to hi, as a view that only a product takes.
func (m Matrix) Columns(lo, hi int) Matrix { return m.T().Rows(lo, hi).T() }

// Values returns the CPU's copy of a view of whole rows.
func (m Matrix) Values() []float32 {
	if m.transposed || m.columns != m.stride {
		panic("matrix: a view does not have whole rows")
	}
	return m.store.values[m.at:][:m.rows*m.columns]
}

// strides returns the distances between rows and between columns.
func (m Matrix) strides() (row, column int) {
	if m.transposed {
		return 1, m.stride
	}
	return m.stride, 1
}

// Padded rounds a width up to one at which the CPU's products are fast.
func Padded(n int) int { return (n + 7) &^ 7 }
