package noise

import (
	"math"
	"math/big"
	"math/bits"
	"sort"
	"sync"
	"sync/atomic"

	"github.com/dphist/dphist/kernels"
)

// A table has about bucketsPerSigma·σ entries, and is kept within the L2 cache.
const (
	wideGaussian       = 1 << 10
	gaussianCoarseBits = 8
	maxTableBits       = 16
	bucketsPerSigma    = 128
	// entriesPerDraw take about as long to make as one draw does without them.
	entriesPerDraw = 32
)

// NewGaussian returns the discrete Gaussian law, P(k) ∝ exp(−k²/(2σ²)). Added to
// integers whose L2 sensitivity is Δ, it gives Δ²/(2σ²)-concentrated privacy.
func NewGaussian(sigmaSquared *big.Rat) (*Law, error) {
	square, _ := sigmaSquared.Float64()
	sigma := math.Sqrt(math.Abs(square))
	if err := checkScale("deviation", sigma, sigmaSquared.Sign()); err != nil {
		return nil, err
	}
	rate := shifted(sigmaSquared, 1)
	l := &Law{gaussian: true, rate: rate.Inv(rate), rateFloat: 0.5 / square}
	if sigma <= wideGaussian {
		l.coarse = newGaussianTable(l.rate, true)
		return l, nil
	}
	k := fineBitsFor(sigma, gaussianCoarseBits)
	l.coarse = newGaussianTable(shifted(l.rate, 2*k), false)
	step := math.Ldexp(l.rateFloat, 2*int(k))
	l.widen(k, 2*step, step) // rate·(2·H·2^k + L)·L < (2H + 1)·rate·4^k
	return l, nil
}

// gaussianTable is the magnitudeLaw of the weights w(k) = exp(−rate·k²) on k ≥ 0. Folded, each
// k ≥ 1 counts twice, as in the magnitude of a discrete Gaussian.
//
// A plan for marginal tables makes hundreds of laws, and draws little or nothing from
// each. So the tails are summed at the first draw, and the table waits until it pays.
type gaussianTable struct {
	rate   *big.Rat
	sigma  float64
	folded bool
	shift  int

	summed, filled sync.Once
	tails          []float64                // tail(k), down to 0
	table          atomic.Pointer[[]uint32] // for kernels.LookUp
	drawn          atomic.Int64             // without the table
}

// Each of tails is within tailError·tail + tailFloor of the truth. It is a quotient of
// two sums. Each adds positive terms that are good to 2⁻⁴⁴, loses under 2⁻⁵¹ more to
// rounding, which is compensated, and leaves out less than 2⁻⁹⁰.
const (
	tailError = 0x1p-42
	tailFloor = 0x1p-85
)

func newGaussianTable(rate *big.Rat, folded bool) *gaussianTable {
	b := &gaussianTable{rate: rate, folded: folded}
	b.sigma = math.Sqrt(0.5 / b.rateFloat())
	b.shift = 31 - min(max(11, bits.Len(uint(bucketsPerSigma*b.sigma))), maxTableBits)
	return b
}

func (b *gaussianTable) rateFloat() float64 {
	r, _ := b.rate.Float64()
	return min(r, 1000) // every weight past the first is 0 from here on
}

func (b *gaussianTable) sumTails() {
	r := b.rateFloat()
	b.tails = make([]float64, int(12*b.sigma)+3)
	for k, lost := len(b.tails)-2, 0.0; k >= 0; k-- {
		weight := math.Exp(-r * float64(k*k))
		if b.folded && k > 0 {
			weight *= 2
		}
		// Kahan's summation.
		weight += lost
		b.tails[k] = b.tails[k+1] + weight
		lost = weight - (b.tails[k] - b.tails[k+1])
	}
	for k := len(b.tails) - 1; k >= 0; k-- {
		b.tails[k] /= b.tails[0]
	}
}

func (b *gaussianTable) tailBand(k int) (lo, hi float64) {
	return b.tails[k]*(1-tailError) - tailFloor, b.tails[k]*(1+tailError) + tailFloor
}

