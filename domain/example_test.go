package domain_test

import (
	"fmt"
	"slices"

	"github.com/dphist/dphist/domain"
	"github.com/dphist/dphist/internal/expr"
)

func ExampleAxis_Bin() {
	age, _ := domain.ParseAxis("age=0:18:65:inf,(missing)")
	for _, value := range []string{"35", "> 89", "NA", "-1"} {
		if bin, ok := age.Bin(value); ok {
			fmt.Println(value, "is in", age.Label(0, bin))
		}
	}
	// Output:
	// 35 is in [18,65)
	// > 89 is in [65,inf)
	// NA is in (missing)
}

func ExampleDomain_Select() {
	age, _ := domain.Numbers("age", "0", "100", "10")
	sex, _ := domain.Categories("sex", "Female", "Male")
	d, _ := domain.New(age, sex)
	for _, text := range []string{"age >= 30 and sex = Male", "age <= 30"} {
		e, _ := expr.Parse(text)
		fmt.Println(d.Select(e))
	}
	// Output:
	// [[[{3 10}] [{1 2}]]] <nil>
	// [] age <= 30: this cuts through the bin from 30 to 40, which is counted only as a whole; write age < 30, or else age < 40
}

func ExampleDomain_SelectQuery() {
	age, _ := domain.Numbers("age", "0", "100", "10")
	d, _ := domain.New(age)
	for _, text := range []string{"age < 150", "age = 150"} {
		e, _ := expr.Parse(text)
		fmt.Println(d.SelectQuery(e))
	}
	// Output:
	// [[[{0 10}]]] <nil>
	// [] age = 150: this asks for values that have no bin: those of age go from 0 up to, but without, 100, and the release does not count other values by themselves
}

func ExampleAxis() {
	income, _ := domain.Edges("income", "0", "20000", "50000", "inf")
	quarter, _ := domain.Dates("day", "2024-01-01", "2025-01-01", domain.Quarter)
	city, _ := domain.Categories("city", "Leeds", "York", "...")
	hour, _ := domain.Indexes("hour", 24)
	for _, axis := range []*domain.Axis{income, quarter, city, hour} {
		fmt.Println(axis.Name(), axis.Kind(), axis.Len(), axis.Label(0, axis.Len()-1))
	}
	// Output:
	// income number 3 [50000,inf)
	// day date 4 2024-Q4
	// city category 3 (other)
	// hour index 24 23
}

// A projection says which cells make up each subtotal.
func ExampleHierarchy() {
	place, _ := domain.Hierarchy([]string{"nation", "city"},
		[][]string{{"England", "Leeds"}, {"Wales", "Cardiff"}, {"England", "York"}})
	d, _ := domain.New(place)
	nations, _ := d.Project("nation")
	for i := range 2 {
		fmt.Println(nations.Domain.Axes()[0].Label(0, i), nations.Region(i).Cells())
	}
	fmt.Println("their cities end at", nations.Sources[0].Ends)
	// Output:
	// England 2
	// Wales 1
	// their cities end at [2 3]
}

// A region can also be written by hand, as runs of bins on each axis.
func ExampleRegion() {
	rows, columns := []domain.Run{{Lo: 0, Hi: 10}}, []domain.Run{{Lo: 2, Hi: 4}, {Lo: 7, Hi: 8}}
	fmt.Println(domain.Region{domain.Box{rows, columns}}.Cells())
	// Output: 30
}

func ExampleSideCell() {
	side := domain.SideCell{Column: "age", Cause: domain.Outside, Count: 4250} // as in a release's manifest
	fmt.Println(side.Count, "rows of", side.Column, "are", side.Cause)
	// Output: 4250 rows of age are outside
}

func ExampleBuild() {
	items, _ := domain.ParseAxisSpec("item=@items.txt")
	items.Labels, items.LabelFile = domain.LabelLines("tea\ncoffee\nmilk\n"), "" // the caller reads the file
	d, _ := domain.Build(domain.AxisSpec{Name: "age", Bins: "0:100:5"}, items)
	fmt.Println(d.Columns(), d.Shape())
	// Output: [age item] [20 3]
}

func ExampleGrid() {
	d, _ := domain.Grid(480, 640)
	cells, _ := d.Cells()
	fmt.Println(d.Columns(), cells)
	// Output: [axis0 axis1] 307200
}

// A tally holds true counts and labels. Give it to dphist.Plan.Publish as Data.Occupied.
func ExampleOpen() {
	city, _ := domain.Open("city")
	d, _ := domain.New(city)
	tally := domain.NewTally(d)
	for _, value := range []string{"Leeds", " LEEDS", "York"} {
		tally.AddRow(value)
	}
	fmt.Println(slices.Sorted(slices.Values(tally.Counts())))
	// Output: [1 2]
}
