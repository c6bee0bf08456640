package mixture

import "github.com/dphist/dphist/internal/matrix"

// A shard is some blocks' part of the gradient of half the chi-square: a row for each
// coordinate, as far as the columns reach, and a last one for the weights.
// The shards depend on the terms alone, so the threads change no result.
type shard struct{ matrix.Matrix }

func (s shard) inWeights() matrix.Matrix { return s.Row(s.Height() - 1) }

// elementWork is the multiplications of a product that take as long as an addition from memory.
const elementWork = 16

// differentiate returns the sum of a turn's shards, with the blocks of one part standing for those of all.
func (r *run) differentiate(ops matrix.Ops, turn [][]*block) shard {
	blocks := append([][]*block{r.always}, turn...)
	shards := make([]shard, len(blocks))
	for i := range shards {
		shards[i] = shard{ops.Scratch(r.reach+1, r.classes)}
	}
	transposed := ops.Transpose(r.q)
	ops.Each(len(shards), func(ops matrix.Ops, i int) {
		ops.Clear(shards[i].Matrix)
		for _, b := range blocks[i] {
			ops.Recycle()
			r.addBlock(ops, shards[i], b, transposed)
		}
	})
	eachBand(ops, r.reach+1, elementWork*len(shards)*r.classes, func(ops matrix.Ops, band span) {
		for _, s := range shards[1:] {
			ops.Add(band.of(shards[0].Matrix), band.of(s.Matrix), float32(r.parts))
		}
	})
	return shards[0]
}

// addBlock takes three products: one for the model's terms, and two for the
// gradient in the columns' coordinates and in the rows.
func (r *run) addBlock(ops matrix.Ops, s shard, b *block, transposed matrix.Matrix) {
	columns, width := b.columns.len(), matrix.Padded(b.columns.len())
	rows, misses := ops.Scratch(b.rows, r.classes), ops.Scratch(b.rows, width)
	for _, p := range b.pieces {
		expand(ops, p.rows.of(rows), r.q, p.factors, r.weights)
	}
	ops.Product(misses, b.negated, rows, transposed.Columns(b.columns.lo, b.columns.lo+width))
	for _, p := range b.pieces {
		ops.Multiply(p.rows.of(misses), p.rows.of(misses), p.precisions)
	}
	misses = misses.Columns(0, columns)
	inColumns := b.columns.of(s.Matrix)
	ops.Product(inColumns, inColumns, misses.T(), rows)
	inRows := rows // which are no longer needed
	ops.Product(inRows, none, misses, b.columns.of(r.q))
	for _, p := range b.pieces {
		contract(ops, s.Matrix, s.inWeights(), p.rows.of(inRows), r.q, p.factors, r.weights)
	}
}

// setGradient sets that of half the chi-square in the logits, with the prior on the weights.
func (r *run) setGradient(ops matrix.Ops, turn [][]*block) {
	sum, n := r.differentiate(ops, turn), r.coordinates()
	ops.Add(sum.Rows(0, r.reach-n), sum.Rows(n, r.reach), 1)
	for axis, bins := range r.binsOf {
		p, g := bins.of(r.shares), bins.of(r.gradient)
		if bins.len() == 1 {
			ops.Clear(g)
			continue
		}
		uncentre(ops, g, r.spanOf(axis).of(sum.Matrix))
		// Through the softmax, g becomes p·(g − Σ p·g).
		mean := ops.Scratch(1, r.classes)
		ops.Clear(mean)
		ops.AddColumnDots(mean, p, g)
		ops.Add(g, mean, -1)
		ops.Multiply(g, g, p)
	}
	g, weighted := r.gradient.Row(r.bins), ops.Scratch(1, r.classes)
	ops.Multiply(weighted, sum.inWeights(), r.weights)
	r.spreadSums(ops, g, sum.inWeights(), weighted, -1)
	ops.Multiply(g, g, r.weights)
	ops.Add(g, r.logits.Row(r.bins), float32(r.evenness))
}
