package noise

import (
	"math"
	"math/big"
	"math/rand/v2"
	"os"
	"sort"
	"testing"

	"github.com/dphist/dphist/kernels"
	"github.com/dphist/dphist/kernels/kernelstest"
)

func testLaws(t testing.TB) map[string]*Law {
	if testing.Short() {
		return map[string]*Law{"narrow laplace": laplace(t, "10/3"), "narrow gaussian": gaussian(t, "10"), "wide": gaussian(t, "1e15")}
	}
	laws := map[string]*Law{}
	for _, s := range []string{"1e-300", "1/65", "1/63", "1/10", "1", "10/3", "100", "1000", "4096", "1e5", "3e16"} {
		laws["laplace "+s] = laplace(t, s)
	}
	for _, s := range []string{"1e-100", "0.16", "0.5", "1", "10", "100.5", "512", "1e4", "1e15"} {
		laws["gaussian "+s] = gaussian(t, s)
	}
	return laws
}

// prefixSteps returns, for k = 1, 2, …, the prefix whose interval holds tail(k).
func prefixSteps(l magnitudeLaw) []uint32 {
	var steps []uint32
	for _, tail := range oracleTails(l, 32)[1:] {
		steps = append(steps, uint32(firstBits(tail, 31).Uint64()))
	}
	return steps
}

// checkDecided runs the vector pass on words, and returns how many it left.
func checkDecided(t *testing.T, l magnitudeLaw, steps, words []uint32) (undecided int) {
	got, marked := make([]int32, len(words)), make([]uint64, len(words)/64)
	l.decide(got, marked, words)
	k := 0
	for i, w := range words {
		if marked[i/64]>>(i%64)&1 == 1 {
			undecided++
			continue
		}
		p := kernels.Prefix(w)
		if steps[k] > p || k > 0 && steps[k-1] <= p {
			k = sort.Search(len(steps), func(j int) bool { return steps[j] <= p })
		}
		if want := int32(k) * (1 - 2*int32(w>>31)); got[i] != want || steps[k] == p {
			t.Fatalf("word %#08x: got %d, want %d; its prefix holds a step: %v", w, got[i], want, steps[k] == p)
		}
	}
	return undecided
}

func TestVectorPassBesideEachThreshold(t *testing.T) {
	for name, law := range testLaws(t) {
		steps := prefixSteps(law.coarse)
		rng := rand.New(rand.NewPCG(1, 2))
		var beside, random []uint32
		for _, step := range append(steps, math.MaxInt32) {
			// The edge of the error band is where a wrong answer would show first.
			for reach := int64(1); reach < 1<<14; reach *= 4 {
				for _, p := range []int64{int64(step) - reach, int64(step) + reach - 1, int64(step) + rng.Int64N(4*reach) - 2*reach} {
					beside = append(beside, kernels.Prefix(uint32(min(max(p, 0), math.MaxInt32)))|rng.Uint32()<<31)
				}
			}
		}
		for range 1 << 15 {
			random = append(random, rng.Uint32())
		}
		t.Run(name, func(t *testing.T) {
			kernelstest.Each(t, func(t *testing.T) {
				checkDecided(t, law.coarse, steps, append(beside, random[:64-len(beside)%64]...))
				if left := checkDecided(t, law.coarse, steps, random); left > len(random)/50 {
					t.Errorf("%d of %d random lanes were left undecided", left, len(random))
				}
			})
		})
	}
}

func TestVectorPassOnEveryWord(t *testing.T) {
	if os.Getenv("DPHIST_LONG") == "" {
		t.Skip("takes many minutes: set DPHIST_LONG=1")
	}
	for name, law := range testLaws(t) {
		steps := prefixSteps(law.coarse)
		t.Run(name, func(t *testing.T) {
			kernelstest.Each(t, func(t *testing.T) {
				words, undecided := make([]uint32, 4096), 0
				for from := uint64(0); from < 1<<32; from += uint64(len(words)) {
					for i := range words {
						words[i] = uint32(from) + uint32(i)
					}
					undecided += checkDecided(t, law.coarse, steps, words)
				}
				t.Logf("undecided: %.2g", float64(undecided)/(1<<32))
			})
		})
	}
}

