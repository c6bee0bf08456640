package output

import (
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/dphist/dphist/internal/result"
)

// A Terminal shows tables to a person: aligned, with rounded numbers and with bars.
type Terminal struct {
	Width int // in characters
	// Whole shows every row, as a fresh release needs: it may be stored nowhere else.
	// Otherwise only the ends of a long table are shown, and the first tables of many.
	Whole bool
}

const (
	shownRows   = 60
	shownTables = 10
	barWidth    = 30
	rowsAPage   = 16 << 10 // rows that are aligned at a time
	seeAll      = "pipe the output, or use -o, for all of them"
)

// WriteText writes each of the sheet's tables, with a blank line between them.
func (s Sheet) WriteText(ctx context.Context, w io.Writer, to Terminal) error {
	for i := range s.tables {
		if i > 0 {
			if _, err := io.WriteString(w, "\n"); err != nil {
				return err
			}
		}
		if i == shownTables && !to.Whole {
			_, err := fmt.Fprintf(w, "… %s more tables: %s\n", Rounded(float64(s.tables-i)), seeAll)
			return err
		}
		t, err := s.tableAt(ctx, i)
		if err == nil {
			err = to.writeTable(w, t)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (to Terminal) writeTable(w io.Writer, t *result.Table) error {
	n, names, scale := t.Rows(), TableSheet(t).Header(), barScale(t)
	widths := make([]int, len(names))
	if n > shownRows && !to.Whole {
		ends := slices.Concat(textRows(t, 0, shownRows/2), textRows(t, n-shownRows/2, n))
		gap := fmt.Sprintf("… %s more cells: %s", Rounded(float64(n-shownRows)), seeAll)
		return writeLines(w, slices.Insert(to.lines(Listing{names, ends}, widths, scale), 1+shownRows/2, gap))
	}
	for from := 0; from == 0 || from < n; from += rowsAPage {
		lines := to.lines(Listing{names, textRows(t, from, min(from+rowsAPage, n))}, widths, scale)
		if from > 0 {
			lines = lines[1:]
		}
		if err := writeLines(w, lines); err != nil {
			return err
		}
	}
	return nil
}

// barScale returns the value, in a table's first column, that gets the longest bar.
func barScale(t *result.Table) float64 {
	tallest := 1.0
	for _, v := range t.Columns()[0].Values {
		if v > tallest {
			tallest = v
		}
	}
	return tallest
}

// lines adds a bar to each row of a listing, for its first number.
func (to Terminal) lines(l Listing, widths []int, scale float64) []string {
	lines := l.lines(widths)
	room := float64(min(barWidth, to.Width-displayWidth(lines[0])-3))
	for i, row := range l.Rows {
		lines[i+1] = strings.TrimRight(lines[i+1]+"  "+bar(row.Numbers[0]/scale*max(room, 0)), " ")
	}
	return lines
}

func textRows(t *result.Table, from, to int) []Row {
	columns, b := labelColumns(t.Domain), batch{rows: to - from}
	b.loadNumbers([]span{{table: t, from: from, to: to}})
	rows := make([]Row, to-from)
	for i := range rows {
		for _, c := range columns {
			rows[i].Text = append(rows[i].Text, c.label(from+i))
		}
		for _, column := range b.numbers {
			v := math.NaN()
			if column != nil {
				v = column[i]
			}
			rows[i].Numbers = append(rows[i].Numbers, v)
		}
	}
	return rows
}

// bar draws a length in characters, to an eighth of one. It draws nothing for NaN.
func bar(length float64) string {
	if !(length > 0) {
		return ""
	}
	eighths := int(math.Round(8 * length))
	return strings.Repeat("█", eighths/8) + string([]rune(" ▏▎▍▌▋▊▉")[eighths%8])
}
