package dphist

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"

	"github.com/dphist/dphist/domain"
	"github.com/dphist/dphist/internal/summed"
	"github.com/dphist/dphist/noise"
)

func init() { restorers[noisyCellsKind] = restoreNoisyCells }

// splitAt divides a budget into the share that the named parameter gives it, and
// the rest. The share is read as its shortest decimal, so 0.1 is 1/10.
func splitAt(eps *big.Rat, name string, fraction float64) (part, rest *big.Rat, err error) {
	if !(fraction > 0 && fraction < 1) {
		return nil, nil, fmt.Errorf("%s is %v; it is a share of the budget, so it must be above 0 and below 1", name, fraction)
	}
	part, _ = new(big.Rat).SetString(strconv.FormatFloat(fraction, 'g', -1, 64))
	return part.Mul(part, eps), new(big.Rat).Sub(eps, part), nil
}

// checkBucketCount checks a parameter k, where 0 asks for the default.
func checkBucketCount(k, cells int) error {
	if k < 0 || k > cells {
		return fmt.Errorf("k is %d; it must be from 1 to the number of cells, %d", k, cells)
	}
	return nil
}

// evenBuckets is runs of cells, each given by its exclusive end, with their noisy totals.
type evenBuckets struct {
	ends   []int
	totals []float64
}

// measureTotals noises the total of each run. One row changes one of them by 1,
// so the L1 sensitivity is 1.
func measureTotals(ctx context.Context, x []int64, ends []int, src *noise.Source, law *noise.Law) (measurement, error) {
	noisy := make([]float64, len(ends))
	return evenBuckets{ends, noisy}, src.AddFloat(ctx, noisy, runTotals(x, ends), law)
}

func runTotals[T int64 | float64](values []T, ends []int) []T {
	totals, start := make([]T, len(ends)), 0
	for b, end := range ends {
		var sum T
		for _, v := range values[start:end] {
			sum += v
		}
		totals[b], start = sum, end
	}
	return totals
}

func (m evenBuckets) estimate(_ context.Context, r *Release) error {
	start := 0
	for b, end := range m.ends {
		run, mean := r.Counts[start:end], m.totals[b]/float64(end-start)
		for i := range run {
			run[i] = mean
		}
		start = end
	}
	r.Bucket = numberRuns(m.ends)
	return nil
}

// numberRuns returns the run that each cell is in.
func numberRuns(ends []int) []int32 {
	bucket, start := make([]int32, ends[len(ends)-1]), 0
	for b, end := range ends {
		run := bucket[start:end]
		for i := range run {
			run[i] = int32(b)
		}
		start = end
	}
	return bucket
}

// noisyCells is the error of counts that were smoothed from independent noisy
// cells. The bias of smoothing is unknown, so an interval is that of the noisy
// cells, widened to hold the published estimate. Widening only adds to its cover.
type noisyCells struct {
	noise *independent
	cells []float64
	sums  *summed.Array
}

func newNoisyCells(noise *independent, shape []int, cells []float64) *noisyCells {
	return &noisyCells{noise, cells, summed.New(cells, shape)}
}

const (
	noisyCellsKind  = "noisy-cells"
	noisyCellsArray = "noisy"
)

func (m *noisyCells) sumInterval(region domain.Region, estimate float64) (low, high float64) {
	low, high = m.noise.sumInterval(region, m.sums.Sum(region))
	return holding(estimate, low, high)
}

func (m *noisyCells) cellIntervals(low, high, estimates []float64, from int) {
	m.noise.cellIntervals(low, high, m.cells[from:from+len(estimates)], from)
	holdAll(low, high, estimates)
}

func (m *noisyCells) store() (kind string, public any, arrays map[string][]float64) {
	return noisyCellsKind, m.noise.widths.Noise, map[string][]float64{noisyCellsArray: m.cells}
}

func restoreNoisyCells(d *domain.Domain, public json.RawMessage, arrays map[string][]float64) (errorModel, error) {
	m := newNoisyCells(new(independent), d.Shape(), arrays[noisyCellsArray])
	cells, err := d.Cells()
	if err != nil || len(m.cells) != cells || slices.ContainsFunc(m.cells, func(v float64) bool { return math.IsNaN(v - v) }) {
		return nil, errors.New("the noisy cells do not match the release")
	}
	return m, json.Unmarshal(public, &m.noise.widths.Noise)
}
