package kernels_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/dphist/dphist/kernels"
	"github.com/dphist/dphist/kernels/kernelstest"
)

func TestAddDifferences(t *testing.T) {
	const n = 203
	rng, table, entries := rand.New(rand.NewPCG(1, 2)), make([]int64, 22), map[int]int64{}
	for i := range table {
		table[i] = rng.Int64N(1 << 60)
	}
	table = table[1:21] // with a value on each side that must not be read
	for i, entry := range table {
		entries[i] = entry
	}
	at, plus, minus := make([]int, n), make([]int, n), make([]int, n)
	for i := range at {
		at[i], plus[i], minus[i] = rng.IntN(20), rng.IntN(20)-10, rng.IntN(20)-10
	}
	at[3], at[4] = math.MinInt+10, math.MaxInt-10
	kernelstest.Each(t, func(t *testing.T) {
		sums := make([]int64, n)
		for i := range sums {
			sums[i] = int64(i)
		}
		kernels.AddDifferences(sums, at, plus, minus, table)
		for i, got := range sums {
			if want := int64(i) + entries[at[i]+plus[i]] - entries[at[i]+minus[i]]; got != want {
				t.Fatalf("sum %d is %d, want %d", i, got, want)
			}
		}
	})
}
