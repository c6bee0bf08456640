package kernels_test

import (
	"crypto/aes"
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/dphist/dphist/kernels"
	"github.com/dphist/dphist/kernels/generic"
	"github.com/dphist/dphist/kernels/kernelstest"
)

// The samplers' other kernels are tested in package noise, against big numbers.

func TestKeystreamIsAESCounterMode(t *testing.T) {
	kernelstest.Each(t, func(t *testing.T) {
		rng := rand.NewChaCha8([32]byte{1})
		for _, n := range []int{4, 60, 64, 68, 200, 1024} {
			var key [32]byte
			_, _ = rng.Read(key[:])
			block, _ := aes.NewCipher(key[:])
			got, hi, lo := make([]uint32, n), rng.Uint64(), rng.Uint64()>>1|(1<<32-3)
			kernels.NewCipher(&key).Keystream(got, hi, lo)
			for i, word := range got {
				want := binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, hi), lo+uint64(i/4))
				block.Encrypt(want, want)
				if word != binary.LittleEndian.Uint32(want[i%4*4:]) {
					t.Fatalf("word %d of %d is wrong", i, n)
				}
			}
		}
	})
}

func TestEncryptIsAES(t *testing.T) {
	kernelstest.Each(t, func(t *testing.T) {
		key, got := [32]byte{7}, make([]byte, 16*37)
		_, _ = rand.NewChaCha8(key).Read(got)
		block, _ := aes.NewCipher(key[:])
		want := slices.Clone(got)
		for b := range slices.Chunk(want, 16) {
			block.Encrypt(b, b)
		}
		if kernels.NewCipher(&key).Encrypt(got); !slices.Equal(got, want) {
			t.Error("the blocks differ from those of crypto/aes")
		}
	})
}

func TestAddNoisePastTheCache(t *testing.T) {
	kernelstest.Each(t, func(t *testing.T) {
		x, z, want := make([]int64, 100), make([]int32, 100), make([]float64, 100)
		for i := range x {
			x[i], z[i] = int64(i)<<(i%50), int32(50-i*i)
			want[i] = float64(x[i] + int64(z[i]))
		}
		for offset := range 4 {
			got := make([]float64, 104)[offset:][:100]
			if kernels.AddNoise(got, x, z, true); !slices.Equal(got, want) {
				t.Errorf("at offset %d: got %v", offset, got)
			}
		}
	})
}

func TestLengthenAppendsBitsToMagnitudes(t *testing.T) {
	kernelstest.Each(t, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(1, 2))
		z, tail, got := make([]int32, 128), make([]uint32, 128), make([]int64, 128)
		for bits := uint(1); bits <= 32; bits++ {
			for i := range z {
				z[i], tail[i] = int32(rng.Uint32())>>rng.IntN(32), rng.Uint32()
			}
			kernels.Lengthen(got, z, tail, bits)
			for i, v := range z {
				low := int64(tail[i]) % (1 << bits)
				if v < 0 {
					low = -low
				}
				if want := int64(v)*(1<<bits) + low; got[i] != want {
					t.Fatalf("%d and %d bits of %x: got %d, want %d", v, bits, tail[i], got[i], want)
				}
			}
		}
	})
}

func TestReductions(t *testing.T) {
	kernelstest.Each(t, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(1, 2))
		for n := 1; n < 200; n++ {
			x := make([]int64, n)
			for i := range x {
				x[i] = int64(1)<<rng.IntN(64) - int64(n%2)<<62
			}
			sum, or := kernels.SumOr(x)
			if wantSum, wantOr := generic.SumOr(x); sum != wantSum || or != wantOr || kernels.Max(x) != slices.Max(x) {
				t.Fatalf("%v: sum %d, union %d, greatest %d", x, sum, or, kernels.Max(x))
			}
		}
	})
}

func TestContendersMatchTheirTwin(t *testing.T) {
	kernelstest.Each(t, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(1, 2))
		scores, words := make([]int64, 1024), make([]uint32, 1024)
		for i := range scores {
			scores[i], words[i] = 5-rng.Int64N(1<<rng.IntN(63)), ^(rng.Uint32() >> rng.IntN(33))
		}
		got, want := make([]uint64, 16), make([]uint64, 16)
		kernels.Contenders(got, scores, words, 5, 0.5, 150<<23)
		generic.Contenders(want, scores, words, 5, 0.5, 150<<23)
		if !slices.Equal(got, want) {
			t.Errorf("got %x, want %x", got, want)
		}
	})
}
