package result

import (
	"cmp"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/dphist/dphist/budget"
	"github.com/dphist/dphist/domain"
	"github.com/dphist/dphist/internal/interval"
	"github.com/dphist/dphist/internal/meter"
	"github.com/dphist/dphist/internal/tail"
)

// A Kind says which code can put a stored result together again.
type Kind string

// The kinds. A snapshot of a series is a histogram.
const (
	HistogramKind  Kind = "histogram"
	MarginalsKind  Kind = "marginals"
	StatisticsKind Kind = "statistics"
)

// A Workload is the kind of query that should be accurate.
type Workload string

// The workloads.
const (
	Cells  Workload = "cells"  // single cells, the total and the margins
	Ranges Workload = "ranges" // sums over intervals and rectangles
)

// A Manifest says what a release is of, and how it was made. Release files store it.
type Manifest struct {
	Kind     Kind              `json:"kind"`
	Domain   *domain.Domain    `json:"domain"`
	Method   string            `json:"method"`
	Params   map[string]string `json:"parameters,omitempty"` // those that were given
	Workload Workload          `json:"workload,omitempty"`
	Integer  bool              `json:"integer,omitempty"`
	// Confidence is the level of the intervals, where 0 stands for 95%.
	Confidence float64 `json:"confidence,omitempty"`

	// Budget is what the meter drew, and Spending what it went to.
	Budget   budget.Budget    `json:"budget"`
	Spending []meter.Spending `json:"spending,omitempty"`
	Unit     meter.Unit       `json:"unit"`
	// Insecure marks a release that came from a seed, and is not private.
	Insecure bool `json:"insecure,omitempty"`

	// Chosen holds what was chosen privately, where that helps a reader.
	Chosen map[string]string `json:"chosen,omitempty"`
	// BoundGuessed says that there were too few people to choose their bound well.
	BoundGuessed bool `json:"bound_guessed,omitempty"`
	// BoundCut is what a chosen bound is thought to leave out.
	BoundCut *tail.Cut `json:"bound_cut,omitempty"`
	// People is nil unless a column told people apart.
	People *meter.People `json:"people,omitempty"`
	// Side holds noisy counts of the rows that fit no bin. Noise alone lifts one
	// above SideThreshold about once in 10,000 times.
	Side          []domain.SideCell `json:"side_cells,omitempty"`
	SideThreshold float64           `json:"side_threshold,omitempty"`

	// Threshold is the least noisy count that is shown, if the domain has open axes, and
	// otherwise 0. Those axes then have only the labels of the cells that are shown.
	Threshold int64 `json:"threshold,omitempty"`
	// Ranked counts are sorted and have no labels: the domain is one axis, rank.
	Ranked bool `json:"ranked,omitempty"`

	Provenance
	Marginals
	ColumnStatistics
	// Series is nil unless the release is a snapshot of one.
	Series *Series `json:"series,omitempty"`
}

// Provenance records how the rows were read, when, and by what.
type Provenance struct {
	Where string `json:"where,omitempty"`
	// CountColumn names the column that held each line's count, if one did.
	CountColumn string `json:"count,omitempty"`
	// Reading has the other reading options that were given, by the name of their flag.
	Reading map[string]string `json:"reading,omitempty"`
	// Skipped has the files of an input folder that were not read.
	Skipped []string `json:"skipped,omitempty"`
	// Charged says that a ledger paid for the release.
	Charged bool      `json:"charged,omitempty"`
	Created time.Time `json:"created,omitzero"`
	Version string    `json:"version,omitempty"`
}

// Series places a snapshot in its series. The manifest's budget is that of the whole series.
type Series struct {
	Step  int `json:"step,omitempty"`  // from 1, and 0 in the manifest of a whole series
	Steps int `json:"steps,omitempty"` // 0 where the series has no end
	// Measured is false for a step that repeats an earlier one.
	Measured   bool `json:"measured"`
	Cumulative bool `json:"cumulative,omitempty"`
	// MeasuredSteps lists those of a whole series.
	MeasuredSteps []int `json:"measured_steps,omitempty"`
	// Promise is what the guarantee rests on beside the unit, if anything.
	Promise string `json:"promise,omitempty"`
}

// Describe returns m, so that a result which embeds its manifest has the method.
func (m *Manifest) Describe() *Manifest { return m }

// Clone returns a copy whose maps may be changed. Its slices must not be.
func (m *Manifest) Clone() Manifest {
	c := *m
	c.Params, c.Chosen, c.Reading = maps.Clone(m.Params), maps.Clone(m.Chosen), maps.Clone(m.Reading)
	return c
}

// Choose records a value that was chosen privately.
func (m *Manifest) Choose(name, value string) {
	if m.Chosen == nil {
		m.Chosen = map[string]string{}
	}
	m.Chosen[name] = value
}

// Level returns the probability with which the intervals cover.
func (m *Manifest) Level() float64 { return cmp.Or(m.Confidence, interval.Level) }

// Charge returns what the release asks of a ledger.
func (m Manifest) Charge() budget.Charge {
	what := "a histogram"
	switch m.Kind {
	case MarginalsKind:
		what = fmt.Sprintf("%d marginal tables", len(m.Tables))
	case StatisticsKind:
		what = "a table of " + strings.Join(m.statisticNames(), ", ")
	case HistogramKind:
	}
	if m.Series != nil {
		what = "a series"
	}
	what += " by " + m.Method + " over " + strings.Join(m.Domain.Columns(), ", ")
	if m.Series != nil && m.Series.Steps > 0 {
		what += fmt.Sprintf(", to step %d", m.Series.Steps)
	}
	if m.Series != nil && m.Series.Promise != "" {
		what += " (" + m.Series.Promise + ")"
	}
	if m.Where != "" {
		what += ", where " + m.Where
	}
	if m.CountColumn != "" {
		what += ", counting " + m.CountColumn
	}
	if m.Unit.Counted {
		what += ", protecting " + m.Unit.String()
	}
	if m.Threshold > 0 {
		what += ", thresholded"
	}
	if m.Insecure {
		what += ", with an insecure seed"
	}
	return budget.Charge{Budget: m.Budget, User: m.Unit.User, What: what}
}
