package haar_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/dphist/dphist/haar"
	"github.com/dphist/dphist/kernels/kernelstest"
	"github.com/dphist/dphist/threads"
)

// definition takes each coefficient from the sums over its two halves.
func definition(x []int64) []int64 {
	sum := func(x []int64) (s int64) {
		for _, v := range x {
			s += v
		}
		return s
	}
	coef := []int64{sum(x)}
	for size := len(x); size > 1; size /= 2 {
		for node := range slices.Chunk(x, size) {
			coef = append(coef, sum(node[:size/2])-sum(node[size/2:]))
		}
	}
	return coef
}

// alongAxes pads and transforms one line at a time.
func alongAxes(x []int64, shape []int, along []bool) []int64 {
	outer := 1
	for a, side := range shape {
		n, inner := side, len(x)/outer/side
		if along[a] {
			n = 1 << haar.Levels(side)
			y := make([]int64, outer*n*inner)
			for i := range outer * inner {
				line := make([]int64, n)
				for k := range side {
					line[k] = x[(i/inner*side+k)*inner+i%inner]
				}
				for k, c := range definition(line) {
					y[(i/inner*n+k)*inner+i%inner] = c
				}
			}
			x = y
		}
		outer *= n
	}
	return x
}

func random(r *rand.Rand, n int) []int64 {
	x := make([]int64, n)
	for i := range x {
		x[i] = r.Int64N(1<<30) - 1<<28
	}
	return x
}

func floats(x []int64) []float64 {
	y := make([]float64, len(x))
	for i, v := range x {
		y[i] = float64(v)
	}
	return y
}

func TestLine(t *testing.T) {
	kernelstest.Each(t, func(t *testing.T) {
		r := rand.New(rand.NewPCG(1, 1))
		for levels := range 18 {
			x := random(r, 1<<levels)
			src, coef := slices.Clone(x), random(r, len(x))
			haar.Forward(coef, src)
			if !slices.Equal(coef, definition(x)) || !slices.Equal(src, x) {
				t.Fatalf("Forward is wrong at 2^%d", levels)
			}
			realCoef, back := floats(coef), make([]float64, len(x))
			haar.Inverse(back, realCoef)
			if !slices.Equal(back, floats(x)) || !slices.Equal(realCoef, floats(coef)) {
				t.Fatalf("Inverse is wrong at 2^%d", levels)
			}
		}
	})
}

func TestPlan(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	shapes := [][]int{{}, {1}, {1000}, {64, 64}, {70, 300}, {3, 2, 131}}
	if !testing.Short() {
		shapes = append(shapes, []int{1 << 18}, []int{140001}, []int{9000, 17}, []int{2, 131073})
	}
	for range 40 {
		shape := make([]int, 1+r.IntN(4))
		for a := range shape {
			shape[a] = 1 + r.IntN(40/len(shape))
		}
		shapes = append(shapes, shape)
	}
	for _, shape := range shapes {
		for mask := range 1 << len(shape) {
			n, along := 1, make([]bool, len(shape))
			for a, side := range shape {
				n, along[a] = n*side, mask>>a&1 == 1
			}
			checkPlan(t, threads.Limit(t.Context(), 1+r.IntN(3)), random(r, n), shape, along)
		}
	}
}

func checkPlan(t *testing.T, ctx context.Context, x []int64, shape []int, along []bool) {
	p, err := haar.NewPlan(shape, along)
	if err != nil {
		t.Fatal(err)
	}
	want := alongAxes(x, shape, along)
	kernelstest.Each(t, func(t *testing.T) {
		coef, back := slices.Repeat([]int64{-7}, p.Len()), make([]float64, len(x))
		if err := p.Forward(ctx, coef, x); err != nil || !slices.Equal(coef, want) {
			t.Fatalf("%v along %v: Forward is wrong; error %v", shape, along, err)
		}
		if err := p.Inverse(ctx, back, floats(coef)); err != nil || !slices.Equal(back, floats(x)) {
			t.Fatalf("%v along %v: Inverse is wrong; error %v", shape, along, err)
		}
	})
}

// Noisy coefficients stand for padding that is not zero, which must not reach the cells.
func TestPlanDropsPadding(t *testing.T) {
	x := random(rand.New(rand.NewPCG(3, 3)), 4*8*16)
	along := []bool{true, true, true}
	p, _ := haar.NewPlan([]int{3, 5, 11}, along)
	cells := make([]float64, 3*5*11)
	if err := p.Inverse(t.Context(), cells, floats(alongAxes(x, []int{4, 8, 16}, along))); err != nil {
		t.Fatal(err)
	}
	for i, got := range cells {
		if want := x[(i/55*8+i/11%5)*16+i%11]; got != float64(want) {
			t.Fatalf("cell %d is %v, want %d", i, got, want)
		}
	}
}

func TestLineDoesNotAllocate(t *testing.T) {
	x, y := make([]int64, 8192), make([]float64, 8192)
	if n := testing.AllocsPerRun(100, func() { haar.Forward(x[:4096], x[4096:]); haar.Inverse(y[:4096], y[4096:]) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestRefusals(t *testing.T) {
	for _, shape := range [][]int{{4}, {4, 0}, {1 << 30, 1 << 30}, {1<<63 - 1, 1}} {
		if _, err := haar.NewPlan(shape, []bool{true, true}); err == nil {
			t.Errorf("%v was accepted", shape)
		}
	}
	p, _ := haar.NewPlan([]int{3}, []bool{true})
	if p.Forward(t.Context(), make([]int64, 3), make([]int64, 3)) == nil {
		t.Error("too few coefficients were accepted")
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := p.Forward(ctx, make([]int64, 4), make([]int64, 3)); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: got %v", err)
	}
	defer func() {
		if recover() == nil {
			t.Error("a length of 3 was accepted")
		}
	}()
	haar.Forward(make([]int64, 3), make([]int64, 3))
}
