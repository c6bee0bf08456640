package kernels_test

import (
	"crypto/aes"
	"encoding/binary"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/dphist/dphist/kernels"
	"github.com/dphist/dphist/kernels/generic"
	"github.com/dphist/dphist/kernels/kernelstest"
)

// The hashes crowd the last bucket, so that searches wrap around, and share few tags.
func TestProbe(t *testing.T) {
	kernelstest.Each(t, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(1, 2))
		for _, size := range []uint32{16, 64, 1024} {
			keys := make([][2]uint64, size-1)
			for i := range keys {
				hash := rng.Uint32N(size)*size | (size - 1 - rng.Uint32N(1+rng.Uint32N(size)))
				keys[i] = [2]uint64{rng.Uint64()<<32 | uint64(hash), rng.Uint64()}
			}
			got, want := probed(t, kernels.Probe, keys), probed(t, generic.Probe, keys)
			if !slices.Equal(got, want) {
				t.Fatalf("got %v, want %v", got, want)
			}
		}
	})
}

type (
	page  = [kernels.PageLines]generic.Line
	probe = func([]*generic.Line, []uint32, [][2]uint64, []uint32, []*page, int) int
)

// probed returns the entries, numbers and count that come of one key fewer than there are entries.
func probed(t *testing.T, search probe, keys [][2]uint64) []uint32 {
	found, numbers, entries := make([]*generic.Line, len(keys)), make([]uint32, len(keys)), make([]uint32, len(keys)+1)
	var pages []*page
	for range len(keys)/kernels.PageLines + 1 {
		pages = append(pages, new(page))
	}
	half := len(keys) / 2
	known := search(found, numbers, keys[:half], entries, pages, 0)
	known = search(found[half:], numbers[half:], keys[half:], entries, pages, known)
	next := uint32(0)
	for i, number := range numbers {
		if found[i] != &pages[number/kernels.PageLines][number%kernels.PageLines] || number == next && *found[i] != (generic.Line{keys[i][0], keys[i][1]}) {
			t.Fatalf("key %d has the number %d, and the record %v", i, number, found[i])
		}
		next = max(next, number+1)
	}
	return slices.Concat(entries, numbers, []uint32{uint32(known)})
}

// asTable makes fields the second of two columns, with so many bytes of spare capacity.
func asTable(fields []string, slack int) (text []byte, bounds []uint32, firsts []int32) {
	for i, field := range fields {
		text = append(strconv.AppendInt(text, int64(i), 10), ',')
		firsts, bounds = append(firsts, int32(len(bounds))), append(bounds, uint32(len(text)))
		text = append(append(text, field...), '\n')
		bounds = append(bounds, uint32(len(text)))
	}
	return append(make([]byte, 0, len(text)+slack), text...), bounds, firsts
}

func TestFieldRuns(t *testing.T) {
	var fields []string // neighbours differ in length, in one byte at any place, or not at all
	for length := range 100 {
		plain := strings.Repeat("a", length)
		for place := range length {
			fields = append(fields, plain, plain, plain[:place]+"b"+plain[place+1:])
		}
		fields = append(fields, plain)
	}
	var want []int32
	for i, field := range fields {
		if i == 0 || field != fields[i-1] {
			want = append(want, int32(i))
		}
	}
	kernelstest.Each(t, func(t *testing.T) {
		for _, slack := range []int{0, 32} {
			text, bounds, firsts := asTable(fields, slack)
			starts := make([]int32, len(fields))
			if got := starts[:kernels.FieldRuns(starts, text, bounds, firsts)]; !slices.Equal(got, want) {
				t.Errorf("with a slack of %d, got %v", slack, got)
			}
		}
	})
}

func TestFieldNumbers(t *testing.T) {
	var fields []string
	for length := range 20 {
		digits := "98765043210192837465"[:length]
		fields = append(fields, digits, strings.Repeat("9", length), strings.Repeat("0", length))
		for place := range length {
			for _, other := range []string{"/", ":", " ", "\xb5", "\x00"} {
				fields = append(fields, digits[:place]+other+digits[place+1:])
			}
		}
	}
	isNumber := regexp.MustCompile(`^[0-9]{1,16}$`)
	kernelstest.Each(t, func(t *testing.T) {
		for _, slack := range []int{0, 16} {
			text, bounds, firsts := asTable(append(fields, "7"), slack)
			for row, field := range fields {
				want, got := int64(-1), make([]int64, 2)
				if isNumber.MatchString(field) {
					want, _ = strconv.ParseInt(field, 10, 64)
				}
				all := kernels.FieldNumbers(got, text, bounds, firsts, []int32{int32(row), int32(len(fields))})
				if got[0] != want || got[1] != 7 || all != (want >= 0) {
					t.Fatalf("%q gives %v, %v", field, got, all)
				}
			}
		}
	})
}

func TestPlace(t *testing.T) {
	var key [32]byte
	cipher := kernels.NewCipher(&key)
	oracle, err := aes.NewCipher(key[:])
	if err != nil {
		t.Fatal(err)
	}
	placeOf := func(user, n uint64, size uint32) uint32 {
		block := binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(nil, user), n-n%4)
		oracle.Encrypt(block, block)
		product := uint64(binary.LittleEndian.Uint32(block[n%4*4:])) * (n + 1)
		switch {
		case product%(1<<32) < 2*(n+1):
			return kernels.Doubtful
		case n < uint64(size):
			return uint32(n)
		}
		return min(uint32(product>>32), size)
	}
	kernelstest.Each(t, func(t *testing.T) {
		rng, placed := rand.New(rand.NewPCG(3, 4)), new(kernels.Placed)
		for range 600 {
			arrivals := make([]kernels.Arrivals, rng.IntN(50))
			around := []int64{0, 0, 1 << 20, 1 << 30, 1<<31 - 20, 1<<32 - 20, 1 << 40}[rng.IntN(7)]
			longest := []int64{1, 2, 70}[rng.IntN(3)]
			for i := range arrivals {
				arrivals[i] = kernels.Arrivals{User: rng.Uint64(), Earlier: around + rng.Int64N(30), Rows: 1 + rng.Int64N(1+rng.Int64N(longest))}
			}
			size := []uint32{1, 5, 20, 1 << 19, math.MaxInt32}[rng.IntN(5)]
			doubts, row := cipher.Place(placed, arrivals, size), 0
			for owner, a := range arrivals {
				for n := a.Earlier; n < a.Earlier+a.Rows; n++ {
					got, want := min(placed.Places[row], kernels.Doubtful), placeOf(a.User, uint64(n), size)
					if got != want || placed.Owners[row] != uint32(owner) || want == kernels.Doubtful && !doubts {
						t.Fatalf("row %d of %+v, in %d places: got %d of %d, want %d of %d", n, a, size, got, placed.Owners[row], want, owner)
					}
					row++
				}
			}
		}
	})
}
