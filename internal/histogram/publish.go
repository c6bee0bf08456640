package histogram

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/dphist/dphist/domain"
	"github.com/dphist/dphist/internal/count"
	"github.com/dphist/dphist/internal/large"
	"github.com/dphist/dphist/internal/meter"
	"github.com/dphist/dphist/internal/method"
	"github.com/dphist/dphist/internal/method/buckets"
	"github.com/dphist/dphist/internal/result"
)

// NewAccumulator returns empty counts of the form that the plan takes. The tally is that
// of the reader, where the domain has open axes, and otherwise nil.
func (p *Plan) NewAccumulator(side []domain.SideCell, tally *domain.Tally) count.Accumulator {
	return p.input.newAccumulator(&p.task, p.withImpossible(side, 0), tally)
}

// Publish makes a release from what an accumulator of the plan's holds.
func (p *Plan) Publish(ctx context.Context, run *meter.Run, a count.Accumulator) (*Release, error) {
	data, err := DataOf(a)
	if err != nil {
		return nil, err
	}
	return p.PublishData(ctx, run, nil, data)
}

// Check returns the error that [Plan.PublishData] would find in its arguments.
func (p *Plan) Check(ctx context.Context, dst []float64, data Data) error {
	_, err := p.accept(ctx, dst, data)
	return err
}

func (p *Plan) accept(ctx context.Context, dst []float64, data Data) (Data, error) {
	data, err := p.input.accept(ctx, &p.task, data)
	switch {
	case err != nil || dst == nil:
		return data, err
	case p.manifest.Threshold > 0:
		return data, errNoTally
	case len(dst) != p.task.Cells:
		return data, fmt.Errorf("the domain has %d cells, but there is room for %d", p.task.Cells, len(dst))
	}
	return data, nil
}

// PublishData makes a release. Its counts go in dst, unless that is nil; dst must not
// share memory with the data. A release that is not finite is an error.
func (p *Plan) PublishData(ctx context.Context, run *meter.Run, dst []float64, data Data) (*Release, error) {
	data, err := p.accept(ctx, dst, data)
	if err != nil {
		return nil, err
	}
	if dst == nil {
		dst = large.Make[float64](p.task.Cells)
	}
	data = p.setAside(data)
	measured, err := p.input.measure(ctx, run, data, dst)
	if err != nil {
		return nil, err
	}
	r := &Release{Manifest: p.manifest.Clone(), Counts: dst, constraints: p.constraints, facts: p.facts}
	r.Budget, r.Spending, r.Insecure = run.Spent(), run.Spending(), run.Insecure()
	r.Side, r.SideThreshold, err = p.side.Measure(ctx, run, data.Side)
	if err != nil {
		return nil, err
	}
	if err := r.estimate(ctx, measured); err != nil {
		clear(dst)
		return nil, err
	}
	return r, nil
}

const cachedCells = 1 << 16

// estimate fills in a release that has its manifest, and room for its counts.
func (r *Release) estimate(ctx context.Context, measured method.Measurement) error {
	e := &method.Estimate{Domain: r.Domain, Counts: r.Counts}
	if err := measured.Estimate(ctx, e); err != nil {
		return err
	}
	// Counts that are said to be finite are checked all the same while they are in the
	// cache, beyond which one more pass would cost a third of the release.
	if !e.Finite || len(e.Counts) <= cachedCells {
		if err := result.Finite(ctx, e.Counts); err != nil {
			return err
		}
	}
	r.Domain, r.Counts, r.Bins, r.Bucket = e.Domain, e.Counts, e.Bins, e.Bucket
	r.finite = !r.Integer // which changes the counts once more
	r.SetErrors(e.Errors)
	for name, value := range e.Chosen {
		r.Choose(name, value)
	}
	return r.adjust(ctx)
}

// Smooth applies the second step of noisefirst to a laplace release, which it
// leaves unchanged. It reads only noisy counts, so it spends no budget, and returns
// the very release that m would have made from the same noise.
func (r *Release) Smooth(ctx context.Context, m buckets.NoiseFirst) (*Release, error) {
	errs, ok := r.errors.(*method.Independent)
	switch {
	case r.Method != "laplace":
		return nil, fmt.Errorf("only a laplace release can be smoothed, and this one was made by %s", r.Method)
	case r.Threshold > 0:
		return nil, errors.New("a thresholded release hides some of its cells, so it cannot be smoothed")
	case r.facts != nil:
		return nil, errors.New("a release that meets constraints cannot be smoothed")
	case !ok:
		return nil, errors.New("this release has lost the record of its noise, which smoothing needs")
	}
	smooth := &Release{Manifest: r.Clone(), Counts: make([]float64, len(r.Counts))}
	smooth.Method, smooth.Params = registry.Describe(m)
	smooth.Side = slices.Clone(r.Side)
	noisy := r.Counts
	if r.Integer {
		noisy = r.unrounded
	}
	measured, err := buckets.Smooth(m, r.Domain, errs, slices.Clone(noisy))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", smooth.Method, err)
	}
	if err := smooth.estimate(ctx, measured); err != nil {
		return nil, err
	}
	return smooth, nil
}
