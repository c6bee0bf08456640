package job

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/dphist/dphist/budget"
	"github.com/dphist/dphist/domain"
	"github.com/dphist/dphist/internal/count"
	"github.com/dphist/dphist/internal/expr"
	"github.com/dphist/dphist/internal/meter"
	"github.com/dphist/dphist/internal/pipeline"
	"github.com/dphist/dphist/internal/result"
	"github.com/dphist/dphist/internal/rows"
	"github.com/dphist/dphist/internal/usage"
	"github.com/dphist/dphist/release"
	"github.com/dphist/dphist/stream"
)

// planStream plans the job's series over the domain of one snapshot.
func (j *Job) planStream(d *domain.Domain, b budget.Budget, steps int, ledger string) (*stream.Plan, error) {
	method, err := stream.ParseMethod(cmp.Or(j.Method, "auto"), j.Params)
	if err != nil {
		return nil, usage.Mark(err)
	}
	plan, err := stream.NewPlan(d, b, method, stream.Options{
		Steps: steps, Unit: j.unit(), ReadsPeople: j.User != "", Workload: j.Workload, Integer: j.Integer, Confidence: j.Confidence,
		Cumulative: j.Cumulative, InsecureSeed: j.InsecureSeed, Provenance: j.provenance(time.Now()), Ledger: budget.Ledger(ledger),
	})
	return plan, usage.Mark(err)
}

// StartStream begins the job's series in a new state file, and charges its ledger
// for all of it. With no path it only plans.
func (j *Job) StartStream(path string, steps int) (*stream.Plan, error) {
	b, err := j.check(Series)
	if err != nil {
		return nil, err
	}
	d, err := (&Task{job: j}).readRows()
	if err != nil {
		return nil, err
	}
	plan, err := j.planStream(d, b, steps, j.Ledger)
	if err != nil || path == "" {
		return plan, err
	}
	// The state keeps the reading options, so that every snapshot is read alike.
	reading, err := json.Marshal(j.Options)
	if err != nil {
		return nil, err
	}
	return plan, plan.Create(path, reading)
}

// StreamStep returns the output of a step of the series at path, counted from 1. A new step
// reads the job's inputs, with the axes and the options that the series began with, and keeps
// the rows that also meet its own filter. An earlier one reads nothing, and is not fresh.
func (j *Job) StreamStep(ctx context.Context, path string, step int) (s *stream.Snapshot, fresh bool, err error) {
	for _, key := range Keys() {
		if key.IsSet(j) && !slices.Contains([]string{"inputs", "by", "where", "threads", "force"}, key.Name) {
			return nil, false, usage.Errorf("--%s is fixed when a series starts", key.Name)
		}
	}
	if err := j.Options.Check(); err != nil {
		return nil, false, usage.Mark(err)
	}
	s, err = stream.File(path).StepFromRows(j.Context(ctx), step, j.Where, func(m stream.Manifest, extra json.RawMessage, use func(pipeline.Source, []domain.SideCell) error) error {
		fresh = true
		t, err := j.snapshotTask(m, extra, step)
		if err != nil {
			return err
		}
		defer t.input.close()
		source, err := t.Source()
		if err != nil {
			return err
		}
		return use(source, t.side)
	})
	if err == nil && fresh && j.Frame == nil {
		s.Skipped = rows.Skipped(j.Inputs, j.Options)
	}
	return s, fresh, err
}

// Open opens a release file, or the steps so far in the state of a series.
func Open(ctx context.Context, path string) (*release.File, error) {
	state := stream.File(path)
	if !state.IsState() {
		return release.OpenAny(ctx, path)
	}
	r, err := state.SoFar(ctx)
	if err != nil {
		return nil, err
	}
	return &release.File{Result: r}, nil
}

// snapshotTask returns a task that reads the job's inputs as a series says.
func (j *Job) snapshotTask(m stream.Manifest, reading json.RawMessage, number int) (*Task, error) {
	step := &Job{Inputs: j.Inputs, Options: rows.Options{Progress: j.Progress, Frame: j.Frame}, InsecureSeed: m.InsecureSeed, array: j.array}
	if reading != nil {
		if err := json.Unmarshal(reading, &step.Options); err != nil {
			return nil, fmt.Errorf("the series was begun by another program: %w", err)
		}
	}
	step.Where = expr.Both(step.Where, j.Where)
	// A row that this step's filter cannot place would be in every step, and break the promise
	// of few steps. It counts in the first, unless its person may be in others besides.
	step.DropUnplaced = j.Where != "" && m.HasPromise() && (number > 1 || m.Unit.User != "" || m.Unit.Rows() > 1)
	step.User = m.Unit.User // even where a Go program began the series, and left no options
	for _, axis := range m.Domain.Axes() {
		step.By = append(step.By, Axis(axis.Spec()))
	}
	t := &Task{job: step}
	if step.ReadsArray() {
		t.input = &arrayInput{job: step}
	}
	_, err := t.histogramDomain()
	return t, err
}

// planSeries plans a whole series, from an array whose first axis is time. The job's axes,
// if any, label the others.
func (t *Task) planSeries(request *pipeline.Request) error {
	j := t.job
	if j.array == nil && !(&Job{Inputs: j.Inputs}).ReadsArray() {
		return usage.Errorf("a whole series is one .npy array, whose first axis is time; " +
			"for files of rows, use `dphist stream start` and `dphist stream next`")
	}
	shape, err := t.input.shape()
	if err != nil {
		return err
	}
	steps, shape := shape[0], shape[1:]
	single := len(shape) == 0 // a series of single counts has no other axis
	if single {
		shape = []int{1}
	}
	d, err := j.arrayDomain(shape)
	if err != nil {
		return err
	}
	axes := d.Axes()
	if single && len(j.By) == 0 {
		axes = nil
	}
	whole, err := stream.WithSteps(steps, axes...)
	if err != nil {
		return usage.Mark(err)
	}
	request.Unit.Counted = true
	request.NewPlan = func(m *meter.Meter, _ meter.Choice) (pipeline.Plan, error) {
		// The series divides the same budget on a meter of its own, which outlives a run.
		if _, err := m.WithoutDelta().Rest("the series").Reserve(); err != nil {
			return nil, err
		}
		plan, err := j.planStream(d, request.Budget, steps, "")
		return seriesPlan{plan, whole}, err
	}
	return nil
}

type seriesPlan struct {
	*stream.Plan
	whole *domain.Domain
}

func (p seriesPlan) Manifest() result.Manifest {
	m := p.Describe()
	m.Domain = p.whole
	return m
}

func (p seriesPlan) Memory() int64 {
	cells, _ := p.whole.Cells()
	return p.Plan.Memory() + 40*int64(cells)
}

func (seriesPlan) NewAccumulator(context.Context, pipeline.Pass) count.Accumulator { return nil }

func (p seriesPlan) Publish(ctx context.Context, _ *meter.Run, rows pipeline.Rows, pass pipeline.Pass) (result.Result, error) {
	counts, err := rows(ctx, pass)
	if err != nil {
		return nil, err
	}
	data, _, err := pipeline.DataOf(counts)
	if err != nil {
		return nil, err
	}
	r, _, err := p.Run(ctx, data.Counts)
	if err != nil {
		return nil, err
	}
	r.Domain = p.whole
	return r, nil
}
