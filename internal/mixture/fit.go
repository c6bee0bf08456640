package mixture

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/dphist/dphist/internal/marginal/cube"
	"github.com/dphist/dphist/internal/matrix"
	"github.com/dphist/dphist/threads"
)

// A Term is a noisy interaction term: those values of √cells·[cube.Reflect](table)
// whose index is not 0 on any axis. The term of no axes is the total.
type Term struct {
	Axes     []int // in rising order
	Values   []float64
	Variance float64 // of each value; +Inf if it was not measured
}

// Options are those of a fit.
type Options struct {
	// Start is an earlier fit of the same shape, from which a rough one goes on.
	Start *Model
	// Rough asks for one short run, which is enough to find what is fitted worst.
	Rough bool
	// Seed fixes the random starts. It should come from package noise.
	Seed uint64
}

// A problem is all that the runs of a fit share.
type problem struct {
	*layout
	settings
	total  float64
	bins   int
	binsOf []span    // by axis
	base   []float32 // the logits of the one-way tables
	// ones is a row of them, and eightOnes has eight for each class.
	ones, eightOnes matrix.Matrix
	// always has the blocks of every step, and turns those of each of the parts, by shard.
	always []*block
	turns  [][][]*block
}

// Fit returns the model that best explains the terms, which must include the
// total. Its work is bounded, and its result depends on neither the threads nor a device.
func Fit(ctx context.Context, shape []int, terms []Term, o Options) (*Model, error) {
	p, err := newProblem(shape, terms, o)
	if err != nil {
		return nil, err
	}
	// The runs go side by side, and share out the threads for their steps.
	inner := threads.Limit(ctx, (threads.Count(ctx)+p.runs-1)/p.runs)
	m := &Model{Shape: slices.Clone(shape)}
	kept, errs := make([][][]float32, p.runs), make([]error, p.runs)
	err = threads.For(ctx, p.runs, 1, func(i, _ int) {
		errs[i] = matrix.Run(inner, p.saving(threads.Count(ctx)), func(machine matrix.Machine) (err error) {
			r := p.newRun(rand.New(rand.NewPCG(o.Seed, uint64(i))))
			if o.Rough && o.Start.continues(p.bins) {
				copy(r.logits.Values(), o.Start.logits)
			}
			kept[i], err = r.descend(machine)
			if i == 0 {
				m.logits = r.logits.Values()
			}
			return err
		})
	})
	if err := errors.Join(append(errs, err)...); err != nil {
		return nil, err
	}
	p.average(m, slices.Concat(kept...))
	return m, nil
}

// average makes m the even mixture of some models, each as its shares and weights.
func (p *problem) average(m *Model, models [][]float32) {
	rows := make([]float32, 0, len(models)*len(models[0]))
	for row := range p.bins + 1 {
		for _, model := range models {
			rows = append(rows, model[row*p.classes:][:p.classes]...)
		}
	}
	size := p.bins * p.classes * len(models)
	m.Shares, m.Weights = rows[:size:size], rows[size:]
	for k := range m.Weights {
		m.Weights[k] *= float32(p.total / float64(len(models)))
	}
}

// scatter times the total is added to each variance, for no model meets a term exactly.
const scatter = 0.015

func newProblem(shape []int, terms []Term, o Options) (*problem, error) {
	p := &problem{total: math.NaN(), binsOf: spansOf(shape)}
	var measured []*Term
	for i := range terms {
		t := &terms[i]
		if len(t.Axes) == 0 {
			p.total = max(t.Values[0], 1)
		} else if len(t.Values) > 0 && !math.IsInf(t.Variance, 1) {
			measured = append(measured, t)
		}
	}
	if math.IsNaN(p.total) {
		return nil, errors.New("internal error: a mixture needs the total among its terms")
	}
	p.layout = newLayout(shape, measured, p.total, func(t *Term) float64 {
		return p.total * p.total / (t.Variance + scatter*p.total)
	})
	p.setBase(measured)
	p.settings = choose(p.bins, max(costOf(p.blocks), 1), signalOf(measured, p.total), o)
	p.ones, p.eightOnes = matrix.Filled(1, p.classes, 1), matrix.Filled(p.classes, 8, 1)
	p.deal()
	return p, nil
}

// setBase finds the logits of the one-way tables, raised by a part of their noise.
func (p *problem) setBase(terms []*Term) {
	oneWay := make([]*Term, len(p.shape))
	for _, t := range terms {
		if len(t.Axes) == 1 {
			oneWay[t.Axes[0]] = t
		}
	}
	for axis, n := range p.shape {
		table, variance := make([]float64, n), 0.0
		table[0] = p.total
		if t := oneWay[axis]; t != nil {
			copy(table[1:], t.Values)
			variance = t.Variance
		}
		cube.Reflect(table, []int{n})
		for bin, x := range table {
			table[bin] = max(x, 0) + 0.3*math.Sqrt(variance) + 1e-6*p.total
		}
		sum := cube.Sum(table)
		for _, x := range table {
			p.base = append(p.base, float32(math.Log(x/sum)))
		}
		p.bins += n
	}
}

const (
	// shardWork is the multiplications that repay a hand-over between threads.
	shardWork = 1 << 22
	maxShards = 32
)

// deal shares the blocks of three axes or more out among the parts and their shards.
func (p *problem) deal() {
	var high []*block
	for _, b := range p.blocks {
		if b.order < 3 {
			p.always = append(p.always, b)
		} else {
			high = append(high, b)
		}
	}
	// With few blocks in a part, one step's gradient would be far from the next one's.
	p.parts = min(p.parts, max(len(high)/8, 1))
	shards := min(max(costOf(high)/p.parts/(shardWork/p.classes), 1), maxShards)
	dealt, costs := make([][]*block, shards*p.parts), make([]int, shards*p.parts)
	for _, b := range high {
		i := slices.Index(costs, slices.Min(costs))
		dealt[i] = append(dealt[i], b)
		costs[i] += b.cost()
	}
	p.turns = make([][][]*block, p.parts)
	for i, blocks := range dealt {
		p.turns[i%p.parts] = append(p.turns[i%p.parts], blocks)
	}
}

// Memory returns about the most bytes that a fit to so many values holds.
func Memory(shape []int, values int) int64 {
	bins := 1
	for _, n := range shape {
		bins += n
	}
	// Each of four runs has some 25 matrices of the logits' size, and two for each shard.
	shards := min(values/(shardWork/maxClasses)+1, maxShards)
	return 8*int64(values) + 4*4*int64(25+2*shards)*int64(mostClasses(bins))*int64(bins)
}
