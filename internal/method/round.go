package method

import (
	"context"
	"math"

	"github.com/dphist/dphist/kernels"
	"github.com/dphist/dphist/kernels/generic"
	"github.com/dphist/dphist/threads"
)

// RoundCounts drops digits that mean nothing, and leaves hundredths. It rounds the running
// sum, so that many small counts keep their total, and whole counts stay as they are.
func RoundCounts(ctx context.Context, counts []float64) error {
	return threads.For(ctx, len(counts), 64<<10, func(lo, hi int) { kernels.Hundredths(counts[lo:hi], new(float64)) })
}

// nearestWhole is math.RoundToEven below 2⁵¹, and several times as fast in a loop.
func nearestWhole(x float64) float64 { return float64(x+0x1.8p52) - 0x1.8p52 }

// RoundMean rounds the value that so many cells share, and keeps their total to a hundredth.
func RoundMean(mean float64, cells int) float64 {
	scale := 100.0
	for n := 1; n < cells; n *= 10 {
		scale *= 10
	}
	if math.Abs(mean)*scale >= 1<<51 {
		return mean
	}
	return nearestWhole(float64(mean*scale)) / scale
}

// Around is [generic.Around]: the interval about an estimate that is in hundredths.
func Around(estimate, width float64) (low, high float64) { return generic.Around(estimate, width) }
