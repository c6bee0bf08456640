package dpbeam

import (
	"context"
	"encoding/json"
	"errors"
	"hash/fnv"

	"github.com/dphist/dphist/internal/bound"
	"github.com/dphist/dphist/internal/count"
	"github.com/dphist/dphist/internal/pipeline"
	"github.com/dphist/dphist/internal/rows/files"
	"github.com/dphist/dphist/internal/tabulate"
	"github.com/dphist/dphist/job"
	"github.com/dphist/dphist/threads"
)

// An order is what the workers of one pipeline are told. It has no ledger and no seed for noise.
type order struct {
	Job   job.Job
	Known []knownFile
	Pass  pipeline.Pass
	// Sizes asks for the sizes of people under the pass's limits, in place of its sums.
	Sizes bool
	// Seed is that of people's samples. It is the same in each pass of a release.
	Seed uint64
	// Plan is a digest of the launcher's version, and of the tables that it planned to measure.
	Plan uint64
	// Groups is the number of groups of people, and Slots that of the sums that are stored.
	Groups, Slots int
}

// workersJob returns the task's job as any machine can plan it, once it has the known totals.
func (t *Task) workersJob() job.Job {
	j := *t.job
	j.Inputs, j.Ledger, j.InsecureSeed, j.GPU, j.By, j.Constraints.Known = nil, "", nil, false, nil, nil
	for _, axis := range t.planned.Manifest().Domain.Axes() {
		j.By = append(j.By, job.Axis(axis.Spec())) // with files of labels read
	}
	return j
}

func digestPlan(planned *job.Task) (uint64, error) {
	digest := fnv.New64a()
	err := json.NewEncoder(digest).Encode([]any{job.Version(), planned.Manifest().Marginals})
	return digest.Sum64(), err
}

// A worker does the bundles of one step of a pipeline, one at a time.
type worker struct {
	order
	request        tabulate.Request
	newAccumulator func() count.Accumulator
}

// oneThread leaves it to the runner to use the cores.
func oneThread(ctx context.Context) context.Context { return threads.Limit(ctx, 1) }

// prepare makes w ready for a bundle. It plans the job again for the first, and for each one
// that has open axes, whose labels and counts the plan keeps.
func (w *worker) prepare(ctx context.Context, encoded []byte) error {
	if w.newAccumulator != nil && w.request.Tally == nil {
		return nil
	}
	*w = worker{}
	if err := json.Unmarshal(encoded, &w.order); err != nil {
		return err
	}
	ctx = oneThread(context.WithoutCancel(ctx)) // the accumulators of later bundles keep it
	planned, err := prepareWithKnown(ctx, w.Job, w.Known)
	if err != nil {
		return err
	}
	plan, err := digestPlan(planned)
	if err != nil {
		return err
	}
	if plan != w.Plan {
		return errors.New("this worker has another version or plan than the launcher: run the same build on the same kind of machine")
	}
	pass := w.Pass
	pass.Bound = max(pass.Bound, 1) // how rows are read does not depend on it
	w.request, w.newAccumulator, err = planned.Share(ctx, pass)
	return err
}

// table returns the rows of some files.
func (w *worker) table(parts ...files.Part) (*tabulate.Table, error) {
	r := w.request
	r.Options.Listed, r.Seed = &files.Listing{Parts: parts}, &w.Seed
	return tabulate.New(r)
}

// read hands the rows of a piece to use. What that makes of them is void if read fails.
func (w *worker) read(ctx context.Context, p piece, use func(*tabulate.Table) error) error {
	return p.File.read(ctx, func(part files.Part) error {
		part.Piece = files.Piece{Index: p.Index, Of: p.Of}
		table, err := w.table(part)
		if err != nil {
			return err
		}
		return use(table)
	})
}

// sampleLimits are those under which each piece is sampled.
func (w *worker) sampleLimits() bound.Limits {
	if w.Sizes {
		return w.Pass.Limits.ForSizes()
	}
	return w.Pass.Limits
}

// newSum returns an empty sum of what the order asks for.
func (w *worker) newSum() *sum {
	if w.Sizes {
		return newSum(nil)
	}
	return newSum(w.newAccumulator())
}

// add adds a table to a sum.
func (w *worker) add(ctx context.Context, s *sum, table *tabulate.Table) error {
	if w.Sizes {
		sizes, err := table.Sizes(oneThread(ctx), w.Pass.Limits)
		s.sizes.Add(sizes)
		return err
	}
	_, loss, err := table.Accumulate(oneThread(ctx), w.Pass.Limits, func() count.Accumulator { return s.rows })
	s.loss.Add(loss)
	return err
}
