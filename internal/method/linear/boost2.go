package linear

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/dphist/dphist/domain"
	"github.com/dphist/dphist/internal/grid"
	"github.com/dphist/dphist/internal/meter"
	"github.com/dphist/dphist/internal/method"
	"github.com/dphist/dphist/internal/method/cells"
	"github.com/dphist/dphist/internal/result"
	"github.com/dphist/dphist/internal/tree"
)

// Boost2 measures nested blocks of cells, and reconciles them by least squares
// (Hay, Rastogi, Miklau and Suciu 2010). Its counts are unbiased, and its long
// sums are far more accurate than those of Laplace.
//
// Blocks follow a hierarchy axis's own groups, and merge neighbours on an ordered
// axis. They never merge plain categories.
type Boost2 struct {
	Fanout int `param:"fanout" default:"the best for ranges" help:"children of a node along each ordered axis"`
}

func (b Boost2) Plan(t *method.Task) (method.Mechanism, error) {
	if b.Fanout < 0 || b.Fanout == 1 {
		return nil, errors.New("the fanout must be at least 2")
	}
	t.Workload = result.Ranges
	t.NeedPerCell(16)
	return PlanTree(t.Meter.Rest(method.Counts), t.Shape, b.cuts(t))
}

// PlanTree spends a meter on the cells, and on the levels of blocks above them. The levels
// get equal shares, and a row changes one node of each by 1.
func PlanTree(m *meter.Meter, shape []int, cuts [][]grid.Cut) (method.Mechanism, error) {
	law, err := m.Repeat(len(cuts) + 1).Laplace(meter.PerRow(1))
	if err != nil || len(cuts) == 0 {
		return cells.New(law, err)
	}
	errs, err := newTreeErrors(shape, treeLayout{cuts, storedNoise{law.Noise, true}})
	return treeMechanism{law, errs}, err
}

// cuts lays out the levels above the cells, from the domain alone.
func (b Boost2) cuts(t *method.Task) [][]grid.Cut {
	ordered, own := t.Ordered(), 0
	for _, axis := range t.Domain.Axes() {
		own = max(own, len(axis.Bins().Groups()))
	}
	fanouts, levels := tree.Best(t.Shape, ordered)
	switch {
	case b.Fanout > 0:
		levels = 0
		for axis, n := range t.Shape {
			fanouts[axis] = 1
			if ordered[axis] {
				fanouts[axis], levels = b.Fanout, max(levels, tree.Height(n, b.Fanout))
			}
		}
	case own > levels:
		fanouts = tree.Fanouts(t.Shape, ordered, own)
	}
	cuts := tree.Regular(t.Shape, fanouts, max(levels, own))
	for i, axis := range t.Domain.Axes() {
		for l, ends := range axis.Bins().Groups() {
			cuts[l][i] = grid.Cut{Ends: ends}
		}
	}
	return cuts
}

type treeMechanism struct {
	law *meter.Noise
	*treeErrors
}

func (m treeMechanism) Measure(ctx context.Context, run *meter.Run, x []int64, cells []float64) (method.Measurement, error) {
	noisy := [][]float64{cells}
	err := m.law.AddFloat(ctx, run, cells, x)
	for _, level := range m.tree.Levels {
		if err == nil {
			x, err = grid.Sum(ctx, level, x)
		}
		if err == nil {
			noisy = append(noisy, make([]float64, len(x)))
			err = m.law.AddFloat(ctx, run, noisy[len(noisy)-1], x)
		}
	}
	return treeMeasurement{noisy, m.treeErrors}, err
}

type treeMeasurement struct {
	levels [][]float64
	errors *treeErrors
}

func (m treeMeasurement) Estimate(ctx context.Context, e *method.Estimate) error {
	e.Errors = m.errors
	if err := m.errors.tree.Reconcile(ctx, m.levels); err != nil {
		return err
	}
	return method.RoundCounts(ctx, e.Counts)
}

// treeErrors is the error of a reconciled tree.
type treeErrors struct {
	weighted
	layout treeLayout
	tree   *tree.Tree
}

// TreeKind is the stored kind of the errors of [Boost2].
const TreeKind = "tree"

type treeLayout struct {
	Cuts [][]grid.Cut `json:"cuts"`
	storedNoise
}

func newTreeErrors(shape []int, layout treeLayout) (*treeErrors, error) {
	t, err := tree.New(shape, layout.Cuts)
	return &treeErrors{newWeighted(t, layout.storedNoise), layout, t}, err
}

func (m *treeErrors) Store() (kind string, public any, arrays map[string][]float64) {
	return TreeKind, m.layout, nil
}

func (m *treeErrors) At(confidence float64) method.ErrorModel {
	return &treeErrors{m.at(confidence), m.layout, m.tree}
}

// RestoreTree is the [method.Restorer] of [TreeKind].
func RestoreTree(d *domain.Domain, public json.RawMessage, _ func(string) []float64) (method.ErrorModel, error) {
	var layout treeLayout
	if err := json.Unmarshal(public, &layout); err != nil {
		return nil, err
	}
	return newTreeErrors(d.Shape(), layout)
}
