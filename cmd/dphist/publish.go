package main

import (
	"context"
	"fmt"
	"io"

	"github.com/dphist/dphist/budget"
	"github.com/dphist/dphist/internal/atomicfile"
	"github.com/dphist/dphist/job"
)

// publish is the way out for every private result: it charges the job's ledger,
// if any, and has write fill the file at path or, with no path, calls show.
//
// A file is charged for only once the disk has room for it, and gets a name only
// once it is charged. write may be called twice.
func (c *console) publish(ctx context.Context, j *job.Job, charge budget.Charge, path string,
	write func(context.Context, io.Writer) error, show func() error) error {
	pay := func() error {
		left, err := j.Pay(charge)
		if err == nil && j.Ledger != "" {
			c.note("charged %s, which has %v left", j.Ledger, left)
		}
		return err
	}
	switch {
	case path == "":
		if err := pay(); err != nil {
			return err
		}
		return show()
	case j.Ledger == "":
		return writeOutput(ctx, path, write)
	}
	return atomicfile.Durable{Gate: pay}.Write(path, func(w io.Writer) error { return write(ctx, w) })
}

// previewCharge tells a dry run what ε a ρ implies, and what the job's ledger would
// have left, or refuses as the real run would.
func (c *console) previewCharge(j *job.Job, charge budget.Charge) error {
	if implied, err := charge.Budget.AtDelta(j.Delta); err == nil { // only a ρ with a δ converts
		fmt.Fprintf(c.out, "That implies %v.\n", implied)
	}
	left, err := j.Afford(charge)
	if err != nil {
		return err
	}
	if j.Ledger != "" {
		fmt.Fprintf(c.out, "The ledger %s would have %v left.\n", j.Ledger, left)
	}
	c.note("dry run: no data was read, and nothing was spent")
	return nil
}
