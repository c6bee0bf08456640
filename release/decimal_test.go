package release

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"
)

func TestFractionsAreThoseOfStrconv(t *testing.T) {
	check := func(v float64) {
		for _, v := range []float64{v, -math.Nextafter(v, 0), math.Nextafter(v, math.Inf(1))} {
			if got, want := string(appendNumber(nil, v)), strconv.FormatFloat(v, 'f', -1, 64); got != want && math.Abs(v) >= 1e-4 {
				t.Fatalf("got %s, want %s", got, want)
			}
		}
	}
	for exponent := -15; exponent < 45; exponent++ {
		check(math.Ldexp(1, exponent))
		check(math.Pow10(exponent % 14))
	}
	rng := rand.New(rand.NewPCG(1, 2))
	for range 200_000 {
		check(math.Ldexp(1+rng.Float64(), rng.IntN(56)-14))
		check(float64(rng.Int64N(1<<rng.IntN(54))) / math.Pow10(rng.IntN(20))) // short decimals
		check(math.Ldexp(float64(rng.Int64N(1<<rng.IntN(54))), -rng.IntN(25))) // with ties among them
	}
}
