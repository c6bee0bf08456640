// Package interval gives the half-widths of intervals for sums of noise.
// It works from public scales alone.
package interval

import (
	"cmp"
	"encoding/json"
	"errors"
	"math"
	"math/bits"
	"sync/atomic"
)

// Level is the probability with which an interval covers, unless another is asked for.
const Level = 0.95

// Noise is a discrete Laplace law with this Scale, or a discrete Gaussian with
// this σ. Release files store it.
type Noise struct {
	Gaussian bool    `json:"gaussian,omitempty"`
	Scale    float64 `json:"scale"`
	// Confidence is the level of the half-widths below, where 0 stands for [Level].
	Confidence float64 `json:"-"`
}

// At returns n with its half-widths at another level.
func (n Noise) At(confidence float64) Noise {
	n.Confidence = confidence
	return n
}

func (n Noise) level() float64 { return cmp.Or(n.Confidence, Level) }

// Deviations returns the half-width of a normal law at a level, where 0 stands for [Level].
func Deviations(confidence float64) float64 {
	return math.Sqrt2 * math.Erfinv(cmp.Or(confidence, Level))
}

// UnmarshalJSON refuses a scale that no sampler can have.
func (n *Noise) UnmarshalJSON(data []byte) error {
	type plain Noise
	if err := json.Unmarshal(data, (*plain)(n)); err != nil {
		return err
	}
	if n.Scale < 0 || n.Scale > 0x1p56 {
		return errors.New("the noise's scale is out of range")
	}
	return nil
}

// Variance returns the variance of one draw.
func (n Noise) Variance() float64 {
	switch {
	case !n.Gaussian:
		return 0.5 / math.Pow(math.Sinh(0.5/n.Scale), 2)
	case n.Scale >= 2: // the lattice changes it by under 10⁻³⁰
		return n.Scale * n.Scale
	}
	return n.narrowMean(func(k float64) float64 { return k * k })
}

// narrowMean is the mean of an even function under a Gaussian with σ < 2.
func (n Noise) narrowMean(f func(k float64) float64) float64 {
	sum, mass := f(0), 1.0
	for k := 1.0; k <= 10*n.Scale+1; k++ {
		weight := 2 * math.Exp(-k*k/(2*n.Scale*n.Scale))
		sum, mass = sum+weight*f(k), mass+weight
	}
	return sum / mass
}

// logCharacteristic is ln E cos(tZ), which falls as t goes from 0 to π.
func (n Noise) logCharacteristic(t, variance float64) float64 {
	switch {
	case !n.Gaussian:
		return -math.Log1p(2 * variance * math.Pow(math.Sin(t/2), 2))
	case n.Scale >= 2: // exact where the function is above 10⁻⁸
		return -variance * t * t / 2
	}
	return math.Log1p(-2 * n.narrowMean(func(k float64) float64 { return math.Pow(math.Sin(k*t/2), 2) }))
}

// OfSum returns the least whole m such that a sum of k draws is within ±m with
// the probability of its confidence.
func (n Noise) OfSum(k int) float64 {
	if k == 1 && !n.Gaussian { // P(|Z| > m) = 2q^(m+1)/(1 + q), where q = exp(−1/Scale)
		return max(math.Ceil(-n.Scale*math.Log((1-n.level())*(1+math.Exp(-1/n.Scale))/2))-1, 0)
	}
	variance := n.Variance()
	deviation := math.Sqrt(float64(k) * variance)
	// The sum's law, wrapped round a circle that is long enough to lose nothing,
	// is the inverse Fourier transform of its characteristic function.
	period := 2*math.Floor(12*deviation) + 25
	var terms []float64
	for j := 1.0; j < period/2; j++ {
		angle := math.Pi * j / period
		term := 2 * math.Exp(float64(k)*n.logCharacteristic(2*angle, variance)) / (period * math.Sin(angle))
		if !(term >= 1e-11) {
			break
		}
		terms = append(terms, term)
	}
	covers := func(m float64) bool {
		share := (2*m + 1) / period
		// sin(jθ) by rotation, which is steady enough over these few terms.
		sinStep, cosStep := math.Sincos(math.Pi * share)
		sin, cos := 0.0, 1.0
		for _, term := range terms {
			sin, cos = sin*cosStep+cos*sinStep, cos*cosStep-sin*sinStep
			share += term * sin
		}
		return share >= n.level()
	}
	short, enough := -1.0, min(math.Ceil(n.chebyshev()*deviation), (period-1)/2)
	for enough-short > max(1, enough*1e-12) {
		if m := math.Floor((short + enough) / 2); covers(m) {
			enough = m
		} else {
			short = m
		}
	}
	return enough
}

// chebyshev deviations cover under any law.
func (n Noise) chebyshev() float64 { return 1 / math.Sqrt(1-n.level()) }

// OfWeighted returns a half-width for Σ wᵢ·Zᵢ, given Σ wᵢ².
//
// Spreading the weight over more draws brings the sum nearer to a normal law,
// whose tail is lighter. So this takes the half-width of a single draw, with half
// a step more for the lattice. At low levels the normal law's is the wider, and is taken.
func (n Noise) OfWeighted(squaredNorm float64) float64 {
	normal := Deviations(n.Confidence)
	single := n.Scale*max(math.Log(1/(1-n.level())), math.Sqrt2*normal) + 0.5
	if n.Gaussian {
		single = n.Scale*normal + 0.5
	}
	return math.Sqrt(max(squaredNorm, 0)) * min(single, n.chebyshev()*math.Sqrt(n.Variance()))
}

// Sums remembers what [Noise.OfSum] has returned. It is safe for concurrent use.
type Sums struct {
	Noise
	// known has the bits of each width plus 1, by the number of bits dropped from k and by what is left.
	known [bits.UintSize - keptBits]atomic.Pointer[widths]
}

const keptBits = 10

type widths [1<<keptBits + 1]atomic.Uint64

// Of is [Noise.OfSum] for k rounded up to its leading bits, so that few widths are ever
// worked out. That adds at most 0.2% to a number of draws over 1,024.
func (s *Sums) Of(k int) float64 {
	dropped := max(bits.Len(uint(k))-keptBits, 0)
	leading, row := (k+1<<dropped-1)>>dropped, &s.known[dropped]
	if row.Load() == nil {
		row.CompareAndSwap(nil, new(widths))
	}
	known := &row.Load()[leading]
	if known.Load() == 0 {
		known.Store(math.Float64bits(s.OfSum(leading<<dropped)) + 1)
	}
	return math.Float64frombits(known.Load() - 1)
}

// Unlikely returns a value that a draw exceeds with probability under 10⁻⁴.
func (n Noise) Unlikely() float64 {
	if n.Gaussian {
		return 4.3 * n.Scale // the tail is under exp(−t²/2σ²)
	}
	return 9.3 * n.Scale
}

// Whole narrows an interval to the values that a true count can have, and then
// widens it to hold the published count.
func Whole(low, high, count float64) (float64, float64) {
	return min(max(math.Ceil(low), 0), count), max(math.Floor(high), count)
}
