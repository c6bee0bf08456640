package columnar

import (
	"bytes"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/snappy"
)

func TestDoublesCompressAboutAsWellAsByTheGeneralCompressor(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var s doubleSnappy
	for name, draw := range map[string]func() float64{
		"whole":      func() float64 { return math.Round(1e6 * random.NormFloat64()) },
		"hundredths": func() float64 { return math.Round(math.Exp(13+2*random.NormFloat64())) / 100 },
		"any":        random.NormFloat64,
	} {
		for _, n := range []int{4 * fewestDoubles, 1<<16 + 3*snappyBlock + 1, RowsAGroup} {
			values := make([]float64, n)
			for i := range values {
				values[i] = draw()
			}
			body := append([]byte("levels")[:n%7], littleEndian(values)...)
			compressed := s.compress(nil, body, n)
			if back, err := snappy.DecodeStrict(nil, compressed); err != nil || !bytes.Equal(back, body) {
				t.Fatalf("%d %s values do not read back: %v", n, name, err)
			}
			if general := len(s2.EncodeSnappy(nil, body)); len(compressed) > general*9/8 {
				t.Errorf("%d %s values take %d bytes, and not about %d", n, name, len(compressed), general)
			}
		}
	}
}
