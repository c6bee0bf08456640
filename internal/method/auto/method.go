package auto

import (
	"context"
	"encoding/json"
	"errors"
	"math"

	"github.com/dphist/dphist/domain"
	"github.com/dphist/dphist/internal/grid"
	"github.com/dphist/dphist/internal/interval"
	"github.com/dphist/dphist/internal/meter"
	"github.com/dphist/dphist/internal/method"
	"github.com/dphist/dphist/internal/result"
)

// Auto is the default method. It measures the cells, or for ranges nested blocks
// and the groups of hierarchies, and denoises them under a prior
// learned from the noisy counts. It has nothing to tune. Its noise is Laplace under an ε,
// Gaussian under a ρ, and whichever is less under an (ε, δ).
//
// Its counts are in hundredths, and never negative. They are biased, so its intervals
// come from the raw measurements, and are not centred on the counts.
type Auto struct{}

func (Auto) Plan(t *method.Task) (method.Mechanism, error) {
	p := newPlan(t, t.Meter)
	t.Memory += p.memory()
	return newMechanism(p, t.Meter)
}

// memory returns the most bytes that a release takes, apart from its true counts and its estimates.
func (p *plan) memory() int64 {
	n := int64(grid.Size(p.shape))
	if len(p.full) > 1 || p.thin != nil {
		return 56 * n
	}
	// A cell has a noisy count, a bin and up to two classes. The rest is for the sums over blocks.
	bytes := 14 * n
	if len(varying(p.shape)) >= ways { // the mixture, the merged table and its margins
		merged := divided(p.shape, mergedSide(p.shape, p.ordered, math.Inf(1)))
		bytes += 128*min(n, 16*mostTerms) + 16*int64(grid.Size(merged)*termsIn(merged, 2))
	}
	return bytes
}

// PrefersGaussian reports whether a meter buys less Gaussian noise than Laplace noise, on
// the task's workload. It spends nothing.
func (Auto) PrefersGaussian(t *method.Task, m *meter.Meter) bool {
	if m.IsConcentrated() || !m.HasDelta() {
		return m.IsConcentrated()
	}
	concentrated := m.Trial().Concentrated()
	if concentrated.Err() != nil {
		return false
	}
	gaussian, laplace := newPlan(t, concentrated).forecast(), newPlan(t, m).forecast()
	if t.Workload == result.Ranges {
		return gaussian.Range < laplace.Range
	}
	return gaussian.Cell < laplace.Cell
}

func newPlan(t *method.Task, m *meter.Meter) *plan {
	p := &plan{shape: t.Shape, ordered: t.Ordered(), ranges: t.Workload == result.Ranges}
	for _, axis := range t.Domain.Axes() {
		p.groups = append(p.groups, groupEnds(axis.Len(), axis.Bins().Groups()))
	}
	if m.IsConcentrated() {
		perRow := float64(m.Unit().Rows()) / (2 * m.Rho())
		p.blockVariance, p.cellVariance = perRow*float64(m.Unit().Rows()), perRow*float64(m.Unit().RowsPerCell())
	} else {
		p.epsilon = toFloat(m.RowEpsilon())
	}
	p.chooseLayouts()
	return p
}

func (c *mechanism) Measure(ctx context.Context, run *meter.Run, x []int64, _ []float64) (method.Measurement, error) {
	raw, err := c.measure(ctx, run, x)
	return measured{c.plan, raw}, err
}

func (c *mechanism) Forecast(*method.Task) method.Forecast { return c.plan.forecast() }

// forecast gives the errors of the full layout, were all blocks to split.
func (p *plan) forecast() method.Forecast {
	p = new(*p)
	if p.thin != nil {
		p.epsilon *= 1 - float64(probeShare)/wholeShare
	}
	var precision, noise float64
	for _, s := range p.full { // each level measures the total
		noise = p.variance(s)
		precision += 1 / (float64(grid.Size(s.blocks(p.shape).Coarse)) * noise)
	}
	f := method.Forecast{Cell: math.Sqrt(noise), Total: math.Sqrt(1 / precision), BeforeDenoising: true}
	if noise > 0 { // at a huge ε it underflows
		f.Range = math.Sqrt(p.rangeVariance(p.full))
	}
	return f
}

type measured struct {
	plan *plan
	raw  *measurements
}

func (m measured) Estimate(ctx context.Context, e *method.Estimate) (err error) {
	e.Errors = newErrors(m.raw, interval.Level)
	e.Finite, err = m.plan.estimate(ctx, e.Counts, m.raw)
	return err
}

// Kind is the stored kind of the errors of [Auto].
const Kind = "auto"

// errorModel gives the intervals of the raw measurements.
type errorModel struct {
	raw *measurements
	intervalSource
}

type intervalSource interface {
	method.NoisySums
	SumInterval(region domain.Region, estimate float64) (low, high float64)
	CellIntervals(low, high, estimates []float64, from int)
}

func newErrors(raw *measurements, confidence float64) errorModel {
	if len(raw.levels) > 1 {
		return errorModel{raw, newIntervals(raw, confidence)}
	}
	cells := raw.levels[0]
	return errorModel{raw, method.NewNoisyCells(method.NewIndependent(cells.at(confidence)), raw.shape, cells.noisy)}
}

// At shares the running sums that queries have built.
func (m errorModel) At(confidence float64) method.ErrorModel {
	if iv, ok := m.intervalSource.(*intervals); ok {
		other := newIntervals(m.raw, confidence)
		other.index = iv.index
		return errorModel{m.raw, other}
	}
	return errorModel{m.raw, m.intervalSource.(*method.NoisyCells).At(confidence).(intervalSource)}
}

type storedLayout struct {
	Levels []storedLevel `json:"levels"`
}

func (m errorModel) Store() (kind string, public any, arrays map[string][]float64) {
	levels, arrays := m.raw.store()
	return Kind, storedLayout{levels}, arrays
}

// RestoreErrors is the [method.Restorer] of [Kind].
func RestoreErrors(d *domain.Domain, public json.RawMessage, array func(string) []float64) (method.ErrorModel, error) {
	var layout storedLayout
	_, tooLarge := d.Cells()
	if err := errors.Join(tooLarge, json.Unmarshal(public, &layout)); err != nil {
		return nil, err
	}
	raw, err := restore(d.Shape(), layout.Levels, array)
	if err != nil {
		return nil, err
	}
	return newErrors(raw, interval.Level), nil
}
