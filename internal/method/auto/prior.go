package auto

import (
	"math"

	"github.com/dphist/dphist/kernels/generic"
)

// In this file counts are in noise units: multiplied by the level's own budget.
const (
	topValue = 20 // the prior's greatest value, which stands for all above it
	classes  = 32 // of blocks that share a prior
	features = 8  // of a value
	traits   = 3  // of a class
)

// A vector has an entry for each feature.
type vector = [features]float64

// A temperament is what a prior expects before it has seen any counts. A freedom is
// the deviation of a log weight.
type temperament struct {
	odds                       float64 // that a block is empty
	emptyFreedom, shapeFreedom float64
}

// A scale is the grid on which one level's prior lives, and the bins of its
// noisy counts. Both hold whole counts only, which matters where ε is large.
type scale struct {
	temperament
	binning
	values    []float64
	phi       []vector
	byFeature []float64 // phi transposed, with rows padded to whole lanes
	kinds     []kind    // of split blocks, and of stopped ones
}

// A kind tabulates the likelihood of a noisy count y at a value a. That of Laplace noise,
// exp(−ρ|y − a|), is a product of exp(±ρa) and exp(±ρy).
type kind struct {
	rise, fall []float64 // exp(ρa) and exp(−ρa), by value
	variance   float64
	bins       []bin
	gaussian   [][]float64 // the likelihood by bin and value, in place of those products
}

type bin struct {
	below      int // values that are at most y
	rise, fall float64
}

func newScale(noise law, temper temperament) *scale {
	own := noise.own
	s := &scale{temperament: temper, binning: newBinning(noise), values: []float64{0}}
	for a := own * math.Ceil(leastValue/own); a < topValue-0.3; a += own * max(math.Round(min(a, max(valueGap, a*valueGrowth))/own), 1) {
		s.values = append(s.values, a)
	}
	s.values = append(s.values, max(s.top(), s.values[len(s.values)-1]+own))
	s.phi = make([]vector, len(s.values))
	for i := 1; i < len(s.values); i++ {
		s.phi[i][0] = s.emptyFreedom
		knot := 6 * math.Log(1+4*s.values[i]) / math.Log(1+4*topValue)
		for k := range 6 {
			s.phi[i][2+k] = s.shapeFreedom * ramp(knot, float64(k), float64(k+1))
		}
	}
	s.phi[len(s.phi)-1][1] = largeFreedom
	width := ceilDiv(len(s.phi), generic.Lanes) * generic.Lanes
	s.byFeature = make([]float64, features*width)
	for i := range s.phi {
		for k, v := range &s.phi[i] {
			s.byFeature[k*width+i] = v
		}
	}
	if noise.sigma > 0 {
		s.addGaussianKind(noise)
		return s
	}
	s.addKind(own)
	if noise.rest > own {
		s.addKind(noise.rest)
	}
	return s
}

func (s *scale) addGaussianKind(noise law) {
	sigma := noise.sigma * s.unit
	k := kind{variance: noise.variance(), gaussian: make([][]float64, s.bins)}
	all := make([]float64, 0, s.bins*len(s.values))
	for j := range k.gaussian {
		for _, a := range s.values {
			z := (s.middle(j) - a) / sigma
			all = append(all, exp(-z*z/2))
		}
		k.gaussian[j] = all[j*len(s.values):]
	}
	s.kinds = append(s.kinds, k)
}

func (s *scale) addKind(budget float64) {
	rho := min(budget/s.unit, 16)
	k := kind{variance: variance(budget), bins: make([]bin, s.bins)}
	k.rise, k.fall = make([]float64, len(s.values)), make([]float64, len(s.values))
	for i, a := range s.values {
		k.rise[i] = exp(rho * a)
		k.fall[i] = 1 / k.rise[i]
	}
	below := 0
	for j := range k.bins {
		y := s.middle(j)
		for below < len(s.values) && s.values[below] <= y {
			below++
		}
		rise := exp(rho * y)
		k.bins[j] = bin{below, rise, 1 / rise}
	}
	s.kinds = append(s.kinds, k)
}

