package statistic

import (
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strconv"

	"github.com/dphist/dphist/domain"
	"github.com/dphist/dphist/internal/histogram"
	"github.com/dphist/dphist/internal/meter"
	"github.com/dphist/dphist/internal/method"
	"github.com/dphist/dphist/internal/output"
	"github.com/dphist/dphist/internal/result"
	"github.com/dphist/dphist/internal/usage"
)

// A Plan is a table with statistics that is fixed in all but its data, and the limits that
// it chooses from them. It is safe for concurrent use.
type Plan struct {
	manifest result.Manifest
	domain   *domain.Domain
	cells    int // 0 where that is private

	counts  *histogram.Plan  // nil where the count has no share
	side    *meter.SideCells // then this measures the side cells
	weights *weights         // nil unless counts is of weights

	countShare float64
	statistics []planned
	columns    int // of values in a batch
}

// planned is a statistic with a mechanism, or with a reserve for one and the searches that come first.
type planned struct {
	spec
	mechanism mechanism
	search    *limitSearch  // or nil
	sampling  *sampleSearch // or nil
	reserve   *meter.Reserve
	forecast  Forecast
}

// NewPlan spends what is left of m on a table. The count is published by the method, or
// by the default if that is nil. All its errors are of usage.
func NewPlan(d *domain.Domain, m *meter.Meter, o Options, counting method.Method, options histogram.Options) (*Plan, error) {
	p, err := newPlan(d, m, o, counting, options)
	return p, usage.Mark(err)
}

func newPlan(d *domain.Domain, m *meter.Meter, o Options, counting method.Method, options histogram.Options) (*Plan, error) {
	r, err := o.parse()
	if err != nil {
		return nil, err
	}
	shares, err := divide(r.statistics, o.Shares)
	if err != nil {
		return nil, err
	}
	if err := r.check(d, m.Unit(), shares[0].Sign() > 0); err != nil {
		return nil, err
	}
	p := &Plan{domain: d, columns: len(r.columns)}
	if !d.IsOpen() {
		if p.cells, err = d.Cells(); err != nil {
			return nil, err
		}
	}
	specs := r.statistics
	if r.weight != nil && d.IsOpen() { // the unweighted count picks the cells, and the weights are a sum beside it
		half := shares[0].Quo(shares[0], big.NewRat(2, 1))
		specs, shares = slices.Insert(specs, 0, *r.weight), slices.Insert(shares, 1, half)
	}
	whole := inBestCurrency(m, len(specs), d.IsOpen())
	if shares[0].Sign() == 0 {
		if whole, err = p.planSideCells(whole); err != nil {
			return nil, err
		}
	}
	p.countShare, _ = shares[0].Float64()
	for i, s := range specs {
		name := s.Name
		if s.Kind == result.WeightStatistic {
			name += ": the weights"
		}
		if err := p.planStatistic(whole.TakeFraction(name, shares[1+i]), s, o.chosen); err != nil {
			return nil, fmt.Errorf("%s: %w", s.Name, err)
		}
	}
	p.manifest = result.Manifest{Domain: d, Method: "laplace", Confidence: options.Confidence}
	if whole.IsConcentrated() {
		p.manifest.Method = "gaussian"
	}
	if shares[0].Sign() > 0 {
		if err := p.planCounts(whole.Rest(result.CountColumn), r.weight, counting, options); err != nil {
			return nil, err
		}
	}
	p.manifest.Kind, p.manifest.Unit = result.StatisticsKind, m.Unit()
	p.manifest.Budget, p.manifest.Spending = m.Spent(), m.Spending()
	if r.weight != nil {
		p.manifest.Weight = &r.weight.Statistic
	}
	for _, s := range p.statistics {
		if s.Kind != result.WeightStatistic {
			p.manifest.Statistics = append(p.manifest.Statistics, s.Statistic)
		}
	}
	return p, m.Err()
}

