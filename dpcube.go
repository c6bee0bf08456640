package dphist

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/dphist/dphist/internal/interval"
	"github.com/dphist/dphist/noise"
	"github.com/dphist/dphist/partition"
)

func init() {
	methods.Add(DPCube{}, "dpcube", "a kd-tree of the noisy cells, whose boxes are measured again; for clustered grids")
}

// DPCube spends the share Alpha on all cells, cuts the noisy cells into nearly
// uniform boxes, and spends the rest on each box's total (Xiao, Xiong, Fan and
// Goryczka 2012). It publishes those totals spread evenly, or with Estimate "both"
// the least-squares fit to the cells and the totals.
//
// Its intervals are those of the noisy cells, widened to hold the estimate.
type DPCube struct {
	Alpha    float64 `param:"alpha" default:"0.5" help:"the share of the budget for the cells"`
	Estimate string  `param:"estimate" default:"uniform" help:"uniform spreads each box's total evenly; both also fits the noisy cells"`
}

const (
	defaultCellShare = 0.5

	// A cut must gain leastGain + gainGrowth·ln(candidates) noise variances.
	leastGain  = 3
	gainGrowth = 0.25
)

// One row changes one cell by 1, and then one box by 1. So each stage has the L1
// sensitivity 1, and the boxes come from the first stage's noisy cells alone.
func (m DPCube) plan(t *task) (mechanism, error) {
	eps, err := t.epsilon()
	if err != nil {
		return nil, err
	}
	if m.Estimate != "" && m.Estimate != "uniform" && m.Estimate != "both" {
		return nil, fmt.Errorf("estimate is %q; it must be uniform or both", m.Estimate)
	}
	first, second, err := splitAt(eps, "alpha", cmp.Or(m.Alpha, defaultCellShare))
	if err != nil {
		return nil, err
	}
	cellLaw, err := newLaplace(1, first)
	if err != nil {
		return nil, err
	}
	boxLaw, err := newLaplace(1, second)
	return &cube{t.shape, cellLaw, boxLaw, &independent{interval.Sums{Noise: cellLaw.noise}}, m.Estimate == "both"}, err
}

type cube struct {
	shape           []int
	cellLaw, boxLaw *sampler
	cellErrors      *independent
	both            bool
}

func (m *cube) measure(ctx context.Context, x []int64, src *noise.Source, _ []float64) (measurement, error) {
	noisy := make([]float64, len(x))
	if err := src.AddFloat(ctx, noisy, x, m.cellLaw.Law); err != nil {
		return nil, err
	}
	leaves, err := m.boxes(ctx, noisy)
	if err != nil {
		return nil, err
	}
	sums, err := leaves.Sums(ctx, x)
	if err != nil {
		return nil, err
	}
	totals := make([]float64, len(sums))
	return cubeMeasurement{m, noisy, leaves, totals}, src.AddFloat(ctx, totals, sums, m.boxLaw.Law)
}

// boxes cuts for as long as a cut gains more than noise alone would. On flat
// counts a cut gains one variance on average, and the best of many only a few, as
// neighbouring cuts are alike. The bar is low because a needless cut costs one
// more noisy total, while a missed one leaves a bias.
func (m *cube) boxes(ctx context.Context, noisy []float64) (partition.Leaves, error) {
	variance := m.cellLaw.noise.Variance()
	return partition.KDTree(ctx, noisy, m.shape, func(gain float64, candidates int) bool {
		return gain > variance*(leastGain+float64(gainGrowth*math.Log(float64(candidates))))
	})
}

type cubeMeasurement struct {
	*cube
	cells  []float64
	leaves partition.Leaves
	totals []float64
}

func (m cubeMeasurement) estimate(ctx context.Context, r *Release) error {
	r.errors = newNoisyCells(m.cellErrors, m.shape, m.cells)
	values := make([]float64, len(m.totals))
	for b := range values {
		values[b] = float64(b)
	}
	if err := m.leaves.Fill(ctx, r.Counts, values); err != nil {
		return err
	}
	r.Bucket = make([]int32, len(r.Counts))
	for i, b := range r.Counts {
		r.Bucket[i] = int32(b)
	}
	if m.both {
		return m.fitBoth(ctx, r)
	}
	for b, box := range m.leaves.Boxes {
		values[b] = m.totals[b] / float64(box.Size(m.shape))
	}
	return m.leaves.Fill(ctx, r.Counts, values)
}

// fitBoth is weighted least squares. Where a box's total exceeds the sum of its n
// cells by d, each cell rises by d/(n + the total's variance over a cell's).
func (m cubeMeasurement) fitBoth(ctx context.Context, r *Release) error {
	rises := slices.Clone(m.totals)
	for i, b := range r.Bucket {
		rises[b] -= m.cells[i]
	}
	// At a huge ε the variances underflow to 0.
	ratio := m.boxLaw.noise.Variance() / max(m.cellLaw.noise.Variance(), math.SmallestNonzeroFloat64)
	for b, box := range m.leaves.Boxes {
		rises[b] /= float64(box.Size(m.shape)) + ratio
	}
	copy(r.Counts, m.cells)
	return m.leaves.Add(ctx, r.Counts, rises)
}
