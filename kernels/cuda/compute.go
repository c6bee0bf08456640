package cuda

import (
	"cmp"
	"context"
	"slices"

	"github.com/dphist/dphist/internal/matrix"
)

const (
	matrixThreads = 128 // as in kernels.cu
	floatBytes    = 4
)

var _ matrix.Device = (*Card)(nil)

// A batch is one launch: a kernel, and the part of its list that gives each block its work.
type batch struct {
	kernel         kernel
	offset, blocks int // the first in bytes
}

// A listing has all the operations of an image, in one list for each kernel.
type listing struct {
	tiles    []matrix.Product
	sums     []matrix.Sum
	updates  []matrix.Update
	programs [][]batch
}

func newListing(programs [][]matrix.Stage) (l listing) {
	for _, stages := range programs {
		var batches []batch
		for _, stage := range stages {
			batches = append(batches,
				enlist(matrixProducts, &l.tiles, tilesOf(stage.Products)),
				enlist(matrixSums, &l.sums, stage.Sums),
				enlist(matrixUpdates, &l.updates, stage.Updates))
		}
		l.programs = append(l.programs, slices.DeleteFunc(batches, func(b batch) bool { return b.blocks == 0 }))
	}
	return l
}

func enlist[T any](k kernel, list *[]T, operations []T) batch {
	b := batch{k, bytesOf(*list), len(operations)}
	*list = append(*list, operations...)
	return b
}

// tilesOf cuts products into one for each block. The deepest go first, so that a launch ends on short ones.
func tilesOf(products []matrix.Product) (tiles []matrix.Product) {
	from := func(o matrix.Operand, row, column int32) matrix.Operand {
		if o.At != matrix.None {
			o.At += row*o.RowStride + column*o.ColumnStride
		}
		return o
	}
	deepestFirst := func(a, b matrix.Product) int { return cmp.Compare(b.Depth, a.Depth) }
	for _, p := range slices.SortedStableFunc(slices.Values(products), deepestFirst) {
		for i := int32(0); i < p.Rows; i += matrix.TileRows {
			for j := int32(0); j < p.Columns; j += matrix.TileColumns {
				tiles = append(tiles, matrix.Product{
					Dst: from(p.Dst, i, j), Addend: from(p.Addend, i, j), A: from(p.A, i, 0), B: from(p.B, 0, j),
					Rows: min(p.Rows-i, matrix.TileRows), Columns: min(p.Columns-j, matrix.TileColumns), Depth: p.Depth,
				})
			}
		}
	}
	return tiles
}

// Compute runs the matrix arithmetic of this module's mixture model. It is of no use outside the module.
func (c *Card) Compute(ctx context.Context, image *matrix.Image, work func(matrix.Session)) error {
	l := newListing(image.Programs)
	sizes := []int{bytesOf(l.tiles), bytesOf(l.sums), bytesOf(l.updates), bytesOf(image.Terms), floatBytes*image.Scratch + bytesOf(image.Values)}
	return c.do(ctx, sizes, func(k *call, buffers []address) {
		s := &session{call: k, programs: l.programs, terms: buffers[3], origin: buffers[4] + floatBytes*address(image.Scratch)}
		s.lists = map[kernel]address{matrixProducts: buffers[0], matrixSums: buffers[1], matrixUpdates: buffers[2]}
		upload(k, s.lists[matrixProducts], l.tiles)
		upload(k, s.lists[matrixSums], l.sums)
		upload(k, s.lists[matrixUpdates], l.updates)
		upload(k, s.terms, image.Terms)
		upload(k, s.origin, image.Values)
		work(s)
	})
}

// A session is a call that has loaded an image.
type session struct {
	*call
	programs      [][]batch
	lists         map[kernel]address
	terms, origin address
}

// Run queues all of a program's launches, which the card takes in order, and waits only once.
func (s *session) Run(program int) error {
	for _, b := range s.programs[program] {
		parameters := []uint64{s.origin, s.lists[b.kernel] + address(b.offset)}
		if b.kernel == matrixSums {
			parameters = append(parameters, s.terms)
		}
		s.queue(b.kernel, b.blocks, 1, matrixThreads, parameters...)
	}
	s.wait()
	return cmp.Or(s.err, s.ctx.Err())
}

func (s *session) Read(dst []float32, from matrix.Address) {
	download(s.call, dst, s.origin+floatBytes*address(from))
}

func (s *session) Write(to matrix.Address, src []float32) {
	upload(s.call, s.origin+floatBytes*address(to), src)
}
