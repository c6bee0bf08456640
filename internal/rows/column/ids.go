package column

import "bytes"

// IDs are those of some rows, with one for each run of adjacent rows that store the same
// id. Most tables have a person's rows together, and their id is then read only once.
type IDs struct {
	Starts  []int32 // of each run among those rows, and then their number
	Numbers []int64 // each run's code, for the role [Person]
	// Texts has, for each run whose code is ByName, its text; or nil, if its value must be
	// asked for. They last as long as the source's rows.
	Texts [][]byte

	every   []int32
	resting int // batches in which no runs will be sought
}

// Every returns the rows from 0 up to n. The caller must not change them.
func (ids *IDs) Every(n int) []int32 {
	for len(ids.every) < n {
		ids.every = append(ids.every, int32(len(ids.every)))
	}
	return ids.every[:n]
}

// runRest is for how many batches no runs are sought, after one where they saved little.
const runRest = 31

// Cut sets the Starts of n rows, and returns the number of runs. Find lists the rows whose id
// is not that of the row before, and returns how many. Where most are such, each row is a run,
// which is quicker. That depends on other people, but no sample depends on where runs end.
func (ids *IDs) Cut(n int, find func(starts []int32) int) (runs int) {
	ids.Starts = Resize(ids.Starts, n+1)
	if ids.resting > 0 {
		ids.resting--
	} else if runs = find(ids.Starts[:n]); runs > n*3/4 {
		ids.resting = runRest
	} else {
		ids.Starts = append(ids.Starts[:runs], int32(n))
		return runs
	}
	copy(ids.Starts, ids.Every(n+1))
	return n
}

// A TypedSource has values of a [Type].
type TypedSource interface {
	WideCodes(dst []int64, use int)
	// Texts sets dst to the values of some rows that are text. It may give nil for any.
	Texts(dst [][]byte, use int, rows []int32)
}

// Read is [Source.People] for some of the first n rows of src.
func (ids *IDs) Read(src TypedSource, use int, rows []int32, n int) {
	ids.Numbers = Resize(ids.Numbers, n)
	src.WideCodes(ids.Numbers, use)
	if len(rows) < n {
		ids.Numbers = Gather(ids.Numbers, rows)
	}
	named := AnyNegative(ids.Numbers)
	if named {
		ids.Texts = Resize(ids.Texts, len(rows))
		src.Texts(ids.Texts, use, rows)
	}
	runs := ids.Cut(len(rows), func(starts []int32) int {
		if named {
			return nameRuns(starts, ids.Numbers, ids.Texts)
		}
		return numberRuns(starts, ids.Numbers)
	})
	if runs < len(rows) {
		ids.Numbers = Gather(ids.Numbers, ids.Starts[:runs])
		if named {
			ids.Texts = Gather(ids.Texts, ids.Starts[:runs])
		}
	}
}

// numberRuns has no branch on where runs end. No number is negative.
func numberRuns(starts []int32, numbers []int64) (runs int) {
	last := numbers[0] ^ 1
	for i, number := range numbers {
		starts[runs] = int32(i)
		runs += int(uint64(-(number ^ last)) >> 63)
		last = number
	}
	return runs
}

// nameRuns makes a run of each row that has neither a number nor a text.
func nameRuns(starts []int32, numbers []int64, texts [][]byte) (runs int) {
	for i, number := range numbers {
		if i == 0 || number != numbers[i-1] || number == ByName && (len(texts[i]) == 0 || !bytes.Equal(texts[i], texts[i-1])) {
			starts[runs] = int32(i)
			runs++
		}
	}
	return runs
}
