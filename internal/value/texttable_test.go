package value

import (
	"math/rand/v2"
	"testing"
)

// Keys of few letters, zero among them, are as alike as keys can be.
func TestATextTableAgreesWithAMap(t *testing.T) {
	rng, table, want := rand.New(rand.NewPCG(1, 2)), textTable{}, map[string]int{}
	for range 50_000 {
		key := make([]byte, 1+rng.IntN(18))
		for i := range key {
			key[i] = "\x00a"[rng.IntN(2)]
		}
		id, known := want[string(key)]
		if !known {
			id = int(UnknownLabel)
		}
		if got := table.get(key); got != id {
			t.Fatalf("%q has the number %d, not %d", key, got, id)
		}
		if !known {
			want[string(key)] = len(want)
			table.put(string(key), want[string(key)])
		}
	}
}
