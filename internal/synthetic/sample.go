package synthetic

import (
	"context"
	"fmt"
	"slices"

	"github.com/dphist/dphist/budget"
	"github.com/dphist/dphist/internal/meter"
	"github.com/dphist/dphist/internal/result"
	"github.com/dphist/dphist/internal/usage"
)

// A Source is a release of several tables.
type Source interface {
	Synthesis() (Tables, error)
}

// Sample returns n rows of a release or, if n is negative, as many as its noisy total.
// The bin −1 stands for a value that the release does not show. A seed makes the
// rows repeat; it is no risk to privacy, as they follow from the release alone.
func Sample(ctx context.Context, r result.Result, n int64, seed *uint64) (*Rows, error) {
	if n > maxRows {
		return nil, usage.Errorf("%d rows are too many; the limit is 2^50", n)
	}
	if r.Describe().Ranked {
		return nil, usage.Errorf("this release has its counts in order of size, and not by bin, so it has no rows")
	}
	if m := r.Describe(); m.CheckSum(m.Domain.All()) != nil {
		return nil, usage.Errorf("this release has running totals at several steps, which count each row again: sample the file of one step")
	}
	// A meter with no budget draws no noise, but gives a seed.
	public, err := meter.New(budget.Budget{}, meter.Unit{}).Start(seed).PublicSeed(ctx)
	if err != nil {
		return nil, err
	}
	if source, ok := r.(Source); ok {
		return sampleTables(ctx, r, source, n, public)
	}
	table, err := r.Published(ctx, 0)
	switch {
	case err != nil:
		return nil, err
	case table.Counts == nil && table.Rows() > 0:
		return nil, usage.Errorf("this release has no counts, so it has no rows")
	case n > 0 && table.Rows() == 0:
		return nil, usage.Errorf("no cell of this release passed its threshold, so it has no rows")
	}
	rows := fromCells(table.Domain.Shape(), table.Counts, n, public)
	rows.Domain = table.Domain
	if len(table.Others) > 0 {
		rows.Notes = append(rows.Notes, "the rows follow the counts alone, and have no column for a sum, mean or quantile")
	}
	return rows, nil
}

func sampleTables(ctx context.Context, r result.Result, source Source, n int64, seed uint64) (*Rows, error) {
	t, err := source.Synthesis()
	if err != nil {
		return nil, err
	}
	rows, err := FromTables(ctx, t, n, seed)
	if err != nil {
		return nil, err
	}
	rows.Domain = r.Describe().Domain
	shown := slices.Clone(rows.Domain.Shape())
	for axis := range shown {
		// The release says nothing of an axis that is in none of its tables.
		if t.Shape[axis] > 1 && !slices.ContainsFunc(t.Tables, func(table Table) bool { return slices.Contains(table.Axes, axis) }) {
			shown[axis] = 0
			rows.Notes = append(rows.Notes, fmt.Sprintf("%s is in no table of the release, so its column is empty", rows.Domain.Axes()[axis].Name()))
		}
	}
	if len(t.Known) > 0 && n >= 0 && n != t.ownRows() {
		rows.Notes = append(rows.Notes, fmt.Sprintf("the release has %d rows, so these %d meet its known totals only in proportion", t.ownRows(), n))
	}
	all := rows.bins
	rows.bins = func(columns [][]int32, runs []int32) {
		all(columns, runs)
		for axis, column := range columns {
			if shown[axis] < t.Shape[axis] {
				hide(column, shown[axis])
			}
		}
	}
	return rows, nil
}

// hide empties the values that are not among the first bins.
func hide(column []int32, shown int) {
	for i, bin := range column {
		if int(bin) >= shown {
			column[i] = -1
		}
	}
}
