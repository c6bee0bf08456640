package columnar

import (
	"math"
	"math/bits"
	"slices"

	"github.com/parquet-go/parquet-go/format"
	"gonum.org/v1/gonum/floats"
)

// Doubles adds a column, and returns its [GroupChecksum]. If the column is optional, NaN
// stands for null, and so do no values at all.
func (g *Group) Doubles(values []float64) (checksum uint32) {
	optional := g.begin().Optional
	var present []byte
	switch {
	case values == nil:
		g.present = sized(g.present, g.rows)
		clear(g.present)
		present, checksum = g.present, nullsChecksum(g.number, g.rows)
	case optional && math.IsNaN(floats.Sum(values)):
		values, present, checksum = g.withoutNulls(values)
	default:
		checksum = GroupChecksum(g.number, values)
	}
	if entries, indexes := g.dictionary.index(values); entries != nil {
		g.incompressible = true // the entries are distinct, and the indexes of noisy values random
		g.indexed(littleEndian(entries), len(entries), indexes, present)
	} else {
		g.data(format.Plain, littleEndian(values), present)
	}
	return checksum
}

// withoutNulls also returns the checksum, for which it makes all NaNs alike.
func (g *Group) withoutNulls(values []float64) (kept []float64, present []byte, checksum uint32) {
	g.floats, g.present = append(g.floats[:0], values...), sized(g.present, len(values))
	for i, v := range g.floats {
		g.present[i] = 1
		if math.IsNaN(v) {
			g.floats[i], g.present[i] = null, 0
		}
	}
	checksum = GroupChecksum(g.number, g.floats)
	return slices.DeleteFunc(g.floats, math.IsNaN), g.present, checksum
}

// A dictionary lists the values of a column that repeat.
//
// Each slot remembers only the latest value that fell in it, so a look-up never searches. A
// value that was pushed out is listed again, which Parquet allows.
type dictionary struct {
	slots   *[dictionarySlots]uint16
	entries *[maxEntries]float64
	indexes []int32
}

const (
	dictionarySlots = 1 << 17
	maxEntries      = RowsAGroup / 2
)

// slotOf is Fibonacci hashing of a value's hundredths, so that counts which are near each
// other never share a slot. Adding a large number leaves the whole part in the lowest bits.
func slotOf(v float64) uint64 {
	const golden = 81007 // the odd number nearest to dictionarySlots/φ
	return math.Float64bits(float64(v*(100*golden))+0x1.8p52) % dictionarySlots
}

// index returns a dictionary of values, or nil if they repeat too little to gain by one.
func (d *dictionary) index(values []float64) (entries []float64, indexes []int32) {
	const fewest, step = 2 << 10, 8 << 10
	if len(values) < fewest {
		return nil, nil
	}
	if d.slots == nil {
		d.slots, d.entries = new([dictionarySlots]uint16), new([maxEntries]float64)
	}
	clear(d.slots[:])
	d.entries[0], d.indexes = values[0], sized(d.indexes, len(values))
	n := 1
	for from := 0; from < len(values); from += step {
		to := min(from+step, len(values))
		n = d.add(d.indexes[from:to], values[from:to], n)
		// So many differ among draws from a pool that is just small enough to pay.
		pool := 0.6 * float64(len(values))
		if n >= maxEntries || float64(n) > -pool*math.Expm1(-float64(to)/pool) {
			return nil, nil
		}
	}
	return d.entries[:n], d.indexes
}

// add looks values up among n entries, and returns how many there are then. Past
// maxEntries, only that number means anything.
func (d *dictionary) add(indexes []int32, values []float64, n int) int {
	slots, entries := d.slots, d.entries
	for from := 0; from < len(values); from += 64 {
		for missed := d.lookUp(indexes[from:], values[from:min(from+64, len(values))]); missed != 0; missed &= missed - 1 {
			i := from + bits.TrailingZeros64(missed)
			slot := &slots[slotOf(values[i])]
			if math.Float64bits(entries[*slot]) != math.Float64bits(values[i]) {
				entries[uint16(n)], *slot = values[i], uint16(n)
				n++
			}
			indexes[i] = int32(*slot)
		}
	}
	return n
}

// lookUp takes at most 64 values, and returns a bit for each that it does not find. With no
// branch, its reads of memory overlap.
func (d *dictionary) lookUp(indexes []int32, values []float64) (missed uint64) {
	slots, entries, indexes := d.slots[:], d.entries[:], indexes[:len(values)]
	for i := len(values) - 1; i >= 0; i-- {
		index := slots[slotOf(values[i])]
		indexes[i] = int32(index)
		missed = missed<<1 | min(math.Float64bits(entries[index])^math.Float64bits(values[i]), 1)
	}
	return missed
}

// sized returns a slice of n elements, in the memory of s if that has room.
func sized[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }
