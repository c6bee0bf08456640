package mixture

import (
	"slices"
	"testing"
	"time"

	"github.com/dphist/dphist/internal/matrix"
)

// A rated device has only a speed.
type rated struct {
	matrix.Device
	rate float64
}

func (r rated) ProductRate() float64 { return r.rate }

var h100, t4 = rated{rate: 132 * 32}, rated{rate: 40 * 16}

// surveyShape has so many attributes of 2 to 13 bins.
func surveyShape(attributes int) []int {
	return slices.Repeat([]int{10, 2, 7, 5, 9, 3, 3, 13, 11, 2}, attributes/10)
}

func TestOnlyLargeFitsOpenADevice(t *testing.T) {
	const opening = 300 * time.Millisecond
	for _, c := range []struct {
		attributes, ways, threads int
		device                    rated
		want                      bool
	}{
		{10, 3, 1, h100, false}, {20, 3, 1, h100, true}, {20, 3, 16, h100, false}, {50, 2, 16, h100, false},
		{50, 3, 16, h100, true}, {50, 3, 2, t4, true}, {50, 3, 16, t4, false},
	} {
		shape := surveyShape(c.attributes)
		terms := []Term{{Values: []float64{1e6}}}
		for _, axes := range setsOf(shape, c.ways)[1:] {
			n := 1
			for _, axis := range axes {
				n *= shape[axis] - 1
			}
			terms = append(terms, Term{axes, make([]float64, n), 2e6})
		}
		p, err := newProblem(shape, terms, Options{})
		if err != nil {
			t.Fatal(err)
		}
		if saving := p.saving(c.threads)(c.device); saving > opening != c.want {
			t.Errorf("%+v: the saving is %v", c, saving)
		}
	}
}

func TestOnlyLargeTablesGoToAnOpenDevice(t *testing.T) {
	for _, c := range []struct {
		bins, threads int
		want          bool
	}{{5, 1, false}, {150, 1, true}, {150, 16, false}} {
		shape := slices.Repeat([]int{c.bins}, 5)
		m := &Model{Shape: shape, Weights: make([]float32, 2048), Shares: make([]float32, 2048*5*c.bins)}
		if saving := m.newEvaluator(setsOf(shape, 3)).saving(c.threads)(h100); saving > 0 != c.want {
			t.Errorf("%+v: the saving is %v", c, saving)
		}
	}
}
