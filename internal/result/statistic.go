package result

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/dphist/dphist/internal/tail"
)

// ColumnStatistics is the part of a [Manifest] that only a table with statistics has.
type ColumnStatistics struct {
	Statistics []Statistic `json:"statistics,omitempty"`
	// Weight is nil unless the rows are weighted. Its High is the cap.
	Weight *Statistic `json:"weight,omitempty"`
}

// The kinds of statistic. Each is also the name of its flag.
const (
	SumStatistic      = "sum"
	MeanStatistic     = "mean"
	QuantileStatistic = "quantile"
	WeightStatistic   = "weight"
)

// A Statistic describes a sum, a mean, some quantiles or the weights of one column.
type Statistic struct {
	Name   string `json:"name"`
	Kind   string `json:"kind"`
	Column string `json:"column"`
	// Low and High are the limits that each value was cut to, and MaxTotal that of a
	// person's sum. In a plan, those that are still to be chosen are 0.
	Low      float64   `json:"low"`
	High     float64   `json:"high"`
	MaxTotal float64   `json:"max_total,omitempty"`
	Levels   []float64 `json:"levels,omitempty"`
	// MaxRows, unless 0, is the most rows of a person that a mean or quantiles took. It was chosen privately.
	MaxRows int64 `json:"max_rows,omitempty"`
	// Chosen says that MaxTotal, or else the limits, were chosen privately, and Guess that
	// there were too few people to do so well.
	Chosen bool `json:"chosen,omitempty"`
	Guess  bool `json:"guess,omitempty"`
	// Cut is what a chosen limit is thought to leave out, and RowsCut what MaxRows does.
	Cut     *tail.Cut `json:"cut,omitempty"`
	RowsCut *tail.Cut `json:"rows_cut,omitempty"`
	// SmallCells is the number of cells whose published count is below LeastRows, which quantiles need to mean anything.
	SmallCells int     `json:"small_cells,omitempty"`
	LeastRows  float64 `json:"least_rows,omitempty"`
	// Missing is a noisy count of the rows with no readable value, or with MaxTotal of no
	// more than their people. Noise alone seldom lifts it above MissingThreshold.
	Missing          float64 `json:"missing"`
	MissingThreshold float64 `json:"missing_threshold"`
}

// Columns returns the names of the statistic's estimates in a table.
func (s Statistic) Columns() (names []string) {
	for _, level := range s.Levels {
		names = append(names, s.Column+"_p"+plain(math.Round(level*1e6)/1e4))
	}
	if names == nil {
		return []string{s.Name}
	}
	return names
}

func plain(x float64) string { return strconv.FormatFloat(x, 'f', -1, 64) }

// String says what the statistic is of, and how its values were cut.
func (s Statistic) String() string {
	words := []string{fmt.Sprintf("the %s of %s", s.Kind, s.Column)}
	switch s.Kind {
	case WeightStatistic:
		return fmt.Sprintf("rows weighted by %s, each weight cut to %s", s.Column, plain(s.High))
	case QuantileStatistic:
		words[0] = "quantiles of " + s.Column
	}
	if s.Low < s.High && (s.MaxTotal == 0 || s.Low > -s.MaxTotal || s.High < s.MaxTotal) {
		words = append(words, fmt.Sprintf("each value cut to %s:%s", plain(s.Low), plain(s.High)))
	}
	if s.MaxTotal > 0 {
		words = append(words, "each person's total cut to "+plain(s.MaxTotal))
	}
	text := strings.Join(words, ", ")
	switch {
	case s.Chosen && (s.MaxTotal > 0 || s.Low < s.High && s.MissingThreshold > 0):
		text += " (chosen privately)"
	case s.Chosen:
		text += ", with a limit to be chosen privately"
	}
	if s.MaxRows > 0 {
		text += fmt.Sprintf(", from at most %d of each person's rows", s.MaxRows)
	}
	return text
}

// StatisticWarnings returns what a reader must know of the statistics' values and limits.
func (c ColumnStatistics) StatisticWarnings() (warnings []string) {
	all := c.Statistics
	if c.Weight != nil {
		all = append([]Statistic{*c.Weight}, all...)
	}
	warned := map[string]bool{} // the statistics of one column leave out the same rows
	for _, s := range all {
		if inputs := c.inputsOf(s); s.Missing > s.MissingThreshold && !warned[inputs] {
			warned[inputs] = true
			warnings = append(warnings, s.missingWarning(inputs))
		}
		if s.SmallCells > 0 {
			warnings = append(warnings, fmt.Sprintf("quantiles of %s need about %s rows at this budget, and %d of the cells have a lower count: "+
				"theirs may lie anywhere within the limits, so leave them out, or use fewer cells or levels", s.Column, plain(s.LeastRows), s.SmallCells))
		}
		if s.Guess {
			warnings = append(warnings, fmt.Sprintf("there are too few people to choose a limit for %s well, so it is a guess, and may cut most of the values; set it with %s", s.Name, c.LimitFlag(s)))
		}
	}
	return warnings
}

// LimitFlag returns the flag that sets what was chosen for a statistic.
func (c ColumnStatistics) LimitFlag(s Statistic) string {
	if s.MaxTotal > 0 && c.Weight == nil {
		return "--max-total"
	}
	return fmt.Sprintf("--%s %s=LO:HI", s.Kind, s.Column)
}

func (s Statistic) missingWarning(inputs string) string {
	rows, from := "about 1 row", "the statistics of "+s.Column
	if n := math.Round(s.Missing); n > 1 {
		rows = "about " + plain(n) + " rows"
	}
	if s.MaxTotal > 0 || s.MaxRows > 0 {
		rows += " or more"
	}
	if s.Kind == WeightStatistic {
		from = "the weighted counts"
	}
	return fmt.Sprintf("%s leave out %s, where %s is empty or not a number; if it has commas, give --decimal", from, rows, inputs)
}

func (c ColumnStatistics) inputsOf(s Statistic) string {
	if c.Weight == nil || s.Kind == WeightStatistic {
		return s.Column
	}
	return s.Column + " or " + c.Weight.Column
}

func (c ColumnStatistics) statisticNames() (names []string) {
	if c.Weight != nil {
		names = append(names, "counts weighted by "+c.Weight.Column)
	}
	for _, s := range c.Statistics {
		names = append(names, s.Name)
	}
	return names
}
