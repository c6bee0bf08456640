package grid

import (
	"context"

	"github.com/dphist/dphist/internal/scratch"
	"github.com/dphist/dphist/threads"
)

// Spread gives the fine cells from lo on the values of their blocks.
func Spread[T any](b *Blocks, dst []T, lo int, coarse []T) {
	spread(b.lines, dst, lo, coarse, Size(b.Fine), Size(b.Coarse))
}

// spread is [Spread] for some last lines, which make so many cells and blocks.
func spread[T any](lines []line, dst []T, lo int, coarse []T, cells, blocks int) {
	l := lines[0]
	if len(lines) == 1 && l.Ends == nil {
		repeat(dst, coarse[lo/l.Step:], l.Step, l.Step-lo%l.Step)
		return
	}
	cells, blocks = cells/l.n, blocks/l.runs()
	for run, at := l.holding(lo/cells), lo%cells; len(dst) > 0; run, at = run+1, 0 {
		part := dst[:min(l.start(run+1)*cells-lo, len(dst))]
		dst, lo = dst[len(part):], lo+len(part)
		if len(lines) == 1 {
			repeat(part, coarse[run:], len(part), len(part))
			continue
		}
		// The slabs of a run are all alike, so one slab's worth of values is worked out, and copied.
		head, filled := min(cells-at, len(part)), min(cells, len(part))
		spread(lines[1:], part[:head], at, coarse[run*blocks:], cells, blocks)
		if filled > head {
			spread(lines[1:], part[head:filled], 0, coarse[run*blocks:], cells, blocks)
		}
		for filled < len(part) {
			filled += copy(part[filled:], part[:filled])
		}
	}
}

// repeat fills dst with first copies of src[0], then fan copies of each later value.
func repeat[T any](dst, src []T, fan, first int) {
	if fan == 1 {
		copy(dst, src)
		return
	}
	if fan%8 == 0 && fan <= 32 && first == fan {
		for ; len(dst) >= fan; dst, src = dst[fan:], src[1:] {
			for k, v := 0, src[0]; k < fan; k += 8 {
				to := (*[8]T)(dst[k : k+8])
				to[0], to[1], to[2], to[3], to[4], to[5], to[6], to[7] = v, v, v, v, v, v, v, v
			}
		}
	}
	if fan < 8 && first == fan { // each value spills into the next one's place
		for ; len(dst) >= 8; dst, src = dst[fan:], src[1:] {
			to, v := (*[8]T)(dst), src[0]
			to[0], to[1], to[2], to[3] = v, v, v, v
			if fan > 4 {
				to[4], to[5], to[6] = v, v, v
			}
		}
	}
	for k, count := 0, first; len(dst) > 0; k, count = k+1, fan {
		run, v := dst[:min(count, len(dst))], src[k]
		dst = dst[len(run):]
		i, head := 0, min(len(run), 32)
		for ; i+4 <= head; i += 4 {
			four := run[i : i+4 : i+4]
			four[0], four[1], four[2], four[3] = v, v, v, v
		}
		for ; i < head; i++ {
			run[i] = v
		}
		for i < len(run) {
			i += copy(run[i:], run[:i])
		}
	}
}

// Tiles calls work, on all cores, on tiles of fine cells with their blocks' values.
func (b *Blocks) Tiles(ctx context.Context, coarse []float64, work func(lo, hi int, values []float64)) error {
	return threads.For(ctx, Size(b.Fine), Grain, func(lo, end int) {
		room := scratch.Borrow(Tile)
		defer room.Release()
		values := room.Floats()
		for ; lo < end; lo += Tile {
			hi := min(lo+Tile, end)
			Spread(b, values[:hi-lo], lo, coarse)
			work(lo, hi, values[:hi-lo])
		}
	})
}
