package packed

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func stored(t *testing.T, values []float64) []byte {
	pieces, err := Encode(t.Context(), values)
	if err != nil {
		t.Fatal(err)
	}
	return slices.Concat(pieces...)
}

func open(t *testing.T, b []byte, n int) *Array {
	a, err := Open(io.NewSectionReader(bytes.NewReader(b), 0, int64(len(b))), n)
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func same(a, b float64) bool { return a == b || math.IsNaN(a) && math.IsNaN(b) }

func TestEveryValueAndEveryPartComesBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	const maxCoded = 1 << 38
	odd := []float64{0, -1, 0.01, -0.07, 0.1 + 0.2, maxCoded, -maxCoded, maxCoded + 1, maxCoded - 0.01, 1e300, 5e-324, math.NaN(), math.Inf(-1)}
	for name, draw := range map[string]func() float64{
		"whole":      func() float64 { return math.Round(20 * random.NormFloat64()) },
		"hundredths": func() float64 { return math.Round(2000*random.NormFloat64()) / 100 },
		"doubles":    random.NormFloat64,
		"odd":        func() float64 { return odd[random.IntN(len(odd))] },
	} {
		for _, n := range []int{0, 1, valuesAFrame, 3*valuesAFrame + 5} {
			values := make([]float64, n)
			for i := range values {
				values[i] = draw()
			}
			a := open(t, stored(t, values), n)
			if all, err := a.All(t.Context()); err != nil || !slices.EqualFunc(all, values, same) {
				t.Fatalf("%d of %s changed: %v", n, name, err)
			}
			for range 20 {
				from := random.IntN(n + 1)
				want := values[from : from+random.IntN(n-from+1)]
				if part, err := a.Part(from, len(want)); err != nil || !slices.EqualFunc(part, want, same) {
					t.Fatalf("%d of %s from %d changed: %v", len(want), name, from, err)
				}
			}
			if _, err := a.Part(n, 1); err == nil {
				t.Error("a value past the end was read")
			}
		}
	}
}

func TestEveryFlippedBitIsRefused(t *testing.T) {
	values := make([]float64, valuesAFrame+3)
	copy(values[valuesAFrame-2:], []float64{1, 2.5, math.Pi})
	b := stored(t, values)
	for bit := range 8 * len(b) {
		b[bit/8] ^= 1 << (bit % 8)
		if _, err := open(t, b, len(values)).All(t.Context()); err == nil {
			t.Fatalf("bit %d of %d was flipped, and the array was read", bit, 8*len(b))
		}
		b[bit/8] ^= 1 << (bit % 8)
	}
}

// Stored files open for ever, so this pins the example of release/README.md.
func TestTheLayoutIsAsDocumented(t *testing.T) {
	frame := binary.LittleEndian.AppendUint64([]byte{0x00, 0x0c, 0x03, 0x92, 0x03, 0x06}, math.Float64bits(0.125))
	frame = binary.LittleEndian.AppendUint32(frame, crc32.Checksum(frame, castagnoli))
	want := append(binary.LittleEndian.AppendUint64(nil, uint64(8+len(frame))), frame...)
	if got := stored(t, []float64{3, -1, 0.5, 0.125}); !bytes.Equal(got, want) {
		t.Errorf("got % x, want % x", got, want)
	}
}
