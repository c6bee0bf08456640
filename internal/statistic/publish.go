package statistic

import (
	"context"
	"encoding/binary"
	"fmt"
	"iter"
	"math"
	"slices"
	"strconv"

	"github.com/dphist/dphist/domain"
	"github.com/dphist/dphist/internal/count"
	"github.com/dphist/dphist/internal/histogram"
	"github.com/dphist/dphist/internal/meter"
	"github.com/dphist/dphist/internal/result"
	"github.com/dphist/dphist/noise"
)

// Publish measures what an accumulator of this plan has added up.
func (p *Plan) Publish(ctx context.Context, run *meter.Run, added count.Accumulator) (*Result, error) {
	return p.PublishWithAll(ctx, run, added, added)
}

// PublishWithAll also takes an accumulator of the same people with no bound on their rows.
// Only the statistics that have a bound of their own read that.
func (p *Plan) PublishWithAll(ctx context.Context, run *meter.Run, added, unbounded count.Accumulator) (*Result, error) {
	a, ok := added.(*accumulator)
	all, allOK := unbounded.(*accumulator)
	if !ok || !allOK || a.plan != p || all.plan != p {
		return nil, count.ErrMismatch
	}
	a.settle()
	r, err := p.publishCounts(ctx, run, a)
	if err != nil {
		return nil, err
	}
	in := input{cells: a.cells()}
	if a.open != nil {
		in.shown = shownCells(a.open.Tally(), r.counts)
	}
	for i, s := range p.statistics {
		source := a
		if p.readsAllRows(s) {
			source = all
		}
		in.totals, in.held = source.totals[i], slices.Values(source.held)
		described, m, err := s.measure(ctx, run, p.manifest.Unit, in)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", s.Name, err)
		}
		if m.leastRows > 0 && r.counts != nil {
			described.LeastRows, described.SmallCells = m.leastRows, countBelow(r.counts.Counts, m.leastRows)
		}
		if s.Kind == result.WeightStatistic {
			r.Weight = &described
		} else {
			r.Statistics = append(r.Statistics, described)
		}
		if described.Chosen {
			r.Choose(describeChoice(described))
		}
		r.measurements = append(r.measurements, m)
	}
	r.Insecure, r.Spending = run.Insecure(), run.Spending()
	r.prepare()
	return r, nil
}

func countBelow(counts []float64, least float64) (cells int) {
	for _, n := range counts {
		if math.Round(n) < least {
			cells++
		}
	}
	return cells
}

// publishCounts returns a result with its counts and side cells, and no statistics yet.
func (p *Plan) publishCounts(ctx context.Context, run *meter.Run, a *accumulator) (r *Result, err error) {
	r = &Result{Manifest: p.Manifest()}
	data := histogram.Data{Side: a.side.Cells()}
	switch {
	case p.counts == nil:
		r.Side, r.SideThreshold, err = p.side.Measure(ctx, run, data.Side)
	case p.weights != nil:
		data = p.weights.data(a.totals[len(p.statistics)], data.Side)
	case a.open != nil:
		data.Occupied = a.open.Tally()
	default:
		data.Counts = a.dense.Counts()
	}
	if p.counts != nil {
		if r.counts, err = p.counts.PublishData(ctx, run, nil, data); err != nil {
			return nil, err
		}
		r.Manifest = r.counts.Clone()
		r.Kind, r.Unit, r.Budget = p.manifest.Kind, p.manifest.Unit, p.manifest.Budget
	}
	r.ColumnStatistics = result.ColumnStatistics{}
	if weight := p.manifest.Weight; weight != nil {
		r.Weight = new(*weight)
	}
	if p.weights != nil {
		p.weights.record(r)
	}
	return r, err
}

// shownCells returns the tally's number for each cell of a thresholded release. It is never nil.
func shownCells(tally *domain.Tally, shown *histogram.Release) []int32 {
	axes, places := shown.Domain.Axes(), make(map[string]int, len(shown.Counts))
	ownBins := make([][]int32, len(axes)) // the tally's bin for each shown one of an open axis
	for a, axis := range axes {
		for _, label := range axis.Spec().Shown {
			ownBins[a] = append(ownBins[a], count.Labels{Tally: tally}.Intern(a, label))
		}
	}
	var key []byte
	for place := range shown.Counts {
		key = key[:0]
		for a, bins := range shown.Bins {
			bin := bins[place]
			if ownBins[a] != nil {
				bin = ownBins[a][bin]
			}
			key = binary.AppendUvarint(key, uint64(bin))
		}
		places[string(key)] = place
	}
	cells := make([]int32, len(shown.Counts))
	for cell := range tally.Counts() {
		key = key[:0]
		for a := range axes {
			key = binary.AppendUvarint(key, uint64(tally.CellBin(cell, a)))
		}
		if place, ok := places[string(key)]; ok {
			cells[place] = int32(cell)
		}
	}
	return cells
}

