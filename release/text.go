package release

import (
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/dphist/dphist"
	"github.com/dphist/dphist/marginal"
)

const (
	shownRows = 60 // a longer table shows half of them from each end
	barWidth  = 30
)

// WriteText writes a table for a terminal of this many columns: aligned, with
// bars, and shortened where it is long.
func WriteText(w io.Writer, t *dphist.Table, columns int) error {
	n := len(t.Counts)
	l := Listing{Header: Header(t), Rows: textRows(t, 0, min(n, shownRows))}
	if n > shownRows {
		l.Rows = append(l.Rows[:shownRows/2], textRows(t, n-shownRows/2, n)...)
	}
	lines, tallest := l.lines(), 1.0
	if n > 0 {
		tallest = max(slices.Max(t.Counts), 1)
	}
	room := min(barWidth, columns-displayWidth(lines[0])-3)
	for i, row := range l.Rows {
		lines[i+1] = strings.TrimRight(lines[i+1]+"  "+bar(row.Numbers[0]/tallest*float64(room)), " ")
	}
	if n > shownRows {
		gap := fmt.Sprintf("… %s more cells: pipe the output, or use -o, for all of them", Rounded(float64(n-shownRows)))
		lines = slices.Insert(lines, 1+shownRows/2, gap)
	}
	_, err := io.WriteString(w, strings.Join(lines, "\n")+"\n")
	return err
}

func textRows(t *dphist.Table, from, to int) (rows []Row) {
	columns := labelColumns(t.Domain)
	low, high := make([]float64, to-from), make([]float64, to-from)
	stretch{table: t, from: from}.intervals(low, high)
	for cell := from; cell < to; cell++ {
		row := Row{Numbers: []float64{t.Counts[cell], low[cell-from], high[cell-from], 0}}
		for _, c := range columns {
			row.Text = append(row.Text, c.label(cell))
		}
		if t.Bucket != nil {
			row.Numbers[3] = float64(t.Bucket[cell])
		}
		row.Numbers = row.Numbers[:len(valueColumns(t))]
		rows = append(rows, row)
	}
	return rows
}

// bar draws a length in characters, to an eighth of one.
func bar(length float64) string {
	eighths := int(math.Round(8 * max(length, 0)))
	return strings.Repeat("█", eighths/8) + string([]rune(" ▏▎▍▌▋▊▉")[eighths%8])
}

// shownTables is the most that a terminal is shown.
const shownTables = 10

// WriteMarginalsText writes the first few published tables as [WriteText] does.
func WriteMarginalsText(ctx context.Context, w io.Writer, r *marginal.Release, columns int) error {
	var text strings.Builder
	for i := range min(len(r.Tables), shownTables) {
		t, err := r.Published(ctx, i)
		if err == nil {
			err = WriteText(&text, t, columns)
		}
		if err != nil {
			return err
		}
		text.WriteByte('\n')
	}
	if more := len(r.Tables) - shownTables; more > 0 {
		fmt.Fprintf(&text, "… %s more tables: pipe the output, or use -o, for all of them\n\n", Rounded(float64(more)))
	}
	_, err := io.WriteString(w, strings.TrimSuffix(text.String(), "\n"))
	return err
}
