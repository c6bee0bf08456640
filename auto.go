package dphist

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/dphist/dphist/domain"
	"github.com/dphist/dphist/internal/auto"
	"github.com/dphist/dphist/internal/interval"
	"github.com/dphist/dphist/internal/summed"
	"github.com/dphist/dphist/noise"
	"github.com/dphist/dphist/threads"
)

func init() {
	methods.Add(Auto{}, "auto", "noisy cells or nested sums, denoised under a prior learned from them; the default")
	restorers[autoKind] = restoreAuto
}

// Auto is the default method. It measures the cells, or for [Ranges] nested blocks
// that stop splitting where counts are small, and denoises them under a prior
// learned from the noisy counts. It has nothing to tune.
//
// Its counts are in hundredths, and never negative. They are biased, so its intervals
// come from the raw measurements, and are not centred on the counts.
type Auto struct{}

// The proof that the measurements cost ε is beside [auto.Plan.Measure].
func (Auto) plan(t *task) (mechanism, error) {
	eps, err := t.epsilon()
	if err != nil {
		return nil, err
	}
	plan := auto.NewPlan(t.shape, t.ordered(), t.workload == Ranges, eps)
	return autoMechanism{plan, t.shape}, plan.Check()
}

type autoMechanism struct {
	plan  *auto.Plan
	shape []int
}

func (m autoMechanism) measure(ctx context.Context, x []int64, src *noise.Source, _ []float64) (measurement, error) {
	raw, err := m.plan.Measure(ctx, src, x)
	return autoMeasurement{m, raw}, err
}

type autoMeasurement struct {
	autoMechanism
	raw *auto.Measurements
}

func (m autoMeasurement) estimate(ctx context.Context, r *Release) error {
	r.errors = newAutoErrors(m.shape, m.raw)
	if err := m.plan.Estimate(ctx, r.Counts, m.raw); err != nil {
		return err
	}
	return threads.For(ctx, len(r.Counts), 64<<10, func(lo, hi int) { toHundredths(r.Counts[lo:hi]) })
}

// toHundredths drops digits that mean nothing. It rounds the running sum, so that
// many small counts keep their total, and whole counts stay as they are.
func toHundredths(counts []float64) {
	var sum, shown float64
	for i, count := range counts {
		if count >= 1<<46 { // it has no digits to drop, and 100 times it would be rounded
			continue
		}
		units := nearestWhole(count)
		sum += float64(100 * (count - units))
		rounded := nearestWhole(sum)
		counts[i], shown = (float64(100*units)+rounded-shown)/100, rounded
	}
}

// nearestWhole is math.RoundToEven below 2⁵¹, and several times as fast in a loop.
func nearestWhole(x float64) float64 { return float64(x+0x1.8p52) - 0x1.8p52 }

// autoErrors gives the intervals of the raw measurements.
type autoErrors struct {
	raw *auto.Measurements
	// cells gives the raw intervals of the cells from this one on.
	cells func(low, high []float64, from int)
	sum   func(domain.Region) (low, high float64)
}

const autoKind = "auto"

func newAutoErrors(shape []int, raw *auto.Measurements) *autoErrors {
	cells, scale := raw.Flat()
	if cells == nil {
		nested := auto.NewIntervals(raw)
		return &autoErrors{raw, nested.Cells, nested.Sum}
	}
	flat := &independent{interval.Sums{Noise: interval.Noise{Scale: scale}}}
	sums := summed.New(cells, shape)
	return &autoErrors{
		raw:   raw,
		cells: func(low, high []float64, from int) { flat.cellIntervals(low, high, cells[from:from+len(low)], from) },
		sum: func(region domain.Region) (low, high float64) {
			return flat.sumInterval(region, sums.Sum(region))
		},
	}
}

// holding cuts an interval off at zero, and stretches it to hold the estimate.
func holding(estimate, low, high float64) (float64, float64) {
	return min(max(low, 0), estimate), max(high, estimate)
}

func holdAll(low, high, estimates []float64) {
	low, high = low[:len(estimates)], high[:len(estimates)]
	for i, estimate := range estimates {
		low[i], high[i] = holding(estimate, low[i], high[i])
	}
}

func (m *autoErrors) sumInterval(region domain.Region, estimate float64) (low, high float64) {
	low, high = m.sum(region)
	return holding(estimate, low, high)
}

func (m *autoErrors) cellIntervals(low, high, estimates []float64, from int) {
	m.cells(low, high, from)
	holdAll(low, high, estimates)
}

type autoLayout struct {
	Levels []auto.StoredLevel `json:"levels"`
}

func (m *autoErrors) store() (kind string, public any, arrays map[string][]float64) {
	levels, arrays := m.raw.Store()
	return autoKind, autoLayout{levels}, arrays
}

func restoreAuto(d *domain.Domain, public json.RawMessage, arrays map[string][]float64) (errorModel, error) {
	var layout autoLayout
	_, tooLarge := d.Cells()
	if err := errors.Join(tooLarge, json.Unmarshal(public, &layout)); err != nil {
		return nil, err
	}
	raw, err := auto.Restore(d.Shape(), layout.Levels, arrays)
	if err != nil {
		return nil, err
	}
	return newAutoErrors(d.Shape(), raw), nil
}
