// Package rows reads the rows of files and frames, filters them, and bins them.
//
// Its batches are private. Three rules make their counts fit to be noised. A row is
// in a cell, or certainly outside the filter, or in a side count, and nowhere else.
// How it is read depends on the header and the options, never on another row. And a
// bad value in a person's row is never an error.
//
// The errors that remain, such as broken quoting, give no line, count or field.
// A [Report] gives all three, and is not private.
package rows

import (
	"slices"
	"strings"
	"time"

	"github.com/dphist/dphist/domain"
	"github.com/dphist/dphist/internal/rows/arrow"
	"github.com/dphist/dphist/internal/rows/csv"
	"github.com/dphist/dphist/internal/rows/files"
	"github.com/dphist/dphist/internal/usage"
	"github.com/dphist/dphist/internal/value"
	"github.com/dphist/dphist/internal/value/zone"
	"github.com/dphist/dphist/noise"
)

// Options say how to read a table. The zero value suits most files with a header.
// The states of streams hold them as JSON, so those keys must stay.
type Options struct {
	Where string `json:"where,omitempty" yaml:"where,omitempty" help:"keep only the rows for which this <EXPRESSION> holds"`
	Count string `json:"count,omitempty" yaml:"count,omitempty" help:"a <COLUMN> that says how many rows each row stands for"`
	User  string `json:"user,omitempty" yaml:"user,omitempty" help:"protect a person with all their rows; this <COLUMN> tells people apart"`

	Columns    []string `json:"columns,omitempty" yaml:"columns,omitempty" split:"," help:"the <NAMES> of the columns, for text with no header"`
	Delimiter  string   `json:"delimiter,omitempty" yaml:"delimiter,omitempty" help:"one <CHARACTER>, or comma, semicolon, tab, bar or space; by default the header shows it"`
	Quote      string   `json:"quote,omitempty" yaml:"quote,omitempty" help:"the <RULE> for quotes: none if they are plain text, or double if they may hold whole lines"`
	Encoding   string   `json:"encoding,omitempty" yaml:"encoding,omitempty" help:"the <NAME> of the text's encoding, if it is not UTF-8"`
	Decimal    string   `json:"decimal,omitempty" yaml:"decimal,omitempty" help:"the decimal <MARK>, point or comma, which settles numbers such as 1,234"`
	DateOrder  string   `json:"date-order,omitempty" yaml:"date-order,omitempty" help:"the <ORDER>, dmy, mdy or ymd, which settles dates such as 03/04/2024"`
	DateFormat string   `json:"date-format,omitempty" yaml:"date-format,omitempty" help:"a strftime <FORMAT>, such as %G-%V, for dates in any other spelling"`
	Zone       string   `json:"zone,omitempty" yaml:"zone,omitempty" help:"the <NAME> of the time zone in which to bin times that have one; by default their own"`
	Exact      []string `json:"exact,omitempty" yaml:"exact,omitempty" help:"match this <COLUMN> only by its exact spelling; repeat it for more"`

	// Values names the columns whose numbers a batch carries.
	Values []string `json:"-" yaml:"-"`
	// DropUnplaced leaves out the rows that the filter can neither keep nor drop: those on which
	// it cannot decide, and ragged ones. Several scans of one file would each count them.
	DropUnplaced bool `json:"-" yaml:"-"`
	// Keys gives each user a key, and Tally numbers the labels of open axes.
	Keys  *noise.UserKeys `json:"-" yaml:"-"`
	Tally *domain.Tally   `json:"-" yaml:"-"`

	// Frame, if any, is read in place of the paths, which then only name it.
	Frame Frame `json:"-" yaml:"-"`
	// Listed, if any, is read in place of the paths too: it is what they come to, or a share of that.
	Listed *files.Listing `json:"-" yaml:"-"`
	// Report, if any, is filled in. The scan then takes one thread, and notes the faults of files there.
	Report *Report `json:"-" yaml:"-"`
	// Progress is told the share of bytes read, in steps of 2%, one call at a time.
	// It is not called for a pipe, whose size is unknown.
	Progress func(fraction float64) `json:"-" yaml:"-"`
}

// A Frame is a table in memory.
type Frame = arrow.Frame

// Check reports what is wrong with the options, without opening a file.
func (o Options) Check() error {
	_, err := newPlan(nil, o)
	return err
}

// Notation returns what the options declare of how values are written.
func (o Options) Notation() (value.Notation, error) {
	location, err := o.location()
	if err != nil {
		return value.Notation{}, err
	}
	n, err := value.Options{Decimal: o.Decimal, DateOrder: o.DateOrder, DateFormat: o.DateFormat, Exact: o.Exact}.Notation(location)
	return n, usage.Mark(err)
}

// location returns nil if no zone is named.
func (o Options) location() (*time.Location, error) {
	if o.Zone == "" {
		return nil, nil
	}
	location, err := zone.Load(o.Zone)
	if err != nil {
		return nil, usage.Errorf("--zone %.60q is not known; give a name such as Europe/Paris or UTC, or an offset such as +01:00", o.Zone)
	}
	return location, nil
}

func parseQuoting(text string) (csv.Quoting, error) {
	rule := slices.Index([]string{csv.CarefulQuotes: "", csv.DoubleQuotes: "double", csv.NoQuotes: "none"}, strings.ToLower(text))
	if rule < 0 {
		return 0, usage.Errorf("--quote is %.20q; give none or double", text)
	}
	return csv.Quoting(rule), nil
}

var delimiterNames = map[byte]string{',': "comma", ';': "semicolon", '\t': "tab", '|': "bar", ' ': "space"}

// parseDelimiter returns 0 for no text.
func parseDelimiter(text string) (byte, error) {
	for c, name := range delimiterNames {
		if strings.EqualFold(text, name) {
			return c, nil
		}
	}
	switch {
	case text == "":
		return 0, nil
	case text == `\t`:
		return '\t', nil
	case len(text) == 1 && text[0] < 0x80 && !strings.ContainsAny(text, "\x00\"\r\n"):
		return text[0], nil
	}
	return 0, usage.Errorf("--delimiter is %.20q; give one ASCII character, or comma, semicolon, tab, bar or space", text)
}
