package fft_test

import (
	"fmt"

	"github.com/dphist/dphist/fft"
)

func ExampleReal() {
	counts := []float64{4, 3, 1, 2, 5}
	plan := fft.NewReal(len(counts))
	coefficients := make([]complex128, len(counts)/2+1)
	plan.Forward(coefficients, counts)
	fmt.Printf("%.2f\n", coefficients)

	plan.Inverse(counts, coefficients) // five times the input
	fmt.Printf("%.0f\n", counts)
	// Output:
	// [(15.00+0.00i) (4.05+2.49i) (-1.55+0.22i)]
	// [20 15 5 10 25]
}

func ExampleComplex() {
	x := []complex128{1 + 1i, 2 + 3i, 5 - 2i}
	plan := fft.NewComplex(len(x))
	plan.Forward(x, x)
	fmt.Printf("%.2f\n", x)
	// Output: [(8.00+2.00i) (1.83+3.10i) (-6.83-2.10i)]
}
