package noise

import (
	"context"
	"math"
	"math/big"
	"math/bits"
	"sync"

	"github.com/dphist/dphist/kernels"
	"github.com/dphist/dphist/threads"
)

const (
	chunk     = 1024     // samples whose scratch space stays in the L1 cache
	piece     = 64 << 10 // samples that a thread takes at a time
	cacheable = 2 << 20  // samples whose results may stay in a cache until they are read
)

// Add sets dst[i] to x[i] plus an independent draw from law. dst may be x.
// A sum past the range of int64 wraps, which is a function of the noisy sum
// alone, so it costs no privacy. After an error, dst must not be used.
func (s *Source) Add(ctx context.Context, dst, x []int64, law *Law) error {
	return add(ctx, s, dst, x, law)
}

// AddFloat is like [Source.Add], and then converts each noisy integer.
func (s *Source) AddFloat(ctx context.Context, dst []float64, x []int64, law *Law) error {
	return add(ctx, s, dst, x, law)
}

// AddBig adds a draw from law to each of a few integers of any size, in place.
func (s *Source) AddBig(x []*big.Int, law *Law) {
	at, r := s.take(1), &wordReader{bits: s.bits}
	for i, v := range x {
		at.sample = i
		d := law.draw(r, at, r.word(at), r.word(at.inBlock(finePart)))
		z := big.NewInt(d.high)
		z.Lsh(z, law.fineBits).Add(z, big.NewInt(d.low))
		if d.negative {
			z.Neg(z)
		}
		v.Add(v, z)
	}
}

func add[T int64 | float64](ctx context.Context, s *Source, dst []T, x []int64, law *Law) error {
	if len(dst) != len(x) {
		panic("noise: dst and x differ in length")
	}
	at := s.take(1)
	return s.inChunks(ctx, len(x), func(w *scratch, lo, hi int) {
		if w.sample(law, at.forSample(lo), hi-lo) {
			kernels.AddNoise(dst[lo:hi], x[lo:hi], w.small[:], len(x) > cacheable)
			return
		}
		noisy, large := dst[lo:hi], w.large[:hi-lo]
		for i, v := range x[lo:hi] {
			noisy[i] = T(v + large[i])
		}
	})
}

// scratch is one thread's space for a chunk.
type scratch struct {
	words, fine, tail [chunk]uint32
	small             [chunk]int32
	large             [chunk]int64
	marked            [chunk / 64]uint64
	lanes             [chunk + 1]uint16
	candidates        [64]candidate
	wordReader
}

var scratchPool = sync.Pool{New: func() any { return new(scratch) }}

func (s *Source) scratch() *scratch {
	w := scratchPool.Get().(*scratch)
	w.bits = s.bits
	return w
}

func (w *scratch) free() {
	w.bits = nil
	scratchPool.Put(w)
}

func (s *Source) inChunks(ctx context.Context, n int, work func(w *scratch, lo, hi int)) error {
	if err := kernels.Err(); err != nil {
		return err
	}
	return threads.For(ctx, n, piece, func(lo, hi int) {
		w := s.scratch()
		defer w.free()
		for ; lo < hi; lo += chunk {
			work(w, lo, min(lo+chunk, hi))
		}
	})
}

// read fills buffer with the words of at least n samples, in whole lane groups.
func (w *scratch) read(buffer *[chunk]uint32, at address, n int) []uint32 {
	words := buffer[:(n+kernels.LaneGroup-1)&^(kernels.LaneGroup-1)]
	w.bits.fill(words, at)
	return words
}

// markAll leaves every lane to [Law.draw].
func (w *scratch) markAll() {
	for group := range w.marked {
		w.marked[group] = math.MaxUint64
	}
}

// markedLanes lists the marked lanes below n. Few groups have more than one, so
// listing first spares the work on them most mispredicted branches.
func (w *scratch) markedLanes(n int) []uint16 {
	count := 0
	for group, mask := range w.marked[:(n+63)/64] {
		for more := true; more; more = mask != 0 {
			w.lanes[count] = uint16(64*group + bits.TrailingZeros64(mask))
			count += int((mask | -mask) >> 63)
			mask &= mask - 1
		}
	}
	for count > 0 && int(w.lanes[count-1]) >= n {
		count--
	}
	return w.lanes[:count]
}

// sample draws n samples. They are in w.small if it returns true, and in
// w.large otherwise.
func (w *scratch) sample(law *Law, at address, n int) (small bool) {
	words := w.read(&w.words, at, n)
	if law.coarse.vectorPays(n) {
		law.coarse.decide(w.small[:], w.marked[:], words)
	} else {
		w.markAll()
	}
	if law.fineBits > 0 {
		kernels.Refine(w.small[:], w.marked[:], words, w.read(&w.fine, at.inBlock(finePart), n), &law.quick)
	}
	small = law.fineBits <= 16
	if !small {
		kernels.Lengthen(w.large[:], w.small[:], w.read(&w.tail, at.inBlock(tailPart), n), law.fineBits-16)
	}
	for _, lane := range w.markedLanes(n) {
		i := int(lane)
		z := law.int64(law.draw(&w.wordReader, at.forSample(at.sample+i), words[i], w.fine[i]))
		if small && (z < math.MinInt32 || z > math.MaxInt32) {
			small = false
			for j, v := range w.small[:n] {
				w.large[j] = int64(v)
			}
		}
		w.small[i], w.large[i] = int32(z), z
	}
	return small
}

// Bernoulli sets each of dst to true with probability p/2³², independently.
func (s *Source) Bernoulli(ctx context.Context, dst []bool, p uint32) error {
	at := s.take(1)
	return s.inChunks(ctx, len(dst), func(w *scratch, lo, hi int) {
		words := w.read(&w.words, at.forSample(lo), hi-lo)
		for i := range dst[lo:hi] {
			dst[lo+i] = words[i] < p
		}
	})
}
