package matrix

import (
	"cmp"
	"context"

	"github.com/dphist/dphist/threads"
)

// A cpu is the machine that works on the matrices' own values.
type cpu struct {
	ctx     context.Context
	threads int
	err     error
	first   worker
	// others has one for each piece of a compiled Each, so that any thread may take any piece.
	others []*worker
}

// CPU returns a machine that keeps to the context's limit on threads.
func CPU(ctx context.Context) Machine {
	c := &cpu{ctx: ctx, threads: threads.Count(ctx)}
	c.first.cpu = c
	return c
}

// Compile lists the calls to kernels once, for on small matrices it takes as long to
// work out their operands as to make them.
func (c *cpu) Compile(arithmetic func(Ops)) Program {
	list := c.first.list(arithmetic)
	return func() error {
		list.run()
		return cmp.Or(c.err, c.ctx.Err())
	}
}

func (c *cpu) CompileOnce(arithmetic func(Ops)) Program {
	return func() error {
		arithmetic(&worker{cpu: c})
		return cmp.Or(c.err, c.ctx.Err())
	}
}

func (c *cpu) Use(work func() error) error { return work() }

func (c *cpu) Fetch(m Matrix) []float32 { return m.Values() }

func (c *cpu) Send(Matrix) {}

// A callList is the calls to kernels that make up some arithmetic.
type callList []func()

func (l callList) run() {
	for _, call := range l {
		call()
	}
}

// A worker turns operations into calls to kernels, and has the scratch space of one thread.
type worker struct {
	cpu     *cpu
	calls   *callList // nil if each call is made at once
	scratch []*store
	// Of scratch, the first used are taken, and the first kept of those outlast a piece of Each.
	used, kept int
}

func (w *worker) list(arithmetic func(Ops)) (calls callList) {
	w.calls = &calls
	w.Recycle()
	arithmetic(w)
	return calls
}

func (w *worker) do(call func()) {
	if w.calls == nil {
		call()
		return
	}
	*w.calls = append(*w.calls, call)
}

func (w *worker) Scratch(rows, columns int) Matrix {
	if w.used == len(w.scratch) {
		w.scratch = append(w.scratch, new(store))
	}
	s := w.scratch[w.used]
	if len(s.values) < rows*columns {
		s.values = make([]float32, max(rows*columns, 2*len(s.values)))
	}
	w.used++
	return s.view(rows, columns)
}

func (w *worker) Recycle() { w.used = w.kept }

func (w *worker) Each(n int, work func(Ops, int)) {
	switch c := w.cpu; {
	case w.calls == nil:
		c.err = cmp.Or(c.err, threads.ForWorkers(c.ctx, n, 1, func() func(int, int) {
			own := &worker{cpu: c}
			return func(i, _ int) {
				own.Recycle()
				work(own, i)
			}
		}))
	case n == 1 || c.threads == 1:
		w.kept = w.used
		for i := range n {
			work(w, i)
			w.Recycle()
		}
		w.kept = 0
	default:
		pieces := c.listEach(n, work)
		run := func(i, _ int) { pieces[i].run() }
		w.do(func() { c.err = cmp.Or(c.err, threads.For(c.ctx, n, 1, run)) })
	}
}

func (c *cpu) listEach(n int, work func(Ops, int)) []callList {
	for len(c.others) < n {
		c.others = append(c.others, &worker{cpu: c})
	}
	pieces := make([]callList, n)
	for i := range pieces {
		pieces[i] = c.others[i].list(func(ops Ops) { work(ops, i) })
	}
	return pieces
}
