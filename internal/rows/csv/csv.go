// Package csv reads delimited text, a stripe of a file or a block of a stream to a thread.
//
// How a row is read depends on the header and the options, and never on another row.
package csv

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"sync/atomic"
	"time"

	"github.com/dphist/dphist/internal/rows/column"
	"github.com/dphist/dphist/internal/rows/files"
	"github.com/dphist/dphist/threads"
)

// maxLine is the most bytes in a row, with any line breaks inside its quotes.
const maxLine = 2 << 20

// ErrColumns reports a table that is too wide.
var ErrColumns = fmt.Errorf("there are more than %d columns, which is the limit", column.MaxColumns)

// A MissingColumn is a name that no line that could be the header has.
type MissingColumn string

func (m MissingColumn) Error() string { return fmt.Sprintf("there is no column %q", string(m)) }

// Options say how to read a file.
type Options struct {
	Columns      []string // if there is no header
	Delimiter    byte     // or 0, if the header is to show it
	Quoting      Quoting
	DecimalComma bool // which makes semicolons the likelier delimiter
	// Lacks returns the wanted names that a line does not have. It is nil if none is wanted.
	Lacks func(names []string) []string
	// Numbered keeps count of the lines, for a lone thread.
	Numbered bool
	// Progress is told how many bytes have been read.
	Progress func(bytes int64)
	Buffers  *Buffers
	// Stripe is the length of all stripes, or 0 to suit the file and the threads.
	Stripe int64
}

// Buffers keeps the threads' memory from file to file.
type Buffers = column.Spares[chunk]

// A Table shares a file's rows among threads.
type Table struct {
	*header
	Numbered bool
	// If the lines are numbered: the first that has not been read, and how many held only delimiters.
	NextLine, Vacant int64

	in       *files.Input
	progress func(bytes int64)
	buffers  *Buffers
	lender   chan []uint32
	uses     []column.Use

	stripes *stripes     // of a file that any thread may read anywhere
	stream  *chunker     // of any other
	done    atomic.Int64 // bytes of the stripes
	faults  faults
}

// Open finds the header. With a [MissingColumn], the table has its best guess at one, and can't be read.
func Open(in *files.Input, opt Options) (*Table, error) {
	h, rest, err := readHeader(in, &opt)
	if h == nil {
		return nil, err
	}
	t := &Table{header: h, Numbered: opt.Numbered, in: in, progress: opt.Progress, buffers: opt.Buffers, lender: newLender()}
	if in.Direct != nil && !opt.Numbered {
		t.stripes = &stripes{file: in.Direct, start: int64(h.start), size: in.Size, length: opt.Stripe, piece: in.Piece}
	} else if in.Piece.Of > 1 {
		return nil, errChanged
	} else {
		t.stream = &chunker{size: blockSize, seam: noSeam, text: rest}
	}
	return t, err
}

// Names returns those of the columns. If the file has no header after all, they are somebody's row.
func (t *Table) Names() []string { return t.names }

// Delimiter returns the one in use.
func (t *Table) Delimiter() byte { return t.delimiter }

// HeaderLine returns the line of the header, from 1, or 0 if the names were given.
func (t *Table) HeaderLine() int64 { return t.line }

// IsRelease reports whether the header is such as this program writes.
func (t *Table) IsRelease() bool {
	for i := 1; i+2 < len(t.names) && t.line == 1; i++ {
		name, low, high := t.names[i], t.names[i+1], t.names[i+2]
		if (name == "count" || name == "share") && low == "low" && high == "high" || low == name+"_low" && high == name+"_high" {
			return true
		}
	}
	return false
}

// Threads returns how many can share the file.
func (t *Table) Threads() int {
	if t.stripes != nil {
		return t.stripes.most()
	}
	return math.MaxInt
}

// MostPieces returns 1 for text that can be read only from its start.
func (t *Table) MostPieces() int {
	if t.stripes == nil {
		return 1
	}
	return math.MaxInt
}

// Bind says what is to be read.
func (t *Table) Bind(uses []column.Use, _ *time.Location) error {
	t.uses = uses
	return nil
}

// Read passes on rows, until no thread has any left to take. The last thread to finish
// returns the file's first fault. What the sinks were given is then void.
func (t *Table) Read(ctx context.Context, sink column.Sink) error {
	ch := t.buffers.Take()
	defer t.buffers.Put(ch)
	defer ch.giveBack()
	s := newSplitter(t, ch, sink)
	t.faults.enter()
	if t.stripes == nil {
		t.readChunks(ctx, t.stream, s)
	}
	for t.stripes != nil && ctx.Err() == nil && !t.faults.before(noSeam) {
		c := t.stripes.take(ch, threads.Count(ctx))
		if c == nil {
			break
		}
		t.readChunks(ctx, c, s)
	}
	return cmp.Or(t.faults.leave(), ctx.Err())
}

// readChunks passes on the rows of c, as far as the first fault that any thread has met.
func (t *Table) readChunks(ctx context.Context, c *chunker, s *splitter) {
	ch := s.chunk
	for ctx.Err() == nil {
		more, fault := c.next(ch)
		if t.faults.before(ch.place) {
			return
		}
		ch.indexRecords(t.lender)
		length := int64(len(ch.text))
		fault = cmp.Or(s.split(), fault)
		ch.giveBack()
		if fault != nil {
			t.faults.add(ch.place, fault)
			return
		}
		if t.stripes != nil {
			t.progress(t.done.Add(length))
		} else if t.in.Size > 0 {
			t.progress(t.in.Consumed())
		}
		if !more {
			return
		}
	}
}
