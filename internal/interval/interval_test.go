package interval_test

import (
	"math"
	"testing"

	"github.com/dphist/dphist/internal/interval"
)

// lawOf is the law of Σ weights[i]·Zᵢ, by convolution; index len/2 is 0.
func lawOf(n interval.Noise, weights []int) []float64 {
	reach := int(22*n.Scale) + 2
	single, mass := make([]float64, 2*reach+1), 0.0
	for i := range single {
		z := math.Abs(float64(i-reach)) / n.Scale
		if n.Gaussian {
			z *= z / 2
		}
		single[i] = math.Exp(-z)
		mass += single[i]
	}
	law := []float64{1}
	for _, w := range weights {
		next := make([]float64, len(law)+2*reach*w)
		for i, p := range law {
			for j, q := range single {
				next[i+j*w] += p * q / mass
			}
		}
		law = next
	}
	return law
}

func within(law []float64, width float64) (share float64) {
	for i, p := range law {
		if math.Abs(float64(i-len(law)/2)) <= width {
			share += p
		}
	}
	return share
}

func eachNoise(check func(interval.Noise)) {
	for scale := 0.05; scale < 15; scale *= 1.17 {
		check(interval.Noise{Scale: scale})
		check(interval.Noise{Scale: scale, Gaussian: true})
	}
}

func TestOfSumIsTheLeastThatCovers(t *testing.T) {
	eachNoise(func(n interval.Noise) {
		var weights []int
		for _, k := range []int{1, 2, 3, 12} {
			for len(weights) < k {
				weights = append(weights, 1)
			}
			law, m := lawOf(n, weights), n.OfSum(k)
			if within(law, m) < 0.95 || within(law, m-1) >= 0.95 {
				t.Errorf("%+v, %d draws: ±%v covers %v", n, k, m, within(law, m))
			}
			variance := 0.0
			for i, p := range law {
				variance += p * math.Pow(float64(i-len(law)/2), 2)
			}
			if math.Abs(variance/(float64(k)*n.Variance())-1) > 1e-6 {
				t.Errorf("%+v: variance %v, want %v", n, n.Variance(), variance/float64(k))
			}
		}
	})
}

func TestOfSumAtTheExtremes(t *testing.T) {
	for _, c := range []struct {
		noise interval.Noise
		k     int
		want  float64
	}{
		{interval.Noise{Scale: 1}, 1, 3},
		{interval.Noise{Scale: 1e-300}, 1 << 30, 0},
		{interval.Noise{Scale: 1e-200, Gaussian: true}, 5, 0},
		{interval.Noise{Scale: 1e16}, 1, 1e16 * math.Log(20)},
		{interval.Noise{Scale: 1e9}, 1 << 30, 1.959964 * math.Sqrt2 * 1e9 * (1 << 15)},
	} {
		if got := c.noise.OfSum(c.k); !(math.Abs(got-c.want) <= 1e-6*c.want) {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestOfWeightedCovers(t *testing.T) {
	eachNoise(func(n interval.Noise) {
		for _, weights := range [][]int{{1}, {1, 1}, {2, 1}, {7, 1}, {3, 2, 2}, {6, 1, 1, 1, 1}, {1, 1, 1, 1, 1, 1, 1, 1}} {
			norm := 0.0
			for _, w := range weights {
				norm += float64(w * w)
			}
			if share := within(lawOf(n, weights), n.OfWeighted(norm)); share < 0.95 {
				t.Errorf("%+v with weights %v covers %v", n, weights, share)
			}
		}
	})
}

func TestRememberedWidthsCoverAtEveryScale(t *testing.T) {
	for _, scale := range []float64{0.05, 1, 1e6, 0x1p55} {
		for _, gaussian := range []bool{false, true} {
			sums := interval.Sums{Noise: interval.Noise{Gaussian: gaussian, Scale: scale}}
			for _, k := range []int{0, 1, 1023, 1024, 1025, 2047, 2049, 1 << 17, 1<<30 + 1} {
				if got, least := sums.Of(k), sums.OfSum(k); got < least || got > 1.002*least+1 || sums.Of(k) != got {
					t.Errorf("%v: %d draws have the width %v, and need %v", sums.Noise, k, got, least)
				}
			}
		}
	}
}
