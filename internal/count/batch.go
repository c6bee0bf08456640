// Package count adds up binned rows. Its counts are true ones, and private.
package count

import (
	"github.com/dphist/dphist/kernels"
	"github.com/dphist/dphist/noise"
)

// MaxCount is the most that a table may count.
const MaxCount = 1 << 40

// tooMany is where a cell stops growing: just past the limit, so that the release refuses it.
const tooMany = MaxCount + 1

// BatchRows keeps a batch within a core's first cache.
const BatchRows = 1024

// A Batch holds some of the rows that passed the filter, column by column. It
// is valid only during the call that it is passed to, which may change its elements.
type Batch struct {
	Len int
	// Bins has the rows' bins for each axis. They mean nothing in a side cell.
	Bins [][]int32
	// Weights is how many rows each stands for, or nil for 1 each.
	Weights []int64
	// Values has the rows' numbers for each column of a statistic, with NaN for one that
	// is empty or unreadable. They mean nothing in a side cell.
	Values [][]float64
	// Side is each row's place in the side cells, or -1 for a row in the domain.
	// It may be nil if all are in the domain.
	Side []int32

	// Users has the person of each run of rows, on their way to the bound. Run i is from row
	// Runs[i] up to Runs[i+1], and is not empty. A person may have any number of runs. NoUser
	// is how many rows were left out of the batch because their person is not known.
	Users  []noise.UserKey
	Runs   []int32
	NoUser int64

	// Ends is nil unless the rows have been bounded. Then all of a person's rows are
	// adjacent in one batch, however many they are, and Ends has where each person's end.
	Ends []int32
}

// Weight returns how many rows a row stands for.
func (b *Batch) Weight(row int) int64 {
	if b.Weights == nil {
		return 1
	}
	return b.Weights[row]
}

// Locate returns each row's cell, in place of its first bin. Side cells follow the others.
func (b *Batch) Locate(shape []int, cells int) []int32 {
	at := Flatten(b.Bins, shape)
	for i, side := range b.Side {
		inDomain := side >> 31
		at[i] = at[i]&inDomain | (int32(cells)+side)&^inDomain
	}
	return at
}

// Flatten returns each row's cell over some axes, in place of its first bin.
func Flatten[T int32 | int](bins [][]int32, shape []T) []int32 {
	at := bins[0]
	for a := 1; a < len(bins); a++ {
		kernels.MulAdd(at, bins[a], int32(shape[a]))
	}
	return at
}

// dropSide removes the rows that are in side cells.
func (b *Batch) dropSide() {
	row, kept := int32(0), int32(0)
	for person, end := range b.Ends {
		for ; row < end; row++ {
			kept -= b.Side[row] >> 31
		}
		b.Ends[person] = kept
	}
	for a, column := range b.Bins {
		b.Bins[a] = inDomain(column[:b.Len], b.Side)
	}
	for v, column := range b.Values {
		b.Values[v] = inDomain(column[:b.Len], b.Side)
	}
	if b.Weights != nil {
		b.Weights = inDomain(b.Weights[:b.Len], b.Side)
	}
	b.Len, b.Side = len(inDomain(b.Side, b.Side)), nil
}

// inDomain closes a column up over the rows that are in side cells.
func inDomain[T any](column []T, side []int32) []T {
	kept := 0
	for row, value := range column {
		step := -int(side[row] >> 31)
		column[kept] = value
		kept += step
	}
	return column[:kept]
}
