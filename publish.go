package dphist

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync/atomic"

	"github.com/dphist/dphist/budget"
	"github.com/dphist/dphist/domain"
	"github.com/dphist/dphist/internal/large"
	"github.com/dphist/dphist/internal/perrow"
	"github.com/dphist/dphist/kernels"
	"github.com/dphist/dphist/noise"
	"github.com/dphist/dphist/threads"
)

// MaxTotal is the most that the counts of one release may add up to.
const MaxTotal = 1 << 40

// Publish returns a private release of counts, which it leaves unchanged. A nil
// method is the default. Each call spends b anew.
func Publish(ctx context.Context, counts []int64, b budget.Budget, method Method, opts ...Option) (*Release, error) {
	o := gather(opts)
	if o.domain == nil {
		if len(counts) == 0 {
			return nil, errors.New("there are no counts; a histogram needs at least one bin")
		}
		var err error
		if o.domain, err = domain.Grid(len(counts)); err != nil {
			return nil, err
		}
	}
	plan, err := newPlan(b, method, o)
	if err != nil {
		return nil, err
	}
	return plan.Publish(ctx, nil, Data{Counts: counts})
}

// A Plan is a release that is fixed in all but its data. Whatever is wrong with
// a request shows when it is planned, before any data is read. A Plan is safe
// for concurrent use.
type Plan struct {
	manifest  Manifest
	task      *task
	mechanism mechanism
	open      *thresholding // in place of the mechanism, if the domain has open axes
	seed      *uint64
	ledger    *budget.Ledger
}

// NewPlan plans a release over a domain. A nil method is the default.
func NewPlan(d *domain.Domain, b budget.Budget, method Method, opts ...Option) (*Plan, error) {
	o := gather(opts)
	if o.domain = d; d == nil {
		return nil, errors.New("a plan needs a domain: bins are never taken from the data")
	}
	return newPlan(b, method, o)
}

