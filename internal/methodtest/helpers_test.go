// Package methodtest tests the root package from outside, as a caller would.
package methodtest

import (
	"context"
	"encoding/json"
	"math/rand/v2"
	"testing"

	"github.com/dphist/dphist"
	"github.com/dphist/dphist/budget"
	"github.com/dphist/dphist/domain"
	"github.com/dphist/dphist/internal/histogram"
	"github.com/dphist/dphist/internal/large"
	"github.com/dphist/dphist/internal/result"
)

// The tests that repeat a release thus find any read of memory that it has not written.
func TestMain(m *testing.M) {
	large.Spoil()
	m.Run()
}

// must returns v, and ends the test run at an error in its set-up.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func epsilon(text string) budget.Budget { return must(budget.ParseEpsilon(text)) }

func gridOf(shape ...int) *domain.Domain { return must(domain.Grid(shape...)) }

func domainOf(axes ...string) *domain.Domain {
	var specs []domain.AxisSpec
	for _, text := range axes {
		specs = append(specs, must(domain.ParseAxisSpec(text)))
	}
	return must(domain.Build(specs...))
}

func randomCounts(seed uint64, d *domain.Domain, below int64) []int64 {
	rng, x := rand.New(rand.NewPCG(seed, 1)), make([]int64, must(d.Cells()))
	for i := range x {
		x[i] = rng.Int64N(below)
	}
	return x
}

func publish(t testing.TB, seed uint64, x []int64, d *domain.Domain, b budget.Budget, m dphist.Method, opts ...dphist.Option) *dphist.Release {
	t.Helper()
	r, err := dphist.Publish(t.Context(), x, b, m, append(opts, dphist.Over(d), dphist.InsecureSeed(seed))...)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func total[T int64 | float64](values []T) (sum float64) {
	for _, v := range values {
		sum += float64(v)
	}
	return sum
}

// stored is a release as a file would hold it.
type stored struct {
	result.Source
	r      *dphist.Release
	keys   []byte
	arrays map[string][]float64
}

func store(r *dphist.Release) *stored {
	s := must(r.Store())
	return &stored{r: r, keys: must(json.Marshal(s.Keys)), arrays: s.Arrays}
}

func (s *stored) restore() (*dphist.Release, error) {
	return histogram.Restore(context.Background(), s.r.Manifest, s)
}

func (s *stored) Decode(keys any) error                { return json.Unmarshal(s.keys, keys) }
func (s *stored) Rows() int                            { return len(s.r.Counts) }
func (s *stored) Array(name string) ([]float64, error) { return s.arrays[name], nil }

func (s *stored) Column(name string) ([]float64, error) {
	values := make([]float64, s.Rows())
	if !s.r.Cells().Fill(values, name, 0) {
		return nil, nil
	}
	return values, nil
}

func sameAnswer(a, b dphist.Answer) bool {
	return a.Count == b.Count && a.Low == b.Low && a.High == b.High
}
