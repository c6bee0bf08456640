//go:build linux && (amd64 || arm64) && !nogpu

package cuda

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/dphist/dphist/internal/matrix"
	"github.com/dphist/dphist/kernels"
)

// An exercise makes some matrices and the arithmetic on them, the same each time.
type exercise func() ([]matrix.Matrix, func(matrix.Ops))

// results runs the arithmetic twice, with a copy each way between, and returns all the values.
func (e exercise) results(ctx context.Context) (values []float32) {
	err := matrix.Run(ctx, nil, func(m matrix.Machine) error {
		matrices, arithmetic := e()
		program := m.Compile(arithmetic)
		return m.Use(func() error {
			_ = program() // Use returns a failure
			m.Fetch(matrices[0])[0] /= 2
			m.Send(matrices[0])
			err := program()
			values = nil
			for _, x := range matrices {
				values = append(values, m.Fetch(x)...)
			}
			return err
		})
	})
	return must(values, err)
}

// check fails for a NaN too, which would hide what else is wrong.
func (e exercise) check(t *testing.T, card *Card) {
	t.Helper()
	got, want := e.results(kernels.ForceDevice(t.Context(), card)), e.results(t.Context())
	for i := range want {
		if got[i] != want[i] {
			t.Fatalf("value %d of %d is %g, and %g on the CPU", i, len(want), got[i], want[i])
		}
	}
}

func randomMatrix(r *rand.Rand, rows, columns int) matrix.Matrix {
	m := matrix.New(rows, columns)
	for i := range m.Values() {
		m.Values()[i] = float32(r.NormFloat64())
	}
	return m
}

// The operands lie inside larger matrices, whose other values must have no effect and stay as they are.
func TestProductsOfOddSizesMatchCPU(t *testing.T) {
	card, edges := mockCard(t), []int{1, 3, 31, 32, 33, 64, 65, 130}
	for seed := range uint64(120) {
		exercise(func() (all []matrix.Matrix, _ func(matrix.Ops)) {
			r := rand.New(rand.NewPCG(seed, 1))
			size := func() int { return edges[r.IntN(len(edges))] }
			rows, columns, depth, margin := size(), size(), size(), r.IntN(3)
			inner := func(rows, columns, margin int) matrix.Matrix {
				all = append(all, randomMatrix(r, rows+2*margin, columns+2*margin))
				return all[len(all)-1].Rows(margin, margin+rows).Columns(margin, margin+columns)
			}
			dst := inner(rows, columns, margin)
			addend := []matrix.Matrix{{}, dst, inner(rows, columns, margin)}[seed%3]
			a := []matrix.Matrix{inner(rows, depth, margin), inner(depth, rows, margin).T()}[seed/3%2]
			b, turned := inner(depth, columns, margin), inner(columns, depth, 0)
			return all, func(ops matrix.Ops) {
				ops.Product(dst, addend, a, []matrix.Matrix{b, ops.Transpose(turned)}[seed/6%2])
			}
		}).check(t, card)
	}
}

// Each operand in turn ends where the card's memory does, so the mock sees any read past it.
func TestProductsStayWithinTheirOperands(t *testing.T) {
	for last := range 4 {
		t.Run("", func(t *testing.T) {
			exercise(func() ([]matrix.Matrix, func(matrix.Ops)) {
				whole := randomMatrix(rand.New(rand.NewPCG(2, 2)), 64, 5)
				part := func(i int) matrix.Matrix {
					end := 64 - 5*((last+i)%4)
					return whole.Rows(end-5, end)
				}
				return []matrix.Matrix{whole}, func(ops matrix.Ops) {
					ops.Product(part(0), part(1), part(2), part(3))
					ops.Product(part(0), part(1), part(2).T(), ops.Transpose(part(3)))
				}
			}).check(t, mockCard(t))
		})
	}
}

// randomProgram reads and writes a few rows over and over, in every way, which tries the order of the stages.
func randomProgram(seed uint64, width, length int) exercise {
	return func() ([]matrix.Matrix, func(matrix.Ops)) {
		const height = 4
		r := rand.New(rand.NewPCG(seed, 3))
		var all []matrix.Matrix
		for range 4 {
			all = append(all, randomMatrix(r, height, width))
		}
		square, step, small := matrix.New(height, width), matrix.Filled(1, 1, 0.1), matrix.Filled(height, height, 0.1)
		return append(all, square), func(ops matrix.Ops) {
			r := rand.New(rand.NewPCG(seed, 4))
			for range length {
				n, order := 1+r.IntN(height), r.Perm(len(all))
				pick := func(i, n int) matrix.Matrix {
					first := r.IntN(height - n + 1)
					return all[order[i]].Rows(first, first+n)
				}
				dst, a, b, row := pick(0, n), pick(1, n), pick(2, n), pick(3, 1)
				switch r.IntN(12) {
				case 0:
					ops.Clear(dst)
				case 1:
					ops.Add(dst, a, 0.3)
				case 2:
					ops.Add(dst, row, -0.7)
				case 3:
					ops.Add(dst, dst, -0.6)
				case 4:
					ops.Multiply(dst, dst, row)
				case 5:
					ops.AddMultiplied(dst, a, row)
				case 6:
					ops.SumRows(row, a)
				case 7:
					ops.AddColumnDots(row, a, b)
				case 8:
					ops.Product(dst, dst, small.Rows(0, n).Columns(0, n), b)
				case 9:
					ops.Adam(dst, a, square.Rows(0, n), b, step, 0.1, 0.2)
				default: // the logistic function, which keeps the values in range
					ops.Exp(dst, a)
					ops.Add(dst, matrix.Filled(1, width, 1), 1)
					ops.Reciprocal(dst)
				}
			}
		}
	}
}

func TestRandomProgramsMatchCPU(t *testing.T) {
	card := mockCard(t)
	for seed := range uint64(100) {
		randomProgram(seed, []int{1, 16, 127, 129, 512, 513}[seed%6], 25).check(t, card)
	}
}

func TestExpMatchesCPUOverItsRange(t *testing.T) {
	exercise(func() ([]matrix.Matrix, func(matrix.Ops)) {
		x, y := matrix.New(100, 1000), matrix.New(100, 1000)
		for i := range x.Values() {
			x.Values()[i] = float32(i-50_000) / 1500
		}
		copy(x.Values()[1:], []float32{float32(math.Inf(1)), float32(math.Inf(-1)), math.SmallestNonzeroFloat32})
		return []matrix.Matrix{x, y}, func(ops matrix.Ops) { ops.Exp(y, x) }
	}).check(t, mockCard(t))
}

func TestFailureLeavesTheSameMatrices(t *testing.T) {
	failEachCall(t, randomProgram(1, 20, 25).results)
}

func TestTooLittleMemoryLeavesTheSameMatrices(t *testing.T) {
	m, e := useMock(t), randomProgram(2, 5000, 10)
	m.setCapacity(1 << 16)
	defer m.setCapacity(math.MaxUint64)
	card := must(find(m.path))
	if !slices.Equal(e.results(kernels.ForceDevice(t.Context(), card)), e.results(t.Context())) {
		t.Error("the values differ")
	}
	if launches, err := card.Status(); launches > 0 || err == nil {
		t.Errorf("%d launches, and the error %v", launches, err)
	}
}

// Counting takes the card's memory to be zero.
func TestAPanicLeavesTheCardClear(t *testing.T) {
	card := mockCard(t)
	randomProgram(3, 8, 5).check(t, card)
	defer func() { _ = recover() }()
	_ = card.Compute(t.Context(), &matrix.Image{Values: []float32{1}}, func(matrix.Session) { panic("a bug") })
}