func TestLogPolyBound(t *testing.T) {
	skipIfShort(t)
	for x := -0.5; x < 0.5; x += 0x1p-23 {
		v := 0.0
		for i := range logPoly {
			v = v*x + logPoly[len(logPoly)-1-i]
		}
		if math.Abs(v-math.Log(1.5+x)) > 0x1p-22 {
			t.Fatalf("off by %g at %v", v-math.Log(1.5+x), x)
		}
	}
}

// Each U agrees with a threshold in its first bits, and is then just below or
// above it: up to 63 bits are settled in float64, and the rest in big numbers.
func TestChosenBitsBesideThresholdsAndInTheFarTail(t *testing.T) {
	skipIfShort(t)
	for name, law := range testLaws(t) {
		depth := 200
		if g, ok := law.coarse.(*geometric); ok && g.scale > 200 {
			depth = 70
		}
		tails := oracleTails(law.coarse, depth)
		narrow := &Law{coarse: law.coarse}
		for _, k := range []int{1, 2, len(tails) / 50, len(tails) / 8, len(tails) / 2} {
			if k < 1 || k >= len(tails) {
				continue
			}
			for _, words := range []int{1, 2, 8, 16} {
				step := firstBits(tails[k], 31+32*words)
				if step.BitLen() < 24 || step.BitLen() > 400 {
					continue
				}
				for offset, want := range map[int64]int64{-1: int64(k), 1: int64(k - 1)} {
					bits := chosenBits{}
					bits.spell(address{}, new(big.Int).Add(step, big.NewInt(offset)), 31, 0, words)
					if got := bits.sample(t, narrow); got != want {
						t.Errorf("%s: U is tail(%d) %+d in %d words: got %d", name, k, offset, words, got)
					}
					bits[address{}] |= 1 << 31
					if words == 1 && bits.sample(t, narrow) != -want {
						t.Errorf("%s: the sign was lost at %d", name, k)
					}
				}
			}
		}
	}
}

func TestNoTailIsCutOff(t *testing.T) {
	skipIfShort(t)
	// U = 2⁻³²³¹, and so t = offset + 3231·scale·ln 2.
	bits := chosenBits{}
	bits.spell(address{}, big.NewInt(1), 31, 0, 100)
	bits[address{block: 101}], bits[address{block: 102}] = 0, 0
	if got := bits.sample(t, laplace(t, "1")); got != 2239 {
		t.Errorf("scale 1: got %d", got)
	}
	// This draw passes 32 bits, and takes the chunk off the narrow path.
	law := laplace(t, "33554432")
	bits[address{block: finePart}] = 0xffff0007
	if got, want := bits.sample(t, law), int64(math.Floor(3231*512*math.Ln2))<<16+7; got != want {
		t.Errorf("scale 2^25: got %d, want %d", got, want)
	}
}

