package bound

import "github.com/dphist/dphist/noise"

// A format is that of rows which lie end to end in a list of words. A row stands for
// as many units as it weighs.
type format struct {
	stride   int  // words in a row
	weighted bool // its last two are its weight, which is otherwise 1
}

// sideFormat holds a side cell and its weight.
var sideFormat = format{3, true}

// wide reads a number from two words, and setWide writes it.
func wide(words []int32) int64       { return int64(words[1])<<32 | int64(uint32(words[0])) }
func setWide(words []int32, n int64) { words[0], words[1] = int32(n), int32(n>>32) }

func appendWide(words []int32, n int64) []int32 { return append(words, int32(n), int32(n>>32)) }

// appendFew is append. For a few words it copies a fixed number where both slices have the
// capacity, and so overwrites what lies past the end. That spares the branches on their length.
func appendFew(dst, words []int32) []int32 {
	n := len(dst)
	if len(words) > 8 || cap(words) < 8 || cap(dst)-n < 8 {
		return append(dst, words...)
	}
	few := *(*[8]int32)(words[:8])
	*(*[8]int32)(dst[n : n+8]) = few
	return dst[:n+len(words)]
}

// appendRow is append with no call, for one row that dst has the capacity for. The row may
// lie in dst, at or past its end.
func appendRow(dst, row []int32) []int32 {
	room := dst[len(dst):][:len(row)]
	for i, word := range row { //nolint:staticcheck // copy would be a call
		room[i] = word
	}
	return dst[:len(dst)+len(row)]
}

// length returns the number of rows. Most lists need no division.
func (f format) length(rows []int32) int {
	if f.stride == 1 {
		return len(rows)
	}
	return len(rows) / f.stride
}

// weight returns that of the first of the rows.
func (f format) weight(rows []int32) int64 {
	if !f.weighted {
		return 1
	}
	return wide(rows[f.stride-2:])
}

// units returns the weight of all the rows.
func (f format) units(rows []int32) int64 {
	if !f.weighted {
		return int64(f.length(rows))
	}
	var sum int64
	for ; len(rows) > 0; rows = rows[f.stride:] {
		sum = plus(sum, f.weight(rows))
	}
	return sum
}

// weighOne makes each row weigh 1.
func (f format) weighOne(rows []int32) {
	for ; f.weighted && len(rows) > 0; rows = rows[f.stride:] {
		setWide(rows[f.stride-2:], 1)
	}
}

// sample moves a uniform sample of the rows' units to their front, and returns it.
// It needs wanted ≤ units.
func (f format) sample(draws *noise.Draws, rows []int32, units, wanted int64) []int32 {
	if !f.weighted {
		return f.sampleRows(draws, rows, wanted)
	}
	kept := rows[:0]
	for ; wanted > 0; rows = rows[f.stride:] {
		weight := min(f.weight(rows), units)
		hits := draws.Hypergeometric(units, weight, wanted)
		units, wanted = units-weight, wanted-hits
		if hits > 0 {
			kept = appendRow(kept, rows[:f.stride])
			setWide(kept[len(kept)-2:], hits)
		}
	}
	return kept
}

// sampleRows is sample for at most wanted whole rows, whatever they weigh.
func (f format) sampleRows(draws *noise.Draws, rows []int32, wanted int64) []int32 {
	n := int64(f.length(rows))
	row := func(i int64) []int32 { return rows[int(i)*f.stride:][:f.stride] }
	if n > 2*wanted { // it is quicker to draw those that stay than those that go
		for i := range wanted {
			a, b := row(i), row(i+draws.Below(n-i))
			for w := range a {
				a[w], b[w] = b[w], a[w]
			}
		}
		n = wanted
	}
	for ; n > wanted; n-- {
		copy(row(draws.Below(n)), row(n-1))
	}
	return rows[:int(n)*f.stride]
}
