package dp_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"github.com/dphist/dphist/dp"
)

func ExampleOptimal() {
	fmt.Println(dp.Optimal([]float64{1, 2, 1, 9, 8, 9, 4, 4}, 3))
	// Output: [3 6 8]
}

func ExamplePenalized() {
	y := []float64{1, 2, 1, 9, 8, 9, 4, 4}
	fmt.Println(dp.Penalized(y, 2), dp.Penalized(y, 30), dp.Penalized(y, 100))
	// Output: [3 6 8] [3 8] [8]
}

func ExampleTable_Scores() {
	table, err := dp.NewTable(context.Background(), []int64{1, 1, 1, 1, 9, 9, 9, 9}, []int{2, 4, 6, 8}, 2)
	if err != nil {
		log.Fatal(err)
	}
	// Two buckets up to the last boundary may meet at position 2, 4 or 6.
	fmt.Println(table.Scores(4, 2))
	// Output: [{0 86} {0 0} {0 86}]
}

// Where the request comes from outside, ask what it costs, and take errors in place of panics.
func ExampleOptimalContext() {
	y, k := []float64{1, 2, 1, 9, 8, 9, 4, 4}, 3
	if dp.OptimalCost(len(y), k).Bytes < 1<<30 {
		fmt.Println(dp.OptimalContext(context.Background(), y, k))
	}
	// Output: [3 6 8] <nil>
}

func ExamplePenalizedContext() {
	_, err := dp.PenalizedContext(context.Background(), []float64{1, math.NaN()}, 2)
	fmt.Println(err)
	// Output: dp: y[1] is NaN; every value must be finite
}
