package haar_test

import (
	"context"
	"fmt"
	"log"

	"github.com/dphist/dphist/haar"
)

func Example() {
	coef := make([]int64, 4)
	haar.Forward(coef, []int64{5, 3, 1, 1})
	fmt.Println(coef)

	values := make([]float64, 4)
	haar.Inverse(values, []float64{11, 6, 2, 0})
	fmt.Println(values)
	// Output:
	// [10 6 2 0]
	// [5.25 3.25 1.25 1.25]
}

// One count is in the total, and in one coefficient on each level.
func ExampleLevels() {
	fmt.Println("sensitivity", 1+haar.Levels(1000))
	// Output: sensitivity 11
}

func ExamplePlan() {
	plan, err := haar.NewPlan([]int{2, 3}, []bool{false, true}) // each row, padded to 4
	if err != nil {
		log.Fatal(err)
	}
	coef := make([]int64, plan.Len())
	err = plan.Forward(context.Background(), coef, []int64{5, 3, 1, 2, 2, 4})
	fmt.Println(coef, err)
	// Output: [9 7 2 1 8 0 0 4] <nil>
}
