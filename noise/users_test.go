package noise

import (
	"math"
	"math/big"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat/combin"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/dphist/dphist/kernels"
)

// Each χ² test fails by chance with probability 10⁻⁶.
func TestHypergeometricLaw(t *testing.T) {
	const trials = 20_000
	keys := NewUserKeys(new(uint64(1)))
	d := keys.Draws()
	for i, u := range []urn{{10, 7, 6}, {50, 3, 20}, {1000, 400, 300}, {1e6, 5000, 200}, {900, 700, 650}} {
		d.Seek(keys.ForName([]byte{byte(i)}), 0)
		seen := map[int64]float64{}
		for range trials {
			seen[d.Hypergeometric(u.total, u.marked, u.sample)]++
		}
		choose := func(n, k int64) float64 { return combin.LogGeneralizedBinomial(float64(n), float64(k)) }
		var chi, cells float64
		for k := max(0, u.sample+u.marked-u.total); k <= min(u.marked, u.sample); k++ {
			if want := trials * math.Exp(choose(u.marked, k)+choose(u.total-u.marked, u.sample-k)-choose(u.total, u.sample)); want > 10 {
				chi, cells = chi+(seen[k]-want)*(seen[k]-want)/want, cells+1
			}
		}
		if (distuv.ChiSquared{K: cells}).Survival(chi) < 1e-6 {
			t.Errorf("%v: χ² is %.1f over %v values", u, chi, cells)
		}
	}
}

func TestLaplaceCutoffIsFromTheDiscreteLaw(t *testing.T) {
	for p, want := range map[string]int64{"0.01339": 4, "0.013389": 5, "0.9": 1, "1e-300": 691} {
		chance, _ := new(big.Rat).SetString(p)
		if got, err := LaplaceCutoff(big.NewRat(1, 1), chance); got != want || err != nil {
			t.Errorf("at %s: got %d, %v; want %d", p, got, err, want)
		}
	}
}

// The variance of 40,000 draws is off by 6%, or five deviations, with probability 10⁻⁶.
func TestNamedNoiseFollowsTheName(t *testing.T) {
	for _, scale := range []float64{2, 1e7} {
		law, _ := NewLaplace(new(big.Rat).SetFloat64(scale))
		draw := func(from, to int) []int64 {
			z := make([]int64, to-from)
			name := func(dst []byte, i int) []byte { return append(dst, byte(from+i), byte((from+i)>>8)) }
			if err := InsecureSource(1).AddNamed(t.Context(), z, z, law, name); err != nil {
				t.Fatal(err)
			}
			return z
		}
		all, variance := draw(0, 40_000), 0.0
		for _, z := range all {
			variance += float64(z) * float64(z) / 40_000
		}
		if ratio := variance * 2 * math.Pow(math.Sinh(0.5/scale), 2); math.Abs(ratio-1) > 0.06 || !slices.Equal(draw(777, 3000), all[777:3000]) {
			t.Errorf("scale %v: the variance is %.3f of the law's, or a draw depends on its place", scale, ratio)
		}
	}
}

// Of n+1 = 3·2³⁰ places, a draw that was never rejected would give the multiples of 3 half
// of the time. Each χ² test fails by chance with probability 10⁻⁶.
func TestPlacesAreUniform(t *testing.T) {
	const trials = 30_000
	keys, numbers, users := NewUserKeys(new(uint64(1))), make([]int64, trials), make([]UserKey, trials)
	for i := range numbers {
		numbers[i] = int64(i)
	}
	keys.ForNumbers(users, numbers)
	for _, n := range []int64{2, 5, 11, 3<<28 - 1, 3<<30 - 1, 3<<33 - 1} {
		arrivals, size := make([]kernels.Arrivals, trials), min(n, math.MaxUint32)
		for i, user := range users {
			arrivals[i] = kernels.Arrivals{User: user.B, Earlier: n, Rows: 1}
		}
		places, _ := keys.Draws().Places(arrivals, uint32(size))
		var seen [4]float64 // by remainder, and last those past the reservoir
		for _, place := range places {
			if int64(place) == size && size < n {
				seen[3]++
			} else {
				seen[place%3]++
			}
		}
		var chi float64
		inside := trials * float64(size+1) / float64(n+1)
		for i, want := range []float64{inside / 3, inside / 3, inside / 3, trials - inside} {
			chi += (seen[i] - want) * (seen[i] - want) / max(want, 1)
		}
		if (distuv.ChiSquared{K: 3}).Survival(chi) < 1e-6 {
			t.Errorf("row %d: got %v", n, seen)
		}
	}
}

func TestAPlaceDependsOnlyOnItsKeyAndRow(t *testing.T) {
	const size = 1 << 29
	keys := NewUserKeys(new(uint64(1)))
	together, alone := keys.Draws(), keys.Draws()
	for _, first := range []int64{size - 30, 1<<31 - 30, 1<<32 - 30} {
		arrivals := []kernels.Arrivals{{User: 1, Earlier: first, Rows: 71}, {User: 2, Earlier: first, Rows: 71}}
		places, owners := together.Places(arrivals, size)
		for row, place := range places {
			user, n := uint64(1+row/71), first+int64(row%71)
			if want := min(alone.place(user, n, size), size); int64(place) != want || int(owners[row]) != row/71 {
				t.Fatalf("row %d of user %d has the place %d, want %d", n, user, place, want)
			}
		}
	}
}

func TestANumberDependsOnlyOnItsKeyAndPlace(t *testing.T) {
	keys := NewUserKeys(new(uint64(1)))
	inTurn, alone := keys.Draws(), keys.Draws()
	for _, name := range []string{"a", "b"} {
		key := keys.ForName([]byte(name))
		inTurn.Seek(key, 5)
		for place := range uint64(100) {
			alone.Seek(key, 5+place)
			if inTurn.word() != alone.word() {
				t.Fatalf("%s has two numbers at the place %d", name, 5+place)
			}
		}
	}
}

// Names of one letter, but for one place, differ least where their last words overlap.
func TestNamesThatDifferInOneByteOrInLengthHaveTheirOwnKeys(t *testing.T) {
	keys, owners := NewUserKeys(new(uint64(1))), map[UserKey]string{}
	for length := range hashedBytes + 10 {
		for _, letter := range []byte{0, 'a'} {
			for place := -1; place < length; place++ {
				name := slices.Repeat([]byte{letter}, length)
				if place >= 0 {
					name[place] = 'b'
				}
				key := keys.ForName(name)
				if other, taken := owners[key]; taken && other != string(name) {
					t.Fatalf("%q and %q share a key", name, other)
				}
				owners[key] = string(name)
			}
		}
	}
}
