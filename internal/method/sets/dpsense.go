// Package sets has the methods for people who are each in any number of cells.
package sets

import (
	"context"
	"fmt"
	"math"
	"strconv"

	"github.com/dphist/dphist/internal/meter"
	"github.com/dphist/dphist/internal/method"
	"gonum.org/v1/gonum/floats"
)

// DPSense counts the people in each cell, where a person may be in any number of
// cells (Day and Li 2015). It privately picks a bound θ, spreads a weight of at most
// θ over each person's cells, and adds Laplace noise to match. The counts are too low
// where people have more cells than θ, so there are no intervals.
//
// Give it each person's cells. From plain counts it has no bound to choose.
type DPSense struct {
	MaxItems int `param:"max-items" default:"the number of cells" help:"the greatest bound that may be chosen"`
}

// DPSenseS is [DPSense] that also measures how much the bound has cut, and scales the
// counts up to match, by a factor from 1 to 2.
type DPSenseS DPSense

const (
	weightUnit = 1 << 16 // G: weights are multiples of 1/G

	// The loss counts a person's cells up to lossReach·θ.
	lossReach = 3
	// Below this many cells, the noise on the loss would outweigh that on all the
	// counts. It is then measured only where a limit has stopped the search.
	leastScaledCells = 100
)

func (s DPSense) Plan(t *method.Task) (method.Mechanism, error)  { return s.plan(t, false) }
func (s DPSenseS) Plan(t *method.Task) (method.Mechanism, error) { return DPSense(s).plan(t, true) }

// A Mechanism is that of both methods.
type Mechanism struct {
	scaled bool
	most   int64 // the greatest θ
	search *meter.Search
	counts *meter.Reserve // their sensitivity waits for θ
}

func (s DPSense) plan(t *method.Task, scaled bool) (_ method.Mechanism, err error) {
	if s.MaxItems < 0 {
		return nil, fmt.Errorf("max-items is %d; it must be at least 1", s.MaxItems)
	}
	t.NeedPerCell(8)
	m, values := &Mechanism{scaled: scaled}, t.Cells
	if scaled && t.Cells >= leastScaledCells {
		values += values / 2 // scaling makes up for some of the loss, so a lower bound pays
	}
	if m.search, err = t.Meter.Search("the bound on a person's cells", values); err != nil {
		return nil, err
	}
	m.most = int64(t.Cells)
	widest := int64(min(t.Meter.Epsilon()*0x1p48/weightUnit, meter.MaxBound)) // well within any law's range
	for _, limit := range []int64{int64(s.MaxItems), t.Meter.Unit().MaxCells, max(widest, 1)} {
		if limit > 0 {
			m.most = min(m.most, limit)
		}
	}
	if m.counts, err = t.Meter.Rest(method.Counts).Reserve(); err != nil {
		return nil, err
	}
	_, err = m.counts.Trial().Laplace(plainSensitivity(t.Meter.Unit()))
	return m, err
}

// plainSensitivity is that of G times the counts. Where people have no bound, plain counts
// are of people with one cell each.
func plainSensitivity(u meter.Unit) meter.Sensitivity {
	return meter.PerPerson(weightUnit * max(u.Rows(), 1))
}

func (m *Mechanism) Measure(ctx context.Context, run *meter.Run, x []int64, cells []float64) (method.Measurement, error) {
	share, err := m.counts.Open(run)
	if err != nil {
		return nil, err
	}
	law, err := share.Laplace(plainSensitivity(share.Unit()))
	if err != nil {
		return nil, err
	}
	weights := make([]int64, len(x))
	weigh(weights, x, nil, 1)
	return weighed{bound: 1}, law.AddFloat(ctx, run, cells, weights)
}

// MeasureSets is Measure where x counts these people, none of whom has a cell twice.
// The weights of one person add up to at most θ, which is Gθ in whole units.
func (m *Mechanism) MeasureSets(ctx context.Context, run *meter.Run, x []int64, people [][]int32, cells []float64) (method.Measurement, error) {
	sizes := countSizes(people)
	chosen, err := m.search.Choose(ctx, run, sizes.over, m.most)
	if err != nil {
		return nil, err
	}
	bound := chosen.Bound
	share, err := m.counts.Open(run)
	if err != nil {
		return nil, err
	}
	measured, n := weighed{bound: bound}, int64(len(x))
	if m.scaled && (n >= leastScaledCells || bound == m.most && bound < n) {
		thousandths := min(max(16_000/n, 20), 100)
		measured.loss, err = measureLoss(ctx, run, share.Take("their factor", thousandths, 1000), sizes, bound)
		if err != nil {
			return nil, err
		}
	}
	law, err := share.Laplace(meter.PerPerson(weightUnit * bound))
	if err != nil {
		return nil, err
	}
	weights := make([]int64, len(x))
	weigh(weights, x, people, bound)
	return measured, law.AddFloat(ctx, run, cells, weights)
}

// measureLoss returns a noisy count of the cells that people have beyond the bound.
func measureLoss(ctx context.Context, run *meter.Run, share *meter.Meter, s sizes, bound int64) (float64, error) {
	law, err := share.Laplace(meter.PerPerson((lossReach - 1) * bound))
	if err != nil {
		return 0, err
	}
	loss := []int64{s.loss(bound)}
	err = law.Add(ctx, run, loss, loss)
	return float64(loss[0]), err
}

// weighed is the measurement of cells that hold G times their noisy weights.
type weighed struct {
	bound int64
	loss  float64
}

func (m weighed) Estimate(ctx context.Context, e *method.Estimate) error {
	factor := 1.0
	if kept := floats.Sum(e.Counts) / weightUnit; m.loss > 0 && kept > 0 {
		factor = math.Round(1000*min(1+m.loss/kept, 2)) / 1000
	}
	floats.Scale(factor/weightUnit, e.Counts)
	e.Chosen = map[string]string{"bound": strconv.FormatInt(m.bound, 10), "factor": strconv.FormatFloat(factor, 'f', -1, 64)}
	return method.RoundCounts(ctx, e.Counts)
}
