// Package statistic publishes sums, means, quantiles and weighted counts of columns,
// beside the counts of a histogram.
//
// Each value is cut to public or privately chosen limits, and put on a decimal grid, so
// that all that is measured is exact integers. A kind of statistic has a field in
// [Options], a line in [kinds], and a file with its mechanism and its estimate.
package statistic

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dphist/dphist/internal/meter"
	"github.com/dphist/dphist/internal/result"
	"github.com/dphist/dphist/internal/usage"
	"github.com/dphist/dphist/internal/value"
)

// Options asks for statistics of columns. Each key is the name of the flag that sets it.
type Options struct {
	Sum      []string `yaml:"sum" json:"sum,omitempty" help:"add the sum of a column, each value cut to the limits: <COLUMN=LO:HI>, or COLUMN alone to have them chosen privately"`
	Mean     []string `yaml:"mean" json:"mean,omitempty" help:"add the mean of a column: <COLUMN=LO:HI>, or COLUMN alone"`
	Quantile []string `yaml:"quantile" json:"quantile,omitempty" help:"add quantiles of a column: <COLUMN=LO:HI@LEVELS>, as in pay=0:500@0.5,0.9, or COLUMN@LEVELS"`
	Weight   string   `yaml:"weight" json:"weight,omitempty" help:"weigh each row by a column, cut to a cap: <COLUMN=CAP>"`
	MaxTotal string   `yaml:"max-total" json:"max-total,omitempty" help:"with --user, the most <B> that one person adds to a sum, over all cells; chosen privately unless given"`
	// Shares divides the budget, by count and by the statistics' names, such as pay_sum.
	Shares map[string]string `yaml:"shares" json:"shares,omitempty"`

	chosen *meter.Choice // the bound on people, unless that was given
}

// Under returns the options for a table whose bound on people was chosen privately.
// That bound suits the count, so each statistic then has one of its own.
func (o *Options) Under(bound meter.Choice) Options {
	under := *o
	under.chosen = &bound
	return under
}

// Any reports whether any of the options is set.
func (o *Options) Any() bool {
	return len(o.Sum)+len(o.Mean)+len(o.Quantile)+len(o.Shares) > 0 || o.Weight != "" || o.MaxTotal != ""
}

// Columns returns the columns to read, in the order in which a batch must have their values.
func (o *Options) Columns() ([]string, error) {
	r, err := o.parse()
	return r.columns, err
}

// Declared returns any weight and the statistics, each with its limits if it was given any.
func (o *Options) Declared() (all []result.Statistic, err error) {
	r, err := o.parse()
	if r.weight != nil {
		all = append(all, r.weight.Statistic)
	}
	for _, s := range r.statistics {
		all = append(all, s.Statistic)
	}
	return all, err
}

// A request is the options, read and checked.
type request struct {
	columns    []string
	statistics []spec
	weight     *spec // or nil
}

// A spec is one statistic. Its limits are 0 until they are known.
type spec struct {
	result.Statistic
	value int // the column's place in a batch

	weight int     // that of the weights
	cap    float64 // of a weight, or 0 where there are none

	// allRows says that the statistic is a sum which takes every row of a person, under MaxTotal alone.
	allRows bool
}

func (s spec) hasLimits() bool { return s.Low < s.High }

// maxLimit is the greatest size of a limit, and its inverse the least gap between two.
const maxLimit = 1e15

func (o *Options) parse() (r request, err error) {
	if o.Weight != "" {
		if r.weight, err = r.parseWeight(o.Weight); err != nil {
			return r, err
		}
	}
	for _, k := range kinds {
		for _, text := range k.given(o) {
			s, err := r.parseStatistic(k.name, text)
			if err != nil {
				return r, usage.Errorf("--%s %s: %w", k.name, text, err)
			}
			r.statistics = append(r.statistics, s)
		}
	}
	if o.MaxTotal != "" {
		if err := r.limitTotals(o.MaxTotal); err != nil {
			return r, err
		}
	}
	if r.columns == nil && len(o.Shares) > 0 {
		return r, usage.Errorf("shares divides the budget among statistics, and there are none: give --sum, --mean or --quantile")
	}
	return r, nil
}