// check reports what the statistics cannot be combined with.
func (r *request) check(d *domain.Domain, u meter.Unit, counted bool) error {
	limitsTotal := func(s spec) bool { return s.MaxTotal > 0 }
	switch {
	case u.MaxRowsPerCell == 1:
		return usage.Errorf("--distinct keeps one row of each person in a cell, so it takes no --sum, --mean, --quantile or --weight; count the people in a release of their own")
	case u.Rows() == 0:
		return usage.Errorf("a method that takes people's sets of cells takes no --sum, --mean, --quantile or --weight")
	case u.User == "" && slices.ContainsFunc(r.statistics, limitsTotal):
		return usage.Errorf("--max-total needs --user COLUMN, to tell whose rows are whose")
	case d.IsOpen() && !counted:
		return usage.Errorf("the count decides which unknown categories are shown, so its share cannot be 0")
	}
	for _, s := range r.statistics {
		for _, name := range s.Columns() {
			if slices.ContainsFunc(d.Columns(), func(axis string) bool { return axis == name || axis == name+lowSuffix || axis == name+highSuffix }) {
				return usage.Errorf("the table would have two columns that start with %s: an axis, and --%s %s", name, s.Kind, s.Column)
			}
		}
	}
	return nil
}

// inBestCurrency returns what is left of m, as a ρ if it is an (ε, δ) and Gaussian noise is
// then the smaller. That takes many statistics, since shares of ρ add up in squares.
func inBestCurrency(m *meter.Meter, statistics int, open bool) *meter.Meter {
	concentrate := (*meter.Meter).Concentrated
	if open {
		concentrate = (*meter.Meter).ConcentratedKeepingDelta
	}
	if m.HasDelta() && !m.IsConcentrated() && statistics > 0 {
		share := 0.8 / float64(statistics)
		epsilon, rho := share*m.Epsilon(), share*concentrate(m.Trial()).Rho()
		if 1/(2*rho) < 2/(epsilon*epsilon) {
			return concentrate(m)
		}
	}
	return m.Rest("")
}

// planSideCells pays for the side cells where no count does, and returns the rest of m. They
// are free only for a single row: someone with more can be in them and add a whole total too.
func (p *Plan) planSideCells(m *meter.Meter) (rest *meter.Meter, err error) {
	if m.Unit().Rows() == 1 {
		rest, p.side, err = m.WithSideCells()
		return rest, err
	}
	p.side, err = m.Take("", 1, 50).SideCells(meter.PerCell(1))
	return m.Rest(""), err
}

// leastEpsilon is the least share of a statistic under a chosen bound. Quantiles need the most, and about half of it.
const leastEpsilon = 2e-7

func (p *Plan) planStatistic(m *meter.Meter, s spec, bound *meter.Choice) (err error) {
	boundChosen, few := bound != nil, 0.0
	if boundChosen {
		few = bound.Few
	}
	// Any refusal must come now. One that followed the choices would tell of them, at no cost.
	if boundChosen && m.Epsilon() < leastEpsilon {
		return errors.New("its share of the budget is too small; give it more, or give --max-rows")
	}
	// A second pass would count twice in an open domain's tally.
	s.allRows = boundChosen && s.Kind == result.SumStatistic && !p.domain.IsOpen()
	next, plan := planned{spec: s}, kindOf(s.Kind).plan
	if boundChosen && (s.Kind == result.MeanStatistic || s.Kind == result.QuantileStatistic) && !m.Unit().Counted {
		if next.sampling, err = planSample(m, s, p.cells, *bound); err != nil {
			return err
		}
	}
	if next.search, err = planSearch(m, s, few); err != nil {
		return err
	}
	example := s
	if next.search != nil {
		next.Chosen, example = true, next.search.withUnitLimit(s)
	} else if s.MaxTotal > 0 && !s.hasLimits() {
		next.Low, next.High = -s.MaxTotal, s.MaxTotal
	}
	if next.search == nil && next.sampling == nil {
		next.mechanism, err = plan(m, next.spec)
	} else {
		next.reserve, err = m.WithoutDelta().Reserve()
	}
	if err != nil {
		return err
	}
	forecaster := next.mechanism
	if forecaster == nil {
		trial := next.reserve.Trial()
		if next.sampling != nil { // the count's bound is not the sample's
			unit := trial.Unit()
			unit.MaxRows = 1
			trial = trial.Protecting(unit)
		}
		if forecaster, err = plan(trial, example); err != nil {
			return err
		}
	}
	next.forecast = Forecast{next.Statistic, forecaster.forecast()}
	p.statistics = append(p.statistics, next)
	return nil
}

