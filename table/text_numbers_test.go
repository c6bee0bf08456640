package table

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/dphist/dphist/domain"
)

func TestShortDecimal(t *testing.T) {
	const alphabet = "0123456789012345678901234567890123456789....-e,/:\xb9\xff"
	rng, short := rand.New(rand.NewPCG(19, 20)), regexp.MustCompile(`^-?\d{1,7}(\.\d{0,8})?$`)
	for range 200_000 {
		var b [24]byte
		for i := range b {
			b[i] = alphabet[rng.IntN(len(alphabet))]
		}
		text := string(b[:rng.IntN(19)])
		want, _ := strconv.ParseFloat(text, 64)
		if got, ok := shortDecimal(&b, uint(len(text))); ok != short.MatchString(text) || ok && got != want {
			t.Fatalf("%q before %q gives %v, %t", text, b[len(text):], got, ok)
		}
	}
}

func TestNumbersThatSeldomRepeatBinAsText(t *testing.T) {
	rng, values := rand.New(rand.NewPCG(21, 22)), make([]string, 20_000)
	for i := range values {
		format := []string{"%.0f", "%.1f", "%.3f", "%.8f", "%.8f", "%.12f", "%e", " %f", "%fx"}[rng.IntN(9)]
		values[i] = fmt.Sprintf(format, float64(rng.IntN(2_000_000)-1_000_000)/1000)
	}
	path := write(t, "a.csv", "x\n"+strings.Join(values, "\n"))
	for _, axis := range []string{"x=-900:900:0.1", "x=-inf:-0.3:0:77.7:inf", "x=-500:500"} {
		dom := over(axis)
		got, err := Count(t.Context(), []string{path}, dom, Options{})
		if err != nil {
			t.Fatal(err)
		}
		for _, v := range values {
			if bin := dom.Axes()[0].BinText([]byte(v), domain.Notation{}); bin >= 0 {
				got.Cells[bin]--
			}
		}
		for bin, n := range got.Cells {
			if n != 0 {
				t.Fatalf("%s: bin %d is off by %d", axis, bin, n)
			}
		}
	}
}
