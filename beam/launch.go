package dpbeam

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/dphist/dphist/internal/bound"
	"github.com/dphist/dphist/internal/count"
	"github.com/dphist/dphist/internal/pipeline"
	"github.com/dphist/dphist/internal/usage"
	"github.com/dphist/dphist/job"
	"github.com/dphist/dphist/noise"
)

// A Launcher runs tasks. The program must have called beam.Init.
//
// If Beam's flags name no endpoint, and no runner but Prism, the launcher starts a Prism
// that only this machine can reach, and sets the endpoint to it.
type Launcher struct {
	// Run runs a pipeline to its end, as beamx.Run does. A release may need several, one
	// after another.
	Run func(context.Context, *beam.Pipeline) error
	// Scratch is a folder that the workers share with this process: at s3:// or gs://, or on a
	// disk under the same user. True counts lie there, encrypted, until they have been read.
	Scratch string
}

// Publish adds up the rows on the cluster and then, in this process alone, adds noise,
// charges the job's ledger and writes the release to path. It leaves the charge and the
// file, or neither; but if a store fails after the charge, the error says where the release
// is kept. The warnings rest on the release alone.
func (l Launcher) Publish(ctx context.Context, t *Task, path string) (warnings []string, err error) {
	c, err := l.newCluster(t)
	if err != nil {
		return nil, err
	}
	d, err := t.delivery(ctx, path)
	if err != nil {
		return nil, err
	}
	d.Source = c
	r, err := t.planned.Publish(ctx, d)
	if err != nil {
		return nil, err
	}
	return job.Warnings(r.Describe()), nil
}

// A cluster is the [pipeline.Source] of one release. It runs a pipeline for each pass.
type cluster struct {
	Launcher
	pieces []piece
	order  order // but for its pass
}

// Up to this many sums are merged by one worker, and past it about as many as by the launcher.
const fewSums = 256

func (l Launcher) newCluster(t *Task) (*cluster, error) {
	switch {
	case l.Scratch == "":
		return nil, usage.Errorf("no scratch folder was given: name one that every worker can write to")
	case t.Groups < 1:
		return nil, usage.Errorf("people can't be dealt into %d groups", t.Groups)
	case t.PieceBytes < 1:
		return nil, usage.Errorf("files can't be split into pieces of %d bytes", t.PieceBytes)
	}
	known, err := readKnown(t.job.Constraints.Known)
	if err != nil {
		return nil, err
	}
	o := order{Job: t.workersJob(), Known: known, Seed: sampleSeed(t.job), Groups: t.Groups, Slots: 1}
	pieces := t.pieces()
	sums := len(pieces)
	if t.job.User != "" {
		sums = t.Groups
	}
	if sums > fewSums {
		o.Slots = int(math.Sqrt(float64(sums)))
	}
	o.Plan, err = digestPlan(t.planned)
	return &cluster{l, pieces, o}, err
}

// sampleSeed is fresh for each release. Under an insecure seed, people keep the cells that
// they would on one machine.
func sampleSeed(j *job.Job) uint64 {
	if j.InsecureSeed != nil {
		return *j.InsecureSeed
	}
	return noise.NewUserKeys(nil).ForName(nil).B // which is uniform over the secrets that made it
}

func (c *cluster) Sizes(ctx context.Context, limits bound.Limits) (bound.Sizes, error) {
	total := newSum(nil)
	return total.sizes, c.pass(ctx, pipeline.Pass{Limits: limits}, total)
}

func (c *cluster) Accumulate(ctx context.Context, pass pipeline.Pass, newAccumulator func() count.Accumulator) (count.Accumulator, bound.Loss, error) {
	total := newSum(newAccumulator())
	err := c.pass(ctx, pass, total)
	return total.rows, total.loss, err
}

// pass adds all the rows to total, and leaves nothing in the scratch folder.
func (c *cluster) pass(ctx context.Context, pass pipeline.Pass, total *sum) (err error) {
	s, key, err := newScratch(ctx, c.Scratch)
	if err != nil {
		return fmt.Errorf("the scratch folder: %w", err)
	}
	remove := sync.OnceValue(func() error { return s.folder().remove(ctx) })
	defer context.AfterFunc(ctx, func() { _ = remove() })() // a signal may not wait for the runner
	defer func() { err = errors.Join(err, remove()) }()

	o := c.order
	o.Pass, o.Sizes = pass, total.rows == nil
	p, err := newPipeline(o, c.pieces, s)
	if err != nil {
		return err
	}
	if err := keepPrismLocal(); err != nil {
		return err
	}
	if err := c.Run(ctx, p); err != nil {
		return err
	}
	for slot := range o.Slots {
		data, err := s.get(ctx, slot, key)
		if err != nil {
			return err
		}
		if err := total.merge(data); err != nil {
			return err
		}
	}
	if o.Job.User != "" {
		return total.check(0) // a group may have nobody in it
	}
	return total.check(len(c.pieces))
}
