package auto

import (
	"math"

	"github.com/dphist/dphist/kernels"
)

// The states of a chain: empty, then a ladder of even densities, then one of lumpy densities.
const (
	firstEven  = 1
	firstLumpy = firstEven + rungs
	states     = firstLumpy + rungs
)

// Limits on the time that a chain takes.
const longestChain, chainLinks = 1 << 14, 512

type byState = [states]float64

// A chain is a hidden Markov model of a thin table on one ordered axis.
//
// Such a table has too few rows to learn a prior from: the fit follows the noise. So the chain
// fits nothing, and averages over all the ways in which the density may run along the axis.
// Each link of neighbouring cells has a state. From one link to the next, the density mostly
// stays, sometimes drifts by a rung, and about once on the axis starts afresh.
type chain struct {
	start        byState
	drift, jump  float64   // chances, from one link to the next
	chance, mean []byState // by bin: its chance, and the mean true count of a cell in it
}

// isThin reports whether a level of cells with about so many rows suits a chain.
func (l *level) isThin(rows float64) bool {
	n := len(l.noisy)
	return n >= enoughCells && n <= longestChain && rows < thinRows*math.Sqrt(float64(n)*l.variance())
}

// chained returns the estimates of a chain, or nil if the learned prior is far likelier.
func (d *denoiser) chained() source {
	chances := d.binChances()
	width := ceilDiv(len(d.bin), chainLinks)
	c := d.newChain(chances, len(d.bin), ceilDiv(len(d.bin), width))
	links, score := c.forward(d.bin, width)
	if score+chainMargin < d.scoreUnder(chances) {
		return nil
	}
	estimates := make([]float64, len(d.bin))
	c.backward(estimates, links)
	for i, y := range d.level.noisy {
		estimates[i] += ramp(y*d.unit, passFrom, passAt) * (y - estimates[i])
	}
	return func(dst []float64, lo int) { copy(dst, estimates[lo:]) }
}

// binChances returns the likelihood of each bin at each value. Under Laplace noise it is summed over
// the bin's whole counts, since taking the middle one would misjudge rows spread far below the noise.
func (s *scale) binChances() [][]float64 {
	if rows := s.kinds[0].gaussian; rows != nil {
		return rows
	}
	half := 1 / (1 + exp(-s.unit))
	width := math.Round(s.step / s.unit)
	chances := make([][]float64, s.bins)
	for b := range chances {
		chances[b] = make([]float64, len(s.values))
	}
	for i, a := range s.values {
		below := 0.0
		for b, row := range chances {
			gap := math.Ceil((float64(b)+0.5)*width)*s.unit - a // to the next bin's first count
			upTo := pick(gap < s.unit/2, half*exp(gap-s.unit), 1-half*exp(-gap))
			if b == s.bins-1 {
				upTo = 1
			}
			row[i], below = upTo-below, upTo
		}
	}
	return chances
}

// scoreUnder returns the score of the learned prior with other likelihoods of the bins.
func (d *denoiser) scoreUnder(chances [][]float64) float64 {
	score := d.score
	for _, c := range d.classes {
		for _, e := range c.entries[0] {
			sum := 0.0
			for i, p := range c.prior {
				sum += p * chances[e.bin][i]
			}
			score += e.count * math.Log(sum/e.likelihood)
		}
	}
	return score
}

