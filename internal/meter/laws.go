package meter

import (
	"math/big"
	"sync"

	"github.com/dphist/dphist/noise"
)

// recentGaussians keeps laws by their variance. Each may come to have a table that takes up to 0.3 ms to
// make, and the steps of a series or the terms of marginal tables ask for the same ones again.
// A law is public, and holds no randomness.
var recentGaussians = struct {
	sync.Mutex
	laws map[string]*noise.Law
}{laws: map[string]*noise.Law{}}

const mostRecentGaussians = 64

func gaussianLaw(variance *big.Rat) (*noise.Law, error) {
	recent, key := &recentGaussians, variance.RatString()
	recent.Lock()
	defer recent.Unlock()
	if law, ok := recent.laws[key]; ok {
		return law, nil
	}
	law, err := noise.NewGaussian(variance)
	if err != nil {
		return nil, err
	}
	if len(recent.laws) == mostRecentGaussians {
		clear(recent.laws)
	}
	recent.laws[key] = law
	return law, nil
}
