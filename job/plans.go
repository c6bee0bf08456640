package job

import (
	"cmp"
	"context"
	"errors"

	"github.com/dphist/dphist/domain"
	"github.com/dphist/dphist/internal/bound"
	"github.com/dphist/dphist/internal/constraint/dense"
	"github.com/dphist/dphist/internal/count"
	"github.com/dphist/dphist/internal/histogram"
	"github.com/dphist/dphist/internal/marginal"
	"github.com/dphist/dphist/internal/meter"
	"github.com/dphist/dphist/internal/method"
	"github.com/dphist/dphist/internal/pipeline"
	"github.com/dphist/dphist/internal/result"
	"github.com/dphist/dphist/internal/statistic"
	"github.com/dphist/dphist/internal/tabulate"
	"github.com/dphist/dphist/internal/usage"
)

// This file fits each kind of plan to the pipeline.

// unit returns who the job protects.
func (j *Job) unit() meter.Unit {
	return pipeline.Protect(j.User, j.Count != "" || j.ReadsArray(), j.Limits)
}

// localRows is the rows that this machine reads.
type localRows struct{ *tabulate.Table }

func (l localRows) Accumulate(ctx context.Context, pass pipeline.Pass, newAccumulator func() count.Accumulator) (count.Accumulator, bound.Loss, error) {
	return l.Table.Accumulate(ctx, pass.Limits, newAccumulator)
}

func (t *Task) planHistogram(request *pipeline.Request) error {
	j := t.job
	d, err := t.histogramDomain()
	if err != nil {
		return err
	}
	chosen, err := j.histogramMethod()
	if err != nil {
		return usage.Mark(err)
	}
	if histogram.TakesSets(chosen) && j.User != "" {
		if j.MaxRows != 0 || j.MaxCells != 0 {
			return usage.Errorf("%s chooses its own bound and counts people, so it takes no --max-rows or --max-cells", j.Method)
		}
		request.Unit, request.OwnBound = meter.Unit{User: j.User}, true
	}
	options := histogram.Options{Workload: j.Workload, Integer: j.Integer, Confidence: j.Confidence}
	if err := t.constrain(d, &options); err != nil {
		return err
	}
	request.NewPlan = func(m *meter.Meter, _ meter.Choice) (pipeline.Plan, error) {
		plan, err := histogram.NewPlan(d, m, chosen, options)
		return histogramPlan{plan, t}, err
	}
	if !j.Statistics.Any() {
		return nil
	}
	request.NewPlan = func(m *meter.Meter, bound meter.Choice) (pipeline.Plan, error) {
		statistics := j.Statistics
		if bound.Bound > 0 {
			statistics = statistics.Under(bound)
		}
		plan, err := statistic.NewPlan(d, m, statistics, chosen, options)
		return statisticsPlan{plan, t}, err
	}
	return nil
}

// constrain gives a histogram the job's constraints, if it has any.
func (t *Task) constrain(d *domain.Domain, options *histogram.Options) error {
	j := t.job
	switch {
	case len(j.Constraints.Impossible)+len(j.Constraints.Known) == 0:
		return nil
	case j.Statistics.Any():
		return usage.Errorf("--impossible and --known are for plain counts, and do not go with --sum, --mean, --quantile or --weight")
	case d.IsOpen():
		return usage.Errorf("--impossible and --known need the labels of every axis to be declared")
	}
	if _, err := d.Cells(); err != nil {
		return usage.Mark(err)
	}
	set, err := j.Constraints.Load(d)
	if err != nil {
		return err
	}
	constraints, err := dense.New(d, set)
	if t.input == nil {
		t.reading.Shape, t.reading.Place = d.Shape(), constraints.Place(len(t.side))
	}
	options.Constraints = constraints
	return err
}

func (t *Task) histogramDomain() (*domain.Domain, error) {
	if t.input == nil {
		return t.readRows()
	}
	shape, err := t.input.shape()
	if err != nil {
		return nil, err
	}
	return t.job.arrayDomain(shape)
}

