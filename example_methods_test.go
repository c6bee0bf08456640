package dphist_test

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/dphist/dphist"
	"github.com/dphist/dphist/budget"
	"github.com/dphist/dphist/domain"
)

func epsilon(text string) budget.Budget { return check(budget.ParseEpsilon(text)) }

// steps returns a run of width equal counts at each height.
func steps(width int, heights ...int64) (counts []int64) {
	for _, height := range heights {
		counts = append(counts, slices.Repeat([]int64{height}, width)...)
	}
	return counts
}

// hill returns counts that rise smoothly to a height, and fall again.
func hill(n int, height float64) []int64 {
	counts := make([]int64, n)
	for i := range counts {
		counts[i] = int64(math.Round(height * math.Pow(math.Sin(math.Pi*(float64(i)+0.5)/float64(n)), 2)))
	}
	return counts
}

// compare releases made-up counts at ε = 0.1, and prints each method's root mean
// squared error in a cell. Laplace's is about 14, whatever the counts.
func compare(counts []int64, methods ...dphist.Method) {
	for _, method := range methods {
		rel := check(dphist.Publish(context.Background(), counts, epsilon("0.1"), method, dphist.InsecureSeed(1)))
		var squares float64
		for i, count := range counts {
			squares += math.Pow(rel.Counts[i]-float64(count), 2)
		}
		fmt.Printf("%s: off by %.1f\n", rel.Method, math.Sqrt(squares/float64(len(counts))))
	}
}

// forecast prints the error that each method would have on n ordered bins, at ε = 0.1.
func forecast(n int, methods ...dphist.Method) {
	for _, method := range methods {
		plan := check(dphist.NewPlan(check(domain.Grid(n)), epsilon("0.1"), method))
		f, _ := plan.Forecast()
		fmt.Printf("%s: cell %.0f, range %.0f\n", plan.Manifest().Method, f.Cell, f.Range)
	}
}

// Start with Auto, which a nil method stands for. It finds empty stretches and
// even ones by itself.
func ExampleAuto() {
	compare(steps(500, 0, 300, 0, 40), dphist.Laplace{}, dphist.Auto{})
	// Output:
	// laplace: off by 13.8
	// auto: off by 5.4
}

// Say so if readers will add up long runs of cells.
func ExampleFor() {
	counts := steps(1024, 5, 30, 0, 5)
	for _, workload := range []dphist.Workload{dphist.Cells, dphist.Ranges} {
		rel := check(dphist.Publish(context.Background(), counts, epsilon("0.1"), nil, dphist.For(workload), dphist.InsecureSeed(1)))
		answer := check(rel.Query("bin < 3000"))
		fmt.Printf("%s: the interval is %.0f wide\n", workload, answer.High-answer.Low)
	}
	// Output:
	// cells: the interval is 3036 wide
	// ranges: the interval is 349 wide
}

// Pick Laplace for unbiased whole numbers with independent errors, as a
// statistical model downstream may need.
func ExampleLaplace() {
	rel := check(dphist.Publish(context.Background(), []int64{120, 45, 0, 0}, epsilon("0.5"), dphist.Laplace{}, dphist.InsecureSeed(1)))
	fmt.Println(rel.Counts)
	// Output: [119 49 0 1]
}

// Pick Gaussian when many releases share a budget. Here each of 100 takes its
// part of ε = 1, or of the ρ that stays within ε = 1 and δ = 10⁻⁶.
func ExampleGaussian() {
	bins := check(domain.Grid(10))
	laplace, _ := check(dphist.NewPlan(bins, epsilon("0.01"), dphist.Laplace{})).Forecast()
	gaussian, _ := check(dphist.NewPlan(bins, check(budget.ParseRho("0.00024")), dphist.Gaussian{})).Forecast()
	fmt.Printf("laplace %.0f, gaussian %.0f\n", laplace.Cell, gaussian.Cell)
	// Output: laplace 141, gaussian 46
}

// Pick Boost1 when only the sizes matter and not whose they are, as in the degrees of a graph.
func ExampleBoost1() {
	degrees := []int64{3, 40, 3, 3, 12, 3, 3, 3}
	rel := check(dphist.Publish(context.Background(), degrees, epsilon("1"), dphist.Boost1{}, dphist.InsecureSeed(1)))
	fmt.Printf("%.1f\n", rel.Counts)
	// Output: [3.0 3.4 3.4 3.4 3.4 3.4 13.0 40.0]
}

// Pick Boost2 for unbiased sums over long ranges. Single cells pay for it.
func ExampleBoost2() {
	forecast(1<<16, dphist.Laplace{}, dphist.Boost2{})
	// Output:
	// laplace: cell 14, range 2081
	// boost2: cell 55, range 247
}

