// Package synthetic makes rows whose counts are close to a release's. It reads
// released values only, so rows cost no privacy.
//
// Its random choices protect nothing. They are expanded from one seed, which comes
// from package noise, so that the same rows can be written more than once.
package synthetic

import (
	"context"
	"math/bits"
	"math/rand/v2"

	"github.com/dphist/dphist/domain"
)

// Rows is a list of synthetic rows, held as runs of equal ones.
type Rows struct {
	// Domain has the labels of the bins. Only [Sample] sets it.
	Domain *domain.Domain
	// Notes says where the rows are not what a reader of the release would expect.
	Notes []string

	axes int
	ends []int64 // of each run
	// strata has the run of the first row of each stratum, and then the last run.
	strata []int32
	bins   binsFunc
	seed   uint64
}

// A binsFunc writes the row of each of these runs, to a column for each axis. It may overwrite the runs.
type binsFunc func(columns [][]int32, runs []int32)

const batchRows = 1 << 16

// newRows takes the length of each run, and keeps their memory.
func newRows(axes int, lengths []int64, bins binsFunc, seed uint64) *Rows {
	for i := 1; i < len(lengths); i++ {
		lengths[i] += lengths[i-1]
	}
	r := &Rows{axes: axes, ends: lengths, bins: bins, seed: seed}
	run, batches := 0, r.batches()
	for stratum := range int64(r.BatchLen(0)) {
		for r.ends[run] <= stratum*batches {
			run++
		}
		r.strata = append(r.strata, int32(run))
	}
	r.strata = append(r.strata, int32(len(r.ends)-1))
	return r
}

// Len returns the number of rows.
func (r *Rows) Len() int64 {
	if len(r.ends) == 0 {
		return 0
	}
	return r.ends[len(r.ends)-1]
}

func (r *Rows) batches() int64 { return (r.Len() + batchRows - 1) / batchRows }

// BatchLen returns the number of rows in a batch, which is 0 after the last.
func (r *Rows) BatchLen(batch int64) int {
	batches := r.batches()
	if batch >= batches {
		return 0
	}
	return int((r.Len() - batch + batches - 1) / batches)
}

// Fill writes a batch's rows to a column of bins for each axis. It is safe for concurrent use.
//
// The list is cut into strata that have one row for each batch. A batch shuffles the rows
// that it takes from them, so the first rows are a fair sample.
func (r *Rows) Fill(columns [][]int32, batch int64) {
	runs, batches := make([]int32, r.BatchLen(batch)), r.batches()
	for stratum := range runs {
		runs[stratum] = r.runOf(int64(stratum)*batches+batch, r.strata[stratum], r.strata[stratum+1])
	}
	random := rand.NewPCG(r.seed, shuffling+uint64(batch))
	for i := range runs {
		other, _ := bits.Mul64(random.Uint64(), uint64(i+1)) // whose bias is under 2⁻⁴⁸
		runs[i], runs[other] = runs[other], runs[i]
	}
	r.bins(columns, runs)
}

// runOf finds a row among the runs from first to last. It bisects with no branch on the data.
func (r *Rows) runOf(row int64, first, last int32) int32 {
	for n := last - first + 1; n > 1; n -= n / 2 {
		before := int32((r.ends[first+n/2-1] - row - 1) >> 63) // all ones if that run ends before the row
		first += n / 2 & before
	}
	return first
}

// Each calls use with each batch of rows, as a column of bins for each axis, whose
// memory it reuses. Every call gives the same rows in the same order.
func (r *Rows) Each(ctx context.Context, use func(columns [][]int32) error) error {
	columns := make([][]int32, r.axes)
	for batch := range r.batches() {
		if err := ctx.Err(); err != nil {
			return err
		}
		for axis := range columns {
			columns[axis] = resize(columns[axis], r.BatchLen(batch))
		}
		r.Fill(columns, batch)
		if err := use(columns); err != nil {
			return err
		}
	}
	return nil
}

// The uses of a seed, each of which has a stream of its own.
const (
	drawing = iota + 1<<32 + 1
	coding
	shuffling // for the first batch; the others have those that follow
)

func newRandom(seed, use uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, use)) }
