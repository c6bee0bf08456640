package kernels_test

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/dphist/dphist/kernels"
	"github.com/dphist/dphist/kernels/generic"
	"github.com/dphist/dphist/kernels/kernelstest"
	"gonum.org/v1/gonum/floats"
)

// decimals returns every small number of hundredths, those near each limit, and others of any size and kind.
func decimals() []float64 {
	rng := rand.New(rand.NewPCG(1, 2))
	values := []float64{math.Copysign(0, -1), math.NaN(), math.Inf(1), math.Inf(-1), 1e300, 5e-324, 0.005}
	for k := -11_000.0; k < 11_000; k++ {
		values = append(values, k/100, k, (1e10+k)/100, (-100<<38+k)/100)
	}
	for range 20_001 {
		v := math.Ldexp(rng.NormFloat64(), rng.IntN(56))
		values = append(values, v, math.Round(v), math.Round(v)/10, math.Round(v)/100, math.Nextafter(math.Round(v)/100, 0))
	}
	return values
}

// inHundredths is judged by strconv.
func inHundredths(v float64) bool {
	back, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'f', 2, 64), 64)
	return back == v
}

func TestDecimalTextsAreThoseOfStrconv(t *testing.T) {
	values := decimals()
	kernelstest.Each(t, func(t *testing.T) {
		texts := make([][32]byte, len(values))
		kernels.DecimalTexts(texts, values)
		for i, v := range values {
			want := ""
			if math.Abs(v) < 1e8 && inHundredths(v) {
				want = strconv.FormatFloat(v+0, 'f', -1, 64)
			}
			if got := string(texts[i][1:max(texts[i][0], 1)]); got != want || texts[i][0] == 1 {
				t.Fatalf("%v is written as %q", v, got)
			}
		}
	})
}

func TestDecimalCodesAreVarints(t *testing.T) {
	values := decimals()
	kernelstest.Each(t, func(t *testing.T) {
		codes := make([]uint64, len(values))
		kernels.DecimalCodes(codes, values)
		for i, v := range values {
			var want [8]byte
			switch {
			case !(math.Abs(v) < 1<<38 && inHundredths(v)):
			case v == math.Floor(v):
				want[7] = byte(binary.PutVarint(want[:], 2*int64(v)))
			default:
				want[7] = byte(binary.PutVarint(want[:], 4*int64(math.Round(100*v))+1))
			}
			if codes[i] != binary.LittleEndian.Uint64(want[:]) {
				t.Fatalf("%v has the code %016x", v, codes[i])
			}
		}
	})
}

func TestAroundEachIsAround(t *testing.T) {
	rng, estimates := rand.New(rand.NewPCG(3, 4)), decimals()[4:]
	variances := make([]float64, len(estimates))
	for i := range variances {
		variances[i] = math.Ldexp(rng.Float64(), rng.IntN(100)-20)
	}
	kernelstest.Each(t, func(t *testing.T) {
		low, high := make([]float64, len(estimates)), make([]float64, len(estimates))
		kernels.AroundEach(low, high, estimates, variances, 3.7)
		for i, estimate := range estimates {
			wantLow, wantHigh := generic.Around(estimate, float64(3.7*math.Sqrt(variances[i])))
			if math.Float64bits(low[i]) != math.Float64bits(wantLow) || math.Float64bits(high[i]) != math.Float64bits(wantHigh) {
				t.Fatalf("%v has the interval from %v to %v, and not from %v to %v", estimate, low[i], high[i], wantLow, wantHigh)
			}
		}
	})
}

func TestHoldEach(t *testing.T) {
	nan := math.NaN()
	estimates := slices.Repeat([]float64{5, 1, 9, -2, 4}, 5)
	kernelstest.Each(t, func(t *testing.T) {
		low, high := slices.Repeat([]float64{-3, 2, 2, -1, nan}, 5), slices.Repeat([]float64{7, 7, 7, 7, nan}, 5)
		kernels.HoldEach(low, high, estimates)
		wantLow, wantHigh := slices.Repeat([]float64{0, 1, 2, -2, nan}, 5), slices.Repeat([]float64{7, 7, 9, 7, nan}, 5)
		if !floats.Same(low, wantLow) || !floats.Same(high, wantHigh) {
			t.Errorf("the intervals are from %v to %v", low, high)
		}
	})
}
