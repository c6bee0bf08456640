package output

import (
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/dphist/dphist/internal/result"
	"golang.org/x/text/width"
)

// A Listing is a short table of text and numbers, such as the answers to queries.
type Listing struct {
	Header []string
	Rows   []Row
}

// A Row has its text first, and then its numbers. NaN is an empty field.
type Row struct {
	Text    []string
	Numbers []float64
}

// Answers lists queries with their answers, and with the other columns that those have.
// One of these that has an interval in no answer, as a quantile, gets no columns for its ends.
func Answers(queries []string, answers []result.Answer) Listing {
	l := Listing{Header: []string{"query", result.CountColumn, result.LowColumn, result.HighColumn}, Rows: make([]Row, len(answers))}
	for i, a := range answers {
		l.Rows[i] = Row{queries[i : i+1], []float64{a.Count, a.Low, a.High}}
	}
	if len(answers) == 0 {
		return l
	}
	for k, other := range answers[0].Others {
		columns := 1
		if slices.ContainsFunc(answers, func(a result.Answer) bool { return !math.IsNaN(a.Others[k].Low) }) {
			columns = 3
		}
		l.Header = append(l.Header, []string{other.Name, other.Name + "_low", other.Name + "_high"}[:columns]...)
		for i, a := range answers {
			v := a.Others[k]
			l.Rows[i].Numbers = append(l.Rows[i].Numbers, []float64{v.Value, v.Low, v.High}[:columns]...)
		}
	}
	return l
}

// Buckets lists the buckets of a table that has them: each one's first and last
// cell, its number of cells, and the sum of its counts.
func Buckets(t *result.Table) Listing {
	type bucket struct {
		first, last, cells int
		count, lost        float64
	}
	var buckets []bucket
	for cell, id := range t.Bucket {
		for int(id) >= len(buckets) {
			buckets = append(buckets, bucket{})
		}
		b := &buckets[id]
		if b.cells == 0 {
			b.first = cell
		}
		// What each addition rounds away is kept, or a long bucket's errors would show.
		sum := b.count + t.Counts[cell]
		b.lost += t.Counts[cell] - (sum - b.count)
		b.last, b.cells, b.count = cell, b.cells+1, sum
	}
	l, columns := Listing{Header: []string{"bucket"}}, labelColumns(t.Domain)
	for _, name := range t.Domain.Columns() {
		l.Header = append(l.Header, "first_"+name, "last_"+name)
	}
	l.Header = append(l.Header, "cells", "count")
	for id, b := range buckets {
		row := Row{[]string{strconv.Itoa(id)}, []float64{float64(b.cells), result.Tidy(b.count + b.lost)}}
		for _, c := range columns {
			row.Text = append(row.Text, c.label(b.first), c.label(b.last))
		}
		l.Rows = append(l.Rows, row)
	}
	return l
}

// WriteCSV writes the listing with its numbers in full.
func (l Listing) WriteCSV(w io.Writer) error {
	text := appendRecord(nil, l.Header)
	for _, row := range l.Rows {
		text = appendRecord(text, row.Text)
		text = text[:len(text)-1]
		for _, v := range row.Numbers {
			text = appendNumber(append(text, ','), v)
		}
		text = append(text, '\n')
		if len(text) > 64<<10 {
			if _, err := w.Write(text); err != nil {
				return err
			}
			text = text[:0]
		}
	}
	_, err := w.Write(text)
	return err
}

// WriteText writes the listing for a person: aligned, and with rounded numbers.
func (l Listing) WriteText(w io.Writer) error {
	return writeLines(w, l.lines(make([]int, len(l.Header))))
}

func writeLines(w io.Writer, lines []string) error {
	_, err := io.WriteString(w, strings.Join(lines, "\n")+"\n")
	return err
}

// lines returns the header and the rows, all of one width. It widens the columns' widths as need be.
func (l Listing) lines(widths []int) []string {
	fields, texts := [][]string{l.Header}, len(l.Header)
	for _, row := range l.Rows {
		line := slices.Concat(row.Text, roundedRow(l.Header[len(row.Text):], row.Numbers))
		fields, texts = append(fields, line), len(row.Text)
	}
	for _, line := range fields {
		for i, field := range line {
			widths[i] = max(widths[i], displayWidth(Printable(field)))
		}
	}
	lines := make([]string, len(fields))
	for n, line := range fields {
		aligned := make([]string, len(line))
		for i, field := range line {
			field = Printable(field)
			padding := strings.Repeat(" ", widths[i]-displayWidth(field))
			aligned[i] = field + padding
			if i >= texts {
				aligned[i] = padding + field
			}
		}
		lines[n] = strings.Join(aligned, "  ")
	}
	return lines
}

// Amount writes a number of things, as in "1 cell" and "1,200 cells".
func Amount(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return Rounded(float64(n)) + " " + noun + "s"
}

// Printable keeps a label from sending a terminal control codes.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

func displayWidth(text string) (columns int) {
	for _, r := range text {
		switch kind := width.LookupRune(r).Kind(); {
		case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
			columns += 2
		case !unicode.Is(unicode.Mn, r):
			columns++
		}
	}
	return columns
}
