package main

import (
	"io"

	"github.com/dphist/dphist/internal/usage"
	"github.com/dphist/dphist/job"
	"github.com/dphist/dphist/release"
	"github.com/spf13/cobra"
)

func init() { commands = append(commands, sampleCommand) }

func sampleCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sample RELEASE",
		Short: "Draw synthetic rows from a release file, at no cost in privacy",
		Long: "Draw synthetic rows whose counts follow a release file, at no cost in privacy.\n" +
			"Each axis gives a column, which holds the labels of its bins.",
		Example: "  dphist sample tables.parquet -o rows.csv\n" +
			"  dphist sample tables.parquet -n 1000 --seed 1",
		Args: cobra.ExactArgs(1),
	}
	flags := cmd.Flags()
	rows := flags.Int64P("rows", "n", 0, "draw `N` rows (default: the release's noisy total)")
	seed := flags.Uint64("seed", 0, "draw the same rows for the same `NUMBER`, which does no harm to privacy")
	out := newFreeOutput(cmd)
	flags.Lookup("output").Usage = "write a .csv or .parquet `FILE`, in place of standard output"

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		switch {
		case !flags.Changed("rows"):
			*rows = -1
		case *rows < 0:
			return usage.Errorf("-n is %d; it takes a number of rows, from 0 up", *rows)
		}
		if !flags.Changed("seed") {
			seed = nil
		}
		if _, err := release.SampleFormatOf(out.path); err != nil && out.path != "" {
			return err
		}
		ctx, err := out.check(cmd.Context(), args)
		if err != nil {
			return err
		}
		f, err := job.Open(ctx, args[0])
		if err != nil {
			return err
		}
		defer f.Close()
		sample, err := release.NewSample(ctx, f.Result, *rows, seed)
		if err != nil {
			return err
		}
		c.noteCaveats(f.Result.Describe())
		for _, note := range sample.Notes {
			c.note("%s", note)
		}
		if out.path == "" {
			return release.CSV.WriteSample(ctx, c.out, sample)
		}
		return out.write(func(w io.Writer) error { return out.format.WriteSample(ctx, w, sample) })
	}
	return cmd
}
