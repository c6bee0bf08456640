package stream

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"

	"github.com/dphist/dphist"
	"github.com/dphist/dphist/domain"
	"github.com/dphist/dphist/internal/bound"
	"github.com/dphist/dphist/internal/causal"
	"github.com/dphist/dphist/internal/count"
	"github.com/dphist/dphist/internal/histogram"
	"github.com/dphist/dphist/internal/meter"
	"github.com/dphist/dphist/internal/method"
	"github.com/dphist/dphist/internal/pipeline"
	"github.com/dphist/dphist/internal/running"
	"gonum.org/v1/gonum/floats"
)

// A Series is a plan under way. It holds a secret, and is not safe for concurrent use.
type Series struct {
	plan   *Plan
	draws  *draws   // under the series' bound
	offset *big.Int // the sparse vector's secret
	progress
	carried
	last []float64 // the counts that were last released

	// decided is the outcome of the next step's test, once that has been made. A step that
	// fails later keeps it: a new test after each failure would tell more than was paid for.
	decided decision
	// keep, if any, stores the series once it has a decision, before anything rests on that.
	keep func() error
}

// carried is the arrays that a step hands to the next.
type carried struct {
	Filter causal.State  `json:"filter,omitzero"`
	Totals running.State `json:"totals,omitzero"` // has true counts
}

// A decision's texts are equally long, so that a stored series has one size for both answers.
type decision string

const (
	undecided decision = ""
	moved     decision = "moved"
	still     decision = "still"
)

// A Snapshot is the output of one step. Its manifest has the method and the budget
// of the whole series. One that repeats an earlier step has no intervals.
type Snapshot struct {
	*dphist.Release
	Step     int // from 1
	Measured bool
}

// Start begins a series in memory, and charges the plan's ledger. Each call
// spends the budget anew.
func (p *Plan) Start() (*Series, error) {
	if _, err := p.bill().Pay(); err != nil {
		return nil, err
	}
	return p.begin(), nil
}

func (p *Plan) begin() *Series {
	s := &Series{plan: p, draws: p.draws, offset: new(big.Int)}
	if p.control != nil {
		s.Threshold = p.control.first
	}
	return s
}

// Next releases the next snapshot. After an error, the same step can be asked for again.
func (s *Series) Next(ctx context.Context, data dphist.Data) (*Snapshot, error) {
	return s.next(ctx, &pipeline.Counted{Data: data}, nil)
}

// next takes rows from a reader that has these side cells.
func (s *Series) next(ctx context.Context, source pipeline.Source, side []domain.SideCell) (*Snapshot, error) {
	p, now := s.plan, s.progress
	if err := s.checkEnd(); err != nil {
		return nil, err
	}
	now.Done++
	if now.Done == 1 {
		if err := s.drawFirst(ctx, &now, source); err != nil {
			return nil, err
		}
	}
	data, loss, err := s.count(ctx, source, side)
	if err != nil {
		return nil, err
	}
	run := s.draws.meter.Start(p.seed(now.Done, "step"))
	parts, err := s.decide(&now, data.Counts, run)
	if err != nil {
		return nil, err
	}
	var r *dphist.Release
	after := s.carried
	switch {
	case p.totals != nil:
		r, after.Totals, err = s.addToTotals(ctx, now.Done, data, run)
	case parts > 0:
		r, err = s.measure(ctx, &now, parts, data, run)
		if err == nil && p.denoised {
			r, after.Filter, err = s.denoise(ctx, now.Done, r)
		}
	default:
		r = &dphist.Release{Counts: slices.Clone(s.last)}
		r.Side, r.SideThreshold, err = s.draws.side.Measure(ctx, run, data.Side)
	}
	if err == nil && s.draws.people != nil {
		r.People, err = s.draws.people.Measure(ctx, run, loss.PeopleCut, loss.NoUser)
	}
	if err != nil {
		return nil, err
	}
	s.progress, s.carried, s.decided = now, after, undecided
	if parts > 0 && p.control != nil {
		s.last = slices.Clone(r.Counts)
	}
	return s.snapshot(r, now.Done, parts > 0), nil
}

// drawFirst draws what serves the whole series: the bound on people, and the tests' secret.
// Nothing has been shown yet, so a first step that fails may draw them again.
func (s *Series) drawFirst(ctx context.Context, now *progress, source pipeline.Source) (err error) {
	p := s.plan
	if p.search != nil {
		chosen, err := pipeline.ChooseBound(ctx, p.meter.Start(p.seed(0, "bound")), p.search, source, p.manifest.Unit, p.cells)
		if err != nil {
			return err
		}
		now.Bound, now.BoundGuessed = chosen.Bound, chosen.Guess
		if s.draws, err = p.divide(now.Bound); err != nil {
			return err
		}
	}
	if p.control == nil {
		return nil
	}
	state, err := s.draws.test.Begin(s.draws.meter.Start(p.seed(0, "test")))
	s.offset = state.Offset
	return err
}

func (s *Series) count(ctx context.Context, source pipeline.Source, side []domain.SideCell) (data dphist.Data, loss bound.Loss, err error) {
	p := s.plan
	counts, loss, err := source.Accumulate(ctx, pipeline.Pass{Limits: pipeline.LimitsOf(s.draws.unit)},
		func() count.Accumulator { return count.NewDense(p.manifest.Domain, side) })
	if err != nil {
		return data, loss, err
	}
	if data, _, err = pipeline.DataOf(counts); err != nil {
		return data, loss, err
	}
	if len(data.Counts) != p.cells {
		return data, loss, fmt.Errorf("the domain has %d cells, but there are %d counts", p.cells, len(data.Counts))
	}
	return data, loss, histogram.CheckCounts(ctx, data.Counts)
}

