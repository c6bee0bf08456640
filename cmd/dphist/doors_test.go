package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/dphist/dphist"
	"github.com/dphist/dphist/budget"
	"github.com/dphist/dphist/domain"
	"github.com/dphist/dphist/marginal"
	"github.com/dphist/dphist/stream"
)

// These tests call the library as a Go user would, and not through the job that the command fills in.

func orPanic[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestOneSeedGivesTheSameMarginalsAsGo(t *testing.T) {
	ctx, text, bins := t.Context(), []byte("a,b,c\n"), make([][]int32, 3)
	for i := range int32(500) {
		a, b, c := i%2, i*i%5, i/50
		text = fmt.Appendf(text, "%d,%d,%d\n", a, b, c)
		bins[0], bins[1], bins[2] = append(bins[0], a), append(bins[1], b), append(bins[2], c)
	}
	input := tempFile(t, "rows.csv", string(text))
	d := orPanic(domain.Build(domain.AxisSpec{Name: "a", Bins: "0:2"}, domain.AxisSpec{Name: "b", Bins: "0:5"}, domain.AxisSpec{Name: "c", Bins: "0:10"}))

	for _, info := range marginal.Methods() {
		fromGo := func(seed uint64) (counts []float64) {
			plan := orPanic(marginal.NewPlan(ctx, d, marginal.Workload{Ways: 2}, orPanic(budget.Parse("0.5", "1e-6", "")),
				orPanic(marginal.ParseMethod(info.Name, nil)), marginal.InsecureSeed(seed)))
			counter := plan.NewCounter()
			if err := counter.Add(ctx, bins, nil); err != nil {
				t.Fatal(err)
			}
			r := orPanic(plan.Publish(ctx, dphist.Data{Counts: orPanic(counter.Counts(ctx))}))
			for i := range r.Tables {
				counts = append(counts, orPanic(r.Published(ctx, i)).Counts...)
			}
			return counts
		}
		flags := strings.Fields("--by a=0:2 --by b=0:5 --by c=0:10 --ways 2 --epsilon 0.5 --delta 1e-6")
		agreesWithGo(t, fromGo, "marginals", input, flags, "--method", info.Name)
	}
}

func TestOneSeedGivesTheSameSeriesAsGo(t *testing.T) {
	const steps, cells = 20, 10
	counts, values := make([]int64, steps*cells), make([]float64, steps*cells)
	for i := range counts {
		counts[i] = int64(i / 50 * (i % cells) * 300)
		values[i] = float64(counts[i])
	}
	input := arrayFile(t, []int{steps, cells}, values...)

	for _, info := range stream.Methods() {
		fromGo := func(seed uint64) (released []float64) {
			plan := orPanic(stream.NewPlan(orPanic(domain.Grid(cells)), orPanic(budget.ParseEpsilon("1")),
				orPanic(stream.ParseMethod(info.Name, nil)), stream.Options{Steps: steps, InsecureSeed: &seed}))
			series := orPanic(plan.Start())
			for snapshot := range slices.Chunk(counts, cells) {
				released = append(released, orPanic(series.Next(t.Context(), dphist.Data{Counts: snapshot})).Counts...)
			}
			return released
		}
		agreesWithGo(t, fromGo, "stream", "run", input, "--epsilon", "1", "--method", info.Name)
	}
}

// agreesWithGo checks that the command prints the counts that Go gives under its seed, and not under another.
func agreesWithGo(t *testing.T, fromGo func(seed uint64) []float64, args ...any) {
	t.Helper()
	got := succeed(t, append(args, "--insecure-seed", "7")...).counts(t)
	if want := fromGo(7); !slices.Equal(got, want) {
		t.Errorf("%v gave\n%v, and Go\n%v", args, got, want)
	}
	if slices.Equal(got, fromGo(8)) {
		t.Errorf("%v: the seed makes no difference", args)
	}
}