func newPlan(b budget.Budget, method Method, o options) (*Plan, error) {
	cells, err := o.domain.Cells()
	open := o.domain.IsOpen()
	if open && method == nil {
		method = Laplace{}
	}
	if method == (Laplace{}) && open {
		err = nil
	}
	if err := errors.Join(err, o.check(method), kernels.Err()); err != nil {
		return nil, err
	}
	if method == nil {
		if method, err = ParseMethod(DefaultMethod(b), nil); err != nil {
			return nil, err
		}
	}
	name, parameters := methods.Describe(method)
	t := &task{domain: o.domain, shape: o.domain.Shape(), cells: cells, workload: o.workload, account: perrow.Account{Budget: b, MaxRows: max(o.unit.MaxRows, 1)}}
	t.side = &t.account
	p := &Plan{task: t, seed: o.seed, ledger: o.ledger}
	if open {
		p.open, err = newThresholding(t)
	} else {
		p.mechanism, err = method.plan(t)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	p.manifest = Manifest{
		Domain: o.domain, Method: name, Params: parameters, Workload: t.workload,
		Budget: t.account.Spent, Unit: o.unit, Integer: o.integer, Insecure: o.seed != nil,
	}
	_, p.manifest.Ranked = p.mechanism.(sortedMechanism)
	if open {
		p.manifest.Threshold, p.manifest.Integer = p.open.Threshold, false // the counts are whole already
	}
	return p, nil
}

// Manifest returns what the plan's releases will say of themselves, as far as
// that is known without data. Its domain is the one that is counted, even if Ranked.
func (p *Plan) Manifest() Manifest {
	m := p.manifest
	m.Params = maps.Clone(m.Params)
	return m
}

// Charge returns what the release asks of a ledger.
func (m Manifest) Charge() budget.Charge {
	what := "a histogram by " + m.Method + " over " + strings.Join(m.Domain.Columns(), ", ")
	if m.Threshold > 0 {
		what += ", thresholded"
	}
	if m.Insecure {
		what += ", with an insecure seed"
	}
	return budget.Charge{Budget: m.Budget, User: m.Unit.User, What: what}
}

// Data is the true counts of some rows, each of which is in exactly one of them.
type Data struct {
	// Counts has one for each cell of the domain, the last axis changing fastest.
	Counts []int64
	// Side counts the rows that fit no bin. Which side cells are listed is
	// public, so it must not depend on the rows.
	Side []domain.SideCell

	// People, unless nil, takes the place of Counts for [DPSense] and [DPSenseS]. It has
	// each person's cells. A person may then also be in one side cell, once.
	People [][]int32
	// Occupied takes the place of Counts where the domain has open axes.
	Occupied *domain.Tally
}

// accept checks that data has the form that the plan needs, and counts any people.
func (p *Plan) accept(ctx context.Context, data Data, dst []float64) (_ Data, err error) {
	switch _, takesPeople := p.mechanism.(*sensing); {
	case data.People != nil && !takesPeople:
		return data, errors.New("only dpsense and dpsense-s take sets of cells; other methods take counts, with each person's rows bounded")
	case p.open != nil && (data.Occupied == nil || data.Occupied.Domain() != p.task.domain || dst != nil):
		return data, errors.New("a domain with open axes needs a tally that was made for it, and takes no buffer")
	case p.open != nil:
		return data, nil
	case data.People != nil:
		if data.Counts, data.People, err = countSets(data.People, p.task.cells); err != nil {
			return data, err
		}
	}
	if n := p.task.cells; len(data.Counts) != n {
		return data, fmt.Errorf("the domain has %d cells, but there are %d counts", n, len(data.Counts))
	} else if dst != nil && len(dst) != n {
		return data, fmt.Errorf("the domain has %d cells, but there is room for %d", n, len(dst))
	}
	return data, CheckCounts(ctx, data.Counts)
}

// Publish makes a release. Its counts go in dst, unless that is nil; dst must
// not share memory with the data. Each call spends the plan's budget anew.
func (p *Plan) Publish(ctx context.Context, dst []float64, data Data) (*Release, error) {
	data, err := p.accept(ctx, data, dst)
	if err != nil {
		return nil, err
	}
	if dst == nil {
		dst = large.Make[float64](p.task.cells)
	}
	if p.ledger != nil {
		if _, err := p.ledger.Charge(p.manifest.Charge()); err != nil {
			return nil, err
		}
	}
	src := noise.NewSource()
	if p.seed != nil {
		src = noise.InsecureSource(*p.seed)
	}
	r := &Release{Manifest: p.Manifest(), Counts: dst}
	var measured measurement
	switch {
	case p.open != nil:
		measured, err = p.open.measure(ctx, data.Occupied, src)
	case data.People != nil:
		measured, err = p.mechanism.(*sensing).measureSets(ctx, data.Counts, data.People, src, dst)
	default:
		measured, err = p.mechanism.measure(ctx, data.Counts, src, dst)
	}
	if err == nil {
		r.Side, r.SideThreshold, err = p.task.side.MeasureSide(ctx, data.Side, src)
	}
	if err == nil {
		err = measured.estimate(ctx, r)
	}
	if err == nil && r.Integer {
		err = r.makeWhole(ctx)
	}
	if err != nil {
		return nil, err
	}
	return r, nil
}

// CheckCounts reports counts that are negative, or that add up to more than
// [MaxTotal]. Its error names the limit, and never a count or its place.
func CheckCounts(ctx context.Context, counts []int64) error {
	var total, union atomic.Int64
	err := threads.For(ctx, len(counts), 64<<10, func(lo, hi int) {
		sum, or := kernels.SumOr(counts[lo:hi])
		total.Add(min(sum, MaxTotal+1))
		union.Or(or)
	})
	switch {
	case err != nil:
		return err
	case union.Load() < 0:
		return errors.New("a count is negative; counts must be whole numbers from 0 to 2^40")
	case union.Load() >= 2*MaxTotal || total.Load() > MaxTotal: // no sum can wrap before the first holds
		return errors.New("the counts add up to more than the limit of 2^40")
	}
	return nil
}
