package tree

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/dphist/dphist/domain"
	"github.com/dphist/dphist/internal/grid"
	"gonum.org/v1/gonum/mat"
)

func randomTree(t *testing.T, rng *rand.Rand, shape []int) *Tree {
	var cuts [][]grid.Cut
	for left := slices.Clone(shape); len(cuts) == 0 || rng.IntN(4) > 0 && len(cuts) < 4; {
		level := make([]grid.Cut, len(shape))
		for axis, n := range left {
			if rng.IntN(3) > 0 {
				level[axis].Step = min(n, 1+rng.IntN(3))
				left[axis] = (n-1)/level[axis].Step + 1
				continue
			}
			for end := 0; end < n; {
				end = min(n, end+1+rng.IntN(4))
				level[axis].Ends = append(level[axis].Ends, end)
			}
			left[axis] = len(level[axis].Ends)
		}
		cuts = append(cuts, level)
	}
	tree, err := New(shape, cuts)
	if err != nil {
		t.Fatal(err)
	}
	return tree
}

// design returns the matrix of what each node sums, and the number of nodes on each level.
func design(tree *Tree) (*mat.Dense, []int) {
	n := grid.Size(tree.shape)
	sizes, rows := []int{n}, n
	for _, level := range tree.Levels {
		sizes = append(sizes, grid.Size(level.Coarse))
		rows += grid.Size(level.Coarse)
	}
	a := mat.NewDense(rows, n, nil)
	for cell := range n {
		a.Set(cell, cell, 1)
		for l, node, offset := 0, cell, 0; l < len(tree.Levels); l++ {
			node, offset = tree.Levels[l].ParentOf(node), offset+sizes[l]
			a.Set(offset+node, cell, 1)
		}
	}
	return a, sizes
}

func TestAgainstDenseLeastSquares(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for trial := range 200 {
		shape := [][]int{{1}, {77}, {11, 10}, {4, 3, 7}}[trial%4]
		tree := randomTree(t, rng, shape)
		a, sizes := design(tree)
		var flat []float64
		var levels [][]float64
		for _, n := range sizes {
			y := make([]float64, n)
			for i := range y {
				y[i] = 10 * rng.NormFloat64()
			}
			flat, levels = append(flat, y...), append(levels, y)
		}
		var want mat.VecDense
		var covariance mat.Dense
		covariance.Mul(a.T(), a)
		if want.SolveVec(a, mat.NewVecDense(len(flat), flat)) != nil || covariance.Inverse(&covariance) != nil || tree.Reconcile(t.Context(), levels) != nil {
			t.Fatal("could not solve")
		}
		// The region is two boxes, which lie on either side of a cut in the first axis.
		region, inside, split := domain.Region{nil, nil}, mat.NewVecDense(sizes[0], nil), rng.IntN(shape[0]+1)
		for i := range region {
			region[i] = domain.Box{{{Lo: i * split, Hi: split + i*(shape[0]-split)}}}
			for _, n := range shape[1:] {
				region[i] = append(region[i], []domain.Run{{Lo: 0, Hi: 1}, {Lo: 2, Hi: 2 + rng.IntN(n-1)}})
			}
		}
		region[0][0][0].Lo = rng.IntN(split + 1)
		variances := make([]float64, sizes[0])
		tree.CellVariances(variances[:split], 0)
		tree.CellVariances(variances[split:], split)
		for cell, got := range levels[0] {
			if math.Abs(got-want.AtVec(cell))+math.Abs(variances[cell]-covariance.At(cell, cell)) > 1e-9 {
				t.Fatalf("%v, cell %d: %v with variance %v", shape, cell, got, variances[cell])
			}
			for _, box := range region {
				in := 1.0
				for axis, runs := range box {
					i := cell / grid.Size(shape[axis+1:]) % shape[axis]
					if !slices.ContainsFunc(runs, func(r domain.Run) bool { return r.Lo <= i && i < r.Hi }) {
						in = 0
					}
				}
				inside.SetVec(cell, inside.AtVec(cell)+in)
			}
		}
		if got, want := tree.Variance(region), mat.Inner(inside, &covariance, inside); math.Abs(got-want) > 1e-9 {
			t.Fatalf("%v, %v: variance %v, want %v", shape, region, got, want)
		}
	}
}

func TestOneRowChangesOneNodeOfEachLevel(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for range 50 {
		tree := randomTree(t, rng, []int{1 + rng.IntN(30), 1 + rng.IntN(30)})
		change := make([]int64, grid.Size(tree.shape))
		change[rng.IntN(len(change))] = 1
		for _, level := range tree.Levels {
			change, _ = grid.Sum(t.Context(), level, change)
			if sorted := slices.Sorted(slices.Values(change)); sorted[0] < 0 || slices.Index(sorted, 1) != len(sorted)-1 {
				t.Fatalf("a level changed by %v", change)
			}
		}
	}
}

func TestRangeVarianceIsTheMeanOverAllRanges(t *testing.T) {
	const n = 64
	tree, err := New([]int{n}, Regular([]int{n}, []int{4}, 2))
	if err != nil {
		t.Fatal(err)
	}
	mean := 0.0
	for lo := range n {
		for hi := lo + 1; hi <= n; hi++ {
			mean += tree.Variance(domain.Region{{{{Lo: lo, Hi: hi}}}}) / (n * (n + 1) / 2)
		}
	}
	if got := rangeVariance([]int{n}, []int{4}, 2); math.Abs(got/mean-1) > 1e-9 {
		t.Errorf("got %v, want %v", got, mean)
	}
}
