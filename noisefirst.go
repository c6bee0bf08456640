package dphist

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/dphist/dphist/dp"
	"github.com/dphist/dphist/internal/interval"
	"github.com/dphist/dphist/noise"
	"github.com/dphist/dphist/partition"
)

func init() {
	methods.Add(NoiseFirst{}, "noisefirst", "laplace, then the best merging of neighbours; for single cells of sparse or stepped data")
}

// NoiseFirst noises each cell as [Laplace] does, and then publishes the means of
// the v-optimal buckets of those noisy cells (Xu, Zhang, Xiao, Yang and Yu 2012).
// The buckets minimise the squared error plus C noise variances for each bucket,
// or, given K, the squared error of exactly K buckets.
//
// Its intervals are those of the noisy cells, widened to hold the estimate.
type NoiseFirst struct {
	K int     `param:"k" default:"as many as pay their price" help:"the number of buckets"`
	C float64 `param:"c" default:"8" help:"the price of a bucket, in noise variances"`
}

const (
	defaultBucketPrice = 8

	// The most that a given k may ask for on the worst data: about an hour of one core.
	maxOptimalPairs = 2e13
	maxOptimalBytes = 8 << 30
)

// One row changes one cell by 1, so the L1 sensitivity is 1. The buckets come
// from the noisy cells alone.
func (m NoiseFirst) plan(t *task) (mechanism, error) {
	eps, err := t.epsilon()
	if err != nil {
		return nil, err
	}
	if err := m.check(t.cells); err != nil {
		return nil, err
	}
	law, err := newLaplace(1, eps)
	return smoothedCells{m, law.Law, &independent{interval.Sums{Noise: law.noise}}}, err
}

func (m NoiseFirst) check(cells int) error {
	switch {
	case !(m.C >= 0) || math.IsInf(m.C, 0):
		return fmt.Errorf("c is %v; it must be a finite number above 0", m.C)
	case m.K == 0:
		return nil
	case m.C != 0:
		return errors.New("k and c each settle the number of buckets: give one of them")
	}
	if err := checkBucketCount(m.K, cells); err != nil {
		return err
	}
	if cost := dp.OptimalCost(cells, m.K); m.K > 1 && (cost.Pairs > maxOptimalPairs || cost.Bytes > maxOptimalBytes) {
		return fmt.Errorf("the best %d buckets of %d cells could take hours, or too much memory: "+
			"use a smaller k or fewer bins, or leave k out and steer the number of buckets with c", m.K, cells)
	}
	return nil
}

type smoothedCells struct {
	NoiseFirst
	law   *noise.Law
	noise *independent
}

// measure takes the cells in the domain's order, so that a seed gives the noise of [Laplace].
func (m smoothedCells) measure(ctx context.Context, x []int64, src *noise.Source, _ []float64) (measurement, error) {
	noisy := make([]float64, len(x))
	return smoothing{m.NoiseFirst, m.noise, noisy}, src.AddFloat(ctx, noisy, x, m.law)
}

// A smoothing is the second step, which leaves the noisy cells unchanged.
type smoothing struct {
	NoiseFirst
	noise *independent
	cells []float64
}

func (m smoothing) estimate(ctx context.Context, r *Release) error {
	shape, ordered := r.Domain.Shape(), orderedAxes(r.Domain)
	r.errors = newNoisyCells(m.noise, shape, m.cells)
	if partition.HilbertIsIdentity(shape, ordered) {
		buckets, err := m.merge(ctx, m.cells)
		if err != nil {
			return err
		}
		return buckets.estimate(ctx, r)
	}
	order, err := partition.Hilbert(shape, ordered)
	if err != nil {
		return err
	}
	line := make([]float64, len(order))
	if err := partition.Gather(ctx, line, m.cells, order); err != nil {
		return err
	}
	buckets, err := m.merge(ctx, line)
	if err != nil {
		return err
	}
	return curvedMeasurement{buckets, order, line}.estimate(ctx, r)
}

func (m smoothing) merge(ctx context.Context, y []float64) (buckets evenBuckets, err error) {
	if m.K > 0 {
		buckets.ends, err = dp.OptimalContext(ctx, y, m.K)
	} else {
		buckets.ends, err = dp.PenalizedContext(ctx, y, cmp.Or(m.C, defaultBucketPrice)*m.noise.widths.Variance())
	}
	buckets.totals = runTotals(y, buckets.ends)
	return buckets, err
}

// Smooth applies the second step of [NoiseFirst] to a [Laplace] release, which it
// leaves unchanged. It reads only noisy counts, so it spends no budget, and returns
// the very release that m would have made from the same noise.
func (r *Release) Smooth(ctx context.Context, m NoiseFirst) (*Release, error) {
	errs, ok := r.errors.(*independent)
	if r.Method != "laplace" {
		return nil, fmt.Errorf("only a laplace release can be smoothed, and this one was made by %s", r.Method)
	}
	if r.Threshold > 0 {
		return nil, errors.New("a thresholded release hides some of its cells, so it cannot be smoothed")
	}
	if !ok {
		return nil, errors.New("this release has lost the record of its noise, which smoothing needs")
	}
	smooth := &Release{Manifest: r.Manifest, Counts: make([]float64, len(r.Counts))}
	smooth.Method, smooth.Params = methods.Describe(m)
	smooth.Side = slices.Clone(r.Side)
	if err := m.check(len(r.Counts)); err != nil {
		return nil, fmt.Errorf("%s: %w", smooth.Method, err)
	}
	cells := r.Counts
	if r.Integer {
		cells = r.unrounded
	}
	err := smoothing{m, errs, slices.Clone(cells)}.estimate(ctx, smooth)
	if err == nil && r.Integer {
		err = smooth.makeWhole(ctx)
	}
	if err != nil {
		return nil, err
	}
	return smooth, nil
}
