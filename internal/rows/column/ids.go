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

	codes []int64
}

// A TypedSource has values of a [Type].
type TypedSource interface {
	WideCodes(dst []int64, use int)
	// Text returns a value that is text. It may report false of any.
	Text(use, row int) (text []byte, ok bool)
}

// Read is [Source.People] for some of the first n rows of src.
func (ids *IDs) Read(src TypedSource, use int, rows []int32, n int) {
	ids.codes = Resize(ids.codes, n)
	src.WideCodes(ids.codes, use)
	starts, numbers := Resize(ids.Starts, len(rows)+1), Resize(ids.Numbers, len(rows))
	runs, last, all := 0, int64(ByName), int64(0)
	for i, row := range rows {
		code := ids.codes[row]
		starts[runs], numbers[runs] = int32(i), code
		runs += int(uint64(-(code^last)|code|last) >> 63) // a new number, or any name
		last, all = code, all|code
	}
	ids.Starts, ids.Numbers = starts[:runs], numbers[:runs]
	if all < 0 {
		ids.joinNames(src, use, rows)
	}
	ids.Starts = append(ids.Starts, int32(len(rows)))
}

// joinNames finds the texts, and makes one run of adjacent rows that have the same.
func (ids *IDs) joinNames(src TypedSource, use int, rows []int32) {
	starts, numbers, texts := ids.Starts, ids.Numbers, Resize(ids.Texts, len(ids.Starts))
	runs, last := 0, []byte(nil)
	for i, number := range numbers {
		var text []byte
		if number == ByName {
			if own, ok := src.Text(use, int(rows[starts[i]])); ok {
				text = own
			}
		}
		if len(text) == 0 || !bytes.Equal(text, last) {
			starts[runs], numbers[runs], texts[runs] = starts[i], number, text
			runs++
		}
		last = text
	}
	ids.Starts, ids.Numbers, ids.Texts = starts[:runs], numbers[:runs], texts[:runs]
}
