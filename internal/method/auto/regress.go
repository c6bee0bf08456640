package auto

import (
	"bytes"
	"math"
	"slices"

	"github.com/dphist/dphist/kernels"
	"github.com/dphist/dphist/kernels/generic"
)

const (
	sampled    = 1 << 16 // blocks that the regression sees, at least
	sampleTile = 192
)

// regress returns the slopes, by ridge regression on a sample of the tiles, and the
// mean and deviation of the prediction.
func (s *windowSums) regress() (slopes []float64, mean, deviation float64) {
	k := len(s.windows) + pick(s.ofGuess != nil, 1, 0)
	n := k + 2 // the regressors, the mark and a constant
	every := min(max(len(s.bin)/sampled, 1), 24)
	if every > 1 { // neighbours are alike, so many small tiles say more than a few large ones
		s = new(*s)
		s.stackRows(sampleTile)
	}
	centre := generic.RoughLog2(s.floor * float32(1+1/markFloor))
	pieces := make([][]float64, ceilDiv(ceilDiv(s.tiles, every), s.tilesPerPiece()))
	s.eachTile(every, func(piece int) func(*place) {
		// Short tiles gather in the columns, until those are long enough for the products.
		const enough = 256
		room, filled := enough+s.height*padded(s.width), 0
		gram, store := make([]float64, n*n), make([]float32, n*room)
		pieces[piece] = gram
		column := func(f int) []float32 { return store[f*room:][:room] }
		for i := range room {
			column(k + 1)[i] = 1
		}
		var measured []span
		return func(p *place) {
			measured = s.targets(column(k)[filled:], measured[:0], p, centre)
			kept := 0
			for f := 0; f < k && len(measured) > 0; f++ {
				values := column(f)[filled:][:p.rows*padded(p.n)]
				clear(values)
				s.addFeature(values, p, f, 1)
				kept = 0
				for _, m := range measured {
					kept += copy(values[kept:], values[m.from:m.to])
				}
			}
			filled += kept
			if filled < enough && !p.last {
				return
			}
			for i := range n {
				if i < k {
					kernels.AddScaled32(column(i)[:filled], column(k+1), -centre)
				}
				for j := range i + 1 {
					gram[i*n+j] += kernels.Dot32(column(i)[:filled], column(j))
				}
			}
			filled = 0
		}
	})
	if s.err != nil {
		return nil, 0, 0
	}
	gram := pieces[0]
	for _, piece := range pieces[1:] {
		kernels.Accumulate(gram, piece)
	}
	r := regression{gram, n}
	used := r.all()
	if every > 1 { // each regressor costs a pass over far more blocks than the sample has
		used = r.needed(s.errorShare)
	}
	slopes, _ = r.fit(used)
	count := r.count()
	for i, slope := range slopes {
		mean += slope * (r.sum(i)/count + float64(centre))
		for j, other := range slopes {
			deviation += slope * other * r.scatter(i, j) / count
		}
	}
	return slopes, mean, math.Sqrt(deviation)
}

// A span is a run of the blocks in a tile whose rows are padded.
type span struct{ from, to int }

// targets appends the spans of a tile's measured blocks, and sets dst to the logarithms of their marks, less centre.
func (s *windowSums) targets(dst []float32, measured []span, p *place, centre float32) []span {
	for k := range p.rows {
		marks, bins, first := s.marks[(p.row+k)*s.length+p.from:], s.along(&p.bins, s.bin, p, k), k*padded(p.n)
		for i := 0; i < len(bins); i++ {
			run := bytes.IndexByte(bins[i:], noBin)
			if run < 0 {
				run = len(bins) - i
			}
			for j, mark := range marks[i : i+run] {
				dst[j] = generic.RoughLog2(float32(mark)+s.floor) - centre
			}
			if run > 0 {
				measured = append(measured, span{first + i, first + i + run})
			}
			dst, i = dst[run:], i+run
			for i+1 < len(bins) && bins[i+1] == noBin {
				i++
			}
		}
	}
	return measured
}

// A regression holds the sums of products of n columns: the regressors, the mark and a constant.
// Only the lower triangle is filled.
type regression struct {
	gram []float64
	n    int
}

func (r regression) count() float64    { return max(r.sum(r.n-1), 1) }
func (r regression) sum(i int) float64 { return r.gram[(r.n-1)*r.n+i] }

func (r regression) scatter(i, j int) float64 {
	return r.gram[max(i, j)*r.n+min(i, j)] - r.sum(i)*r.sum(j)/r.count()
}

// all lists the regressors.
func (r regression) all() []int {
	used := make([]int, r.n-2)
	for i := range used {
		used[i] = i
	}
	return used
}

// fit returns the slopes, which are 0 but for the regressors that are used, and the scatter that they explain.
func (r regression) fit(used []int) (slopes []float64, explained float64) {
	k, mark := len(used), r.n-2
	a, b := make([]float64, k*k), make([]float64, k)
	for i, f := range used {
		for j, g := range used {
			a[i*k+j] = r.scatter(f, g)
		}
		a[i*k+i] += contextRidge*r.scatter(mark, mark)/r.count() + 1e-6*r.count()
		b[i] = r.scatter(mark, f)
	}
	solve(a, b)
	slopes = make([]float64, mark)
	for i, f := range used {
		slopes[f] = b[i]
		explained += b[i] * r.scatter(mark, f)
	}
	return slopes, explained
}

// needed returns no regressor if all that they explain could be chance. Otherwise it drops
// those that add more noise than they explain, by Akaike's criterion.
//
// A signal that is too faint for the sample still matters where the estimate keeps little of the
// noise. errorShare is its squared error over the noise's variance.
func (r regression) needed(errorShare float64) []int {
	used := r.all()
	_, explained := r.fit(used)
	rest := r.scatter(r.n-2, r.n-2) - explained
	byChance := float64(2*len(used)+10) / r.count() // about four deviations above the mean of its χ²
	if explained <= rest*min(byChance, faintLoss*errorShare) {
		return nil
	}
	for i := len(used) - 1; i >= 0; i-- {
		others := slices.Delete(slices.Clone(used), i, i+1)
		if _, left := r.fit(others); explained-left < rest*min(2/r.count(), faintLoss*errorShare) {
			used, explained = others, left
		}
	}
	return used
}