func TestChosenBitsDriveTheAcceptanceTest(t *testing.T) {
	skipIfShort(t)
	for _, law := range []*Law{laplace(t, "1e5"), laplace(t, "3e16"), gaussian(t, "1e4"), gaussian(t, "1e15")} {
		const high = 300
		tails := oracleTails(law.coarse, 32)
		u := firstBits(bigFloat(0).Add(tails[high], tails[high+1]), 30)
		low := int64(1)<<law.fineBits - 1
		magnitude, base := big.NewInt(high<<law.fineBits+low), big.NewInt(high<<law.fineBits)
		cost := big.NewInt(low)
		if law.gaussian {
			cost.Sub(new(big.Int).Mul(magnitude, magnitude), base.Mul(base, base))
		}
		chance := oracleExp(new(big.Rat).Mul(law.rate, new(big.Rat).SetInt(cost)))
		retry := chosenBits{}.sample(t, law)
		for _, words := range []int{0, 1, 5} {
			for offset, want := range map[int64]int64{-1: magnitude.Int64(), 1: retry} {
				bits := chosenBits{{block: finePart}: 0xffff, {block: tailPart}: math.MaxUint32}
				bits.spell(address{}, u, 31, 0, 0)
				v := firstBits(chance, 16+32*words)
				bits.spell(address{block: finePart}, v.Add(v, big.NewInt(offset)), 16, 16, words)
				if got := bits.sample(t, law); got != want {
					t.Errorf("k = %d, V is the chance %+d in %d words: got %d, want %d", law.fineBits, offset, words, got, want)
				}
			}
		}
		for sign, want := range map[uint32]int64{0: 0, 1 << 31: retry} {
			if got := (chosenBits{{}: sign, {block: finePart}: 0xffff0000, {block: tailPart}: 0}).sample(t, law); got != want {
				t.Errorf("k = %d: a zero with sign %#x gave %d, want %d", law.fineBits, sign, got, want)
			}
		}
	}
}

func TestIntervalsHoldTheTruth(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	holds := func(x interval, truth *big.Float) bool {
		floor := firstBits(truth, int(x.prec))
		return x.lo.Cmp(floor) <= 0 && floor.Cmp(x.hi) < 0 && new(big.Int).Sub(x.hi, x.lo).BitLen() <= 2
	}
	for range 100 {
		x, prec := big.NewRat(1+rng.Int64N(1<<rng.IntN(40)), 1+rng.Int64N(1<<rng.IntN(40))), 20+rng.UintN(400)
		if got := expNeg(x, prec); !holds(got, oracleExp(x)) {
			t.Fatalf("exp(−%v) at %d bits: %v", x, prec, got)
		}
		if x.Cmp(rat("1")) < 0 {
			x.Inv(x)
		}
		log, scale := logRatio(x.Num(), x.Denom(), prec), new(big.Int).Lsh(bigOne, prec)
		inverse := bigFloat(0).SetRat(new(big.Rat).Inv(x))
		if oracleExp(new(big.Rat).SetFrac(log.lo, scale)).Cmp(inverse) < 0 || oracleExp(new(big.Rat).SetFrac(log.hi, scale)).Cmp(inverse) > 0 {
			t.Fatalf("ln(%v) at %d bits: %v", x, prec, log)
		}
	}
}

func TestGaussianSearchNeedsNoTable(t *testing.T) {
	for _, sigma := range []string{"0.01", "1", "100", "1023.9", "3e7"} {
		fresh, used := gaussian(t, sigma).coarse.(*gaussianTable), gaussian(t, sigma).coarse.(*gaussianTable)
		used.fillTable()
		for _, tail := range used.tails {
			for _, u := range []float64{math.Nextafter(tail, 0), tail, math.Nextafter(tail, 1)} {
				if got, want := fresh.search(u), used.search(u); got != want {
					t.Fatalf("σ = %s: %v gives %d, and %d with the table", sigma, u, got, want)
				}
			}
		}
	}
}

func TestGaussianTailsAreWithinTheirBands(t *testing.T) {
	for _, sigma := range []string{"0.01", "0.3", "1", "7/3", "100", "1023.9", "1025", "3e7"} {
		b := gaussian(t, sigma).coarse.(*gaussianTable)
		b.sumTails()
		tails := oracleTails(b, 100)
		for k := range min(len(tails), len(b.tails)) {
			if lo, hi := b.tailBand(k); tails[k].Cmp(bigFloat(lo)) < 0 || tails[k].Cmp(bigFloat(hi)) > 0 {
				t.Fatalf("σ = %s: tail %d is %.20g, outside [%v, %v]", sigma, k, tails[k], lo, hi)
			}
		}
	}
}
