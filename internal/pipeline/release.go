package pipeline

import (
	"context"

	"github.com/dphist/dphist/budget"
	"github.com/dphist/dphist/internal/bound"
	"github.com/dphist/dphist/internal/count"
	"github.com/dphist/dphist/internal/meter"
	"github.com/dphist/dphist/internal/result"
)

// A Request is all that is public about a release.
type Request struct {
	Budget budget.Budget
	// Unit lacks its bound where that is to be chosen.
	Unit meter.Unit
	// OwnBound says that the method takes each person's whole set of cells, and bounds them itself.
	OwnBound bool
	// NewPlan spends what is left of a meter. Where the bound is chosen, it may divide that by what the
	// search found. The plan's accumulators must rest on the bound alone, which is all that other machines get.
	NewPlan func(*meter.Meter, meter.Choice) (Plan, error)
}

// A Release is a request that has been planned. It is safe for concurrent use, and each
// call of Publish spends its budget anew.
type Release struct {
	Request
	shares
	// Plan is for a bound of 1 where the bound is still to be chosen.
	Plan   Plan
	values int // that the search expects to be noised
}

// shares is a budget with the people's part taken.
type shares struct {
	rest   *meter.Meter
	people *meter.PeopleCounts // nil without a user
	search *meter.Search       // nil unless the bound is to be chosen
}

// New plans a release. Whatever is wrong with the request shows here.
func New(request Request) (*Release, error) {
	r := &Release{Request: request}
	if r.ChoosesBound() {
		plan, err := r.NewPlan(meter.New(r.Budget, WithBound(r.Unit, 1)), meter.Choice{Bound: 1})
		if err != nil {
			return nil, err
		}
		r.values = publishedCells(plan.Manifest())
		if shared, ok := plan.(interface{ NoisedValues() int }); ok {
			r.values = shared.NoisedValues()
		}
	}
	var err error
	if r.shares, err = r.divide(); err != nil {
		return nil, err
	}
	if r.Plan, err = r.planRest(r.shares, meter.Choice{Bound: 1}); err != nil {
		return nil, err
	}
	return r, nil
}

// ChoosesBound reports whether the bound on people is to be chosen privately.
func (r *Release) ChoosesBound() bool { return r.Unit.Rows() == 0 && !r.OwnBound }

// publishedCells returns 0 where their number is private.
func publishedCells(m result.Manifest) (cells int) {
	if m.Tables == nil {
		cells, _ = m.Domain.Cells()
	}
	shape := m.Domain.Shape()
	for _, axes := range m.Tables {
		table := 1
		for _, axis := range axes {
			table *= shape[axis]
		}
		cells += table
	}
	return cells
}

func (r *Release) divide() (s shares, err error) {
	s.rest = meter.New(r.Budget, r.Unit)
	if r.Unit.User == "" {
		return s, nil
	}
	if s.people, err = s.rest.PeopleCounts(1); err != nil || !r.ChoosesBound() {
		return s, err
	}
	s.search, err = s.rest.Search("the bound on each person", r.values)
	return s, err
}

func (r *Release) planRest(s shares, chosen meter.Choice) (Plan, error) {
	if s.search == nil {
		return r.NewPlan(s.rest, meter.Choice{})
	}
	return r.NewPlan(s.rest.Protecting(WithBound(r.Unit, chosen.Bound)), chosen)
}

// Manifest returns what the release will say of itself, as far as that is known without data.
func (r *Release) Manifest() result.Manifest {
	m := r.Plan.Manifest()
	m.Budget, m.Spending = r.rest.Spent(), r.rest.Spending()
	if r.ChoosesBound() {
		// Another bound may bring Gaussian noise. A ledger that refused its δ only then would
		// tell of the bound, at no cost.
		m.Unit, m.Budget = r.Unit, r.Budget
	}
	return m
}

// PlanOf returns the plan that a pass belongs to, for a machine that only adds up rows.
func (r *Release) PlanOf(pass Pass) (Plan, error) {
	if !r.ChoosesBound() {
		return r.Plan, nil
	}
	s, err := r.divide()
	if err != nil {
		return nil, err
	}
	return r.planRest(s, meter.Choice{Bound: pass.Bound})
}

// Publish makes the release from some rows. A seed makes it repeatable, and not private.
func (r *Release) Publish(ctx context.Context, source Source, insecureSeed *uint64) (_ result.Result, err error) {
	s, plan, first := r.shares, r.Plan, Pass{Limits: LimitsOf(r.Unit)}
	if r.OwnBound && r.Unit.User != "" {
		first.Limits = bound.Limits{Distinct: true}
	}
	if r.ChoosesBound() { // the rest is planned anew, on a meter of its own
		if s, err = r.divide(); err != nil {
			return nil, err
		}
	}
	run := s.rest.Start(insecureSeed)
	var chosen meter.Choice
	if r.ChoosesBound() {
		if chosen, err = ChooseBound(ctx, run, s.search, source, r.Unit, r.values); err != nil {
			return nil, err
		}
		first.Bound, first.Limits = chosen.Bound, first.Limits.With(chosen.Bound)
		if plan, err = r.planRest(s, chosen); err != nil {
			return nil, err
		}
	}
	var loss bound.Loss
	published, err := plan.Publish(ctx, run, func(ctx context.Context, pass Pass) (count.Accumulator, error) {
		sums, lost, err := source.Accumulate(ctx, pass, func() count.Accumulator { return plan.NewAccumulator(ctx, pass) })
		if pass.Limits == first.Limits {
			loss = lost
		}
		loss.NoUser = lost.NoUser
		return sums, err
	}, first)
	if err == nil && s.people != nil {
		err = s.recordPeople(ctx, run, published, loss)
	}
	if err == nil && r.ChoosesBound() {
		recordBound(published.Describe(), s.search, chosen, r.values)
	}
	if err == nil {
		err = published.CheckFinite(ctx)
	}
	if err != nil {
		return nil, err
	}
	return published, nil
}

func (s shares) recordPeople(ctx context.Context, run *meter.Run, r result.Result, loss bound.Loss) (err error) {
	m := r.Describe()
	if m.People, err = s.people.Measure(ctx, run, loss.PeopleCut, loss.NoUser); err != nil {
		return err
	}
	m.Budget, m.Spending = s.rest.Spent(), run.Spending()
	return nil
}
