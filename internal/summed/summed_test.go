package summed_test

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/dphist/dphist/domain"
	"github.com/dphist/dphist/internal/grid"
	"github.com/dphist/dphist/internal/summed"
)

var shapes = [][]int{{1}, {700}, {1, 90}, {90, 1}, {31, 23}, {5, 7, 3, 6}, {2, 3, 2, 3, 2, 3, 2}}

// exactSum tests each cell, and adds with no rounding.
func exactSum(values []float64, shape []int, box domain.Box) float64 {
	sum := new(big.Float).SetPrec(300)
	for cell, v := range values {
		axes := 0
		for axis, runs := range box {
			for _, run := range runs {
				if i := cell / grid.Size(shape[axis+1:]) % shape[axis]; run.Lo <= i && i < run.Hi {
					axes++
				}
			}
		}
		if axes == len(shape) {
			sum.Add(sum, big.NewFloat(v))
		}
	}
	rounded, _ := sum.Float64()
	return rounded
}

func randomBox(rng *rand.Rand, shape []int) (box domain.Box) {
	for _, n := range shape {
		var runs []domain.Run
		for lo := rng.IntN(1 + n/3); lo < n; {
			hi := lo + 1 + rng.IntN(n-lo)
			runs, lo = append(runs, domain.Run{Lo: lo, Hi: hi}), hi+1+rng.IntN(n)
		}
		box = append(box, runs)
	}
	return box
}

func TestSumsAreRightAndDoNotDependOnEarlierOnes(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, kind := range []struct {
		name      string
		value     func() float64
		tolerance float64
	}{
		{"large whole numbers", func() float64 { return float64(rng.Int64N(1<<41) - 1<<40) }, 0},
		{"fractions", func() float64 { return 100 * rng.NormFloat64() }, 1e-11},
		{"zeros", func() float64 { return 0 }, 0},
	} {
		for _, shape := range shapes {
			values := make([]float64, grid.Size(shape))
			for i := range values {
				values[i] = kind.value()
			}
			used := summed.New(values, shape)
			for range 60 {
				region := domain.Region{randomBox(rng, shape)}
				got, want := used.Sum(region), exactSum(values, shape, region[0])
				if first := summed.New(values, shape).Sum(region); math.Abs(got-want) > kind.tolerance || got != first {
					t.Fatalf("%s, %v: %v, or %v as a first sum; want %v", kind.name, region, got, first, want)
				}
			}
		}
	}
}

func TestEmptyCellsAfterLargeOnesSumToZero(t *testing.T) {
	values := make([]float64, 100*100)
	for i := range 100 {
		values[i], values[100*i] = 1e9+0.37*float64(i), 1e9/float64(i+3)
	}
	a := summed.New(values, []int{100, 100})
	for lo := 1; lo < 50; lo++ {
		if sum := a.Sum(domain.Region{{{{Lo: lo, Hi: 100}}, {{Lo: lo, Hi: 99}}}}); sum != 0 {
			t.Fatalf("from bin %d on, zeros sum to %v", lo, sum)
		}
	}
}

func TestRangesInBulkAreThoseOneByOne(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for _, shape := range shapes {
		values, sums := make([]float64, grid.Size(shape)), make([]float64, 1000)
		for i := range values {
			values[i] = rng.NormFloat64()
		}
		var lo, hi []int
		for range sums {
			for _, n := range shape {
				a, b := rng.IntN(1+n/2), n-rng.IntN(1+n/2)
				lo, hi = append(lo, a), append(hi, b)
			}
		}
		summed.New(values, shape).SumRanges(sums, lo, hi)
		single, one := summed.New(values, shape), summed.NewRange(len(shape))
		for i, got := range sums {
			if region := one.Set(lo[i*len(shape):], hi[i*len(shape):]); got != single.Sum(region) {
				t.Fatalf("%v of %v: %v, want %v", region, shape, got, single.Sum(region))
			}
		}
	}
}

func TestValuesThatAreHugeOrNotFiniteSpoilOnlyTheirOwnSums(t *testing.T) {
	for _, odd := range []float64{math.NaN(), math.Inf(1), math.Inf(-1), math.MaxFloat64, 1e30} {
		values := slices.Repeat([]float64{3}, 100)
		values[0], values[1] = odd, odd
		lo, hi, sums := slices.Repeat([]int{0, 2}, 20), slices.Repeat([]int{100}, 40), make([]float64, 40)
		summed.New(values, []int{100}).SumRanges(sums, lo, hi)
		for i := 0; i < len(sums); i += 2 {
			if with, without := sums[i], sums[i+1]; fmt.Sprint(with) != fmt.Sprint(odd+odd) || without != 294 {
				t.Fatalf("the sum with %v is %v, and without it %v", odd, with, without)
			}
		}
	}
}
