// Package stream publishes a series of histograms, one snapshot at a time, under
// one budget for the whole series.
//
// [NewPlan] fixes all that is public. [Plan.Start] runs a series in memory, and
// [Plan.Create] and [File.Step] keep one in a file between processes.
package stream

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math/big"
	"strings"

	"github.com/dphist/dphist"
	"github.com/dphist/dphist/budget"
	"github.com/dphist/dphist/domain"
	"github.com/dphist/dphist/internal/perrow"
)

// MaxSteps is the most steps in a series that has an end.
const MaxSteps = 1 << 30

// Options say how long a series is, and how its snapshots are released.
type Options struct {
	// Steps is the number of snapshots. [Each] takes 0, for no end.
	Steps int `json:"steps,omitempty"`
	// Unit is who is protected: by default, a person with at most one row in each
	// snapshot. The caller must have bounded each snapshot to Unit.MaxRows rows a person.
	Unit     dphist.Unit     `json:"unit"`
	Workload dphist.Workload `json:"workload"`
	Integer  bool            `json:"integer,omitempty"`
	// InsecureSeed makes the noise repeatable, for tests. The series is then not private.
	InsecureSeed *uint64 `json:"insecure_seed,omitempty"`
	// Ledger, if any, is charged once for the whole series, when it starts.
	Ledger budget.Ledger `json:"-"`
}

// A Manifest says what a series is of, and how it is made. All of it is public.
type Manifest struct {
	Domain *domain.Domain    `json:"domain"`
	Budget budget.Budget     `json:"budget"`
	Method string            `json:"method"`
	Params map[string]string `json:"parameters"` // all of them, defaults too
	Options
}

// Shares is how a series divides its ε: Test + Side + Parts·Part is all of it.
type Shares struct {
	Test  *big.Rat // for all tests together
	Side  *big.Rat // for the side cells of all repeated snapshots together
	Part  *big.Rat // for one measurement, with its side cells
	Parts int      // the most measurements that one person is in
}

// A Plan is a series that is fixed in all but its data. Whatever is wrong with a
// request shows when it is planned. A Plan is safe for concurrent use.
type Plan struct {
	manifest Manifest
	shares   Shares
	cells    int
	inner    dphist.Method
	control  *controller
	test     sparseVector
	side     perrow.Account // of one repeated snapshot
}

