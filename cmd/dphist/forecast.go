package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/dphist/dphist/budget"
	"github.com/dphist/dphist/internal/marginal"
	"github.com/dphist/dphist/internal/memory"
	"github.com/dphist/dphist/internal/output"
	"github.com/dphist/dphist/job"
)

// showForecast is a dry run.
func (c *console) showForecast(ctx context.Context, j *job.Job, kind job.Kind) error {
	f, err := j.Forecast(ctx, kind)
	if err != nil {
		return err
	}
	m := f.Manifest
	if j.Error != 0 {
		fmt.Fprintf(c.out, "The least budget for an expected error of %v in a cell is %v.\n", j.Error, m.Budget)
	}
	fmt.Fprintf(c.out, "A release of %s by %s would spend %v.\n", describeSize(m), m.Method, m.Budget)
	c.previewCost(j, m.Budget, *cmp.Or(f.Left, new(budget.Amount)), f.Memory)
	if f.Chooses != "" {
		fmt.Fprintf(c.out, "--%s would be chosen privately. What follows is for a bound of 1, and grows with it.\n", f.Chooses)
	}
	for _, s := range f.Statistics {
		fmt.Fprintf(c.out, "The expected error (root mean square) of %s is %v.\n", s.Name, s)
	}
	switch {
	case f.Tables != nil:
		return c.showTableErrors(f.Tables, m.Method == "auto")
	case m.Threshold > 0 || f.Error == nil && f.Statistics != nil:
		return nil
	}
	return c.showCountErrors(ctx, j, kind, f)
}

// previewCost tells a dry run what ε a ρ implies, what the ledger would have left, and the memory.
func (c *console) previewCost(j *job.Job, spent budget.Budget, left budget.Amount, bytes int64) {
	if implied, err := spent.AtDelta(j.Delta); err == nil { // only a ρ with a δ converts
		fmt.Fprintf(c.out, "That implies %v.\n", implied)
	}
	if j.Ledger != "" {
		fmt.Fprintf(c.out, "The ledger %s would have %v left.\n", j.Ledger, left)
	}
	more := ""
	if j.User != "" {
		more = ", and more for each person"
	}
	if bytes == 0 { // the categories are unknown
		fmt.Fprintln(c.out, "Its memory grows with the cells that have rows.")
	} else {
		fmt.Fprintf(c.out, "It needs about %s of memory%s.\n", memory.Format(bytes), more)
	}
	c.note("dry run: no data was read, and nothing was spent")
}

func (c *console) showCountErrors(ctx context.Context, j *job.Job, kind job.Kind, f *job.Forecast) error {
	l := output.Listing{Header: []string{"expected error (root mean square)", "a cell", "a range", "the total"}}
	list := func(f *job.Forecast) {
		name := f.Manifest.Method
		if f.Error.BeforeDenoising {
			name += ", before denoising"
		}
		l.Rows = append(l.Rows, output.Row{Text: []string{name}, Numbers: []float64{f.Error.Cell, f.Error.Range, f.Error.Total}})
	}
	if f.Error != nil {
		list(f)
	}
	if f.Error == nil || f.Error.BeforeDenoising {
		fmt.Fprintf(c.out, "The error of %s depends on the data; `dphist evaluate` measures it on a stand-in.\n", f.Manifest.Method)
	}
	if kind == job.Histogram && j.Error == 0 && f.Statistics == nil && (f.Error == nil || f.Error.BeforeDenoising) {
		fmt.Fprintln(c.out, "For scale, laplace and boost2 have the same error on any data:")
		for _, method := range []string{"laplace", "boost2"} {
			other := *j
			other.Method, other.Params = method, nil
			if f, err := other.Forecast(ctx, kind); err == nil {
				list(f)
			}
		}
	}
	fmt.Fprintln(c.out)
	return l.WriteText(c.out)
}

func (c *console) showTableErrors(f *marginal.Forecast, modelled bool) error {
	fmt.Fprintf(c.out, "The expected error (root mean square) of the unbiased tables is %s a cell, and %s on the total.\n",
		output.Rounded(f.Cell), output.Rounded(f.Total))
	if modelled {
		fmt.Fprintln(c.out, "Those are the measurements with no model, on which auto improves. It may choose other tables as it measures.")
	}
	measured := output.Listing{Header: []string{"measured table", "cells", "error a cell", "% of budget"}}
	published := output.Listing{Header: []string{"published table", "cells", "error a cell"}}
	row := func(t marginal.TableForecast, more ...float64) output.Row {
		name := cmp.Or(strings.Join(t.Columns, ","), "(total)")
		return output.Row{Text: []string{name}, Numbers: append([]float64{float64(t.Cells), t.Cell}, more...)}
	}
	for _, t := range f.Measured {
		measured.Rows = append(measured.Rows, row(t, 100*t.Share))
	}
	for _, t := range f.Published {
		published.Rows = append(published.Rows, row(t))
	}
	fmt.Fprintln(c.out)
	if err := measured.WriteText(c.out); err != nil {
		return err
	}
	fmt.Fprintln(c.out)
	return published.WriteText(c.out)
}
