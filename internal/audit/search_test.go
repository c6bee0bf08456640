package audit

import (
	"slices"
	"strconv"

	"github.com/dphist/dphist"
	"github.com/dphist/dphist/internal/meter"
	"github.com/dphist/dphist/noise"
)

// unitClaims are for the bounds on a person: chosen privately, and on their cells.
func unitClaims() []claim {
	distinct := dphist.Protecting(dphist.Unit{MaxCells: 4, MaxRowsPerCell: 1})
	everywhere := neighbours{counts: []int64{0, 3, 0, 0}, added: []int{0, 1, 2, 3}, view: cells}
	return []claim{
		{"the chosen bound", pure, 10_000, searchWithoutOffset(false)},
		{"laplace, 4 distinct cells", pure, 10_000, everywhere.under(by(pure, dphist.Laplace{}, distinct))},
		{"gaussian, 4 distinct cells", zCDP, 10_000, everywhere.under(by(zCDP, dphist.Gaussian{}, distinct))},
	}
}

// searchWithoutOffset chooses a bound for 32 or 33 people of 60 rows each, which is near the target
// at every step. With its fault the threshold has no noise, so each step that goes on leaks anew.
func searchWithoutOffset(faulty bool) Subject {
	const target, size = 31, 60
	m := meter.New(pure, meter.Unit{})
	search, law := must(m.SearchFor(target)), laplace(1)
	return Subject{
		Centres: [2][]float64{{0}, {size}},
		Run: func(input int, seed uint64) Outcome {
			over := func(bound int64) int64 { return either(bound < size, int64(32+input), 0) }
			bound := must(search.Choose(oneThread, m.Start(&seed), over, 2*size)).Bound
			if faulty {
				src, grid := noise.InsecureSource(seed), meter.Bounds()
				bound = grid[slices.IndexFunc(grid, func(b int64) bool { return noised(src, law, over(b))[0] <= target })]
			}
			return Outcome{[]float64{float64(bound)}, strconv.FormatInt(bound, 10)}
		},
	}
}
