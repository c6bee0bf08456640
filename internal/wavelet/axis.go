package wavelet

import (
	"math/bits"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/dphist/dphist/domain"
	"github.com/dphist/dphist/haar"
)

// An axis is the least-squares inverse of the Haar transform of n cells.
//
// The cells fall into blocks, one for each bit of n, the largest first. The
// coefficient of a node within a block is orthogonal to all others, so it stands
// as measured. The spine, which is the total and the nodes that hold both cells
// and padding, sees only the blocks' sums, and may measure them several times over.
type axis struct {
	n, padded int
	blocks    []domain.Run
	spine     []int      // indexes of coefficients
	solve     *mat.Dense // from the spine to the blocks' sums
	before    *mat.Dense // the same to the sum of all blocks before each, and then of all
	project   *mat.Dense // from the spine to the nearest that leaves the padding empty
}

func newAxis(n int) *axis {
	a := &axis{n: n, padded: 1 << haar.Levels(n), spine: []int{0}}
	for lo := 0; lo < n; {
		hi := lo + 1<<(bits.Len(uint(n-lo))-1)
		a.blocks, lo = append(a.blocks, domain.Run{Lo: lo, Hi: hi}), hi
	}
	var signs []float64
	for range a.blocks {
		signs = append(signs, 1)
	}
	for size := a.padded; n%size != 0; size /= 2 {
		a.spine = append(a.spine, (a.padded+n)/size)
		for _, block := range a.blocks {
			offset := block.Lo - n/size*size
			switch {
			case offset < 0:
				signs = append(signs, 0)
			case offset < size/2:
				signs = append(signs, 1)
			default:
				signs = append(signs, -1)
			}
		}
	}
	measure := mat.NewDense(len(a.spine), len(a.blocks), signs)
	var normal mat.Dense
	normal.Mul(measure.T(), measure)
	a.solve, a.project = new(mat.Dense), new(mat.Dense)
	if err := a.solve.Solve(&normal, measure.T()); err != nil {
		panic(err) // the transform is invertible, so the columns are independent
	}
	a.project.Mul(measure, a.solve)
	a.before = mat.NewDense(len(a.blocks)+1, len(a.spine), nil)
	for b := range a.blocks {
		floats.AddTo(a.before.RawRowView(b+1), a.before.RawRowView(b), a.solve.RawRowView(b))
	}
	return a
}

// projectSpine projects the spine of one line, whose coefficients lie stride apart.
func (a *axis) projectSpine(line []float64, stride int) {
	var measured [bits.UintSize]float64
	for j, node := range a.spine {
		measured[j] = line[node*stride]
	}
	for i, node := range a.spine {
		sum := 0.0
		for j, weight := range a.project.RawRowView(i) {
			sum += weight * measured[j]
		}
		line[node*stride] = sum
	}
}

// A term is the weight that an estimate gives to one measured coefficient.
type term struct {
	key    int // rises along the spine, and then through the nodes within blocks
	weight float64
}

// addSpineWeights adds sign times the weights that the sum of the cells before end gives to the spine.
func (a *axis) addSpineWeights(weights []float64, end int, sign float64) {
	// An index first differs from the length in the bit that stands for its block.
	bit := bits.Len(uint(end ^ a.n))
	b := bits.OnesCount(uint(a.n >> bit))
	floats.AddScaled(weights, sign, a.before.RawRowView(b))
	if end < a.n {
		floats.AddScaled(weights, sign*float64(end-a.blocks[b].Lo)/float64(int(1)<<(bit-1)), a.solve.RawRowView(b))
	}
}

// cut returns size times the weight that the sum of the cells before end gives to the node
// of that size which holds end. It gives none to other nodes within blocks.
func (a *axis) cut(end, size int) int {
	offset := end & (size - 1)
	if end-offset+size > a.n {
		return 0
	}
	return min(offset, size-offset)
}

