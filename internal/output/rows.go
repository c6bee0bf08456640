package output

import (
	"context"
	"io"
	"slices"

	"github.com/dphist/dphist/domain"
	"github.com/dphist/dphist/internal/output/columnar"
)

// Rows is rows of labels with no counts, as a synthetic sample is.
type Rows struct {
	Domain  *domain.Domain
	Batches RowBatches
}

// RowBatches gives rows a batch at a time. It is safe for concurrent use.
type RowBatches interface {
	// BatchLen returns the number of rows in a batch, which is 0 after the last.
	BatchLen(batch int64) int
	// Fill fills a column of bins for each axis. The bin −1 is an empty value.
	Fill(columns [][]int32, batch int64)
}

// WriteCSV writes a header and the rows.
func (r Rows) WriteCSV(ctx context.Context, w io.Writer) error {
	return writeCSV(ctx, w, r.Domain.Columns(), r.Domain, r.cutter())
}

// WriteParquet writes the rows, each batch as a row group.
func (r Rows) WriteParquet(ctx context.Context, w io.Writer) error {
	labels := newParquetLabels(r.Domain)
	file, err := columnar.NewWriter(w, labelFields(labels, r.Domain.Columns(), true))
	if err != nil {
		return err
	}
	err = write(ctx, r.cutter(), func() encoder { return &parquetEncoder{file: file, labels: labels} })
	if err != nil {
		return err
	}
	return file.Close()
}

func (r Rows) cutter() cutter {
	var next int64
	return func(context.Context) (piece, error) {
		number := next
		next++
		return piece{r.Batches.BatchLen(number), func(b *batch) { r.load(b, number) }}, nil
	}
}

func (r Rows) load(b *batch, number int64) {
	b.axes = sized(b.axes, len(r.Domain.Axes()))
	columns := make([][]int32, len(b.axes))
	for axis := range columns {
		columns[axis] = sized(b.axes[axis].bins, b.rows)
	}
	r.Batches.Fill(columns, number)
	for axis, bins := range columns {
		b.axes[axis].set(bins)
	}
}

// set takes the bin of each row, where −1 is none, and keeps their memory.
func (c *binColumn) set(bins []int32) {
	c.bins, c.present = bins, c.present[:0]
	if !slices.Contains(bins, -1) {
		return
	}
	c.bins, c.present = bins[:0], sized(c.present, len(bins))
	for row, bin := range bins {
		c.present[row] = 0
		if bin >= 0 {
			c.bins, c.present[row] = append(c.bins, bin), 1
		}
	}
}