// A class is the blocks whose surroundings look alike, and their prior:
//
//	prior(a) ∝ base(a)·exp(ψᵀ·W·φ(a))
//
// W is shared by all classes, so one with few blocks borrows from the others.
type class struct {
	id      int
	size    float64
	guess   float64    // the mean of its blocks' guesses
	entries [2][]entry // by kind
	psi     [traits]float64
	base    []float64 // padded with zeros, as a row of byFeature
	prior   []float64 // with as much capacity
}

// An entry is a bin that holds blocks.
type entry struct {
	bin        int
	count      float64
	likelihood float64 // of one of them, under the class's prior
}

// setBase centres the prior on the guess, and leaves room for nothing and for much.
func (s *scale) setBase(c *class) {
	n := len(s.values)
	width := len(s.byFeature) / features
	both := make([]float64, 2*width)
	c.base, c.prior = both[:width], both[width:width+n]
	mu := max(min(c.guess, topValue/2), 2e-4)
	zero := s.odds / (1 + s.odds + emptyFade*mu)
	centre := mu / (1 - zero)
	below := 0.0
	for i, a := range s.values {
		upTo, width := 1.0, 1.0
		if i+1 < n {
			r := (a + s.values[i+1]) / 2 / centre
			upTo = 0.6 * r * r
			if r > 1 {
				upTo = 1 - 0.4/(r*r*r)
			}
			width = s.values[i+1] - a
		}
		c.base[i], below = (1-zero)*(upTo-below), upTo
		if a >= 0.9 {
			c.base[i] += tailWeight * min(mu, 1) * width / (1 + a)
		}
		if i == 1 && a > centre { // a guess of less than one count is a chance of one
			c.base[i] += mu / a
		}
	}
	c.base[0] += zero
}

// judge fills in the posterior means of a class's bins, and unless that is nil, their weights. Both are in counts.
// It returns the expected squared error of the class's blocks together, in variances of their noise.
//
// A weight is the posterior variance, widened by the estimate, since the prior may
// be wrong. A block that is surely empty thus adds no noise to its parent, and a
// full one counts as in least squares.
func (s *scale) judge(c *class, means, weights *table) (risk float64) {
	left, right := make([][3]float64, len(s.values)+1), make([][3]float64, len(s.values)+1)
	add := func(sum [3]float64, weight, a float64) [3]float64 {
		return [3]float64{sum[0] + weight, sum[1] + weight*a, sum[2] + weight*a*a}
	}
	for k, kind := range s.kinds {
		for i, j := 0, len(c.prior)-1; j >= 0 && kind.gaussian == nil; i, j = i+1, j-1 {
			left[i+1] = add(left[i], c.prior[i]*kind.rise[i], s.values[i]/s.unit)
			right[j] = add(right[j+1], c.prior[j]*kind.fall[j], s.values[j]/s.unit)
		}
		for _, e := range c.entries[k] {
			var moments [3]float64
			if kind.gaussian != nil {
				for i, p := range c.prior {
					moments = add(moments, p*kind.gaussian[e.bin][i], s.values[i]/s.unit)
				}
			} else {
				b := kind.bins[e.bin]
				for n := range moments {
					moments[n] = left[b.below][n]*b.fall + right[b.below][n]*b.rise
				}
			}
			mean := moments[1] / moments[0]
			means[c.id][k*s.bins+e.bin] = float32(mean)
			spread := max(moments[2]/moments[0]-mean*mean, 0)
			y := s.middle(e.bin)
			pass := pick(e.bin == s.bins-1, 1, s.passing(y))
			spread += pass * (kind.variance - spread)
			risk += e.count * spread / max(kind.variance, leastWeight)
			if weights != nil {
				weight := spread + weightPerCount*(mean+pass*(y/s.unit-mean))/s.unit
				weights[c.id][k*s.bins+e.bin] = float32(max(min(kind.variance, weight+1e-9*kind.variance), leastWeight))
			}
		}
	}
	return risk
}

// leastWeight keeps a weight above 0 in single precision, where the noise all but vanishes.
const leastWeight = 1e-30
