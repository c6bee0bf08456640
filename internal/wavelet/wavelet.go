// Package wavelet estimates cells from their noisy Haar coefficients by least
// squares, knowing that the padding is empty, and gives the variance of any sum.
//
// The transform is a product over the axes, and so are its least-squares inverse
// and the covariance of two boxes. Variances are in units of one coefficient's.
package wavelet

import (
	"cmp"
	"context"
	"math/bits"
	"slices"

	"github.com/dphist/dphist/domain"
	"github.com/dphist/dphist/haar"
	"github.com/dphist/dphist/threads"
)

// maxGrowth is the most coefficients that padding may make of each cell.
const maxGrowth = 4

// Worthwhile returns the ordered axes whose transform lowers the variance of a
// random range, after paying for its sensitivity. That takes some 500 cells.
// Where the padding would grow too large, the longest axes come first.
func Worthwhile(shape []int, ordered []bool) []bool {
	var candidates []int
	for i := range shape {
		if ordered[i] {
			candidates = append(candidates, i)
		}
	}
	slices.SortStableFunc(candidates, func(i, j int) int { return cmp.Compare(shape[j], shape[i]) })
	along, growth := make([]bool, len(shape)), 1.0
	for _, i := range candidates {
		a, n, cost := newAxis(shape[i]), float64(shape[i]), float64(1+haar.Levels(shape[i]))
		grown := growth * float64(a.padded) / n
		if n > 1 && grown <= maxGrowth && cost*cost*a.rangeVariance() < (n+2)/3 {
			along[i], growth = true, grown
		}
	}
	return along
}

// A Basis is the Haar transform of one shape along some of its axes. It is safe to share.
type Basis struct {
	plan          *haar.Plan
	shape         []int
	axes          []*axis // nil where the axis is left as it is
	cellVariances [][]float64
}

// New returns the basis that transforms each axis a for which along[a] is set.
func New(shape []int, along []bool) (*Basis, error) {
	plan, err := haar.NewPlan(shape, along)
	if err != nil {
		return nil, err
	}
	b := &Basis{plan, shape, make([]*axis, len(shape)), make([][]float64, len(shape))}
	for i, n := range shape {
		if along[i] {
			b.axes[i] = newAxis(n)
			b.cellVariances[i] = b.axes[i].cellVariances()
		}
	}
	return b, nil
}

// Len returns the number of coefficients.
func (b *Basis) Len() int { return b.plan.Len() }

// Sensitivity returns how far one row moves the coefficients, in the L1 norm.
// Along one axis, a change of 1 becomes a change of 1 in the total, and in one
// node of each level. The next axis does the same to each of those.
func (b *Basis) Sensitivity() int64 {
	product := int64(1)
	for _, a := range b.axes {
		if a != nil {
			product *= int64(1 + haar.Levels(a.n))
		}
	}
	return product
}

// Forward sets coef to the exact coefficients of cells.
func (b *Basis) Forward(ctx context.Context, coef, cells []int64) error {
	return b.plan.Forward(ctx, coef, cells)
}

// Estimate sets cells to those whose coefficients are nearest to coef, which it overwrites.
func (b *Basis) Estimate(ctx context.Context, cells, coef []float64) error {
	stride := len(coef)
	for i, a := range b.axes {
		if a == nil {
			stride /= b.shape[i]
			continue
		}
		stride /= a.padded
		if a.n == a.padded {
			continue
		}
		err := threads.For(ctx, len(coef)/a.padded, 1024, func(lo, hi int) {
			for line := lo; line < hi; line++ {
				a.projectSpine(coef[line/stride*stride*a.padded+line%stride:], stride)
			}
		})
		if err != nil {
			return err
		}
	}
	return b.plan.Inverse(ctx, cells, coef)
}

// CellVariances sets dst to the variances of the estimates of the cells from this one on.
func (b *Basis) CellVariances(dst []float64, from int) {
	last := len(b.shape) - 1
	for n := b.shape[last]; len(dst) > 0; {
		outer, start := 1.0, from%n
		for i, rest := last-1, from/n; i >= 0; i-- {
			outer, rest = outer*b.alongAxis(i, rest%b.shape[i]), rest/b.shape[i]
		}
		row := dst[:min(len(dst), n-start)]
		for i := range row {
			row[i] = outer * b.alongAxis(last, start+i)
		}
		dst, from = dst[len(row):], from+len(row)
	}
}

// alongAxis returns one axis's factor in the variance of a cell.
func (b *Basis) alongAxis(axis, index int) float64 {
	if b.axes[axis] == nil {
		return 1
	}
	// An index first differs from the length in the bit that stands for its block.
	return b.cellVariances[axis][bits.Len(uint(index^b.shape[axis]))]
}

// Variance returns the variance of the sum of the estimates in a region. It
// takes time in the square of the number of boxes, whatever their size.
func (b *Basis) Variance(region domain.Region) (variance float64) {
	if len(region) == 1 && !slices.ContainsFunc(region[0], func(runs []domain.Run) bool { return len(runs) > 1 }) {
		return b.rangeVariance(region[0])
	}
	axes, terms, weights := len(b.axes), make([]term, 0, 128), make([][]term, 0, 8)
	for i, box := range region {
		for k, a := range b.axes {
			start := len(terms)
			if a != nil {
				terms = a.appendWeights(terms, box[k])
			}
			weights = append(weights, terms[start:])
		}
		own := weights[i*axes:]
		for j := range i {
			variance += 2 * b.covariance(box, region[j], own, weights[j*axes:])
		}
		variance += b.covariance(box, box, own, own)
	}
	return variance
}

// rangeVariance is [Basis.Variance] for a box that has one run on each axis.
func (b *Basis) rangeVariance(box domain.Box) float64 {
	product := 1.0
	for k, a := range b.axes {
		if run := box[k][0]; a == nil {
			product *= float64(run.Hi - run.Lo)
		} else {
			product *= a.runVariance(run)
		}
	}
	return product
}

func (b *Basis) covariance(p, q domain.Box, pWeights, qWeights [][]term) float64 {
	product := 1.0
	for k, a := range b.axes {
		if a == nil {
			product *= float64(overlap(p[k], q[k]))
		}
	}
	for k, a := range b.axes {
		if a != nil && product != 0 {
			product *= dot(pWeights[k], qWeights[k])
		}
	}
	return product
}
