package columnar

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/dphist/dphist/internal/large"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding"
)

// ChecksumOfStart returns the CRC-32C of the file's first bytes, as [Writer.Written] does.
func (f *File) ChecksumOfStart(size int64) (uint32, error) {
	sum := crc32.New(castagnoli)
	_, err := io.Copy(sum, io.NewSectionReader(f.src, 0, size))
	return sum.Sum32(), err
}

// Numbers reads the n values of a column of doubles or int32s, with NaN for a null. Its
// memory follows the values that arrive, and not the number that the file claims. The
// Parquet library panics on some damaged files.
func (f *File) Numbers(ctx context.Context, name string, n int) ([]float64, error) {
	column, ok := f.Schema().Lookup(name)
	if !ok {
		return nil, fmt.Errorf("it has no column %s", name)
	}
	values := large.Make[float64](min(n, 1<<24))[:0]
	readChunk := func(chunk parquet.ColumnChunk) error {
		pages := chunk.Pages()
		defer pages.Close()
		for len(values) <= n && ctx.Err() == nil {
			page, err := pages.ReadPage()
			if errors.Is(err, io.EOF) {
				break
			}
			if err != nil {
				return err
			}
			if len(values)+int(page.NumValues()) > cap(values) {
				values = append(large.Make[float64](min(n, 8*cap(values)))[:0], values...)
			}
			values = appendPage(values, page)
			parquet.Release(page)
		}
		return ctx.Err()
	}
	for _, group := range f.RowGroups() {
		if err := readChunk(group.ColumnChunks()[column.ColumnIndex]); err != nil {
			return nil, err
		}
	}
	if len(values) != n {
		return nil, fmt.Errorf("its column %s has %d values, and not %d", name, len(values), n)
	}
	return values, nil
}

func appendPage(values []float64, page parquet.Page) []float64 {
	start, data := len(values), page.Data()
	if dictionary := page.Dictionary(); dictionary == nil {
		values = append(values, doubles(data)...)
	} else {
		entries := doubles(dictionary.Page().Data())
		for _, i := range data.Int32() {
			values = append(values, entries[i])
		}
	}
	if page.NumNulls() == 0 {
		return values
	}
	// The values move apart, from the last, to leave room for the nulls.
	levels, from := page.DefinitionLevels(), len(values)
	values = append(values, make([]float64, start+len(levels)-from)...)
	for i := len(levels) - 1; i >= 0; i-- {
		if levels[i] == 0 {
			values[start+i] = null
		} else {
			from--
			values[start+i] = values[from]
		}
	}
	return values
}

func doubles(data encoding.Values) []float64 {
	if data.Kind() != encoding.Int32 {
		return data.Double()
	}
	values := make([]float64, len(data.Int32()))
	for i, v := range data.Int32() {
		values[i] = float64(v)
	}
	return values
}