func (p *Plan) planCounts(m *meter.Meter, weight *spec, counting method.Method, options histogram.Options) (err error) {
	if weight != nil && !p.domain.IsOpen() {
		p.weights = newWeights(*weight, options.Integer)
		m = m.Protecting(m.Unit().Times(p.weights.perRow))
		if m.Unit().Check() != nil {
			return usage.Errorf("--max-rows is too large for rows that are weighted")
		}
	}
	if p.counts, err = histogram.NewPlan(p.domain, m, counting, options); err != nil {
		return err
	}
	p.manifest = p.counts.Manifest()
	if p.manifest.Ranked {
		return usage.Errorf("%s drops the cells' labels, so it takes no --sum, --mean, --quantile or --weight", p.manifest.Method)
	}
	return nil
}

// TakesAllRows reports whether a sum needs [Plan.PublishWithAll].
func (p *Plan) TakesAllRows() bool {
	return slices.ContainsFunc(p.statistics, func(s planned) bool { return s.allRows })
}

// readsAllRows reports whether a statistic reads the rows with no bound. Those that take their own
// sample do wherever a sum does, so that the rows are held once. The sample's law is the same.
func (p *Plan) readsAllRows(s planned) bool {
	return s.allRows || s.sampling != nil && p.TakesAllRows()
}

// NoisedValues returns what [meter.Meter.Search] takes, to choose the bound that suits the count, or without one the samples.
func (p *Plan) NoisedValues() int {
	const cheapest = 500 // values, from which the search takes its least share
	switch {
	case p.countShare == 0 && slices.ContainsFunc(p.statistics, func(s planned) bool { return s.sampling != nil }):
		return 2 * p.cells * len(p.statistics) // for the largest sample that a tie may call for
	case p.countShare == 0:
		return max(p.cells, cheapest)
	}
	return int(float64(p.cells) / max(p.countShare, 0.01))
}

// Manifest returns what the plan's releases will say of themselves, as far as that is known without data.
func (p *Plan) Manifest() result.Manifest { return p.manifest.Clone() }

// Memory returns the most bytes that publishing takes for the cells. The values that are
// held for quantiles and for chosen limits take more, which rests on the number of rows.
func (p *Plan) Memory() int64 {
	perCell := p.copies() * p.bytesInCell()
	for _, s := range p.statistics {
		perCell += 32 * kindOf(s.Kind).arrays(s.Statistic) // exact, noisy, estimated, and the ends of an interval
	}
	bytes := int64(perCell) * int64(p.cells)
	if p.counts != nil {
		bytes += p.counts.Memory()
	}
	return bytes
}

// Forecast returns the error of the counts, as [histogram.Plan.Forecast] does, or false if there are none.
func (p *Plan) Forecast() (method.Forecast, bool) {
	if p.counts == nil {
		return method.Forecast{}, false
	}
	f, ok := p.counts.Forecast()
	if w := p.weights; w != nil {
		f.Cell, f.Range, f.Total = scaled(f.Cell, w.exponent), scaled(f.Range, w.exponent), scaled(f.Total, w.exponent)
	}
	return f, ok
}

// Forecasts returns the error of each statistic, with no data read and nothing spent.
func (p *Plan) Forecasts() (forecasts []Forecast) {
	for _, s := range p.statistics {
		forecasts = append(forecasts, s.forecast)
	}
	return forecasts
}

// A Forecast is the error to expect of a statistic in one cell.
type Forecast struct {
	result.Statistic
	// Error is a root mean square. For a sum it is in the column's units; for a mean it is the
	// most there, times the cell's count; and for quantiles it is in rows of rank. Where a limit
	// of a sum or a mean is to be chosen, it is for a limit of 1.
	Error float64 `json:"error"`
}

// String gives the error in words, such as "about 1,768 in a cell".
func (f Forecast) String() string {
	size := output.Rounded(f.Error)
	if f.Error < 0.1 {
		size = strconv.FormatFloat(f.Error, 'g', 2, 64)
	}
	switch {
	case f.Kind == result.QuantileStatistic:
		return "about " + size + " rows in rank"
	case f.Kind == result.MeanStatistic && f.Chosen:
		return "up to " + size + " times the width of the chosen limits, divided by the cell's count"
	case f.Kind == result.MeanStatistic:
		return "up to " + size + ", divided by the cell's count"
	case f.Chosen:
		return "about " + size + " times the chosen limit, in a cell"
	}
	return "about " + size + " in a cell"
}
