package release_test

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/dphist/dphist"
	"github.com/dphist/dphist/budget"
	"github.com/dphist/dphist/domain"
	"github.com/dphist/dphist/marginal"
	"github.com/dphist/dphist/release"
)

func check[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

// visits returns a small release. Its seed makes the examples repeat.
func visits(method dphist.Method) *dphist.Release {
	ages, eps := check(domain.New(check(domain.ParseAxis("age=0:90:30")))), check(budget.ParseEpsilon("1"))
	return check(dphist.Publish(context.Background(), []int64{620, 620, 340}, eps, method, dphist.Over(ages), dphist.InsecureSeed(1)))
}

// A release file answers queries, with intervals, long after the data is gone.
func Example() {
	ctx, folder := context.Background(), check(os.MkdirTemp("", "example"))
	defer os.RemoveAll(folder)
	path := filepath.Join(folder, "visits.parquet")
	if err := release.Save(ctx, path, visits(dphist.Laplace{})); err != nil {
		log.Fatal(err)
	}

	answer := check(check(release.Open(ctx, path)).Query("age >= 30"))
	fmt.Println(answer.Count, answer.Low, answer.High)
	fmt.Println(check(release.Describe(path)).Method)
	fmt.Printf("%.11s\n", check(release.ReadManifest(path))) // as JSON, once the whole file is checked
	// Output:
	// 962 958 966
	// laplace
	// {"format":2
}

func ExampleRead() {
	ctx := context.Background()
	var file bytes.Buffer
	if err := release.Parquet.Write(ctx, &file, visits(dphist.Laplace{})); err != nil {
		log.Fatal(err)
	}
	r := check(release.Read(ctx, bytes.NewReader(file.Bytes()), int64(file.Len())))
	fmt.Println(r.Cells().Names(), r.Counts)
	anyKind := check(release.ReadAny(ctx, bytes.NewReader(file.Bytes()), int64(file.Len())))
	fmt.Println(anyKind.Describe().Kind)
	// Output:
	// [count low high] [620 622 340]
	// histogram
}

func ExampleWriteCSV() {
	if err := release.WriteCSV(context.Background(), os.Stdout, visits(dphist.Laplace{}).Cells()); err != nil {
		log.Fatal(err)
	}
	// Output:
	// age,count,low,high
	// "[0,30)",620,617,623
	// "[30,60)",622,619,625
	// "[60,90)",340,337,343
}

func ExampleWriteText() {
	if err := release.WriteText(os.Stdout, visits(dphist.Laplace{}).Cells(), 50); err != nil {
		log.Fatal(err)
	}
	// Output:
	// age      count  low  high
	// [0,30)     620  617   623  █████████████████████▉
	// [30,60)    622  619   625  ██████████████████████
	// [60,90)    340  337   343  ████████████
}

// OpenAny also opens marginal tables, and tables with sums, means or quantiles.
func ExampleOpenAny() {
	ctx, folder := context.Background(), check(os.MkdirTemp("", "example"))
	defer os.RemoveAll(folder)
	path := filepath.Join(folder, "visits.parquet")
	if err := release.Save(ctx, path, visits(dphist.Laplace{})); err != nil {
		log.Fatal(err)
	}

	file := check(release.OpenAny(ctx, path))
	defer file.Close()
	fmt.Println(file.Result.Describe().Kind, check(file.Result.Table(ctx, "age")).Counts)
	// Output: histogram [620 622 340]
}

func ExampleOpenMarginals() {
	ctx, eps := context.Background(), check(budget.ParseEpsilon("1000000")) // so large that no noise shows
	d := check(domain.New(check(domain.ParseAxis("sex=Female,Male")), check(domain.ParseAxis("hand=Left,Right"))))
	plan := check(marginal.NewPlan(ctx, d, marginal.Workload{Ways: 1}, eps, marginal.MSSM{}))
	counter := plan.NewCounter()
	if err := counter.Add(ctx, [][]int32{{0, 0, 1}, {0, 1, 1}}, []int64{10, 90, 80}); err != nil {
		log.Fatal(err)
	}
	folder := check(os.MkdirTemp("", "example"))
	defer os.RemoveAll(folder)
	path := filepath.Join(folder, "tables.parquet")
	if err := release.Save(ctx, path, check(plan.Publish(ctx, dphist.Data{Counts: check(counter.Counts(ctx))}))); err != nil {
		log.Fatal(err)
	}

	stored := check(release.OpenMarginals(path))
	defer stored.Close()
	if err := check(release.FormatOf("tables.csv")).Write(ctx, os.Stdout, stored.Release); err != nil {
		log.Fatal(err)
	}
	// Output:
	// sex,hand,count,low,high
	// Female,,100,100,100
	// Male,,80,80,80
	// ,Left,10,10,10
	// ,Right,170,170,170
}

func ExampleNewSample() {
	ctx := context.Background()
	rows := check(release.NewSample(ctx, visits(dphist.Laplace{}), 158, nil))
	var text strings.Builder
	if err := check(release.SampleFormatOf("rows.csv")).WriteSample(ctx, &text, rows); err != nil {
		log.Fatal(err)
	}
	fmt.Println(rows.Len(), "rows, with about a fifth over 60:", strings.Count(text.String(), "[60,90)")/10 == 3)
	// Output: 158 rows, with about a fifth over 60: true
}
