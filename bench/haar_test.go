package bench_test

import (
	"strconv"
	"testing"

	"github.com/dphist/dphist/haar"
)

// haarInput is written to, because untouched memory is all one cached page.
func haarInput[T int64 | float64](n int) []T {
	x := make([]T, n)
	for i := range x {
		x[i] = T(i % 1000)
	}
	return x
}

func benchmarkHaarLine[T int64 | float64](b *testing.B, transform func(dst, src []T)) {
	for _, n := range []int{4096, 1 << 20} {
		b.Run(strconv.Itoa(n), func(b *testing.B) {
			dst, src := haarInput[T](n), haarInput[T](n)
			loopPerElement(b, n, func() error { transform(dst, src); return nil })
		})
	}
}

func BenchmarkHaar(b *testing.B)        { benchmarkHaarLine(b, haar.Forward) }
func BenchmarkHaarInverse(b *testing.B) { benchmarkHaarLine(b, haar.Inverse) }
