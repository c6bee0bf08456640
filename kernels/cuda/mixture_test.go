//go:build linux && (amd64 || arm64) && !nogpu

package cuda

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/dphist/dphist"
	"github.com/dphist/dphist/budget"
	"github.com/dphist/dphist/domain"
	"github.com/dphist/dphist/internal/marginal/lattice"
	"github.com/dphist/dphist/internal/mixture"
	"github.com/dphist/dphist/kernels"
	"github.com/dphist/dphist/marginal"
)

// setsOf returns the sets of up to so many axes, the empty one first.
func setsOf(shape []int, ways int) [][]int {
	sets := [][]int{nil}
	for k := 1; k <= ways; k++ {
		for _, axes := range lattice.Subsets(len(shape), k) {
			sets = append(sets, axes)
		}
	}
	return sets
}

func randomTerms(shape []int, ways int) (terms []mixture.Term) {
	r := rand.New(rand.NewPCG(8, 9))
	for _, axes := range setsOf(shape, ways) {
		n := 1
		for _, axis := range axes {
			n *= shape[axis] - 1
		}
		values := make([]float64, n)
		for i := range values {
			values[i] = 1000 * r.NormFloat64()
		}
		terms = append(terms, mixture.Term{Axes: axes, Values: values, Variance: 1e4})
	}
	terms[0].Values[0] = 1e4
	return terms
}

// The shapes reach each way of laying out a term, and both forms of the prior. A run
// that goes on from another is the shortest, with 40 steps.
func TestFitsMatchCPU(t *testing.T) {
	for _, p := range []struct {
		shape []int
		ways  int
	}{{[]int{5}, 1}, {[]int{1, 1}, 2}, {[]int{3, 1, 2, 4, 3}, 4}, {[]int{2, 33, 5, 6}, 3}, {[]int{390, 2}, 2}} {
		t.Run(fmt.Sprint(p), func(t *testing.T) {
			card, terms := mockCard(t), randomTerms(p.shape, p.ways)
			o := mixture.Options{Rough: true, Seed: 1}
			o.Start = must(mixture.Fit(t.Context(), p.shape, terms, o))
			got := must(mixture.Fit(kernels.ForceDevice(t.Context(), card), p.shape, terms, o))
			if !reflect.DeepEqual(got, must(mixture.Fit(t.Context(), p.shape, terms, o))) {
				t.Error("the models differ")
			}
			// The launches grow with the axes of a term, but not with the number of terms.
			if perStep := launches(card) / 40; perStep > 40 {
				t.Errorf("a step takes %d launches", perStep)
			}
		})
	}
}

func TestModelTablesMatchCPU(t *testing.T) {
	shape, r := []int{7, 1, 2, 33, 9}, rand.New(rand.NewPCG(1, 1))
	for _, classes := range []int{1, 13, 144} {
		t.Run(fmt.Sprint(classes), func(t *testing.T) {
			m := &mixture.Model{Shape: shape, Weights: randomMatrix(r, 1, classes).Values(), Shares: randomMatrix(r, 52, classes).Values()}
			got := must(m.Tables(kernels.ForceDevice(t.Context(), mockCard(t)), setsOf(shape, 4)))
			if !reflect.DeepEqual(got, must(m.Tables(t.Context(), setsOf(shape, 4)))) {
				t.Error("the tables differ")
			}
		})
	}
}

// The release fits a model to choose what it measures, so later noise would show a second draw or another model.
func TestFailureLeavesTheSameMarginals(t *testing.T) {
	s, amount := newSurvey(t.Context(), 1000, 3, 0, 2, 3, 2), must(budget.Parse("1", "1e-6", ""))
	s.plan = must(marginal.NewPlan(t.Context(), must(domain.Grid(2, 3, 2)), marginal.Workload{Ways: 3}, amount, marginal.Auto{}, marginal.InsecureSeed(1)))
	data := dphist.Data{Counts: must(s.count(t.Context()))}
	// The calls are tens of thousands, so those that fail grow further and further apart.
	failCalls(t, func(n int32) int32 { return 5*n + 1 }, func(ctx context.Context) (counts []float64) {
		r := must(s.plan.Publish(ctx, data))
		for i := range r.Tables {
			counts = append(counts, must(r.Stored(i)).Counts...)
		}
		return counts
	})
}

func TestCancellationStopsAFit(t *testing.T) {
	card, shape := mockCard(t), []int{3, 4}
	_, err := mixture.Fit(cancelledAfter{kernels.ForceDevice(t.Context(), card), card}, shape, randomTerms(shape, 2), mixture.Options{Rough: true})
	if !errors.Is(err, context.Canceled) || launches(card) != 1 {
		t.Errorf("got %v after %d launches", err, launches(card))
	}
}
