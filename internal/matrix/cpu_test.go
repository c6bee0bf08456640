package matrix

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/dphist/dphist/threads"
)

func randomMatrix(r *rand.Rand, rows, columns int) Matrix {
	m := New(rows, columns)
	for i := range m.Values() {
		m.Values()[i] = r.Float32()
	}
	return m
}

// addGram adds a·aᵀ to dst, in bands of rising height. So scratch space grows, and
// the transpose must outlast the pieces that recycle theirs.
func addGram(dst, a Matrix, bands int) func(Ops) {
	return func(ops Ops) {
		transposed := ops.Transpose(a)
		ops.Each(bands, func(ops Ops, i int) {
			lo, hi := i*(i+1)/2, (i+1)*(i+2)/2
			ops.Recycle()
			part := ops.Scratch(hi-lo, dst.Width())
			ops.Product(part, Matrix{}, a.Rows(lo, hi), transposed)
			ops.Add(dst.Rows(lo, hi), part, 1)
		})
	}
}

func TestProgramsAgainstPlainLoops(t *testing.T) {
	const depth = 11
	random := rand.New(rand.NewPCG(1, 2))
	for _, count := range []int{1, 3} {
		for _, bands := range []int{1, 2, 9} {
			n := bands * (bands + 1) / 2
			m, a, dst := CPU(threads.Limit(t.Context(), count)), randomMatrix(random, n, depth), New(n, n)
			kept, once := m.Compile(addGram(dst, a, bands)), m.CompileOnce(addGram(dst, a, bands))
			want := make([]float64, n*n)
			for _, program := range []Program{kept, once, kept} {
				x := a.Values()
				copy(x, randomMatrix(random, n, depth).Values())
				if err := m.Use(program); err != nil {
					t.Fatal(err)
				}
				for at, got := range m.Fetch(dst) {
					for k := range depth {
						want[at] += float64(x[at/n*depth+k]) * float64(x[at%n*depth+k])
					}
					if !(math.Abs(float64(got)-want[at]) < 1e-4) {
						t.Fatalf("%d threads, %d bands: value %d is %g, not %g", count, bands, at, got, want[at])
					}
				}
			}
		}
	}
}

func TestProgramsSeeACancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	m, arithmetic := CPU(ctx), addGram(New(3, 3), New(3, 2), 2)
	programs := []Program{m.Compile(arithmetic), m.CompileOnce(arithmetic)}
	cancel()
	for _, program := range programs {
		if err := m.Use(program); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	}
}
