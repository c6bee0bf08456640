// Door times the Go library for the wide table; doors.py describes its arguments and input.
package main

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/dphist/dphist"
	"github.com/dphist/dphist/internal/answer"
	"github.com/dphist/dphist/internal/rows/npy"
	"github.com/dphist/dphist/job"
	"github.com/dphist/dphist/plot"
	"github.com/dphist/dphist/release"
)

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

// A door has an array, its ranges, and the last release.
type door struct {
	array   *npy.Array
	noisy   []float64
	lo, hi  []int
	answers dphist.Answers
	last    release.Result
}

func main() {
	ctx := context.Background()
	d := door{array: must(npy.Read(ctx, os.Args[1]))}
	d.noisy = make([]float64, len(d.array.Counts))
	ends := must(npy.Read(ctx, os.Args[2]))
	for _, end := range ends.Counts {
		d.lo = append(d.lo, int(end))
	}
	d.lo, d.hi = d.lo[:len(d.lo)/2], d.lo[len(d.lo)/2:]
	n := ends.Shape[1]
	d.answers = dphist.Answers{Count: make([]float64, n), Low: make([]float64, n), High: make([]float64, n)}

	var j *job.Job
	for requests := bufio.NewScanner(os.Stdin); requests.Scan(); {
		fields := strings.Split(requests.Text(), "\t")
		if fields[0] != "ask" { // a question keeps the threads of its release
			j = must(job.ParseJSON([]byte(fields[1])))
		}
		least, err := leastTime(func() error { return d.do(j.Context(ctx), fields[0], j, fields[1], fields[2]) })
		if err != nil && strings.Contains(err.Error(), "of memory") {
			log.Println(fields[1], "is left out:", err)
			fmt.Println("refused")
			continue
		}
		fmt.Println(must(least, err).Nanoseconds())
	}
}

// leastTime repeats work for 30 ms.
func leastTime(work func() error) (time.Duration, error) {
	least := time.Hour
	for spent := time.Duration(0); spent < 30*time.Millisecond; {
		start := time.Now()
		if err := work(); err != nil {
			return 0, err
		}
		took := time.Since(start)
		least, spent = min(least, took), spent+took
	}
	return least, nil
}

func (d *door) do(ctx context.Context, work string, j *job.Job, spec, path string) (err error) {
	switch work {
	case "release":
		d.last, err = must(job.PlanArray(ctx, spec, d.array.Shape)).Release(ctx, d.noisy, d.array.Counts)
	case "series":
		must(0, j.UseArray(d.array.Counts, d.array.Shape))
		defer func() { j.Inputs = nil }()
		_, err = j.Run(ctx, job.Series)
	case "rows":
		_, err = j.Run(ctx, job.Histogram)
	case "marginals":
		d.last, err = j.Marginals(ctx)
	case "ask":
		var question answer.Question
		must(0, json.Unmarshal([]byte(spec), &question))
		_, err = answer.Ask(ctx, d.last, question)
	case "sample":
		f := must(os.Create(path))
		rows := must(release.NewSample(ctx, d.last, int64(len(d.noisy)), nil))
		must(0, release.CSV.WriteSample(ctx, f, rows))
		err = f.Close()
	case "save":
		err = release.Save(ctx, path, d.last)
	case "open":
		_, err = release.Open(ctx, path)
	case "plot":
		f := must(os.Create(path))
		r := d.last.(*dphist.Release)
		must(0, must(plot.FormatOf(path)).WriteTable(ctx, f, r.Cells(), plot.CaptionOf(r.Manifest)))
		err = f.Close()
	case "sums", "intervals":
		n := must(strconv.Atoi(filepath.Base(path)))
		dst, ends := dphist.Answers{Count: d.answers.Count[:n]}, n*len(d.array.Shape)
		if work == "intervals" {
			dst.Low, dst.High = d.answers.Low[:n], d.answers.High[:n]
		}
		err = d.last.(*dphist.Release).SumRanges(ctx, dst, d.lo[:ends], d.hi[:ends])
	default:
		err = fmt.Errorf("there is no work %q", work)
	}
	return err
}