// NewPlan plans a series over a domain. A nil method is [DSAT].
func NewPlan(d *domain.Domain, b budget.Budget, method Method, o Options) (*Plan, error) {
	if d == nil {
		return nil, errors.New("a plan needs a domain: bins are never taken from the data")
	}
	if o.Steps < 0 || o.Steps > MaxSteps {
		return nil, fmt.Errorf("steps is %d; it must be from 1 to 2^30", o.Steps)
	}
	o.Unit.MaxRows, o.Workload = cmp.Or(o.Unit.MaxRows, 1), cmp.Or(o.Workload, dphist.Cells)
	eps, err := b.AsEpsilon()
	if err != nil {
		return nil, err
	}
	p := &Plan{manifest: Manifest{Domain: d, Budget: b.WithoutDelta(), Options: o}}
	if p.cells, err = d.Cells(); err != nil {
		return nil, err
	}
	if method == nil {
		method = DSAT{}
	}
	name, _ := methods.Describe(method)
	method, s, err := method.schedule(o.Steps)
	if err == nil {
		p.manifest.Method, p.manifest.Params = methods.Describe(method)
		err = p.divide(eps, s)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return p, nil
}

// divide shares ε out, and makes each law now, so that no later step can fail for its share.
func (p *Plan) divide(eps *big.Rat, s schedule) (err error) {
	test, side := new(big.Rat).Mul(eps, s.test), new(big.Rat).Mul(eps, s.side)
	rest := new(big.Rat).Sub(eps, test)
	p.shares = Shares{test, side, over(rest.Sub(rest, side), int64(s.parts)), s.parts}
	if p.inner, err = parseInner(s.inner); err != nil {
		return err
	}
	if _, err := p.measurement(1, nil); err != nil {
		return err
	}
	if p.control = s.control; p.control == nil {
		return nil
	}
	if _, err := p.measurement(s.parts, nil); err != nil {
		return err
	}
	maxRows := p.manifest.Unit.MaxRows
	if p.test, err = newSparseVector(over(test, maxRows), s.parts); err != nil {
		return err
	}
	p.side.MaxRows = maxRows
	if p.side.Budget, err = asBudget(over(side, int64(max(1, p.manifest.Steps-1))), "the side cells of one step"); err != nil {
		return err
	}
	perRow, err := p.side.Epsilon()
	if err == nil {
		_, _, err = perrow.Laplace(1, perRow)
	}
	return err
}

// measurement plans one histogram that spends this many parts.
func (p *Plan) measurement(parts int, seed *uint64) (*dphist.Plan, error) {
	b, err := asBudget(new(big.Rat).Mul(p.shares.Part, big.NewRat(int64(parts), 1)), "one measurement")
	if err != nil {
		return nil, err
	}
	opts := []dphist.Option{dphist.Protecting(p.manifest.Unit), dphist.For(p.manifest.Workload)}
	if p.manifest.Integer {
		opts = append(opts, dphist.Integer())
	}
	if seed != nil {
		opts = append(opts, dphist.InsecureSeed(*seed))
	}
	return dphist.NewPlan(p.manifest.Domain, b, p.inner, opts...)
}

func parseInner(text string) (dphist.Method, error) {
	fields, parameters := strings.Split(text, ","), map[string]string{}
	for _, field := range fields[1:] {
		key, value, _ := strings.Cut(field, "=")
		parameters[key] = value
	}
	method, err := dphist.ParseMethod(fields[0], parameters)
	switch method.(type) {
	case dphist.Boost1, dphist.Gaussian:
		return nil, fmt.Errorf("inner is %s; it must be a method of pure ε that keeps the bins' labels", fields[0])
	}
	return method, err
}

func over(amount *big.Rat, n int64) *big.Rat { return new(big.Rat).Quo(amount, big.NewRat(n, 1)) }

func asBudget(eps *big.Rat, what string) (budget.Budget, error) {
	b, err := budget.ParseEpsilon(eps.RatString())
	if err != nil {
		return b, fmt.Errorf("the share for %s is out of range: %w", what, err)
	}
	return b, nil
}

// Forecast returns the error of one measured snapshot, as [dphist.Plan.Forecast] does.
func (p *Plan) Forecast() (dphist.Forecast, bool) {
	plan, err := p.measurement(1, nil)
	if err != nil { // NewPlan has made the same plan
		return dphist.Forecast{}, false
	}
	return plan.Forecast()
}

// Manifest returns all that is public about the series.
func (p *Plan) Manifest() Manifest {
	m := p.manifest
	m.Params = maps.Clone(m.Params)
	return m
}

// Shares returns how the series divides its ε.
func (p *Plan) Shares() Shares {
	s := p.shares
	return Shares{new(big.Rat).Set(s.Test), new(big.Rat).Set(s.Side), new(big.Rat).Set(s.Part), s.Parts}
}

// Promise returns what the guarantee rests on beside the bound on rows, if anything.
func (p *Plan) Promise() string {
	if p.control != nil || p.shares.Parts == p.manifest.Steps {
		return ""
	}
	return fmt.Sprintf("the caller promises that no person is in more than %d of the snapshots", p.shares.Parts)
}

// Charge returns what the whole series asks of a ledger.
func (p *Plan) Charge() budget.Charge {
	m := p.manifest
	what := fmt.Sprintf("a series by %s over %s", m.Method, strings.Join(m.Domain.Columns(), ", "))
	if m.Steps > 0 {
		what += fmt.Sprintf(", to step %d", m.Steps)
	}
	if promise := p.Promise(); promise != "" {
		what += " (" + promise + ")"
	}
	if m.InsecureSeed != nil {
		what += ", with an insecure seed"
	}
	return budget.Charge{Budget: m.Budget, User: m.Unit.User, What: what}
}

func (p *Plan) pay() (err error) {
	if p.manifest.Ledger != "" {
		_, err = p.manifest.Ledger.Charge(p.Charge())
	}
	return err
}

// describe returns the manifest of an output. Its budget is that of the whole series.
func (p *Plan) describe() dphist.Manifest {
	m := p.Manifest()
	if m.Steps > 0 {
		m.Params["steps"] = fmt.Sprint(m.Steps)
	}
	if promise := p.Promise(); promise != "" {
		m.Params["promise"] = promise
	}
	return dphist.Manifest{
		Domain: m.Domain, Method: m.Method, Params: m.Params, Workload: m.Workload,
		Budget: m.Budget, Unit: m.Unit, Integer: m.Integer, Insecure: m.InsecureSeed != nil,
	}
}