// appendWeights appends the terms of the estimated sum over rising runs, in order of key.
func (a *axis) appendWeights(terms []term, runs []domain.Run) []term {
	spine := make([]float64, len(a.spine), bits.UintSize)
	for _, run := range runs {
		a.addSpineWeights(spine, run.Lo, -1)
		a.addSpineWeights(spine, run.Hi, 1)
	}
	for j, weight := range spine {
		terms = append(terms, term{j - len(spine), weight})
	}
	for size, step := a.padded, 1/float64(a.padded); size > 1; size, step = size>>1, 2*step {
		add := func(end int, step float64) {
			node, weight := (a.padded+end)>>bits.TrailingZeros(uint(size)), step*float64(a.cut(end, size))
			if last := &terms[len(terms)-1]; last.key == node {
				last.weight += weight
			} else if weight != 0 {
				terms = append(terms, term{node, weight})
			}
		}
		for _, run := range runs {
			add(run.Lo, -step)
			add(run.Hi, step)
		}
	}
	return terms
}

// runVariance returns the sum of the squares of the terms of one run, without listing them.
func (a *axis) runVariance(run domain.Run) (variance float64) {
	spine := make([]float64, len(a.spine), bits.UintSize)
	a.addSpineWeights(spine, run.Lo, -1)
	a.addSpineWeights(spine, run.Hi, 1)
	for _, weight := range spine {
		variance += weight * weight
	}
	for size, step := a.padded, 1/float64(a.padded); size > 1; size, step = size>>1, 2*step {
		low, high := a.cut(run.Lo, size), a.cut(run.Hi, size)
		if run.Lo^run.Hi < size { // both ends cut the same node
			low, high = 0, high-low
		}
		variance += step * step * float64(low*low+high*high)
	}
	return variance
}

// cellVariances returns the variance of a cell by the bit length of its block's size.
func (a *axis) cellVariances() []float64 {
	variances := make([]float64, bits.Len(uint(a.n))+1)
	for _, block := range a.blocks {
		variances[bits.Len(uint(block.Hi-block.Lo))] = a.runVariance(domain.Run{Lo: block.Lo, Hi: block.Lo + 1})
	}
	return variances
}

// rangeVariance returns the mean variance over all intervals. That is 2/n times
// the squared deviation of the weights of the n+1 running sums.
func (a *axis) rangeVariance() float64 {
	n, deviation := float64(a.n), 0.0
	for size := 2; size <= a.n; size *= 2 {
		s := float64(size) // a node's weight rises to ½ and falls again
		deviation += float64(a.n/size) * ((s*s+2)/(12*s) - s*s/(16*(n+1)))
	}
	for j := range a.spine {
		var sum, squares float64 // the weight is linear within each block
		for b, block := range a.blocks {
			s, before, rise := float64(block.Hi-block.Lo), a.before.At(b, j), a.solve.At(b, j)
			sum += s*before + rise*(s+1)/2
			squares += s*before*before + before*rise*(s+1) + rise*rise*(s+1)*(2*s+1)/(6*s)
		}
		deviation += squares - sum*sum/(n+1)
	}
	return 2 * deviation / n
}

func dot(a, b []term) (sum float64) {
	for len(a) > 0 && len(b) > 0 {
		switch {
		case a[0].key < b[0].key:
			a = a[1:]
		case a[0].key > b[0].key:
			b = b[1:]
		default:
			sum += a[0].weight * b[0].weight
			a, b = a[1:], b[1:]
		}
	}
	return sum
}

// overlap counts the cells that two lists of rising runs share.
func overlap(a, b []domain.Run) (cells int) {
	for len(a) > 0 && len(b) > 0 {
		cells += max(0, min(a[0].Hi, b[0].Hi)-max(a[0].Lo, b[0].Lo))
		if a[0].Hi < b[0].Hi {
			a = a[1:]
		} else {
			b = b[1:]
		}
	}
	return cells
}