// measure chooses any limits that are open, and measures the statistic.
func (s planned) measure(ctx context.Context, run *meter.Run, unit meter.Unit, in input) (result.Statistic, *measurement, error) {
	if s.reserve != nil {
		if err := s.complete(ctx, run, unit, &in); err != nil {
			return s.Statistic, nil, err
		}
	}
	m, err := s.mechanism.measure(ctx, run, in)
	if err != nil {
		return s.Statistic, nil, err
	}
	s.Missing, s.MissingThreshold = m.missing, m.unlikely
	if s.MaxTotal > 0 && s.Low == -maxLimit && s.High == maxLimit { // no value is left larger than the total
		s.Low, s.High = -s.MaxTotal, s.MaxTotal
	}
	return s.Statistic, m, nil
}

// complete chooses the rows and the limits, plans the mechanism on the reserve, and adds up the rows that were held for it.
func (s *planned) complete(ctx context.Context, run *meter.Run, unit meter.Unit, in *input) (err error) {
	reserve, err := s.reserve.Open(run)
	if err != nil {
		return err
	}
	withLimits, err := s.searchLimits(ctx, run, *in)
	if err != nil {
		return err
	}
	if s.sampling == nil {
		s.spec = withLimits(unit.Rows())
	} else {
		if in.held, err = s.chooseSample(ctx, run, reserve.Epsilon(), in.held, withLimits); err != nil {
			return err
		}
		unit.MaxRows = s.MaxRows
		reserve = reserve.Protecting(unit)
	}
	if s.mechanism, err = kindOf(s.Kind).plan(reserve, s.spec); err != nil {
		return err
	}
	if in.totals = s.mechanism.newTotals(); in.totals != nil {
		a := newAdder(in.totals)
		a.grow(in.cells)
		for r := range in.held {
			a.add(r)
		}
		a.settle()
	}
	return nil
}

// searchLimits makes any draw for the limits. It returns what then gives the spec with all of them, for people of so many rows.
func (s *planned) searchLimits(ctx context.Context, run *meter.Run, in input) (withLimits func(rows int64) spec, err error) {
	given := s.spec
	if s.search == nil {
		return func(int64) spec { return given }, nil
	}
	people, err := s.search.measure(ctx, run, given, in.held)
	return func(rows int64) spec { return s.search.choose(given, people, rows, in.numShown()) }, err
}

// chooseSample completes the spec of a mean or quantiles, and returns the rows that it takes.
func (s *planned) chooseSample(ctx context.Context, run *meter.Run, epsilon float64, held iter.Seq[*rows], withLimits func(rows int64) spec) (iter.Seq[*rows], error) {
	s.spec = withLimits(1)
	chosen, tied, err := s.sampling.choose(ctx, run, s.spec, epsilon, held)
	if err != nil {
		return nil, err
	}
	// More rows bring more noise, and so narrower limits. But with a tie, the people over a limit lose on all their rows.
	// Where a few have a large part of the rows, the test may well miss their tie, and the mean leans on them.
	if !tied && chosen.Few == 0 {
		s.spec = withLimits(chosen.Bound)
	}
	s.MaxRows, s.RowsCut = chosen.Bound, &chosen.Cut
	seed, err := run.InsecureSeed(ctx)
	if err != nil {
		return nil, err
	}
	return s.sample(held, int(s.MaxRows), noise.NewUserKeys(seed)), nil
}

// describeChoice returns what was chosen for a statistic, as its flag would take it.
func describeChoice(s result.Statistic) (name, value string) {
	text := func(x float64) string { return strconv.FormatFloat(x, 'f', -1, 64) }
	if s.MaxTotal > 0 {
		return "max-total of " + s.Column, text(s.MaxTotal)
	}
	return "limits of " + s.Name, text(s.Low) + ":" + text(s.High)
}
