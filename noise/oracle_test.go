package noise

import (
	"math"
	"math/big"
	"testing"
)

// The oracle shares nothing with the samplers: it sums series in big.Float.
const oraclePrec = 1200

func bigFloat(v float64) *big.Float { return new(big.Float).SetPrec(oraclePrec).SetFloat64(v) }

func rat(text string) *big.Rat {
	r, _ := new(big.Rat).SetString(text)
	return r
}

// oracleExp returns e^−x.
func oracleExp(x *big.Rat) *big.Float {
	y := bigFloat(0).SetRat(x)
	if y.Cmp(bigFloat(1e6)) > 0 {
		return bigFloat(0)
	}
	y.SetMantExp(y.Neg(y), -40)
	sum, term := bigFloat(1), bigFloat(1)
	for n := 1.0; n < 70; n++ {
		sum.Add(sum, term.Quo(term.Mul(term, y), bigFloat(n)))
	}
	for range 40 {
		sum.Mul(sum, sum)
	}
	return sum
}

// oracleTails returns tail(0), tail(1), … of a magnitudeLaw, down to below 2^−depth.
func oracleTails(l magnitudeLaw, depth int) []*big.Float {
	var tails []*big.Float
	switch l := l.(type) {
	case *geometric:
		q, tail := oracleExp(l.rate), bigFloat(1)
		if l.folded {
			tail.Quo(bigFloat(2), bigFloat(0).Add(q, bigFloat(1)))
		}
		for tails = append(tails, bigFloat(1)); tail.Sign() > 0 && tail.MantExp(nil) > -depth; tails = append(tails, tail) {
			tail = bigFloat(0).Mul(tail, q)
		}
	case *gaussianTable:
		c, ratio := oracleExp(l.rate), oracleExp(l.rate)
		c.Mul(c, c)
		for w := bigFloat(1); w.Sign() > 0 && w.MantExp(nil) > -2*depth-100; w.Mul(w, ratio) {
			if len(tails) > 0 {
				ratio.Mul(ratio, c)
			}
			tails = append(tails, bigFloat(0).Set(w))
		}
		tails = append(tails, bigFloat(0))
		if l.folded {
			tails[0].SetFloat64(0.5)
		}
		for k := len(tails) - 2; k >= 0; k-- {
			tails[k].Add(tails[k], tails[k+1])
		}
		for k := len(tails) - 1; k >= 0; k-- {
			tails[k].Quo(tails[k], tails[0])
		}
	}
	return tails
}

// firstBits returns ⌊x·2^n⌋.
func firstBits(x *big.Float, n int) *big.Int {
	v, _ := bigFloat(0).SetMantExp(x, n).Int(nil)
	return v
}

func laplace(t testing.TB, scale string) *Law {
	t.Helper()
	law, err := NewLaplace(rat(scale))
	if err != nil {
		t.Fatal(err)
	}
	return law
}

func gaussian(t testing.TB, sigma string) *Law {
	t.Helper()
	law, err := NewGaussian(new(big.Rat).Mul(rat(sigma), rat(sigma)))
	if err != nil {
		t.Fatal(err)
	}
	return law
}

// chosenBits is a bit source that gives every sample the same words, by attempt
// and block. Any other word is a fixed one that is far from every threshold.
type chosenBits map[address]uint32

func (c chosenBits) fill(dst []uint32, at address) {
	word, ok := c[address{attempt: at.attempt, block: at.block}]
	if !ok {
		word = 0x5a5a5a5a
	}
	for i := range dst {
		dst[i] = word
	}
}

// spell makes the uniform at an address start with u, which has head + 32·words
// bits. Its first word holds the complement of the head bits, shifted left.
func (c chosenBits) spell(at address, u *big.Int, head, shift uint, words int) {
	word := func(i int) uint32 {
		v := new(big.Int).Rsh(u, uint(32*(words-i)))
		return uint32(v.And(v, big.NewInt(math.MaxUint32)).Uint64())
	}
	c[at] |= (^word(0) & (1<<head - 1)) << shift
	for i := 1; i <= words; i++ {
		c[at.inBlock(at.block+uint32(i))] = word(i)
	}
}

func (c chosenBits) sample(t *testing.T, law *Law) int64 {
	t.Helper()
	law.coarse.vectorPays(1 << 30) // so that even one sample goes through the vector pass
	z := make([]int64, 1)
	if err := (&Source{bits: c}).Add(t.Context(), z, z, law); err != nil {
		t.Fatal(err)
	}
	return z[0]
}

// skipIfShort keeps runs under an emulator to the tests of the kernels.
func skipIfShort(t *testing.T) {
	if testing.Short() {
		t.Skip("too slow for -short")
	}
}
