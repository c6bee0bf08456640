package partition_test

import (
	"context"
	"fmt"
	"slices"

	"github.com/dphist/dphist/partition"
)

func ExampleBisect() {
	var cheapest partition.Chooser = func(_, _ int, costs []int64) (int, error) {
		return slices.Index(costs, slices.Min(costs)), nil
	}
	b, _ := partition.Bisect(context.Background(), []int64{1, 1, 1, 9, 9, 4, 4, 4}, 3, cheapest)
	fmt.Println(b.Cost, b.Splits, b.Ends(len(b.Splits)))
	// Output: 19 [{3 -7} {5 -12}] [3 5 8]
}

func ExampleHilbert() {
	order, _ := partition.Hilbert([]int{4, 4}, []bool{true, true})
	fmt.Println(order)
	// Output: [0 4 5 1 2 3 7 6 10 11 15 14 13 9 8 12]
}

func ExampleKDTree() {
	cells := []float64{
		0, 1, 50, 50,
		1, 0, 51, 50,
		0, 0, 10, 11,
	}
	leaves, _ := partition.KDTree(context.Background(), cells, []int{3, 4}, func(gain float64, _ int) bool { return gain > 10 })
	for _, box := range leaves.Boxes {
		fmt.Println(box.Bounds(leaves.Shape))
	}
	// Output:
	// [0 0] [3 2]
	// [0 2] [2 4]
	// [2 2] [3 4]
}

// This lays an array along a line, and puts it back.
func ExampleGather() {
	ctx, shape, ordered := context.Background(), []int{2, 2}, []bool{true, true}
	order, _ := partition.Hilbert(shape, ordered)
	line, cells := make([]string, 4), make([]string, 4)
	_ = partition.Gather(ctx, line, []string{"NW", "NE", "SW", "SE"}, order)
	_ = partition.Scatter(ctx, cells, line, order)
	fmt.Println(line, cells, partition.HilbertIsIdentity(shape, ordered))
	// Output: [NW NE SE SW] [NW NE SW SE] false
}
