package budget_test

import (
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"strings"
	"testing"

	"github.com/dphist/dphist/budget"
)

func parse(t *testing.T, epsilon, delta, rho string) budget.Budget {
	t.Helper()
	b, err := budget.Parse(epsilon, delta, rho)
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func TestAmountsAreExact(t *testing.T) {
	for text, want := range map[string]string{
		"0.1": "1/10", "1/3": "1/3", "1e-9": "1/1000000000", " 010 ": "10", ".5": "1/2",
		"0.10000000000000000001": "10000000000000000001/100000000000000000000",
		"1e300":                  "1" + strings.Repeat("0", 300),
	} {
		b := parse(t, text, "", "")
		stored, err := json.Marshal(b)
		var back budget.Budget
		if err != nil || json.Unmarshal(stored, &back) != nil {
			t.Fatalf("%q does not round-trip through %s", text, stored)
		}
		if b.Epsilon().RatString() != want || back.Epsilon().RatString() != want {
			t.Errorf("%q: got %v and %v, want %s", text, b, back, want)
		}
	}
	if b, _ := budget.FromEpsilon(0.1); b.Epsilon().RatString() != "1/10" {
		t.Errorf("the float 0.1 is %v", b)
	}
	if b := parse(t, "1", "0.0", ""); b.Delta() != nil {
		t.Errorf("a delta of 0 is %v", b)
	}
}

func TestBadAmountsNameTheirCause(t *testing.T) {
	for _, c := range [][4]string{
		{"0", "", "", "epsilon is"}, {"-1", "", "", "epsilon is"}, {"NaN", "", "", "epsilon is"},
		{"Inf", "", "", "epsilon is"}, {"1e-300", "", "", "epsilon is"}, {"1e999999999", "", "", "epsilon is"},
		{"0x10", "", "", "epsilon is"}, {"1/0", "", "", "epsilon is"}, {"0,5", "", "", "epsilon is"},
		{"1", "1", "", "delta is"}, {"1", "-0.1", "", "delta is"}, {"", "", "0", "rho is"},
		{"", "", "", "no default"}, {"", "1e-6", "", "needs an epsilon"}, {"1", "", "1", "not both"},
	} {
		if _, err := budget.Parse(c[0], c[1], c[2]); err == nil || !strings.Contains(err.Error(), c[3]) {
			t.Errorf("%q: got %v", c, err)
		}
	}
}

// gaussianDelta is the true δ of the continuous Gaussian mechanism (Balle and
// Wang 2018). It is ρ-zCDP, so no sound conversion can claim a smaller δ.
func gaussianDelta(epsilon, rho float64) float64 {
	mu := math.Sqrt(2 * rho)
	cdf := func(z float64) float64 { return math.Erfc(-z/math.Sqrt2) / 2 }
	return cdf(mu/2-epsilon/mu) - math.Exp(epsilon)*cdf(-mu/2-epsilon/mu)
}

// boundDelta is the conversion solved for δ, by a plain scan of the orders.
func boundDelta(epsilon, rho float64) float64 {
	least := math.Inf(1)
	for t := 1e-3; t < 1e7; t *= 1.0005 {
		least = min(least, t*((1+t)*rho-epsilon)-math.Log(t)+(1+t)*math.Log1p(-1/(1+t)))
	}
	return math.Exp(least)
}

func TestConversionsAreSoundAndTight(t *testing.T) {
	for _, epsilon := range []float64{0.001, 0.1, 1, 10, 100} {
		for _, delta := range []float64{1e-30, 1e-9, 1e-5, 0.01} {
			exact, err := parse(t, fmt.Sprint(epsilon), fmt.Sprint(delta), "").AsRho()
			if err != nil {
				t.Fatal(err)
			}
			rho, _ := exact.Float64()
			if got := boundDelta(epsilon, rho); got > delta*1.0001 || got < delta*0.999 || gaussianDelta(epsilon, rho) > delta {
				t.Errorf("(%v, %v) gave ρ = %v, which implies δ = %v", epsilon, delta, rho, got)
			}
			back, err := parse(t, "", "", exact.RatString()).AtDelta(fmt.Sprint(delta))
			if err != nil {
				t.Fatal(err)
			}
			implied, _ := back.Epsilon().Float64()
			if got := boundDelta(implied, rho); got > delta*1.0001 || got < delta*0.999 {
				t.Errorf("ρ = %v gave %v, where the bound gives δ = %v", rho, back, got)
			}
		}
	}
	if _, err := parse(t, "1e308", "0.5", "").AsRho(); err != nil {
		t.Errorf("a huge epsilon: %v", err)
	}
	if _, err := parse(t, "1", "", "").AsRho(); err == nil {
		t.Error("pure epsilon converted to rho")
	}
}

func TestEpsilonFromRhoRoundsDown(t *testing.T) {
	for _, text := range []string{"0.5", "1/3", "1e-18", "7e200"} {
		b := parse(t, "", "", text)
		epsilon, err := b.AsEpsilon()
		if err != nil {
			t.Fatal(err)
		}
		used := epsilon.Mul(epsilon, epsilon).Quo(epsilon, b.Rho())
		if f, _ := used.Float64(); used.Cmp(big.NewRat(2, 1)) > 0 || f < 2-1e-8 {
			t.Errorf("ρ = %s: ε²/ρ = %v", text, f)
		}
	}
}
