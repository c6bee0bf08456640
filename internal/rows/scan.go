package rows

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/dphist/dphist/domain"
	"github.com/dphist/dphist/internal/count"
	"github.com/dphist/dphist/internal/rows/arrow"
	"github.com/dphist/dphist/internal/rows/column"
	"github.com/dphist/dphist/internal/rows/csv"
	"github.com/dphist/dphist/internal/rows/files"
	"github.com/dphist/dphist/internal/rows/parquet"
	"github.com/dphist/dphist/threads"
)

// Scan reads the rows of files, folders of files, or "-" for standard input,
// filters them, and bins them on each axis.
//
// It calls newSink, on the calling goroutine, at most once for each thread that ctx
// allows. Each sink is given batches, one at a time. Every row that the filter does not
// drop is in exactly one batch, or in its NoUser, but their order and sizes are not fixed.
func Scan(ctx context.Context, paths []string, axes []*domain.Axis, opt Options, newSink func() func(*count.Batch)) error {
	p, err := newPlan(axes, opt)
	if err != nil {
		return err
	}
	s := &scan{plan: p, newSink: newSink}
	if p.Frame != nil {
		return s.readFrame(ctx)
	}
	listed, err := opt.list(paths)
	if err != nil {
		return err
	}
	if p.Report != nil {
		s.inspector = newInspector(p, listed.Skipped)
		defer s.inspector.sort()
		ctx = threads.Limit(ctx, 1) // one thread meets the rows in order, and so can number the lines
	}
	return s.readParts(ctx, listed.Parts)
}

// A scan is one pass over some files.
type scan struct {
	*plan
	newSink   func() func(*count.Batch)
	inspector *inspector // or nil
	progress  progress
	mixture   mixture
	batchers  []*batcher // one for each thread, kept from file to file
}

// A table is the rows of one file or frame, which threads share.
type table interface {
	Names() []string
	Bind(uses []column.Use, zone *time.Location) error
	// Read is called by each thread, and returns when no rows are left for it.
	Read(ctx context.Context, sink column.Sink) error
}

type fileTable interface {
	table
	Threads() int
	// MostPieces returns how many pieces it is of any use to cut the file into.
	MostPieces() int
	IsRelease() bool
}

func (s *scan) readParts(ctx context.Context, parts []files.Part) error {
	s.progress.report = s.Progress
	for _, p := range parts {
		s.progress.total += p.Size
	}
	for _, p := range parts {
		err := s.withTable(p, func(t fileTable) error { return s.readFile(ctx, t, p.Keys()) })
		if s.inspector != nil && ctx.Err() == nil {
			s.inspector.finish(err)
		} else if err != nil {
			return fmt.Errorf("%s: %w", p.Name(), err)
		}
		s.progress.before += p.Size
		s.progress.at(0)
	}
	return nil
}

// withTable opens a part for use.
func (s *scan) withTable(p files.Part, use func(fileTable) error) (err error) {
	if s.inspector != nil {
		s.inspector.begin(p)
	}
	in, err := files.Open(p, s.decoder)
	if err != nil {
		return err
	}
	defer in.Close()
	defer func() { err = cmp.Or(in.Err(), err) }()
	var t fileTable
	if in.Parquet {
		t, err = parquet.Open(in, s.progress.at)
	} else {
		t, err = s.openText(in)
	}
	missing, lacking := errors.AsType[csv.MissingColumn](err)
	if err != nil && !lacking {
		return err
	}
	if s.inspector != nil {
		s.inspector.opened(in, t)
	}
	if err := s.mixture.add(p.Name(), t.IsRelease()); err != nil {
		return err
	}
	if lacking {
		return indexNames(t.Names()).missing(string(missing), s.inspector != nil)
	}
	return use(t)
}

func (s *scan) openText(in *files.Input) (*csv.Table, error) {
	opt, keys := s.text, in.Keys()
	opt.Progress = s.progress.at
	if len(s.lacks(nil, keys)) > 0 {
		opt.Lacks = func(names []string) []string { return s.lacks(names, keys) }
	}
	return csv.Open(in, opt)
}

func (s *scan) readFile(ctx context.Context, t fileTable, keys []files.Key) error {
	n, public := s.notation, true
	if text, ok := t.(*csv.Table); ok {
		// Semicolons are the habit where the decimal mark is a comma.
		n.PointInDoubt = text.Delimiter() == ';' && !n.DecimalPoint && !n.DecimalComma
		public = len(s.Columns) > 0 || s.inspector != nil
	}
	if len(t.Names()) > column.MaxColumns {
		return csv.ErrColumns
	}
	l, err := s.bind(t.Names(), keys, n, public)
	if err != nil {
		return err
	}
	if err := t.Bind(l.uses, s.zone); err != nil {
		return err
	}
	return s.share(ctx, t, l, t.Threads())
}

func (s *scan) readFrame(ctx context.Context) error {
	t := arrow.Open(s.Frame)
	l, err := s.bind(t.Names(), nil, s.notation, true)
	if err != nil {
		return err
	}
	if err := t.Bind(l.uses, s.zone); err != nil {
		return err
	}
	for {
		n, err := t.Next()
		if err != nil || n == 0 {
			return err
		}
		if err := s.share(ctx, t, l, n); err != nil {
			return err
		}
	}
}

// share has at most n threads read a table. The first to fail stops the others.
func (s *scan) share(ctx context.Context, t table, l *layout, n int) error {
	n = min(n, threads.Count(ctx))
	for len(s.batchers) < n {
		s.batchers = append(s.batchers, &batcher{plan: s.plan, sink: s.newSink(), inspector: s.inspector})
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var failure atomic.Pointer[error]
	err := threads.For(ctx, n, 1, func(i, _ int) {
		w := s.batchers[i]
		w.layout = l
		err := t.Read(ctx, w)
		w.passRagged()
		if err != nil {
			failure.CompareAndSwap(nil, &err)
			cancel()
		}
	})
	if first := failure.Load(); first != nil {
		return *first
	}
	return err
}
