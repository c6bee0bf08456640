package meter

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/dphist/dphist/budget"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

var oneRow = Unit{MaxRows: 1}

func meterOf(epsilon, delta, rho string, u Unit) *Meter {
	return New(must(budget.Parse(epsilon, delta, rho)), u)
}

func use(n *Noise, r *Run) error {
	x := []int64{0}
	return n.Add(context.Background(), r, x, x)
}

func TestOverspendingIsRefused(t *testing.T) {
	for name, spend := range map[string]func(m *Meter) error{
		"shares that add up to more": func(m *Meter) error {
			m.Take("a", 1, 2)
			_, err := m.Take("b", 3, 4).Laplace(PerRow(1))
			return err
		},
		"a draw that was made before the overdraft": func(m *Meter) error {
			n := must(m.Take("a", 1, 2).Laplace(PerRow(1)))
			m.Take("b", 3, 4)
			return use(n, m.Start(nil))
		},
		"a negative share": func(m *Meter) error {
			m.Take("a", -1, 2)
			return m.Err()
		},
		"two draws from one share": func(m *Meter) error {
			must(m.Laplace(PerRow(1)))
			_, err := m.Exponential(PerRow(1))
			return err
		},
		"a draw used twice": func(m *Meter) error {
			n, r := must(m.Laplace(PerRow(1))), m.Start(nil)
			must(0, use(n, r))
			return use(n, r)
		},
		"a repeated draw used once more": func(m *Meter) error {
			n, r := must(m.Repeat(2).Laplace(PerRow(1))), m.Start(nil)
			must(0, errors.Join(use(n, r), use(n, r)))
			return use(n, r)
		},
		"a draw of another plan": func(m *Meter) error {
			return use(must(meterOf("1", "", "", oneRow).Laplace(PerRow(1))), m.Start(nil))
		},
		"a draw of a trial": func(m *Meter) error { return use(must(m.Trial().Laplace(PerRow(1))), m.Start(nil)) },
		"two trials adopted": func(m *Meter) error {
			a, b := m.Trial(), m.Trial()
			m.Adopt(a)
			must(0, m.Err())
			m.Adopt(b)
			return m.Err()
		},
		"a reserve opened twice": func(m *Meter) error {
			v, r := must(m.Reserve()), m.Start(nil)
			must(v.Open(r))
			_, err := v.Open(r)
			return err
		},
		"a reserve overdrawn as it runs": func(m *Meter) error {
			r := m.Start(nil)
			opened := must(must(m.Reserve()).Open(r))
			for range 3 {
				must(0, use(must(opened.Take("a round", 1, 3).Laplace(PerRow(1))), r))
			}
			_, err := opened.Take("a round", 1, 1e18).Laplace(PerRow(1))
			return err
		},
		"a reserve's draw in another run": func(m *Meter) error {
			opened := must(must(m.Reserve()).Open(m.Start(nil)))
			return use(must(opened.Laplace(PerRow(1))), m.Start(nil))
		},
		"a test after the last yes": func(m *Meter) error {
			v, r := must(m.SparseVector(1, PerRow(1))), m.Start(nil)
			state := must(v.Begin(r))
			must(v.Reached(r, &state, 1e9, 0))
			_, err := v.Reached(m.Start(nil), &state, 0, 1e9)
			return err
		},
	} {
		if err := spend(meterOf("1", "", "", oneRow)); !errors.Is(err, ErrOverspent) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

// The oracle reads each law's cost back from its scale.
func TestRandomDivisionsCostTheBudget(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	var cost func(m *Meter, depth int) float64
	cost = func(m *Meter, depth int) float64 {
		choice := rng.IntN(5)
		switch {
		case depth == 0 || choice == 0:
			s := 1 + rng.Int64N(9)
			n := must(m.Noise(PerRow(s)))
			loss := float64(s*m.unit.MaxRows) / n.Scale
			if n.Gaussian {
				return loss * loss / 2
			}
			return loss
		case choice == 1:
			return cost(m.Take("", 1+rng.Int64N(6), 7), depth-1) + cost(m.Rest(""), depth-1)
		case choice == 2:
			parts := m.Split(1+rng.Int64N(5), 2)
			return cost(parts[0], depth-1) + cost(parts[1], depth-1)
		case choice == 3:
			return 3 * cost(m.Repeat(3), depth-1)
		}
		parts := m.Disjoint("a", "b")
		return max(cost(parts[0], depth-1), cost(parts[1], depth-1))
	}
	for range 200 {
		u := Unit{MaxRows: 1 + rng.Int64N(4)}
		for _, m := range []*Meter{meterOf("0.7", "", "", u), meterOf("", "", "0.7", u)} {
			if got := cost(m, 4); math.Abs(got-0.7) > 1e-12 || m.Spent().String() != m.account.budget.String() {
				t.Fatalf("the draws cost %v, and the meter says %v", got, m.Spent())
			}
		}
	}
}

func TestSpentIsWhatWasDrawn(t *testing.T) {
	for want, spend := range map[string]func(m *Meter){
		"ε = 1":                func(m *Meter) { must(m.Laplace(PerRow(1))) },
		"ε = 0.25":             func(m *Meter) { must(m.Split(1, 3)[0].Laplace(PerRow(1))) },
		"ε = 1, δ = 1e-06":     func(m *Meter) { must(m.Gaussian(PerRow(1))) },
		"ε = 0.5, δ = 1e-06":   func(m *Meter) { must(m.Split(1, 1)[1].Threshold()) },
		"ε = 0.1":              func(m *Meter) { must(m.Take("", 1, 10).Repeat(7).Exponential(PerRow(1))) },
		"ε = 0.125, δ = 1e-06": func(m *Meter) { must(m.Split(1, 7)[0].Concentrated().Take("", 1, 2).Noise(PerRow(1))) },
	} {
		m := meterOf("1", "1e-6", "", oneRow)
		spend(m)
		if got := m.Spent().String(); got != want {
			t.Errorf("spent %s, want %s", got, want)
		}
	}
}

func TestPureStepsUnderRho(t *testing.T) {
	at := func() *Meter { return meterOf("", "", "0.5", Unit{MaxRows: 2}) }
	if scale := must(at().Laplace(PerRow(3))).Scale; scale != 6 { // ε = 1
		t.Errorf("the Laplace scale is %v", scale)
	}
	if scale := must(at().Pure().Take("", 1, 4).Laplace(PerRow(1))).Scale; scale != 8 {
		t.Errorf("a quarter of ε has the scale %v", scale)
	}
	if rate := must(at().Exponential(PerPerson(1))).Rate; rate != 1 { // ε = 2
		t.Errorf("the exponential mechanism's rate is %v", rate)
	}
	if rate := must(at().PermuteAndFlip(PerRow(1).Monotone())).Rate; rate != 0.5 {
		t.Errorf("permute-and-flip's rate is %v", rate)
	}
}

// The oracle tries every way for a person to fill five cells.
func TestSensitivityBoundsEveryPerson(t *testing.T) {
	for code := range int64(5 * 5 * 4) {
		u := Unit{MaxRows: code % 5, MaxCells: code / 5 % 5, MaxRowsPerCell: code / 25}
		if u.Check() != nil {
			continue
		}
		within := func(n, bound int64) bool { return bound == 0 || n <= bound }
		var l1, squares, cells int64
		for person := range int64(5 * 5 * 5 * 5 * 5) {
			var sum, square, filled, most int64
			for ; person > 0; person /= 5 {
				rows := person % 5
				sum, square, filled, most = sum+rows, square+rows*rows, filled+min(rows, 1), max(most, rows)
			}
			if within(sum, u.MaxRows) && within(filled, u.MaxCells) && within(most, u.MaxRowsPerCell) {
				l1, squares, cells = max(l1, sum), max(squares, square), max(cells, filled)
			}
		}
		if got := toFloat(PerCell(1).squaredL2(u)); l1 != u.Rows() || cells != u.Cells() || got < float64(squares) || got > 1.25*float64(squares) {
			t.Errorf("%+v: a person can reach %d, %d squared and %d cells; the unit says %d, %v and %d", u, l1, squares, cells, u.Rows(), got, u.Cells())
		}
	}
}

func TestGaussianCutoffBoundsTheTail(t *testing.T) {
	for _, sigma := range []float64{0.3, 1, 7.5, 300} {
		for _, p := range []float64{0.1, 1e-3, 1e-12} {
			tail := func(from int64) float64 {
				var sum, mass float64
				for k := int64(-20*sigma - 9); k < int64(20*sigma+9); k++ {
					weight := math.Exp(-float64(k*k) / (2 * sigma * sigma))
					mass += weight
					if k >= from {
						sum += weight
					}
				}
				return sum / mass
			}
			if k := must(gaussianCutoff(sigma, p)); tail(k) > p || tail(k-3) <= p {
				t.Errorf("σ = %v, p = %v: the cutoff %d has the tail %g", sigma, p, k, tail(k))
			}
		}
	}
}

func TestUnitNamesWhoIsProtected(t *testing.T) {
	for want, u := range map[string]Unit{
		"a row":                            oneRow,
		"a counted item":                   {MaxRows: 1, Counted: true},
		"a person (id) with at most 1 row": {User: "id", MaxRows: 1},
		"a person with at most 5 rows":     {MaxRows: 5},
		"a person (id) in at most 3 cells, counted once in a cell": {User: "id", MaxCells: 3, MaxRowsPerCell: 1},
	} {
		if u.String() != want {
			t.Errorf("%#v is %q", u, u)
		}
	}
}

func TestOnePlanServesManyRunsAtOnce(t *testing.T) {
	m := meterOf("1", "", "", oneRow)
	n, v := must(m.Take("a", 1, 2).Laplace(PerRow(1))), must(m.Reserve())
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			r := m.Start(nil)
			later := must(must(v.Open(r)).Rest("b").Laplace(PerRow(1)))
			if err := errors.Join(use(n, r), use(later, r)); err != nil || !slices.Equal(r.Spending(), []Spending{{"a", 0.5, false}, {"b", 0.5, false}}) {
				t.Errorf("got %v and %v", err, r.Spending())
			}
		})
	}
	group.Wait()
}
