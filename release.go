package dphist

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"sync/atomic"

	"github.com/dphist/dphist/budget"
	"github.com/dphist/dphist/domain"
)

// A Release is a private histogram. All of it may be published, and it answers
// any number of queries at no further cost. Reading it is safe from many goroutines.
type Release struct {
	Manifest
	// Counts has one estimate for each cell, the last axis changing fastest. In a
	// thresholded release, it has one for each cell that is shown. Queries rely on
	// these values, so change only a copy.
	Counts []float64
	// Bins gives, for each axis, the bins of a thresholded release's cells, which are sorted.
	Bins [][]int32
	// Bucket gives each cell's bucket, counted from 0, if the method merges cells.
	Bucket []int32

	errors    errorModel // nil if the method has no honest intervals
	unrounded []float64  // the counts before they were made whole, if intervals need them
	keptSums  atomic.Pointer[regionSums]
}

// A Manifest says what a release is of, and how it was made.
type Manifest struct {
	Domain   *domain.Domain    `json:"domain"`
	Method   string            `json:"method"`
	Params   map[string]string `json:"parameters,omitempty"` // those that were given
	Workload Workload          `json:"workload"`
	Budget   budget.Budget     `json:"budget"` // what was spent
	Unit     Unit              `json:"unit"`
	Integer  bool              `json:"integer,omitempty"`
	// Chosen holds what the method chose privately, where that helps a reader.
	Chosen map[string]string `json:"chosen,omitempty"`
	// Threshold is the least noisy count that is shown, if the domain has open axes, and
	// otherwise 0. Those axes then have only the labels of the cells that are shown.
	Threshold int64 `json:"threshold,omitempty"`
	// Ranked counts are sorted and have no labels: the domain is one axis, rank.
	Ranked bool `json:"ranked,omitempty"`
	// Insecure marks a release that came from a seed, and is not private.
	Insecure bool `json:"insecure,omitempty"`

	// Side holds noisy counts of the rows that fit no bin. Noise alone lifts one
	// above SideThreshold about once in 10,000 times.
	Side          []domain.SideCell `json:"side_cells,omitempty"`
	SideThreshold float64           `json:"side_threshold,omitempty"`
}

// An errorModel gives 95% intervals, from public and noisy values alone. It is
// safe for concurrent use.
type errorModel interface {
	// sumInterval is for the true sum over a region, whose counts add up to estimate.
	sumInterval(region domain.Region, estimate float64) (low, high float64)
	// cellIntervals is for the cells from this one on, which have these estimates.
	cellIntervals(low, high, estimates []float64, from int)
	// store returns what restorers[kind] needs. Stored files open for ever, so a
	// kind's meaning is fixed, and must not rest on a default that may be tuned.
	store() (kind string, public any, arrays map[string][]float64)
}

var restorers = map[string]func(*domain.Domain, json.RawMessage, map[string][]float64) (errorModel, error){}

// IntervalState is what a release's intervals need beside its counts, for
// storage. It holds only public and noisy values.
type IntervalState struct {
	Kind   string               `json:"kind"`
	Public json.RawMessage      `json:"public"`
	Arrays map[string][]float64 `json:"-"`
}

const unroundedArray = "unrounded"

// IntervalState returns the state of r's intervals, or nil if it has none.
func (r *Release) IntervalState() (*IntervalState, error) {
	if r.errors == nil {
		return nil, nil
	}
	kind, public, arrays := r.errors.store()
	state := &IntervalState{Kind: kind, Arrays: map[string][]float64{}}
	maps.Copy(state.Arrays, arrays)
	if r.unrounded != nil {
		state.Arrays[unroundedArray] = r.unrounded
	}
	var err error
	state.Public, err = json.Marshal(public)
	return state, err
}

// RestoreIntervals gives a release that was put together from storage its intervals back.
func (r *Release) RestoreIntervals(state *IntervalState) error {
	restore, ok := restorers[state.Kind]
	if !ok {
		return fmt.Errorf("intervals of the kind %q need a newer dphist", state.Kind)
	}
	unrounded := state.Arrays[unroundedArray]
	if r.Integer != (unrounded != nil) || r.Integer && len(unrounded) != len(r.Counts) {
		return errors.New("the unrounded counts do not match the release")
	}
	model, err := restore(r.Domain, state.Public, state.Arrays)
	if err == nil {
		r.errors, r.unrounded = model, unrounded
	}
	return err
}
