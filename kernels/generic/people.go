package generic

import "bytes"

// Prefetch starts to bring some cache lines from memory. It loads a byte of each, with no
// branch on it, so that the misses overlap, and returns their sum, so that the loads stay.
//
//go:noinline
func Prefetch(lines []*byte) (sum byte) {
	for _, line := range lines {
		sum += *line
	}
	return sum
}

// FieldRuns lists in starts the rows whose field is not that of the row before, and
// returns their number. Row i has text[bounds[firsts[i]]:bounds[firsts[i]+1]].
func FieldRuns(starts []int32, text []byte, bounds []uint32, firsts []int32) (runs int) {
	var last []byte
	for i, first := range firsts {
		field := text[bounds[first]:bounds[first+1]]
		if i == 0 || !bytes.Equal(field, last) {
			starts[runs] = int32(i)
			runs++
		}
		last = field
	}
	return runs
}

// FieldNumbers reads the field of each of some rows, as [FieldRuns] has it but for its last
// byte. It gives the number if that is 1 to 16 digits, and otherwise −1, and reports whether
// all were numbers.
func FieldNumbers(dst []int64, text []byte, bounds []uint32, firsts, rows []int32) (all bool) {
	all = true
	for i, row := range rows[:len(dst)] {
		start, end := bounds[firsts[row]], bounds[firsts[row]+1]-1
		number := int64(0)
		if end-start-1 >= 16 {
			number = -1
		}
		for at := start; at < end && number >= 0; at++ {
			if digit := text[at] - '0'; digit <= 9 {
				number = 10*number + int64(digit)
			} else {
				number = -1
			}
		}
		dst[i], all = number, all && number >= 0
	}
	return all
}
