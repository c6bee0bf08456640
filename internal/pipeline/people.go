package pipeline

import (
	"cmp"
	"context"
	"strconv"

	"github.com/dphist/dphist/internal/bound"
	"github.com/dphist/dphist/internal/meter"
	"github.com/dphist/dphist/internal/result"
	"github.com/dphist/dphist/internal/tail"
)

// Protect returns who is protected under some limits. Rows with no user are each a person.
func Protect(user string, counted bool, limits bound.Limits) meter.Unit {
	u := meter.Unit{User: user, Counted: counted, MaxRows: limits.MaxRows, MaxCells: limits.MaxCells}
	if limits.Distinct {
		u.MaxRowsPerCell = 1
	}
	if user == "" && u.Rows() == 0 {
		u.MaxRows = 1
	}
	return u
}

// LimitsOf returns the limits that hold people to a unit.
func LimitsOf(u meter.Unit) bound.Limits {
	if u.User == "" {
		return bound.Limits{}
	}
	return bound.Limits{MaxRows: u.MaxRows, MaxCells: u.MaxCells, Distinct: u.MaxRowsPerCell == 1}
}

// WithBound returns a unit whose bound has been chosen.
func WithBound(u meter.Unit, chosen int64) meter.Unit {
	return Protect(u.User, u.Counted, LimitsOf(u).With(chosen))
}

// ChooseBound privately picks the bound that a unit lacks. The table has so many cells, or 0
// if their number is private.
func ChooseBound(ctx context.Context, run *meter.Run, search *meter.Search, source Source, u meter.Unit, cells int) (meter.Choice, error) {
	sizes, err := source.Sizes(ctx, LimitsOf(u))
	if err != nil {
		return meter.Choice{}, err
	}
	most := int64(meter.MaxBound)
	if LimitsOf(u).Distinct && cells > 0 {
		most = int64(cells)
	}
	chosen, err := search.Choose(ctx, run, sizes.Over, most)
	if chosen.Bound == most { // nobody can have more
		chosen.Cut = tail.Cut{}
	}
	return chosen, err
}

// BoundKey returns the key whose value was chosen for a unit, or would be.
func BoundKey(u meter.Unit) string {
	if LimitsOf(u).Distinct {
		return "max-cells"
	}
	return "max-rows"
}

// recordBound notes in a release the bound that was chosen for so many values, and what it cuts.
func recordBound(m *result.Manifest, search *meter.Search, chosen meter.Choice, values int) {
	m.Choose(BoundKey(m.Unit), strconv.FormatInt(chosen.Bound, 10))
	shown := publishedCells(*m) // of unknown categories, whose number was private
	m.BoundGuessed, m.BoundCut = chosen.Guess, chosen.Cut.Beside(search.NoiseAt(chosen.Bound), cmp.Or(values, shown))
}
