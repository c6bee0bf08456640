package release

import (
	"context"
	"io"

	"github.com/dphist/dphist/internal/output"
	"github.com/dphist/dphist/internal/synthetic"
	"github.com/dphist/dphist/internal/usage"
)

// A Sample is synthetic rows, which are drawn a batch at a time as they are read. Its Each
// gives the rows' bins on each axis of its Domain, and the same ones every time.
type Sample = synthetic.Rows

// NewSample returns n synthetic rows that follow a release or, if n is negative, as many as
// its noisy total. They cost no privacy. A seed, if any, makes them repeat.
func NewSample(ctx context.Context, r Result, n int64, seed *uint64) (*Sample, error) {
	return synthetic.Sample(ctx, r, n, seed)
}

// SampleFormatOf is [FormatOf] for a sample, whose rows of labels are not an array of numbers.
func SampleFormatOf(path string) (Format, error) {
	f, err := FormatOf(path)
	if err != nil || f == NumPy {
		return "", usage.Errorf("%s must end in .csv or .parquet, to hold rows of labels", path)
	}
	return f, nil
}

// WriteSample writes a sample's rows, with a column of labels for each axis.
func (f Format) WriteSample(ctx context.Context, w io.Writer, s *Sample) error {
	rows := output.Rows{Domain: s.Domain, Batches: s}
	switch f {
	case CSV:
		return rows.WriteCSV(ctx, w)
	case NumPy:
		return usage.Errorf("rows of labels are not an array of numbers: write a .csv or a .parquet")
	}
	return rows.WriteParquet(ctx, w)
}
