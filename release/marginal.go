package release

import (
	"bufio"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"os"

	"github.com/dphist/dphist/marginal"
)

// A file of marginal tables has their rows as Parquet, for any data tool. Queries
// read blocks instead, one for each of the manifest's tables and then its views,
// which lie in that order just before the footer. A block is little-endian
// float64s: the fields of a [marginal.Stored] in turn. Then come four bytes of
// their CRC-32C, begun from the block's number. The manifest fixes every size, so
// it is an index of the blocks.
const marginalsKind = "marginals"

type marginalsManifest struct {
	envelope
	marginal.Manifest
}

// ErrNoArray reports a request to write marginal tables as one array.
var ErrNoArray = errors.New("marginal tables are not one array: write a .parquet file, from which `dphist query --table` can write any one as .npy")

// WriteMarginals writes marginal tables. As Parquet, that is the release file.
func (f Format) WriteMarginals(ctx context.Context, w io.Writer, r *marginal.Release) error {
	switch f {
	case CSV:
		return WriteMarginalsCSV(ctx, w, r)
	case NumPy:
		return ErrNoArray
	}
	out := bufio.NewWriter(w) // blocks may be many and small
	file, err := marginalSheet(r).writeParquet(ctx, out)
	if err != nil {
		return err
	}
	var block []byte
	for i := range len(r.Tables) + len(r.Views) {
		t, err := r.Stored(i)
		if err != nil {
			return err
		}
		block = appendLittleEndian(appendLittleEndian(appendLittleEndian(block[:0], t.Counts), t.Unbiased), t.Variances)
		block = binary.LittleEndian.AppendUint32(block, blockChecksum(i, block))
		if _, err := out.Write(block); err != nil {
			return err
		}
	}
	return cmp.Or(finish(file, marginalsManifest{envelope{FormatVersion, marginalsKind}, r.Manifest}), out.Flush())
}

func blockChecksum(i int, block []byte) uint32 {
	return crc32.Update(uint32(i), crc32.MakeTable(crc32.Castagnoli), block)
}

// blockStarts returns where each block starts, from the first, and then their end.
func blockStarts(r *marginal.Release) []int64 {
	starts := make([]int64, len(r.Tables)+len(r.Views)+1)
	for i := range len(starts) - 1 {
		cells, variances := r.Sizes(i)
		if !r.Unbiased {
			cells *= 2
		}
		starts[i+1] = starts[i] + 8*int64(cells+variances) + 4
	}
	return starts
}

// A MarginalFile is marginal tables that stay on disk until a query needs them.
type MarginalFile struct {
	*marginal.Release
	io.Closer
}

// OpenMarginals opens the release file at path. The caller must close it.
func OpenMarginals(path string) (*MarginalFile, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	info, err := f.Stat()
	var r *marginal.Release
	if err == nil {
		r, err = ReadMarginals(f, info.Size())
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", path, err), f.Close())
	}
	return &MarginalFile{r, f}, nil
}

// ReadMarginals reads the manifest of a release file of this size. Queries go on
// to read from src the tables that they need.
func ReadMarginals(src io.ReaderAt, size int64) (r *marginal.Release, err error) {
	defer recoverDamage(&err)
	var m marginalsManifest
	if _, err := openFile(src, size, marginalsKind, &m); err != nil {
		return nil, err
	}
	var starts []int64
	var first int64
	r, err = marginal.Restore(m.Manifest, func(i int) (marginal.Stored, error) {
		return readBlock(io.NewSectionReader(src, first+starts[i], starts[i+1]-starts[i]), r, i)
	})
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errDamaged, err)
	}
	footer, err := footerStart(src, size)
	starts = blockStarts(r)
	if first = footer - starts[len(starts)-1]; err != nil || first < 0 {
		return nil, errDamaged
	}
	return r, nil
}

func readBlock(src *io.SectionReader, r *marginal.Release, i int) (t marginal.Stored, err error) {
	block := make([]byte, src.Size())
	if _, err := io.ReadFull(src, block); err != nil {
		return t, err
	}
	block, sum := block[:len(block)-4], binary.LittleEndian.Uint32(block[len(block)-4:])
	if blockChecksum(i, block) != sum {
		return t, errDamaged
	}
	values := make([]float64, len(block)/8)
	for k := range values {
		values[k] = math.Float64frombits(binary.LittleEndian.Uint64(block[8*k:]))
	}
	cells, variances := r.Sizes(i)
	if t.Counts, t.Variances = values[:cells], values[len(values)-variances:]; !r.Unbiased {
		t.Unbiased = values[cells : 2*cells]
	}
	return t, nil
}
