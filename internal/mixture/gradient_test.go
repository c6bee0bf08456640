package mixture

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/dphist/dphist/internal/matrix"
	"github.com/dphist/dphist/kernels/kernelstest"
	"gonum.org/v1/gonum/mat"
)

// smallRun returns a run of few classes, at random logits.
func smallRun(t *testing.T, shape []int, terms []Term, parts int) *run {
	p, err := newProblem(shape, terms, Options{})
	if err != nil {
		t.Fatal(err)
	}
	p.classes, p.parts, p.always = classStep, parts, nil
	p.ones, p.eightOnes = matrix.Filled(1, classStep, 1), matrix.Filled(classStep, 8, 1)
	p.deal()
	random := rand.New(rand.NewPCG(4, 4))
	r := p.newRun(random)
	for i := range r.logits.Values() {
		r.logits.Values()[i] = float32(random.NormFloat64())
	}
	compute(t, r.setPoint)
	return r
}

func compute(t *testing.T, arithmetic func(matrix.Ops)) {
	if err := matrix.CPU(t.Context()).Compile(arithmetic)(); err != nil {
		t.Fatal(err)
	}
}

func wide(x []float32) (y []float64) {
	for _, v := range x {
		y = append(y, float64(v))
	}
	return y
}

// loss is half the chi-square, with the prior on the weights.
func loss(r *run, terms []Term, logits []float64) (sum float64) {
	o := oracleOf(r.shape, r.classes, logits, r.total)
	for _, t := range terms[1:] {
		for i, value := range o.term(t.Axes) {
			miss := value - t.Values[i]
			sum += miss * miss / (t.Variance + scatter*r.total) / 2
		}
	}
	for _, logit := range logits[r.bins*r.classes:] {
		sum += r.evenness * logit * logit / 2
	}
	return sum
}

// The shapes reach each way of laying out a term, and the mean over the parts is the whole gradient.
func TestGradientIsThatOfFiniteDifferences(t *testing.T) {
	for _, c := range []struct {
		shape       []int
		ways, parts int
	}{{[]int{5}, 1, 1}, {[]int{3, 1, 2, 4, 3}, 4, 1}, {[]int{2, 33, 11, 12}, 3, 1}, {slices.Repeat([]int{2}, 22), 3, 2}} {
		random := rand.New(rand.NewPCG(5, 5))
		terms := randomOracle(c.shape, 3, 5000, random).measure(setsOf(c.shape, c.ways), 50, random)
		for i := len(c.shape) + 2; i < len(terms); i += 5 {
			terms[i].Variance = math.Inf(1)
		}
		r := smallRun(t, c.shape, terms, c.parts)
		if r.parts != c.parts {
			t.Fatalf("%v has %d parts", c.shape, r.parts)
		}
		// A logit of each row is checked, in a random class.
		logits, want := wide(r.logits.Values()), map[int]float64{}
		for row := range r.bins + 1 {
			const step = 1e-4
			i, moved := row*r.classes+random.IntN(r.classes), slices.Clone(logits)
			moved[i] += step
			above := loss(r, terms, moved)
			moved[i] -= 2 * step
			want[i] = (above - loss(r, terms, moved)) / (2 * step)
		}
		kernelstest.Each(t, func(t *testing.T) {
			got := make([]float64, len(logits))
			for _, turn := range r.turns {
				compute(t, func(ops matrix.Ops) { r.setGradient(ops, turn) })
				for i, g := range r.gradient.Values() {
					got[i] += float64(g) / float64(r.parts)
				}
			}
			for i, slope := range want {
				if !(math.Abs(got[i]-slope) < 1e-3*(math.Abs(slope)+10)) {
					t.Errorf("%v: the slope in logit %d is %g, want %g", c.shape, i, got[i], slope)
				}
			}
		})
	}
}

func TestThePriorSolvesWithItsCovariance(t *testing.T) {
	for _, shape := range [][]int{{4, 2, 7}, {9, 20, 7}, {maxPriorBins, 3}} {
		r := smallRun(t, shape, []Term{{Values: []float64{100}}}, 1)
		logits := r.logits.Rows(0, r.bins).Values()
		deviations := mat.NewDense(r.bins, r.classes, wide(logits))
		var owner []int
		for axis, n := range shape {
			owner = append(owner, slices.Repeat([]int{axis}, n)...)
		}
		for bin := range r.bins {
			mean := mat.Sum(deviations.RowView(bin)) / float64(r.classes)
			for k := range r.classes {
				deviations.Set(bin, k, deviations.At(bin, k)-mean)
			}
		}
		const slack = 0.5
		var covariance, want mat.Dense
		covariance.Mul(deviations, deviations.T())
		covariance.Apply(func(i, j int, x float64) float64 {
			x /= float64(r.classes)
			switch {
			case i == j:
				x += r.ridge + slack + r.smoothness
			case r.bins > maxPriorBins:
			case owner[i] == owner[j]:
				x += r.smoothness * math.Exp(-math.Abs(float64(i-j))/(smoothReach*float64(shape[owner[i]])))
			default:
				x *= 1 - r.shrinkage
			}
			return x / r.strength
		}, &covariance)
		if err := want.Solve(&covariance, deviations); err != nil {
			t.Fatal(err)
		}
		got := make([]float32, len(logits))
		compute(t, r.prior.multiplyDeviations)
		r.prior.learn(r.prior.inverse.Values(), slack)
		compute(t, func(ops matrix.Ops) { r.prior.addGradient(ops, matrix.Of(got, r.classes)) })
		if off := farthest(wide(got), want.RawMatrix().Data); !(off < 1e-4) {
			t.Errorf("%v: off by %g", shape, off)
		}
	}
}
