package auto

import (
	"math"

	"github.com/dphist/dphist/kernels"
)

// A denoiser estimates the blocks of one level from their noisy counts.
//
// Each block has a bin, which is its rounded noisy count, and a class. All that
// is learned is a table by class and bin, so a block costs a few look-ups.
type denoiser struct {
	*workers
	*scale
	level   *level
	bin     []uint8
	class   classing
	classes []*class // with their priors
	steps   int      // the most that a fit takes
	score   float64  // the penalised log likelihood
	// errorShare is the expected squared error of a block, over the variance of its noise.
	errorShare float64
	// The posterior means, and where there are several levels, the weights.
	means, weights *table
}

// A table holds a number for each class and bin. That of an unmeasured block is 0.
type table = [classes][rowLength]float32

// A model is a prior for each class that has measured blocks.
type model struct {
	counts  *census
	classes []*class
	score   float64
}

// learn returns the denoiser of a level. byGuess sorts the blocks by what is expected of them; where
// it is nil, all are expected to be alike. Without ordered, it looks at no context. It overwrites spare.
func learn(t *workers, l binned, ordered []bool, byGuess classing, spare []float64) *denoiser {
	guessed := byGuess != nil
	temper := pick(guessed, temperament{0, guessedEmptyFreedom, guessedShapeFreedom}, temperament{0, cellEmptyFreedom, cellShapeFreedom})
	temper.odds = pick(len(varying(l.shape)) > 1, gridOdds, lineOdds)
	d := &denoiser{workers: t, scale: newScale(l.law, temper), level: l.level, bin: l.bin, means: new(table)}
	d.steps = pick(len(l.bin) < 2*sampled, fitSteps, largeFitSteps)
	if l.state != nil {
		d.weights = new(table)
	}
	guesses := [classes]float64{l.rows / float64(len(l.bin)) * l.own}
	for c := 0; guessed && c < classes; c++ {
		guesses[c] = guessOf(c)
	}
	byOwnGuess := func(c int) float64 { return math.Log(compress(guesses[c] + 2e-4)) }
	first := d.fitModel(d.census(byGuess, &guesses), byOwnGuess)
	d.adopt(first, byGuess)
	if ordered == nil || first.counts.measured < leastForContext || t.err != nil {
		return d
	}
	if byContext := d.classifyByContext(first.counts, ordered, spare); byContext != nil {
		second := d.fitModel(d.census(byContext, new(d.meanGuesses(byContext, &guesses))), contextIndex)
		if second.score > first.score+pick(guessed, blockMargin, cellMargin) {
			d.adopt(second, byContext)
		}
	}
	// One prior serves many blocks. They can draw it far from its start, and its steps are cheap.
	if d.class == nil && len(d.bin) >= 2*sampled && d.errorShare < mostShareToRefit {
		d.steps = loneFitSteps
		d.adopt(d.fitModel(first.counts, byOwnGuess), nil)
	}
	return d
}

// adopt makes the denoiser estimate by a model of these classes.
func (d *denoiser) adopt(m model, class classing) {
	d.class, d.classes, d.score, d.errorShare = class, m.classes, m.score, 0
	for _, c := range m.classes {
		d.errorShare += d.judge(c, d.means, d.weights) / m.counts.measured
	}
}

// estimates is the [source] of the posterior means. Large counts pass through.
func (d *denoiser) estimates(dst []float64, lo int) {
	from, to := d.passRange()
	kernels.LookUpEstimates(dst, d.level.noisy[lo:], d.class.of(lo, lo+len(dst)), d.bin[lo:], d.means, from/d.unit, d.unit/(to-from))
}

// apply sets each block's estimate and weight, to 0 if it is unmeasured.
func (d *denoiser) apply(b posterior) {
	d.run(len(d.bin), 1, func(lo, hi int) {
		d.estimates(b.mean[lo:hi], lo)
		kernels.LookUpEstimates(b.weight[lo:hi], d.level.noisy[lo:], d.class.of(lo, hi), d.bin[lo:], d.weights, 0, 0)
	})
}

// compress tames a count in noise units, so that one spike does not drown its surroundings.
func compress(v float64) float64 { return math.Log(1 + min(v, topValue)) }

// fitModel learns the priors. They vary smoothly with each class's index.
func (d *denoiser) fitModel(counts *census, index func(class int) float64) model {
	m := model{counts: counts}
	var n, sum, squares float64
	var entries []entry
	for id, held := range counts.held {
		if !held {
			continue
		}
		c := class{id: id, guess: counts.guess[id]}
		for k := range d.kinds {
			from := len(entries)
			for b, count := range counts.blocks[id][k*d.bins:][:d.bins] {
				if count > 0 {
					entries = append(entries, entry{bin: b, count: float64(count)})
					c.size += float64(count)
				}
			}
			c.entries[k] = entries[from:]
		}
		if c.size > 0 {
			z := index(id)
			n, sum, squares = n+c.size, sum+c.size*z, squares+c.size*z*z
			m.classes = append(m.classes, new(c))
		}
	}
	if n == 0 {
		return m
	}
	mean := sum / n
	deviation := math.Sqrt(max(squares/n-mean*mean, 0)) + 0.01
	for _, c := range m.classes {
		z := (index(c.id) - mean) / deviation
		c.psi = [traits]float64{1, z * trendFreedom, math.Abs(z) * bendFreedom}
	}
	m.score = d.fit(m.classes, pick(n < smallTable && d.level.state == nil, roughTolerance, fitTolerance), d.steps)
	return m
}
