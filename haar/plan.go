package haar

import (
	"context"
	"fmt"
	"slices"

	"github.com/dphist/dphist/internal/grid"
)

// maxCoefficients keeps sizes clear of overflow; no memory holds so many.
const maxCoefficients = 1 << 40

// A Plan transforms row-major arrays of one shape along some of their axes, each
// padded with zeros to a power of two. It is cheap to make and safe to share.
//
// The coefficients form a row-major array of the padded shape. That is the only
// large array needed beside the cells: there is no padded copy, and axes after
// the first are transformed in place, by way of one strip of columns a thread.
type Plan struct {
	shape, padded []int
	axes          []int // those transformed and longer than 1, innermost first
}

// NewPlan returns the plan that transforms each axis a for which along[a] is set.
func NewPlan(shape []int, along []bool) (*Plan, error) {
	if len(along) != len(shape) {
		return nil, fmt.Errorf("haar: the shape has %d axes, but along has %d", len(shape), len(along))
	}
	p := &Plan{shape: slices.Clone(shape), padded: slices.Clone(shape)}
	size := 1
	for a, n := range slices.Backward(shape) {
		if n < 1 {
			return nil, fmt.Errorf("haar: axis %d has length %d; it must be at least 1", a, n)
		}
		if along[a] && n > 1 {
			p.axes = append(p.axes, a)
			p.padded[a] = 1 << Levels(n)
		}
		if n > maxCoefficients || p.padded[a] > maxCoefficients/size {
			return nil, fmt.Errorf("haar: the shape %v pads to more than 2^40 coefficients; transform fewer axes", shape)
		}
		size *= p.padded[a]
	}
	return p, nil
}

// Len returns the number of coefficients.
func (p *Plan) Len() int { return grid.Size(p.padded) }

// Forward sets coef, of length [Plan.Len], to the transform of cells, which it
// leaves as they are. The two must not overlap.
func (p *Plan) Forward(ctx context.Context, coef, cells []int64) error {
	if err := p.check(len(coef), len(cells)); err != nil {
		return err
	}
	if len(p.axes) == 0 {
		copy(coef, cells)
	}
	for _, axis := range p.axes {
		if err := runPass(ctx, p, axis, coef, cells, forwards); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// Inverse sets cells to the array whose transform is coef, less its padding.
// It overwrites coef, and the two must not overlap.
func (p *Plan) Inverse(ctx context.Context, cells, coef []float64) error {
	if err := p.check(len(coef), len(cells)); err != nil {
		return err
	}
	if len(p.axes) == 0 {
		copy(cells, coef)
	}
	for _, axis := range slices.Backward(p.axes) {
		if err := runPass(ctx, p, axis, coef, cells, inverses); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (p *Plan) check(coef, cells int) error {
	if coef != p.Len() || cells != grid.Size(p.shape) {
		return fmt.Errorf("haar: the shape %v has %d cells and %d coefficients, not %d and %d",
			p.shape, grid.Size(p.shape), p.Len(), cells, coef)
	}
	return nil
}

// unpadded turns an index into the padded axes before axis into one that counts
// no padding. It reports false for an index that lies in the padding.
func (p *Plan) unpadded(axis, index int) (int, bool) {
	at, stride := 0, 1
	for a := axis - 1; a > 0; a-- {
		i := index % p.padded[a]
		if i >= p.shape[a] {
			return 0, false
		}
		at, stride, index = at+i*stride, stride*p.shape[a], index/p.padded[a]
	}
	return at + index*stride, axis == 0 || index < p.shape[0]
}
