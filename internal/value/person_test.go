package value

import (
	"bytes"
	"math/rand/v2"
	"strconv"
	"testing"
)

func TestTheQuickTestOfANameAgreesWithTheSlow(t *testing.T) {
	pieces := []string{"a", "E", "e", "Zz", "1", "007", ".", "-", "+", "@", " ", "\t", "\u00a0", "é", "１", "{", "urn:uuid:", "0123456789abcdef", "NULL", "`", "A", "Null", "<NA>", "null"}
	rng, quick := rand.New(rand.NewPCG(1, 1)), 0
	for range 200_000 {
		var text []byte
		for range rng.IntN(9) {
			text = append(text, pieces[rng.IntN(len(pieces))]...)
		}
		if !isPlainName(text) && !isPlainAddress(text) {
			continue
		}
		quick++
		for _, exact := range []bool{false, true} {
			if number, name, why := personOf(nil, text, exact); number != -1 || why != readable || !bytes.Equal(name, text) {
				t.Fatalf("%q is %d, %q, %v", text, number, name, why)
			}
		}
	}
	if quick < 1000 {
		t.Errorf("only %d names were plain", quick)
	}
}

func TestALongNumberIsOnePersonHoweverItIsSpelled(t *testing.T) {
	for length := 1; length < 30; length++ {
		for _, digits := range []string{"100000000000000000000000000000"[:length], "922337203685477580709876543210"[:length], "922337203685477580809876543210"[:length]} {
			number, name, _ := Person(nil, Text([]byte(digits)), false)
			want, err := strconv.ParseInt(digits, 10, 64)
			if err != nil {
				want = -1
			}
			if exactly, _, _ := Person(nil, Text([]byte(digits)), true); number != want || exactly != want {
				t.Errorf("%s is %d, or exactly %d", digits, number, exactly)
			}
			for _, text := range []string{"0" + digits, "+" + digits, digits + ".0", digits + "e+0"} {
				if other, otherName, why := Person(nil, Text([]byte(text)), false); other != number || !bytes.Equal(otherName, name) || why != readable {
					t.Errorf("%s is %d, %q, but %s is %d, %q", digits, number, name, text, other, otherName)
				}
			}
		}
	}
}

func TestAUUIDHasOnlyHexadecimalDigits(t *testing.T) {
	for _, uuid := range []string{"0123abcd-4567-89ef-0a1b-2c3d4e5f6789", "0123abcd456789ef0a1b2c3d4e5f6789"} {
		for at := range uuid {
			for c := range 256 {
				text := []byte(uuid)
				text[at] = byte(c)
				want := bytes.ReplaceAll(bytes.ToLower(text), []byte("-"), nil)
				valid := text[at] == uuid[at] || uuid[at] != '-' && bytes.IndexByte([]byte("0123456789abcdefABCDEF"), byte(c)) >= 0
				if got, ok := uuidDigits(nil, text); ok != valid || ok && !bytes.Equal(got, want) {
					t.Fatalf("%q at %d gave %q, %v", byte(c), at, got, ok)
				}
			}
		}
	}
}
