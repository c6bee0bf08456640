package auto

import (
	"math"
	"testing"
)

// The oracle adds up the chance of each noisy count, in the bin that the denoiser gives it.
func TestBinChancesAreThoseOfTheNoise(t *testing.T) {
	for _, eps := range []float64{0.01, 0.1, 0.12, 1, 7} {
		l := &level{law: law{own: eps, rest: eps}}
		for y := -math.Ceil(50 / eps); y < 100/eps; y++ {
			l.noisy = append(l.noisy, y)
		}
		d := &denoiser{scale: newScale(l.law, temperament{}), bin: l.binned(&workers{ctx: t.Context()}).bin}
		chances := d.binChances()
		for i, a := range d.values {
			want := make([]float64, d.bins)
			for j, y := range l.noisy {
				want[d.bin[j]] += math.Tanh(eps/2) * math.Exp(-math.Abs(y*eps-a))
			}
			for b := range want {
				if !(math.Abs(chances[b][i]/want[b]-1) < 1e-4) {
					t.Fatalf("at ε = %g, bin %d has the chance %g at %g, and truly %g", eps, b, chances[b][i], a, want[b])
				}
			}
		}
	}
}

// The oracle sums over every path of states through three links, the last of them short.
func TestChainAgreesWithSummingOverPaths(t *testing.T) {
	s := newScale(law{own: 0.1, rest: 0.1}, temperament{})
	c := s.newChain(s.binChances(), 100, 50)
	move := func(from, to int) float64 {
		var p byState
		p[from] = 1
		c.diffuse(&p)
		return (1-c.jump)*p[to] + c.jump*c.start[to]
	}
	bins := []uint8{0, 3, 30, 0, 12}
	total, want := 0.0, make([]float64, len(bins))
	for code := range states * states * states {
		path := [3]int{code % states, code / states % states, code / states / states}
		weight := c.start[path[0]] * move(path[0], path[1]) * move(path[1], path[2])
		for i, b := range bins {
			weight *= c.chance[b][path[i/2]]
		}
		total += weight
		for i, b := range bins {
			want[i] += weight * c.mean[b][path[i/2]]
		}
	}
	links, score := c.forward(bins, 2)
	if !(math.Abs(score-math.Log(total)) < 1e-9) {
		t.Errorf("the log likelihood is %g, and truly %g", score, math.Log(total))
	}
	got := make([]float64, len(bins))
	c.backward(got, links)
	for i := range got {
		if !(math.Abs(got[i]-want[i]/total) < 1e-9) {
			t.Errorf("cell %d is %g, and truly %g", i, got[i], want[i]/total)
		}
	}
}
