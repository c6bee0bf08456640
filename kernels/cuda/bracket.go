package cuda

import (
	"context"
	"fmt"
	"math"
)

// The shapes of the recurrence's blocks in kernels.cu.
const (
	dpThreads   = 128
	tileEnds    = 1024
	chunkStarts = 512

	maxStarts = 65535 * chunkStarts // a grid's greatest height
)

// launchPairs bounds a launch, and so its memory (64 MiB) and the wait for a
// cancellation. Tests lower it.
var launchPairs int64 = 1 << 32

// Bracket implements [kernels.Device].
func (c *Card) Bracket(ctx context.Context, near [][2]int32, cost, sum []float64, slack float64) error {
	n := len(cost)
	if n == 0 || n > maxStarts || len(near) != n || len(sum) != n+1 {
		return fmt.Errorf("cuda: Bracket takes 1 to %d costs, as many brackets and one more sum, not %d, %d and %d", maxStarts, n, len(near), len(sum))
	}
	band := tileEnds * int(min(max(launchPairs/int64(n)/tileEnds, 1), int64(piecesOf(n, tileEnds))))
	sizes := []int{bytesOf(near), bytesOf(cost), bytesOf(sum), 8 * band * piecesOf(n, chunkStarts)}
	return c.do(ctx, sizes, func(k *call, buffers []address) {
		brackets, costs, sums, minima := buffers[0], buffers[1], buffers[2], buffers[3]
		upload(k, costs, cost)
		upload(k, sums, sum)
		for from := 0; from < n; from += band {
			to := min(from+band, n)
			k.launch(dpMinima, piecesOf(to-from, tileEnds), piecesOf(to, chunkStarts), dpThreads,
				minima, costs, sums, uint64(from), uint64(to), uint64(band))
			k.launch(dpBracket, piecesOf(to-from, dpThreads), 1, dpThreads,
				brackets, minima, costs, sums, uint64(from), uint64(to), uint64(band), math.Float64bits(slack))
		}
		download(k, near, brackets)
	})
}
