package threads_test

import (
	"context"
	"fmt"
	"slices"

	"github.com/dphist/dphist/threads"
)

// Every call in this module that is given the context keeps to the limit.
func ExampleLimit() {
	ctx := threads.Limit(context.Background(), 1)
	fmt.Println(threads.Count(ctx))
	// Output: 1
}

// A result that is kept by piece is the same on any number of threads.
func ExampleFor() {
	const grain = 4
	values, sums := []int{1, 2, 3, 4, 5, 6, 7, 8, 9, 10}, make([]int, 3)
	err := threads.For(context.Background(), len(values), grain, func(lo, hi int) {
		for _, v := range values[lo:hi] {
			sums[lo/grain] += v
		}
	})
	fmt.Println(sums, err)
	// Output: [10 26 19] <nil>
}

func ExampleForWorkers() {
	triples, medians := []int{9, 1, 5, 2, 8, 3}, make([]int, 2)
	err := threads.ForWorkers(context.Background(), len(triples), 3, func() func(lo, hi int) {
		scratch := make([]int, 3) // one for each thread
		return func(lo, hi int) {
			copy(scratch, triples[lo:hi])
			slices.Sort(scratch)
			medians[lo/3] = scratch[1]
		}
	})
	fmt.Println(medians, err)
	// Output: [5 3] <nil>
}
