package histogram

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/dphist/dphist/domain"
	"github.com/dphist/dphist/internal/method"
	"github.com/dphist/dphist/internal/summed"
	"github.com/dphist/dphist/threads"
)

// Answers has room for many of [result.Answer]. Low and High are nil where only the counts
// are wanted, which take far less time.
type Answers struct{ Count, Low, High []float64 }

// SumRanges answers many range queries on all cores, each as [Release.Sum] would.
//
// With d axes, range i has the bins from lo[i·d+a] up to, but without, hi[i·d+a] on
// axis a. Bins are counted from 0. After an error, dst may have been written to.
func (r *Release) SumRanges(ctx context.Context, dst Answers, lo, hi []int) error {
	shape := r.Domain.Shape()
	n, axes := len(dst.Count), len(shape)
	switch {
	case len(lo) != n*axes || len(hi) != n*axes:
		return fmt.Errorf("%d ranges over %d axes need %d bins at each end, and there are %d and %d", n, axes, n*axes, len(lo), len(hi))
	case (dst.Low != nil || dst.High != nil) && (len(dst.Low) != n || len(dst.High) != n):
		return errors.New("the two ends of the intervals need as much room as the counts, or none")
	}
	grain := 16 << 10
	if dst.Low != nil || r.Threshold > 0 {
		grain = 512
	}
	// Each piece checks its own ends, while they are in its cache.
	var wrong atomic.Bool
	err := threads.For(ctx, n, grain, func(from, to int) {
		if !wrong.Load() && !r.sumRanges(dst.slice(from, to), shape, lo[from*axes:to*axes], hi[from*axes:to*axes]) {
			wrong.Store(true)
		}
	})
	if wrong.Load() {
		k := summed.FirstOutside(shape, lo, hi)
		return fmt.Errorf("range %d goes from bin %d to bin %d on axis %d; it must have 0 ≤ lo ≤ hi ≤ %d",
			k/axes, lo[k], hi[k], k%axes, shape[k%axes])
	}
	return err
}

func (a Answers) slice(from, to int) Answers {
	if a.Low == nil {
		return Answers{Count: a.Count[from:to]}
	}
	return Answers{a.Count[from:to], a.Low[from:to], a.High[from:to]}
}

// sumRanges answers some ranges on one thread. It reports false if one is not within the shape.
func (r *Release) sumRanges(dst Answers, shape, lo, hi []int) bool {
	axes, one := len(shape), summed.NewRange(len(shape))
	region := func(i int) domain.Region { return one.Set(lo[i*axes:], hi[i*axes:]) }
	if r.Threshold > 0 {
		if summed.FirstOutside(shape, lo, hi) >= 0 {
			return false
		}
		for i := range dst.Count {
			dst.Count[i] = r.sumShown(region(i))
		}
	} else if !r.sums().counts.SumRanges(dst.Count, lo, hi) {
		return false
	}
	if model, ok := r.errors.(method.NoisySums); ok && dst.Low != nil && r.unrounded == nil && r.facts == nil {
		model.NoisyCells().SumRanges(dst.Low, lo, hi)
		for i, noisy := range dst.Low {
			dst.Low[i], dst.High[i] = model.IntervalFrom(region(i), noisy, dst.Count[i])
		}
		return true
	}
	for i := range dst.Low {
		dst.Low[i], dst.High[i] = r.interval(region(i), dst.Count[i])
	}
	return true
}
