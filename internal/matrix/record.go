package matrix

// A recorder turns the calls of one program into a device's operations.
type recorder struct {
	schedule
	places  map[*store]*place
	home    func(*store) Address
	scratch int // the length that is taken
}

// A place is where a store lies on the device, with the history of each of its rows.
type place struct {
	at   Address
	rows []history
}

// A located matrix knows its address, and the history of the stored rows that it touches.
type located struct {
	Operand
	rows []history
}

var none = located{Operand: Operand{At: None}}

func (r *recorder) locate(m Matrix) located {
	if m.store == nil {
		return none
	}
	p := r.places[m.store]
	if p == nil {
		p = &place{r.home(m.store), make([]history, len(m.store.values)/m.stride)}
		r.places[m.store] = p
	}
	row, column := m.strides()
	return located{Operand{p.at + Address(m.at), int32(row), int32(column)}, p.rows[m.at/m.stride:][:m.rows]}
}

// row returns row i. A matrix of one row gives that for any i, and none gives none.
func (l located) row(i int) located {
	if len(l.rows) > 1 {
		l.At, l.rows = l.At+int32(i)*l.RowStride, l.rows[i:i+1]
	}
	return l
}

// Scratch never uses space twice in a program, as that would make one use wait for another.
func (r *recorder) Scratch(rows, columns int) Matrix {
	s := new(store)
	r.scratch += roundUp(rows*columns, alignment)
	r.places[s] = &place{Address(-r.scratch), make([]history, rows)}
	return s.view(rows, columns)
}

func (r *recorder) Recycle() {}

func (r *recorder) Each(n int, work func(Ops, int)) {
	for i := range n {
		work(r, i)
	}
}

func (r *recorder) Transpose(m Matrix) Matrix { return m.T() }

func (r *recorder) Product(dst, addend, a, b Matrix) {
	checkProduct(&dst, &addend, &a, &b)
	if addend == dst && dst.columns == dst.stride {
		// Products that add to the same rows can then run side by side.
		part := r.Scratch(dst.rows, dst.columns)
		r.Product(part, Matrix{}, a, b)
		r.Add(dst, part, 1)
		return
	}
	to, plus, left, right := r.locate(dst), r.locate(addend), r.locate(a), r.locate(b)
	o := r.add(&operation{product: &Product{
		Dst: to.Operand, Addend: plus.Operand, A: left.Operand, B: right.Operand,
		Rows: int32(dst.rows), Columns: int32(dst.columns), Depth: int32(a.Width()),
	}})
	o.reads(plus.rows)
	o.reads(left.rows)
	o.reads(right.rows)
	o.writes(to.rows)
}

// newSum starts a sum of no terms, which replaces one row.
func (r *recorder) newSum(row located) *operation {
	o := r.add(&operation{open: true, sum: Sum{Dst: row.At, Width: row.RowStride}})
	o.writes(row.rows)
	return o
}

// openSum returns a sum that has one row's value so far, and can take terms from these rows.
func (r *recorder) openSum(row, a, b located) *operation {
	// A sum's terms see its own row as it was before the sum.
	if last := row.rows[0].writer; last != nil && last.open && a.At != row.At && b.At != row.At {
		return last
	}
	return r.newSum(row).addTerm(row, none, 1)
}

func (o *operation) addTerm(a, b located, factor float32) *operation {
	o.reads(a.rows)
	o.reads(b.rows)
	o.terms = append(o.terms, Term{a.At, b.At, factor})
	return o
}

func (o *operation) apply(f Function) {
	o.sum.Function = f
	o.open = false
}

func (r *recorder) Clear(dst Matrix) {
	to := r.locate(dst)
	for i := range dst.rows {
		r.newSum(to.row(i))
	}
}

// addTerms adds (factor·a)·b to dst, for each row of the taller of dst and a.
func (r *recorder) addTerms(dst, a, b Matrix, factor float32) {
	to, left, right := r.locate(dst), r.locate(a), r.locate(b)
	for i := range max(dst.rows, a.rows) {
		x, y := left.row(i), right.row(i)
		r.openSum(to.row(i), x, y).addTerm(x, y, factor)
	}
}

func (r *recorder) Add(dst, src Matrix, factor float32) { r.addTerms(dst, src, Matrix{}, factor) }

func (r *recorder) AddMultiplied(dst, a, b Matrix) { r.addTerms(dst, a, b, 1) }

func (r *recorder) AddColumnDots(dst, a, b Matrix) { r.addTerms(dst, a, b, 1) }

func (r *recorder) SumRows(dst, src Matrix) {
	r.Clear(dst)
	r.Add(dst, src, 1)
}

func (r *recorder) Multiply(dst, a, b Matrix) {
	to, left, right := r.locate(dst), r.locate(a), r.locate(b)
	for i := range dst.rows {
		r.newSum(to.row(i)).addTerm(left.row(i), right.row(i), 1)
	}
}

func (r *recorder) Exp(dst, src Matrix) {
	to, from := r.locate(dst), r.locate(src)
	for i := range dst.rows {
		r.newSum(to.row(i)).addTerm(from.row(i), none, 1).apply(exp)
	}
}

func (r *recorder) Reciprocal(dst Matrix) {
	to := r.locate(dst)
	for i := range dst.rows {
		r.openSum(to.row(i), none, none).apply(reciprocal)
	}
}

func (r *recorder) Adam(x, mean, square, gradient, step Matrix, meanRate, squareRate float32) {
	size := r.locate(step)
	for i := range x.rows {
		to, first, second, slope := r.locate(x.Row(i)), r.locate(mean.Row(i)), r.locate(square.Row(i)), r.locate(gradient.Row(i))
		o := r.add(&operation{update: &Update{
			X: to.At, Mean: first.At, Square: second.At, Gradient: slope.At, Step: size.At,
			Width: int32(x.columns), MeanRate: meanRate, SquareRate: squareRate,
		}})
		o.reads(slope.rows)
		o.reads(size.rows)
		o.writes(to.rows)
		o.writes(first.rows)
		o.writes(second.rows)
	}
}
