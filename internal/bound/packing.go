package bound

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/dphist/dphist/internal/count"
	"github.com/dphist/dphist/noise"
)

// A packing stores a row in a few words: its cell, its values and its weight. Each word
// of the cell holds some neighbouring axes, so a histogram needs one. A row in a side
// cell has that cell's complement in its first word.
type packing struct {
	format
	sizes  []int32
	firsts []int // the first axis of each word of the cell, and then the number of axes
	open   []int // for each word of the cell, the open axis whose bin it is, or -1
	values int
	labels Labels
	keys   *noise.UserKeys
}

// newPacking stores only what the limits need.
func newPacking(layout Layout, limits Limits) packing {
	p := packing{values: layout.Values, labels: layout.Labels, keys: layout.Keys}
	cells := int64(0)
	for axis, n := range layout.Shape {
		size := int64(n)
		if n == 0 {
			size = math.MaxInt32 // so only axes of one bin share its word
		}
		cells *= size
		if cells == 0 || cells > math.MaxInt32 {
			cells, p.firsts, p.open = size, append(p.firsts, axis), append(p.open, -1)
		}
		if n == 0 {
			p.open[len(p.open)-1] = axis
		}
		p.sizes = append(p.sizes, int32(size))
	}
	p.firsts = append(p.firsts, len(layout.Shape))

	// Where cells are limited, a weight lets one row stand for all those of its cell.
	p.weighted = layout.Weighted || limits.onCells() && layout.Values == 0
	if limits.Distinct {
		p.weighted, p.values = layout.Weighted, 0
	}
	p.stride = p.cellWords() + 2*p.values
	if p.weighted {
		p.stride += 2
	}
	return p
}

func (p *packing) cellWords() int { return len(p.open) }

// flatten returns the words of the rows' cells, column by column, in the place of some of their bins.
func (p *packing) flatten(dst [][]int32, b *count.Batch) [][]int32 {
	dst = resize(dst, p.cellWords())
	for w := range dst {
		dst[w] = count.Flatten(b.Bins[p.firsts[w]:p.firsts[w+1]], p.sizes[p.firsts[w]:])
	}
	return dst
}

// pack returns some rows of a batch, given what flatten made of it.
func (p *packing) pack(dst []int32, cells [][]int32, b *count.Batch, rows []int32) []int32 {
	stride := p.stride
	dst = resize(dst, len(rows)*stride)
	for w, column := range cells {
		for i, row := range rows {
			dst[i*stride+w] = column[row]
		}
	}
	for v, column := range b.Values[:p.values] {
		for i, row := range rows {
			setWide(dst[i*stride+len(cells)+2*v:], int64(math.Float64bits(column[row])))
		}
	}
	if p.weighted {
		for i, row := range rows {
			setWide(dst[(i+1)*stride-2:], b.Weight(int(row)))
		}
	}
	return dst
}

// appendSide appends rows of a side cell that weigh this much in all.
func (p *packing) appendSide(words []int32, cell int32, weight int64) []int32 {
	for weight > 0 {
		words = append(append(words, ^cell), make([]int32, p.stride-1)...)
		if p.weighted {
			setWide(words[len(words)-2:], weight)
		}
		weight -= p.weight(words[len(words)-p.stride:])
	}
	return words
}

// unpack fills a batch with rows.
func (p *packing) unpack(b *count.Batch, rows []int32, hasSide bool) {
	stride := p.stride
	b.Len, b.Bins = p.length(rows), resize(b.Bins, len(p.sizes))
	for w := range p.cellWords() {
		rest := resize(b.Bins[p.firsts[w]], b.Len)
		for i := range rest {
			rest[i] = max(rows[i*stride+w], 0)
		}
		b.Bins[p.firsts[w]] = rest
		for a := p.firsts[w+1] - 1; a > p.firsts[w]; a-- {
			b.Bins[a] = resize(b.Bins[a], b.Len)
			divide(rest, b.Bins[a], p.sizes[a])
		}
	}
	b.Values = resize(b.Values, p.values)
	for v := range b.Values {
		b.Values[v] = resize(b.Values[v], b.Len)
		for i := range b.Len {
			b.Values[v][i] = math.Float64frombits(uint64(wide(rows[i*stride+p.cellWords()+2*v:])))
		}
	}
	if p.weighted {
		b.Weights = resize(b.Weights, b.Len)
		for i := range b.Weights {
			b.Weights[i] = p.weight(rows[i*stride:])
		}
	}
	if !hasSide {
		b.Side = nil
		return
	}
	b.Side = resize(b.Side, b.Len)
	for i := range b.Side {
		b.Side[i] = max(^rows[i*stride], -1)
	}
}

// divide replaces each of x, which is not negative, with its quotient by d. For 2^l ≥ d and
// m = ⌈2^(31+l)/d⌉, that is ⌊x·m / 2^(31+l)⌋ (Granlund and Montgomery 1994).
func divide(x, remainders []int32, d int32) {
	shift := 31 + bits.Len32(uint32(d-1))
	m := (1<<shift + uint64(d) - 1) / uint64(d)
	remainders = remainders[:len(x)]
	for i, n := range x {
		quotient := int32(uint64(uint32(n)) * m >> (shift & 63))
		x[i], remainders[i] = quotient, n-quotient*d
	}
}

// appendCell appends bytes that name a row's cell in any process, whatever other rows there are.
func (p *packing) appendCell(dst []byte, row []int32) []byte {
	for w, axis := range p.open {
		if axis >= 0 {
			dst = count.AppendText(dst, p.labels.Label(axis, row[w]))
		} else {
			dst = binary.AppendUvarint(dst, uint64(row[w]))
		}
	}
	return dst
}

// readCell appends the words of the cell that appendCell named.
func (p *packing) readCell(words []int32, d *count.Decoder) []int32 {
	for w, axis := range p.open {
		if axis >= 0 {
			words = append(words, p.labels.Intern(axis, d.Text()))
			continue
		}
		cells := int64(1)
		for _, size := range p.sizes[p.firsts[w]:p.firsts[w+1]] {
			cells *= int64(size)
		}
		words = append(words, int32(d.Below(cells)))
	}
	return words
}
