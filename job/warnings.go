package job

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/dphist/dphist/domain"
	"github.com/dphist/dphist/internal/output"
	"github.com/dphist/dphist/internal/pipeline"
	"github.com/dphist/dphist/internal/result"
	"github.com/dphist/dphist/internal/rows"
	"github.com/dphist/dphist/internal/tail"
	"github.com/dphist/dphist/internal/value"
)

// Warnings says what may be amiss with a release, each with its likely cure. It rests on
// the manifest alone, whose counts are noisy.
func Warnings(m *result.Manifest) (warnings []string) {
	warn := func(format string, args ...any) { warnings = append(warnings, fmt.Sprintf(format, args...)) }
	for _, skipped := range m.Skipped {
		warn("%s", output.Printable(skipped))
	}
	for _, cell := range m.Side {
		if float64(cell.Count) > m.SideThreshold || cell.Cause == value.NoBin { // a hidden bin is listed only above its noise
			warn("%s; see `dphist inspect`", sideWarning(m, cell))
		}
	}
	if p := m.People; p != nil && float64(p.NoID) > p.Threshold {
		warn("%s no id in %s, or the wrong number of fields, and so no cell; see `dphist inspect`", rowsHave(float64(p.NoID)), m.Unit.User)
	}
	return slices.Concat(warnings, boundWarnings(m), m.StatisticWarnings(), cutWarnings(m))
}

// boundWarnings says where the bound on people makes the counts mislead.
func boundWarnings(m *result.Manifest) (warnings []string) {
	warn := func(format string, args ...any) { warnings = append(warnings, fmt.Sprintf(format, args...)) }
	key := pipeline.BoundKey(m.Unit)
	switch {
	case m.BoundGuessed:
		warn("there may be too few people to choose their bound well at this budget, so %s is a guess, and the counts may be far too low: set --%s",
			m.Chosen[key], key)
	case isLarge(m.BoundCut):
		warn("some people seem to be far over the bound, so the counts may be too low by more than their intervals show, perhaps by %s in all: "+
			"a --%s above %s cuts less, and adds noise", estimate(m.BoundCut.Excess), key, m.Chosen[key])
	}
	if m.Tables == nil || m.Unit.MaxRowsPerCell != 1 {
		return warnings
	}
	const cure = "to count the people in each cell, use `dphist release` with --distinct for each table"
	if m.Unit.Cells() > 1 {
		warn("a person counts once for each of their combinations of all the axes, and so up to %d times in a cell of a table: %s", m.Unit.Cells(), cure)
	} else if p := m.People; p != nil && float64(p.Cut) > p.Threshold {
		warn("about %s had several combinations of the axes, of which only one was counted: %s", people(float64(p.Cut)), cure)
	}
	return warnings
}

// cutWarnings says which statistics seem to lose more to what was chosen for them than their intervals allow for.
func cutWarnings(m *result.Manifest) (warnings []string) {
	warn := func(format string, args ...any) { warnings = append(warnings, fmt.Sprintf(format, args...)) }
	for _, s := range m.Statistics {
		if isLarge(s.Cut) && !s.Guess {
			warn("some people seem to be far over the limit of %s, so it may be off by more than its intervals show: "+
				"a higher limit, set with %s, cuts less and adds noise", s.Name, m.LimitFlag(s))
		}
		if isLarge(s.RowsCut) {
			warn("people with many rows have other values of %s than the rest, and %s takes only a sample of their rows, "+
				"so it may be off by more than its noise: a --max-rows above %d keeps more, and adds noise", s.Column, s.Name, s.MaxRows)
		}
	}
	return warnings
}

func isLarge(c *tail.Cut) bool { return c != nil && c.Large }

func sideWarning(m *result.Manifest, cell domain.SideCell) string {
	reading := rows.Options{Decimal: m.Reading["decimal"], DateOrder: m.Reading["date-order"], DateFormat: m.Reading["date-format"]}
	notation, _ := reading.Notation() // a release was made with it
	have := rowsHave(float64(cell.Count))
	switch {
	case cell.Cause == value.Impossible:
		return have + " values that --impossible rules out, and so no cell: check the expression, or correct the rows"
	case cell.Column == "":
		return have + " the wrong number of fields, and so no cell: check --delimiter and --columns"
	case cell.Column == rows.FilterColumn:
		return fmt.Sprintf("%s an %s value on which --where cannot decide, and so no cell: %s", have, cell.Cause, value.FilterCure(cell.Cause, notation))
	}
	cure := "a count must be a whole number from 0 to 2^36"
	for _, axis := range m.Domain.Axes() {
		if axis.Name() == cell.Column {
			cure = axis.Bins().Cure(cell.Cause, notation)
		}
	}
	switch cell.Cause {
	case value.NoBin:
		return fmt.Sprintf("%s no bin of %s, and so no cell in the tables of %[2]s: %s", have, cell.Column, cure)
	case value.Outside:
		return fmt.Sprintf("%s a value of %s outside its bins, and so no cell: %s", have, cell.Column, cure)
	}
	return fmt.Sprintf("%s an %s %s, and so no cell: %s", have, cell.Cause, cell.Column, cure)
}

