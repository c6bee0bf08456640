package release_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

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

	fmt.Println(check(check(release.Open(ctx, path)).Query("age >= 30")))
	var manifest struct{ Method string }
	err := json.Unmarshal(check(release.ReadManifest(path)), &manifest)
	fmt.Println(manifest.Method, err)
	// Output:
	// {962 958 966}
	// laplace <nil>
}

func ExampleRead() {
	ctx := context.Background()
	var file bytes.Buffer
	if err := release.Parquet.Write(ctx, &file, visits(dphist.Laplace{})); err != nil {
		log.Fatal(err)
	}
	r := check(release.Read(ctx, bytes.NewReader(file.Bytes()), int64(file.Len())))
	fmt.Println(release.Header(r.Cells()), r.Counts)
	// Output: [age count low high] [620 622 340]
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

func ExampleAnswers() {
	query := "age < 60"
	answer := check(visits(dphist.Laplace{}).Query(query))
	if err := release.Answers([]string{query}, []dphist.Answer{answer}).WriteCSV(os.Stdout); err != nil {
		log.Fatal(err)
	}
	// Output:
	// query,count,low,high
	// age < 60,1242,1238,1246
}

func ExampleBuckets() {
	for _, row := range release.Buckets(visits(dphist.NoiseFirst{K: 2}).Cells()).Rows {
		fmt.Println("from", row.Text[1], "to", row.Text[2], "in all", release.Rounded(row.Numbers[len(row.Numbers)-1]))
	}
	// Output:
	// from [0,30) to [30,60) in all 1,242
	// from [60,90) to [60,90) in all 340
}

func ExampleOpenMarginals() {
	ctx, eps := context.Background(), check(budget.ParseEpsilon("1000000")) // so large that no noise shows
	d := check(domain.New(check(domain.ParseAxis("sex=Female,Male")), check(domain.ParseAxis("hand=Left,Right"))))
	plan := check(marginal.NewPlan(ctx, d, marginal.Workload{Ways: 1}, eps, nil))
	counter := plan.NewCounter()
	if err := counter.Add(ctx, [][]int32{{0, 0, 1}, {0, 1, 1}}, []int64{10, 90, 80}); err != nil {
		log.Fatal(err)
	}
	tables := check(plan.Publish(ctx, dphist.Data{Counts: check(counter.Counts(ctx))}))

	file := check(os.CreateTemp("", "*.parquet"))
	defer os.Remove(file.Name())
	if err := errors.Join(check(release.FormatOf(file.Name())).WriteMarginals(ctx, file, tables), file.Close()); err != nil {
		log.Fatal(err)
	}

	stored := check(release.OpenMarginals(file.Name()))
	defer stored.Close()
	if err := release.WriteMarginalsCSV(ctx, os.Stdout, stored.Release); err != nil {
		log.Fatal(err)
	}
	// Output:
	// sex,hand,count,low,high
	// Female,,100,100,100
	// Male,,80,80,80
	// ,Left,10,10,10
	// ,Right,170,170,170
}
