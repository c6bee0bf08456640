package histogram

import (
	"context"
	"sync/atomic"

	"github.com/dphist/dphist/internal/method"
	"github.com/dphist/dphist/internal/result"
)

// A Release is a private histogram. All of it may be published, and it answers
// any number of queries at no further cost. Reading it is safe from many goroutines.
type Release struct {
	result.Manifest
	// Counts has one estimate for each cell, the last axis changing fastest. In a
	// thresholded release, it has one for each cell that is shown. Queries rely on
	// these values, so change only a copy.
	Counts []float64
	// Bins gives, for each axis, the bins of a thresholded release's cells, which are sorted.
	Bins [][]int32
	// Bucket gives each cell's bucket, counted from 0, if the method merges cells.
	Bucket []int32

	errors      method.ErrorModel // nil if the method has no honest intervals
	unrounded   []float64         // the counts before they were made whole or constrained, if intervals need them
	facts       *facts            // nil without constraints
	constraints Constraints       // only while the release is being made
	keptSums    atomic.Pointer[regionSums]
	finite      bool // the estimate has been checked
}

var _ result.Result = (*Release)(nil)

// SetErrors gives a release that is being made its intervals, at the manifest's level.
func (r *Release) SetErrors(model method.ErrorModel) {
	r.errors = model
	if model != nil && r.Confidence != 0 {
		r.errors = model.At(r.Confidence)
	}
}

// AtConfidence returns a *Release that shares r's counts, and has intervals at another level.
func (r *Release) AtConfidence(level float64) (result.Result, error) {
	if err := result.CheckConfidence(level); err != nil {
		return nil, err
	}
	other := &Release{Manifest: r.Clone(), Counts: r.Counts, Bins: r.Bins, Bucket: r.Bucket, unrounded: r.unrounded, facts: r.facts}
	other.Confidence = level
	other.SetErrors(r.errors)
	other.keptSums.Store(r.sums())
	return other, nil
}

// CheckFinite reports counts that are not finite.
func (r *Release) CheckFinite(ctx context.Context) error {
	if r.finite {
		return nil
	}
	return result.Finite(ctx, r.Counts)
}

// NumPublished is 1: a histogram is one table.
func (r *Release) NumPublished() int { return 1 }

// Published returns [Release.Cells].
func (r *Release) Published(context.Context, int) (*result.Table, error) { return r.Cells(), nil }