func (s *Series) checkEnd() error {
	if steps := s.plan.manifest.Steps; steps > 0 && s.Done >= steps {
		return stepError(fmt.Sprintf("the series ended at step %d", steps))
	}
	return nil
}

// decide returns how many parts of the budget a step spends: 0 to repeat the last
// release. They never add up to more than C, and no test follows the C-th.
func (s *Series) decide(now *progress, x []int64, run *meter.Run) (parts int, err error) {
	c := s.plan.control
	switch {
	case c == nil:
		return 1, nil
	case now.Done == c.steps:
		return c.most - now.Measured, nil
	case now.Done == 1:
		return 1, nil
	}
	now.Threshold = c.steer(now)
	if !c.mayTest(now, len(x)) {
		return 0, nil
	}
	if s.decided == undecided {
		err = s.test(now, x, run)
	}
	if s.decided == moved {
		return 1, err
	}
	return 0, err
}

func (s *Series) test(now *progress, x []int64, run *meter.Run) error {
	bar := rounded(float64(now.Threshold*now.Total) + now.Allowance)
	state := meter.SparseState{Offset: s.offset, Yes: now.Measured - 1} // the first measurement had no test
	reached, err := s.draws.test.Reached(run, &state, distance(x, s.last), bar)
	if err != nil {
		return err
	}
	s.decided = still
	if reached {
		s.decided = moved
	}
	if s.keep == nil {
		return nil
	}
	return s.keep()
}

func (s *Series) measure(ctx context.Context, now *progress, parts int, data dphist.Data, run *meter.Run) (*dphist.Release, error) {
	p := s.plan
	all, err := s.draws.measurements.Open(run)
	if err != nil {
		return nil, err
	}
	if p.control != nil { // one person may be in all of the earlier measurements
		all.Take("", int64(now.Measured), int64(p.parts))
	}
	plan, err := p.measurement(all, parts)
	if err != nil {
		return nil, err
	}
	r, err := plan.PublishData(ctx, run, nil, data)
	if err != nil {
		return nil, err
	}
	now.Measured++
	if p.control == nil || now.Done == p.control.steps {
		return r, nil
	}
	total := max(0, floats.Sum(r.Counts))
	now.Latest, now.Total = now.Done, total
	if now.Done == 1 || total < now.Lowest {
		now.Lowest = total
	}
	now.Allowance, err = s.allowance(ctx, r.Counts, now.Done)
	return r, err
}

// denoise returns a release of plain noise with its counts denoised. Its intervals stay those of the noise.
func (s *Series) denoise(ctx context.Context, step int, noisy *dphist.Release) (*dphist.Release, causal.State, error) {
	noise, m := histogram.PlainNoise(noisy), noisy.Manifest
	counts, after, err := causal.New(m.Domain, noise.Noise()).Step(ctx, s.Filter, step, noisy.Counts)
	if err != nil {
		return nil, after, err
	}
	m.Integer = s.plan.manifest.Integer
	r, err := histogram.FromEstimates(ctx, m, counts, method.NewNoisyCells(noise, m.Domain.Shape(), noisy.Counts))
	return r, after, err
}

// allowance returns the L1 distance to expect between a release and the counts that
// it was made from. It looks at the release alone, and so costs nothing.
//
// For plain Laplace noise that is n·2q/(1−q²) = n/sinh(ε). Other methods' error
// depends on the data, so the release stands in for that, and is released again.
func (s *Series) allowance(ctx context.Context, released []float64, step int) (float64, error) {
	p := s.plan
	if _, plain := p.inner.(dphist.Laplace); plain && !p.manifest.Integer {
		part, _ := p.shares.Part.Float64()
		return float64(p.cells) / math.Sinh(part/float64(s.draws.unit.Rows())), nil
	}
	standIn, room := make([]int64, len(released)), int64(dphist.MaxTotal)
	for i, count := range released {
		standIn[i] = min(max(rounded(count), 0), room)
		room -= standIn[i]
	}
	run := s.draws.meter.Start(p.seed(step, "allowance"))
	all, err := s.draws.measurements.Open(run)
	if err != nil {
		return 0, err
	}
	plan, err := p.measurement(all, 1)
	if err != nil {
		return 0, err
	}
	again, err := plan.PublishData(ctx, run, nil, dphist.Data{Counts: standIn})
	if err != nil {
		return 0, err
	}
	return float64(distance(standIn, again.Counts)), nil
}

// describe returns the manifest of a step, without its noisy counts of rows and people.
func (s *Series) describe(step int, measured bool) dphist.Manifest {
	m := s.plan.Describe()
	m.Series.Step, m.Series.Measured = step, measured
	if s.plan.search != nil {
		m.Unit, m.BoundGuessed = s.draws.unit, s.BoundGuessed
		m.Choose(pipeline.BoundKey(m.Unit), strconv.FormatInt(s.Bound, 10))
	}
	return m
}

// snapshot puts the series' manifest on a step's release.
func (s *Series) snapshot(r *dphist.Release, step int, measured bool) *Snapshot {
	m := s.describe(step, measured)
	m.Side, m.SideThreshold, m.People = r.Side, r.SideThreshold, r.People
	r.Manifest = m
	return &Snapshot{r, step, measured}
}

// seed returns nil, unless the series has an insecure seed. Then it derives one
// for each step and use, so that no noise serves twice.
func (p *Plan) seed(step int, use string) *uint64 {
	if p.manifest.InsecureSeed == nil {
		return nil
	}
	sum := sha256.Sum256(fmt.Append(nil, *p.manifest.InsecureSeed, step, use))
	return new(binary.BigEndian.Uint64(sum[:]))
}
