package large

import "testing"

func TestSpoiltArraysDifferAtAnySize(t *testing.T) {
	Spoil()
	for _, n := range []int{1, 1000, leastHuge/8 + 3} {
		a, b := Unset[int64](n), Unset[int64](n)
		if len(a) != n || cap(a) != n || a[0] == b[0] || a[n-1] == b[n-1] {
			t.Errorf("two arrays of %d have %d values, and end in %x and %x", n, len(a), a[n-1], b[n-1])
		}
	}
}
