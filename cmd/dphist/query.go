package main

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/dphist/dphist"
	"github.com/dphist/dphist/job"
	"github.com/dphist/dphist/release"
	"github.com/dphist/dphist/threads"
	"github.com/spf13/cobra"
)

func init() { commands = append(commands, queryCommand) }

// A question is what the query command was asked: at most one of the first three.
type question struct {
	expressions []string
	table       []string
	buckets     bool
	output      string
	format      release.Format
	picture     *plotFlag
}

func queryCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "query RELEASE ['EXPRESSION'... | --from FILE | --table AXES]",
		Short: "Answer queries from a release file, at no cost in privacy",
		Long: "Answer queries from a release file, with 95% intervals and at no cost in privacy.\n" +
			"With no query, print all of its cells.\n\n" +
			"An expression joins conditions with and, or, not and brackets.\n" +
			"A condition is =, !=, <, <=, >, >= or in (…); labels may be quoted.\n" +
			"The word all, alone, asks for the grand total.",
		Example: "  dphist query people.parquet 'age >= 30 and age < 60 and sex = Female'\n" +
			"  dphist query people.parquet --table age",
		Args: cobra.MinimumNArgs(1),
	}
	var q question
	from := cmd.Flags().String("from", "", "also answer each line of this `FILE`, or of standard input for -")
	cmd.Flags().StringSliceVar(&q.table, "table", nil, "print the subtotals over these `AXES`")
	cmd.Flags().BoolVar(&q.buckets, "buckets", false, "list the buckets, where the method merged cells")
	cmd.Flags().StringVarP(&q.output, "output", "o", "", "write a .csv `FILE` or, for a table, a .parquet or .npy")
	q.picture = newPlotFlag(cmd)
	limit := cmd.Flags().Int("threads", 0, "use at most `N` threads (default: all cores)")

	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		inputs := []string{args[0]}
		if q.expressions = args[1:]; *from != "" {
			lines, err := job.ReadLines(*from)
			if err != nil {
				return err
			}
			if len(lines) == 0 {
				return job.Usagef("%s has no expressions; it should have one a line", *from)
			}
			q.expressions, inputs = append(q.expressions, lines...), append(inputs, *from)
		}
		listed := len(q.expressions) > 0 || q.buckets
		if listed && q.table != nil || len(q.expressions) > 0 && q.buckets {
			return job.Usagef("ask for expressions, --table or --buckets: one of them at a time")
		}
		if q.format, err = outputFormat(q.output, inputs); err != nil {
			return err
		}
		if listed && q.output != "" && q.format != release.CSV {
			return job.Usagef("a list of answers can only be written to a .csv file")
		}
		if listed && q.picture.given {
			return job.Usagef("--plot draws a table, not a list of answers")
		}
		if err := q.picture.check(args[:1]); err != nil {
			return err
		}
		return c.query(threads.Limit(cmd.Context(), *limit), args[0], q)
	}
	return cmd
}

func (c *console) queryHistogram(ctx context.Context, path string, q question) error {
	r, err := release.Open(ctx, path)
	if err != nil {
		return err
	}
	c.warnIfInsecure(r.Insecure)
	if c.noteOmissions(r.Manifest); r.Threshold > 0 && q.format == release.NumPy {
		return job.Usage(release.ErrThresholdedArray)
	}
	switch {
	case q.buckets && r.Bucket == nil:
		return job.Usagef("%s does not merge cells, so this release has no buckets", r.Method)
	case q.buckets:
		return c.deliverListing(ctx, q, release.Buckets(r.Cells()))
	case q.table != nil:
		t, err := r.Table(ctx, q.table...)
		if err != nil {
			return job.Usage(err)
		}
		return c.deliverTable(ctx, q, t, r.Manifest)
	case len(q.expressions) == 0:
		return c.deliverTable(ctx, q, r.Cells(), r.Manifest)
	}
	answers, err := answerAll(ctx, q.expressions, func(expression string) (dphist.Answer, error) {
		a, err := r.Query(expression)
		return a, job.Usage(err)
	})
	if err != nil {
		return err
	}
	return c.deliverListing(ctx, q, release.Answers(q.expressions, answers))
}

// answerAll answers on all cores. Its error is that of the first query to have one.
func answerAll(ctx context.Context, expressions []string, query func(string) (dphist.Answer, error)) ([]dphist.Answer, error) {
	const piece = 256
	answers, errs := make([]dphist.Answer, len(expressions)), make([]error, len(expressions)/piece+1)
	err := threads.For(ctx, len(expressions), piece, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			var err error
			if answers[i], err = query(expressions[i]); err == nil {
				continue
			}
			if len(expressions) > 1 {
				err = fmt.Errorf("query %d, %.80q: %w", i+1, expressions[i], err)
			}
			errs[lo/piece] = err
			return
		}
	})
	return answers, cmp.Or(err, cmp.Or(errs...))
}

func (c *console) deliverTable(ctx context.Context, q question, t *dphist.Table, made dphist.Manifest) error {
	if err := q.picture.drawTable(ctx, t, made); err != nil {
		return err
	}
	if q.output == "" {
		return c.showTable(ctx, t)
	}
	return writeOutput(ctx, q.output, func(ctx context.Context, w io.Writer) error { return q.format.WriteTable(ctx, w, t) })
}

func (c *console) deliverListing(ctx context.Context, q question, l release.Listing) error {
	if q.output == "" {
		return c.showListing(l)
	}
	return writeOutput(ctx, q.output, func(_ context.Context, w io.Writer) error { return l.WriteCSV(w) })
}
