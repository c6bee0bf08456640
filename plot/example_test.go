package plot_test

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/dphist/dphist"
	"github.com/dphist/dphist/budget"
	"github.com/dphist/dphist/plot"
)

func check[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

func ExampleFormat_WriteTable() {
	ctx := context.Background()
	rel := check(dphist.Publish(ctx, []int64{510, 620, 340}, check(budget.ParseEpsilon("1")), dphist.Laplace{}))
	caption := plot.CaptionOf(rel.Manifest)

	var picture bytes.Buffer
	if err := check(plot.FormatOf("visits.png")).WriteTable(ctx, &picture, rel.Cells(), caption); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s: %s\n", picture.Bytes()[1:4], caption.Text)
	// Output: PNG: Noisy counts by laplace, with a budget of ε = 1 for each row.
}

func ExampleFormat_WriteCurves() {
	curves := plot.Curves{X: "ε", Panels: []string{"error of a cell"}, Series: []plot.Series{
		{Name: "laplace", Points: []plot.Point{{X: 0.01, Y: []float64{141}}, {X: 0.1, Y: []float64{14}}}},
	}}
	var picture strings.Builder
	err := plot.SVG.WriteCurves(&picture, curves, plot.Caption{Text: "Expected errors"})
	fmt.Println(strings.Contains(picture.String(), "laplace"), err)
	// Output: true <nil>
}