// Omissions says what a release's counts leave out by design.
func Omissions(m *result.Manifest) (notes []string) {
	note := func(format string, args ...any) { notes = append(notes, fmt.Sprintf(format, args...)) }
	if m.Threshold > 0 {
		note("cells with a noisy count under %s are hidden, and sums leave them out", output.Rounded(float64(m.Threshold)))
	}
	if bound, ok := m.Chosen["bound"]; ok {
		note("each person weighs at most %s in all, and the counts are multiplied by %s", bound, m.Chosen["factor"])
	}
	if key := pipeline.BoundKey(m.Unit); m.Chosen[key] != "" {
		note("the bound on each person was chosen privately: --%s %s", key, m.Chosen[key])
	}
	if p := m.People; p != nil && m.Unit.Rows() > 0 {
		note("the bound cut %s; intervals are for what was kept", peopleCut(float64(p.Cut), p.Margin, p.Threshold))
	}
	for _, s := range m.Statistics {
		if leavesOut(s) {
			note("the table has %v%s", s, describeCuts(s))
		}
	}
	if len(m.Modelled) > 0 {
		note("%d of the %d tables were not measured, and are model-based: their intervals are the bounds that their margins set",
			len(m.Modelled), len(m.Tables))
	}
	if m.Disagreement > 0 {
		note("as whole numbers, two tables differ by up to %s on a margin that they share", output.Rounded(m.Disagreement))
	}
	return notes
}

// leavesOut reports whether a statistic was cut to limits or rows that its caller did not give.
func leavesOut(s result.Statistic) bool { return s.Chosen || s.MaxRows > 0 }

// describeCuts returns a clause for each thing that was chosen for a statistic, on what it cut.
func describeCuts(s result.Statistic) (clauses string) {
	if c := s.Cut; c != nil {
		clauses += "; that limit cut " + peopleCut(c.People, c.Margin, c.Margin)
		if s.Kind == result.SumStatistic && c.People > 0 {
			clauses += ", and perhaps " + estimate(c.Excess) + " of the sum"
		}
	}
	if c := s.RowsCut; c != nil {
		clauses += "; that sample cut " + peopleCut(c.People, c.Margin, c.Margin)
		if c.People > 0 {
			clauses += ", and perhaps " + estimate(math.Ceil(c.Excess)) + " of their rows"
		}
	}
	return clauses
}

// peopleCut words a noisy count of people. Up to the threshold, it may as well be 0.
func peopleCut(count, margin, threshold float64) string {
	most := max(count, 0) + margin
	switch {
	case count > threshold && margin > 0:
		return fmt.Sprintf("about %s (±%s)", people(count), roughly(margin))
	case count > threshold:
		return "about " + people(count)
	case most < 1:
		return "nobody"
	}
	return "too few people to count through the noise (0 to " + estimate(most) + ")"
}

func people(count float64) string {
	if count == 1 {
		return "1 person"
	}
	return roughly(count) + " people"
}

func rowsHave(count float64) string {
	if count == 1 {
		return "about 1 row has"
	}
	return "about " + roughly(count) + " rows have"
}

// roughly writes a number to three digits.
func roughly(x float64) string { return output.Rounded(toDigits(x, 3)) }

// estimate writes a number that is less sure, to two digits.
func estimate(x float64) string { return output.Rounded(toDigits(x, 2)) }

// toDigits leaves a number that has no more whole digits as it is.
func toDigits(x, digits float64) float64 {
	unit := math.Pow(10, max(0, math.Floor(math.Log10(math.Abs(x)))+1-digits))
	if unit == 1 {
		return x
	}
	return math.Round(x/unit) * unit
}

func plain(x float64) string { return strconv.FormatFloat(x, 'f', -1, 64) }
