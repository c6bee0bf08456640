// Package parquet reads the flat columns of Parquet files, a row group to a thread.
package parquet

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/dphist/dphist/internal/rows/column"
	"github.com/dphist/dphist/internal/rows/files"
)

// The limits on what a Parquet file may claim. Memory is allocated by its claims.
const (
	maxFooter     = 128 << 20
	maxPageBytes  = 256 << 20
	maxPageValues = 32 << 20
)

var (
	errFooter = errors.New("the Parquet footer claims more than 128 MiB, which is the limit; write fewer row groups")
	errPage   = errors.New("a Parquet page claims more than 256 MiB or 2^25 values, which are the limits; write smaller pages")
)

const errDamaged files.Malformed = "the Parquet file is damaged, or uses a feature that can't be read"

// A Damage is a failure to decode a file. The library's words may count rows or
// quote values, so the error leaves out the Detail.
type Damage struct{ Detail any }

func (Damage) Error() string { return errDamaged.Error() }
func (Damage) Unwrap() error { return errDamaged }

// guard calls into the library, which may panic on a damaged file.
func guard(call func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = Damage{cause}
		}
	}()
	if err = call(); err != nil && !errors.Is(err, errPage) {
		return Damage{err}
	}
	return err
}

func openFile(in *files.Input) (*parquet.File, error) {
	var end [8]byte
	if _, err := in.File.ReadAt(end[:], in.Size-8); err != nil {
		return nil, Damage{"it is too short"}
	}
	if string(end[4:]) == "PARE" {
		return nil, files.ErrEncrypted
	}
	if string(end[4:]) != "PAR1" {
		return nil, Damage{"it does not end as Parquet does"}
	}
	footer := int64(binary.LittleEndian.Uint32(end[:]))
	if footer > maxFooter {
		return nil, errFooter
	}
	var f *parquet.File
	err := guard(func() (err error) {
		if err := checkNesting(in, footer); err != nil {
			return err
		}
		f, err = parquet.OpenFile(in.File, in.Size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
		return err
	})
	// The library has no mark for a file whose footer alone is plain.
	if d, ok := errors.AsType[Damage](err); ok && strings.Contains(fmt.Sprint(d.Detail), "no DecryptionConfig") {
		err = files.ErrEncrypted
	}
	return f, err
}

// A Table shares a file's row groups among threads.
type Table struct {
	in       *files.Input
	file     *parquet.File
	progress func(bytes int64)
	uses     []column.Use
	types    []column.Type // one for each use
	taken    atomic.Int64  // row groups
}

// Open reads a file's footer. Its threads tell progress how far they are.
func Open(in *files.Input, progress func(bytes int64)) (*Table, error) {
	f, err := openFile(in)
	return &Table{in: in, file: f, progress: progress}, err
}

// Names returns those of the columns.
func (t *Table) Names() (names []string) {
	for _, c := range t.file.Root().Columns() {
		names = append(names, c.Name())
	}
	return names
}

// IsRelease reports whether this program wrote the file.
func (t *Table) IsRelease() bool {
	_, ok := t.file.Lookup("dphist")
	return ok || t.file.Metadata().CreatedBy == "dphist" // samples and answers have no manifest
}

// Threads returns how many can share the file.
func (t *Table) Threads() int { return len(t.file.RowGroups()) }

// MostPieces returns the number of row groups.
func (t *Table) MostPieces() int { return len(t.file.RowGroups()) }

// Bind says what is to be read, and checks the types. The zone may be nil.
func (t *Table) Bind(uses []column.Use, zone *time.Location) error {
	t.uses, t.types = uses, make([]column.Type, len(uses))
	for i, u := range uses {
		c := t.file.Root().Columns()[u.Column]
		err := guard(func() (err error) {
			t.types[i], err = typeOf(t.file, c)
			return err
		})
		if err == nil {
			t.types[i], err = t.types[i].Resolve(c.Name(), zone)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Read passes on row groups, until no thread has any left to take.
func (t *Table) Read(ctx context.Context, sink column.Sink) error {
	s, groups := t.newSource(), int64(t.Threads())
	first, end := t.in.Piece.Span(groups)
	for {
		g := first + t.taken.Add(1) - 1
		t.progress(t.in.Size / groups * min(g, groups))
		if g >= end {
			return nil
		}
		err := guard(func() error { return s.moveTo(t.in, &t.file.Metadata().RowGroups[g]) })
		for err == nil && s.left > 0 {
			if err = ctx.Err(); err == nil {
				err = s.step(sink)
			}
		}
		if err != nil {
			return err
		}
	}
}