// fillTable cuts the prefixes into equal buckets. Where a bucket holds one step,
// from k down to k−1 within the prefix T, its entry is k·2^shift + T: less a
// prefix, that borrows from k just when the prefix is past T. A bucket with no
// step acts as if it had one in its last prefix. One with several is the same,
// but for its sign bit, which leaves it undecided.
func (b *gaussianTable) fillTable() {
	const undecided = 1 << 31
	b.summed.Do(b.sumTails)
	table := make([]uint32, b.entries())
	width := int64(1) << b.shift
	// step returns the first and last prefix that might hold tail(k).
	step := func(k int) (first, last int64) {
		lo, hi := b.tailBand(k)
		return int64(max(lo, 0) * 0x1p31), min(int64(hi*0x1p31), 1<<31-1)
	}
	k := 0 // the greatest whose step is surely above the bucket
	first, last := step(1)
	for i := len(table) - 1; i > 0; i-- {
		start := int64(i) << b.shift
		for first >= start+width {
			k++
			first, last = step(k + 1)
		}
		entry := int64(k)<<b.shift + start + width - 1
		if last >= start {
			entry = int64(k+1)<<b.shift + first
			if _, next := step(k + 2); first != last || next >= start {
				entry = undecided + int64(k)<<b.shift + start + width - 1
			}
		}
		table[i] = uint32(entry)
	}
	table[0] = uint32(undecided + int64(k)<<b.shift + width - 1) // it has steps without end
	b.table.Store(&table)
}

func (b *gaussianTable) entries() int { return 1 << (31 - b.shift) }

func (b *gaussianTable) vectorPays(n int) bool {
	return b.table.Load() != nil || b.drawn.Add(int64(n)) > int64(b.entries()/entriesPerDraw)
}

func (b *gaussianTable) decide(dst []int32, undecided []uint64, words []uint32) {
	b.filled.Do(b.fillTable)
	kernels.LookUp(dst, undecided, words, *b.table.Load(), b.shift)
}

// search returns the least k with tails[k+1] ≤ u.
func (b *gaussianTable) search(u float64) int {
	table := b.table.Load()
	if table == nil {
		b.summed.Do(b.sumTails)
		return sort.Search(len(b.tails)-1, func(k int) bool { return b.tails[k+1] <= u })
	}
	// The table gives a place to start, within one of the bucket's least magnitude.
	bucket := min(int(u*0x1p31), math.MaxInt32) >> b.shift
	k := max(0, int(((*table)[bucket]-uint32(bucket<<b.shift))&math.MaxInt32>>b.shift)-1)
	for b.tails[k+1] > u {
		k++
	}
	return k
}

func (b *gaussianTable) settle(u, width float64) (int64, bool) {
	k := b.search(u)
	above, _ := b.tailBand(k)
	_, below := b.tailBand(k + 1)
	return int64(k), (k == 0 || u+width < above) && below < u
}

func (b *gaussianTable) exactTail() func(k int64, prec uint) interval {
	var sums []interval
	return func(k int64, prec uint) interval {
		if work := prec + 64; sums == nil || sums[0].prec != work {
			sums = b.weightsFrom(work)
		}
		from := sums[min(k, int64(len(sums)-1))]
		if b.folded {
			return from.plus(from).over(sums[0].plus(sums[1])).withPrec(prec)
		}
		return from.over(sums[0]).withPrec(prec)
	}
}

// weightsFrom returns the sums of w(j) over j ≥ k. The last of them reaches down
// to 0, so it holds for every greater k too.
func (b *gaussianTable) weightsFrom(prec uint) []interval {
	last := int(b.sigma*math.Sqrt(2*float64(prec))) + 2
	sums := make([]interval, last+1)
	weight, ratio := whole(1, prec), expNeg(b.rate, prec)
	decay := ratio.times(ratio)
	for k := range last {
		sums[k] = weight
		weight, ratio = weight.times(ratio), ratio.times(decay)
	}
	// From last ≥ σ on, the weights fall faster than exp(−j/σ), whose sum is under 1 + σ.
	sums[last] = weight.times(whole(int64(last)+1, prec)).upTo()
	for k := last - 1; k >= 0; k-- {
		sums[k] = sums[k].plus(sums[k+1])
	}
	return sums
}
