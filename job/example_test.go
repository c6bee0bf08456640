package job_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/dphist/dphist/job"
)

func check[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

// The examples' ε is so large that no noise shows, and nothing is protected.
const (
	exampleSpec = "inputs: [visits.csv]\nby: [age=0:100:50, 'sex=F,M']\nepsilon: 1000000\n"
	exampleRows = "age,sex\n34,F\n71,F\n29,M\n45,F\n"
)

// exampleFolder returns a new folder with job.yaml and the file that it reads.
func exampleFolder() string {
	folder := check(os.MkdirTemp("", "example"))
	for name, text := range map[string]string{"job.yaml": exampleSpec, "visits.csv": exampleRows} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600); err != nil {
			log.Fatal(err)
		}
	}
	return folder
}

func ExampleJob_Release() {
	folder := exampleFolder()
	defer os.RemoveAll(folder)
	j := check(job.Load(filepath.Join(folder, "job.yaml")))
	fmt.Println(check(j.Release(context.Background())).Counts)
	// Output: [2 1 1 0]
}

func ExampleJob_Marginals() {
	ctx, folder := context.Background(), exampleFolder()
	defer os.RemoveAll(folder)
	j := &job.Job{
		Inputs:  []string{filepath.Join(folder, "visits.csv")},
		By:      []job.Axis{check(job.ParseAxis("age=0:100:50")), check(job.ParseAxis("sex=F,M"))},
		Tables:  []job.Table{job.ParseTable("age"), job.ParseTable("sex")},
		Epsilon: "1000000",
	}
	fmt.Println(check(check(j.Marginals(ctx)).Table(ctx, "sex")).Counts)
	// Output: [3 1]
}

// What is wrong whatever the data is an ErrUsage, and shows before any is read.
func ExampleParse() {
	j := check(job.Parse([]byte("{inputs: [visits.csv], by: [age=0:100:7], epsilon: 1}")))
	_, err := j.Release(context.Background())
	fmt.Println(errors.Is(err, job.ErrUsage))
	fmt.Println(err)
	// Output:
	// true
	// axis age: the step 7 does not divide the range from 0 to 100; end it at 105, or give four or more numbers, which are the edges themselves
}

func ExamplePlanArray() {
	ctx := context.Background()
	plan := check(job.PlanArray(ctx, `{"epsilon": 1000000, "method": "laplace"}`, []int{2, 2}))
	fmt.Println(check(plan.Release(ctx, make([]float64, 4), []int64{120, 45, 0, 7})).Counts)
	// Output: [120 45 0 7]
}
