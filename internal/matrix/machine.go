package matrix

// Ops is the arithmetic of a program. Each operation rounds as does the kernel that the CPU
// calls for it. A destination may be a source, but not a factor of a product, and may not
// overlap a source in any other way.
type Ops interface {
	// Product sets dst to addend + a·b. addend may be none.
	Product(dst, addend, a, b Matrix)
	// Transpose returns m's transpose, fit to be any factor of a product, for as long as m
	// stays as it is and scratch space lasts.
	Transpose(m Matrix) Matrix

	Clear(dst Matrix)
	// Add adds factor·src to dst. src may be one row, which stands for all.
	Add(dst, src Matrix, factor float32)
	// Multiply sets dst to a times b, element by element. b may be one row.
	Multiply(dst, a, b Matrix)
	// AddMultiplied is like Multiply, but adds to dst.
	AddMultiplied(dst, a, b Matrix)
	// SumRows sets the row dst to the sum of src's rows.
	SumRows(dst, src Matrix)
	// AddColumnDots adds to the row dst the dot product of each column of a with that of b.
	AddColumnDots(dst, a, b Matrix)
	// Exp is to six digits, with src clamped to ±30.
	Exp(dst, src Matrix)
	Reciprocal(dst Matrix)
	// Adam takes a step of that optimiser. step is a matrix of one element.
	Adam(x, mean, square, gradient, step Matrix, meanRate, squareRate float32)

	// Scratch returns a matrix of undefined values. It lasts until the program ends, or the
	// piece of work that Each has handed out, or until Recycle.
	Scratch(rows, columns int) Matrix
	Recycle()
	// Each does n pieces of work, of which none writes what another reads or writes. They cannot call Each.
	Each(n int, work func(ops Ops, i int))
}

// A Program runs some arithmetic. It may be called many times, within [Machine.Use].
type Program func() error

// A Machine runs programs. It is not safe for concurrent use.
type Machine interface {
	// Compile takes arithmetic whose calls depend on no matrix's values. That may be called from any goroutine.
	Compile(arithmetic func(Ops)) Program
	// CompileOnce is for a program that runs only once, and so is not worth keeping.
	CompileOnce(arithmetic func(Ops)) Program
	// Use calls work, after the last Compile. Programs start from the values that their matrices have then.
	Use(work func() error) error
	// Fetch returns m's Values as the programs have left them. Send shows them a change to those.
	// If either fails, so does the next program, and Use.
	Fetch(m Matrix) []float32
	Send(m Matrix)
}