// histogramMethod returns nil for the default.
func (j *Job) histogramMethod() (method.Method, error) {
	switch {
	case j.Method != "":
		return histogram.ParseMethod(j.Method, j.Params)
	case len(j.Params) > 0:
		return nil, errors.New("the default method takes no --param; name the --method that it is for")
	}
	return nil, nil
}

type histogramPlan struct {
	*histogram.Plan
	task *Task
}

func (p histogramPlan) Memory() int64 {
	if p.task.input != nil {
		return p.PublishMemory() + p.task.input.memory()
	}
	return p.Plan.Memory()
}

func (p histogramPlan) NewAccumulator(context.Context, pipeline.Pass) count.Accumulator {
	return p.Plan.NewAccumulator(p.task.side, p.task.reading.Tally)
}

func (p histogramPlan) Publish(ctx context.Context, run *meter.Run, rows pipeline.Rows, pass pipeline.Pass) (result.Result, error) {
	counts, err := rows(ctx, pass)
	if err != nil {
		return nil, err
	}
	data, estimates, err := pipeline.DataOf(counts)
	if err != nil {
		return nil, err
	}
	return p.PublishData(ctx, run, estimates, data)
}

type statisticsPlan struct {
	*statistic.Plan
	task *Task
}

func (p statisticsPlan) NewAccumulator(_ context.Context, pass pipeline.Pass) count.Accumulator {
	if pass.Limits.MaxRows != count.MaxCount {
		return p.NewBoundedAccumulator(p.task.side, p.task.reading.Tally)
	}
	return p.Plan.NewAccumulator(p.task.side, p.task.reading.Tally)
}

func (p statisticsPlan) Publish(ctx context.Context, run *meter.Run, rows pipeline.Rows, pass pipeline.Pass) (result.Result, error) {
	sums, err := rows(ctx, pass)
	if err != nil {
		return nil, err
	}
	all := sums
	if p.TakesAllRows() {
		pass.Limits.MaxRows = count.MaxCount
		if all, err = rows(ctx, pass); err != nil {
			return nil, err
		}
	}
	return p.PublishWithAll(ctx, run, sums, all)
}

func (t *Task) planMarginals(ctx context.Context, request *pipeline.Request) error {
	j := t.job
	d, err := t.readRows()
	switch {
	case err != nil:
		return err
	case d.IsOpen():
		return usage.Mark(domain.ErrOpen)
	case t.input != nil:
		return usage.Errorf("marginal tables are made from rows; for an array of counts, use `dphist release` and then `dphist query --table`")
	}
	if j.Distinct && !j.Bounded() {
		return usage.Errorf("marginal tables add up to one total, so they cannot count a person once in each cell that they were in. " +
			"For that, use `dphist release` with --distinct for each table. " +
			"To count each person once in all, under one of their combinations of the axes, add --max-cells 1")
	}
	chosen, err := marginal.ParseMethod(cmp.Or(j.Method, "auto"), j.Params)
	if err != nil {
		return usage.Mark(err)
	}
	options := marginal.Options{Integer: j.Integer, Confidence: j.Confidence}
	if options.Constraints, err = j.Constraints.Load(d); err != nil {
		return err
	}
	workload := marginal.Workload{Ways: j.Ways}
	for _, table := range j.Tables {
		workload.Tables = append(workload.Tables, marginal.Table(table))
	}
	request.NewPlan = func(m *meter.Meter, _ meter.Choice) (pipeline.Plan, error) {
		plan, err := marginal.NewPlan(ctx, d, workload, m, chosen, options)
		return marginalsPlan{plan, t}, err
	}
	return nil
}

type marginalsPlan struct {
	*marginal.Plan
	task *Task
}

func (p marginalsPlan) NewAccumulator(ctx context.Context, _ pipeline.Pass) count.Accumulator {
	return p.Plan.NewAccumulator(ctx, p.task.side)
}

func (p marginalsPlan) Publish(ctx context.Context, run *meter.Run, rows pipeline.Rows, pass pipeline.Pass) (result.Result, error) {
	counts, err := rows(ctx, pass)
	if err != nil {
		return nil, err
	}
	return p.PublishCounted(ctx, run, counts)
}