func (s *scale) newChain(chances [][]float64, cells, links int) *chain {
	c := &chain{drift: chainDrifts / float64(links), jump: 1 / float64(links)}
	priors := make([]byState, len(s.values))
	add := func(state int, share float64, prior []float64) {
		for i, p := range prior {
			priors[i][state] += share * p
		}
	}
	empty, lump := []float64{1}, s.negativeBinomial(lumpMean, 1)
	add(0, 1, empty)
	c.start[0] = 0.5 // empty or not, at even odds
	for k := range rungs {
		density := math.Ldexp(topValue/2, k+1-rungs)
		add(firstEven+k, 1, s.negativeBinomial(density, evenShape))
		if density > lumpMean {
			lump = s.negativeBinomial(density, 1)
		}
		occupied := min(density/lumpMean, 1)
		add(firstLumpy+k, occupied, lump)
		add(firstLumpy+k, 1-occupied, empty)
		c.start[firstEven+k], c.start[firstLumpy+k] = 0.5*(1-lumpyShare)/rungs, 0.5*lumpyShare/rungs
	}
	stray := s.negativeBinomial(topValue, 1)
	for state := range states {
		add(state, strays/float64(cells), stray)
	}
	c.chance, c.mean = make([]byState, s.bins), make([]byState, s.bins)
	for b, row := range chances {
		var both [2 * states]float64
		for i, likelihood := range row[:len(priors)] {
			kernels.AddOuter(both[:], []float64{likelihood, likelihood * s.values[i] / s.unit}, priors[i][:])
		}
		for k := range states {
			c.chance[b][k], c.mean[b][k] = both[k], both[states+k]/both[k]
		}
	}
	return c
}

// negativeBinomial returns that law on the values. A count between two of them is shared so as to keep
// the mean. Where one count is lost in the noise, it counts in larger steps.
func (s *scale) negativeBinomial(mean, shape float64) []float64 {
	step := s.values[1]
	ratio := mean / (mean + shape*step)
	prior := make([]float64, len(s.values))
	chance, left, k := exp(shape*math.Log(1-ratio)), 1.0, 0.0
	for i, next := range s.values[1:] {
		for gap := next - s.values[i]; k*step < next; k++ {
			lower := chance * (next - k*step) / gap
			prior[i], prior[i+1] = prior[i]+lower, prior[i+1]+chance-lower
			left -= chance
			chance *= ratio * (k + shape) / (k + 1)
		}
	}
	prior[len(prior)-1] += max(left, 0)
	return prior
}

// A link is a run of cells that share a state.
type link struct {
	bins       []uint8
	likelihood byState // of its own cells
	filtered   byState // the chance of each state, given its cells and all before them
}

// forward returns the links, and the log likelihood of all bins.
func (c *chain) forward(bins []uint8, width int) (links []link, score float64) {
	links = make([]link, ceilDiv(len(bins), width))
	belief := c.start
	for j := range links {
		l := &links[j]
		l.bins = bins[j*width : min((j+1)*width, len(bins))]
		l.likelihood = c.chance[l.bins[0]]
		for _, b := range l.bins[1:] {
			kernels.MultiplyBy(l.likelihood[:], c.chance[b][:])
		}
		score += math.Log(update(&belief, &l.likelihood))
		l.filtered = belief
		c.diffuse(&belief)
		for k, fresh := range &c.start {
			belief[k] += c.jump * (fresh - belief[k])
		}
	}
	return links, score
}

// backward sets each cell's posterior mean.
func (c *chain) backward(estimates []float64, links []link) {
	var later byState // in proportion to the likelihood of the cells after a link
	for k := range later {
		later[k] = 1
	}
	for j := len(links) - 1; j >= 0; j-- {
		l := &links[j]
		update(&l.filtered, &later)
		for i, b := range l.bins {
			estimates[j*len(links[0].bins)+i] = dot(&l.filtered, &c.mean[b])
		}
		update(&later, &l.likelihood)
		fresh := dot(&later, &c.start)
		c.diffuse(&later)
		for k := range later {
			later[k] += c.jump * (fresh - later[k])
		}
	}
}

// diffuse lets the density drift along each ladder. It is symmetric, so it serves both passes.
func (c *chain) diffuse(p *byState) {
	before := *p
	for k := firstEven + 1; k < states; k++ {
		if k != firstLumpy {
			flow := c.drift * (before[k] - before[k-1])
			p[k-1] += flow
			p[k] -= flow
		}
	}
}

// update multiplies a belief by a likelihood, and divides it by its sum, which it returns.
func update(belief, likelihood *byState) float64 {
	sum := dot(belief, likelihood)
	inverse := 1 / sum
	for k := range belief {
		belief[k] *= likelihood[k] * inverse
	}
	return sum
}

func dot(a, b *byState) (sum float64) {
	for k := range a {
		sum += a[k] * b[k]
	}
	return sum
}