// Privelet serves long ranges as Boost2 does, and gains nothing on a short axis.
func ExamplePrivelet() {
	forecast(1<<16, dphist.Laplace{}, dphist.Privelet{})
	forecast(100, dphist.Laplace{}, dphist.Privelet{})
	// Output:
	// laplace: cell 14, range 2081
	// privelet: cell 139, range 393
	// laplace: cell 14, range 82
	// privelet: cell 14, range 82
}

// Pick NoiseFirst for counts that keep level for a while, and then jump.
func ExampleNoiseFirst() {
	compare(steps(100, 20, 300, 150, 0), dphist.Laplace{}, dphist.NoiseFirst{})
	// Output:
	// laplace: off by 13.3
	// noisefirst: off by 2.2
}

// Pick StructureFirst when you need a set number of buckets, and know a cap on the counts.
func ExampleStructureFirst() {
	method := dphist.StructureFirst{K: 3, MaxCount: 1000, Structure: 0.5, Within: "mean"}
	rel := check(dphist.Publish(context.Background(), steps(4, 100, 900, 400), epsilon("1"), method, dphist.InsecureSeed(1)))
	fmt.Println(rel.Bucket)
	fmt.Printf("%.0f\n", rel.Counts)
	// Output:
	// [0 0 0 0 1 1 1 1 2 2 2 2]
	// [100 100 100 100 900 900 900 900 400 400 400 400]
}

// Pick PHP for long, level runs of counts that the noise would drown. It may miss
// a boundary by some cells, which costs much where the jump is tall.
func ExamplePHP() {
	compare(steps(1024, 0, 20), dphist.Laplace{}, dphist.PHP{})
	// Output:
	// laplace: off by 13.7
	// php: off by 1.7
}

// Pick DPCube for a table of several axes that is made of even blocks.
func ExampleDPCube() {
	counts := slices.Concat(slices.Repeat(steps(16, 0, 500), 16), slices.Repeat(steps(16, 200, 200), 16))
	square := dphist.Over(check(domain.Grid(32, 32)))
	rel := check(dphist.Publish(context.Background(), counts, epsilon("0.1"), dphist.DPCube{}, square, dphist.InsecureSeed(1)))
	fmt.Printf("%.0f %.0f\n", rel.Counts[8*32+24], rel.Counts[24*32+8]) // truly 500 and 200
	// Output: 500 200
}

// Pick FPA for a smooth series, if you know how many frequencies it needs. It blurs a jump.
func ExampleFPA() {
	compare(hill(1000, 500), dphist.FPA{K: 4})
	compare(steps(500, 0, 500), dphist.FPA{K: 4})
	// Output:
	// fpa: off by 0.3
	// fpa: off by 78.8
}

// Pick EFPA for a smooth series, if you do not know how many frequencies it needs.
func ExampleEFPA() {
	compare(hill(1000, 500), dphist.Laplace{}, dphist.EFPA{})
	// Output:
	// laplace: off by 13.5
	// efpa: off by 0.3
}

// SPA is the forerunner of EFPA. Pick it to compare with published results.
func ExampleSPA() {
	compare(hill(1000, 500), dphist.Laplace{}, dphist.SPA{})
	// Output:
	// laplace: off by 13.5
	// spa: off by 0.3
}

// baskets returns what 10,000 people bought of five items: two each, but for one who bought all.
func baskets() [][]int32 {
	return append(slices.Repeat([][]int32{{0, 1}, {0, 2}, {0, 3}}, 3333), []int32{0, 1, 2, 3, 4})
}

// Pick DPSense to count people where you know no bound on the cells that one is in.
func ExampleDPSense() {
	items := check(domain.Grid(5))
	rel := check(dphist.PublishSets(context.Background(), items, baskets(), epsilon("1"), dphist.DPSense{}, dphist.InsecureSeed(1)))
	fmt.Printf("%.0f %v\n", rel.Counts, rel.Chosen)
	// Output: [9998 3333 3331 3330 -1] map[bound:2 factor:1]
}

// DPSenseS also scales the counts up, by what the bound seems to have cut from them.
func ExampleDPSenseS() {
	items, method := check(domain.Grid(5)), dphist.DPSenseS{MaxItems: 1}
	pairs := slices.Repeat([][]int32{{0, 1}, {2, 3}}, 5000)
	rel := check(dphist.PublishSets(context.Background(), items, pairs, epsilon("1"), method, dphist.InsecureSeed(1)))
	fmt.Printf("%.0f %v\n", rel.Counts, rel.Chosen)
	// Output: [4992 4984 4998 4992 1] map[bound:1 factor:1.998]
}