func (r *request) parseWeight(text string) (*spec, error) {
	column, capText, ok := strings.Cut(text, "=")
	if !ok || strings.TrimSpace(column) == "" {
		return nil, usage.Errorf("--weight needs a column and a cap, which is the most that one row may weigh, as in --weight %s=500; "+
			"take the cap from the survey's design, and not from the data", cmp.Or(strings.TrimSpace(column), "weight"))
	}
	most, ok := parsePositive(capText)
	if !ok {
		return nil, usage.Errorf("--weight %s: the cap must be one number above 0, and at most 1e15", text)
	}
	column = strings.TrimSpace(column)
	return &spec{Statistic: result.Statistic{Name: result.CountColumn, Kind: result.WeightStatistic, Column: column, High: most}, value: r.place(column)}, nil
}

func (r *request) parseStatistic(kind, text string) (s spec, err error) {
	if kind == result.QuantileStatistic {
		if r.weight != nil {
			return s, errors.New("quantiles cannot be weighted; bin the column with --by, and read them from that release with `dphist query --quantile`")
		}
		if text, s.Levels, err = cutLevels(text); err != nil {
			return s, err
		}
	}
	column, limits, declared := strings.Cut(text, "=")
	s.Kind, s.Column = kind, strings.TrimSpace(column)
	s.Name, s.value = s.Column+"_"+kind, r.place(s.Column)
	if r.weight != nil {
		s.weight, s.cap = r.weight.value, r.weight.High
	}
	switch {
	case s.Column == "":
		return s, errors.New("no column is named")
	case slices.ContainsFunc(r.statistics, func(other spec) bool { return other.Kind == kind && other.value == s.value }):
		return s, errors.New("this column is given twice; ask for it once, with all its levels if it has any")
	case declared:
		s.Low, s.High, err = parseLimits(limits)
	}
	return s, err
}

// place returns where a column is in a batch, and adds it if it is new.
func (r *request) place(column string) int {
	i := slices.IndexFunc(r.columns, func(other string) bool { return value.Fold(other) == value.Fold(column) })
	if i < 0 {
		i, r.columns = len(r.columns), append(r.columns, column)
	}
	return i
}

func (r *request) limitTotals(text string) error {
	total, ok := parsePositive(text)
	if !ok {
		return usage.Errorf("--max-total is %q; it must be a number above 0, and at most 1e15", text)
	}
	sums := 0
	for i, s := range r.statistics {
		if s.Kind == result.SumStatistic {
			r.statistics[i].MaxTotal = total
			sums++
		}
	}
	if sums == 0 {
		return usage.Errorf("--max-total limits what a person adds to a sum, so it needs --sum")
	}
	return nil
}

func parseLimits(text string) (low, high float64, err error) {
	lowText, highText, _ := strings.Cut(text, ":")
	low, lowOK := parseNumber(lowText)
	high, highOK := parseNumber(highText)
	switch {
	case !lowOK || !highOK:
		return 0, 0, errors.New("the limits must be two numbers from -1e15 to 1e15, as in 0:500; leave out =LO:HI to have them chosen privately")
	case high-low < 1/maxLimit:
		return 0, 0, errors.New("the first limit must be below the second")
	}
	return low, high, nil
}

func parseNumber(text string) (float64, bool) {
	x, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	return x, err == nil && math.Abs(x) <= maxLimit
}

func parsePositive(text string) (float64, bool) {
	x, ok := parseNumber(text)
	return x, ok && x >= 1/maxLimit
}

// maxLevels is the most quantiles of one column.
const maxLevels = 999

// cutLevels takes the levels off the end of a quantile's text. They rise, and are the median unless given.
func cutLevels(text string) (rest string, levels []float64, err error) {
	at := strings.LastIndex(text, "@")
	if at < 0 {
		return text, []float64{0.5}, nil
	}
	for field := range strings.SplitSeq(text[at+1:], ",") {
		level, ok := parseNumber(field)
		level = math.Round(level*1e6) / 1e6
		if !ok || level <= 0 || level >= 1 {
			return "", nil, fmt.Errorf("the level %q must be a number between 0 and 1, such as 0.5 for the median", field)
		}
		levels = append(levels, level)
	}
	slices.Sort(levels)
	if levels = slices.Compact(levels); len(levels) > maxLevels {
		return "", nil, fmt.Errorf("there are %d levels; the most is %d", len(levels), maxLevels)
	}
	return text[:at], levels, nil
}
