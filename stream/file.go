package stream

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math/big"
	"os"

	"github.com/dphist/dphist"
	"github.com/dphist/dphist/domain"
	"github.com/dphist/dphist/internal/atomicfile"
	"github.com/dphist/dphist/internal/expr"
	"github.com/dphist/dphist/internal/filelock"
	"github.com/dphist/dphist/internal/memory"
	"github.com/dphist/dphist/internal/payment"
	"github.com/dphist/dphist/internal/pipeline"
	"github.com/dphist/dphist/internal/running"
	"github.com/dphist/dphist/internal/sealed"
	"github.com/dphist/dphist/internal/usage"
)

// MaxStoredCells is the most cells in a series that is kept in a file.
const MaxStoredCells = 1 << 24

// ErrStep marks, for errors.Is, a request for a step that cannot be given. It costs nothing.
var ErrStep = errors.New("no such step")

type stepError string

func (e stepError) Error() string        { return string(e) }
func (e stepError) Is(target error) bool { return target == ErrStep || target == usage.Err }

var stateFormat = sealed.Format{Name: "dphist stream state", Version: 2}

func (p *Plan) stateNotice() string {
	danger := "whoever reads this file can weaken the privacy of the whole series. "
	if p.totals != nil {
		danger = "this file holds true counts, and is as secret as the data. "
	}
	return "SECRET: " + danger + "Keep it readable by its owner alone. Never publish it, and never go back to an older copy."
}

type state struct {
	Notice   string           `json:"notice"`
	Manifest Manifest         `json:"series"`
	Extra    json.RawMessage  `json:"extra,omitempty"`
	Offset   string           `json:"secret"` // of fixed width, since others may see the file's size
	Progress progress         `json:"progress"`
	Decided  decision         `json:"decided,omitempty"`
	Strategy running.Strategy `json:"strategy,omitzero"`
	Carried  carried          `json:"carried,omitzero"`
	History  history          `json:"history"`
}

// Create begins a series in a new file, and charges the plan's ledger once the
// disk has room for it. The file holds a secret, and is its owner's alone.
// extra is any JSON that its [Counter] will need, or nil.
func (p *Plan) Create(path string, extra json.RawMessage) error {
	if p.cells > MaxStoredCells {
		return fmt.Errorf("the domain has %d cells, and the limit for a series in a file is 2^24", p.cells)
	}
	if err := memory.Check(p.StoredMemory()); err != nil { // no step could be taken
		return err
	}
	file, err := state{Notice: p.stateNotice(), Manifest: p.manifest, Extra: extra, Strategy: p.strategy}.with(p.begin()).file(path)
	if err == nil {
		_, err = p.bill().Pay(file)
	}
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s: %w, and a new series never replaces one", path, fs.ErrExist)
	}
	return err
}

// StoredMemory is [Plan.Memory] for a series in a file, whose arrays are held three more
// times: packed, as text, and in their envelope.
func (p *Plan) StoredMemory() int64 { return p.Memory() + (128+64*p.keptRows())*int64(p.cells) }

// with returns the state of a series that has come so far.
func (s state) with(series *Series) state {
	s.Offset, s.Progress, s.Decided = fmt.Sprintf("%+021d", series.offset), series.progress, series.decided
	s.Carried = series.carried
	return s
}

func (s state) file(path string) (payment.File, error) {
	text, err := stateFormat.Marshal(s)
	return payment.File{Path: path, Secret: true, Write: func(w io.Writer) error {
		_, err := w.Write(text)
		return err
	}}, err
}

func (s state) replace(path string) error {
	file, err := s.file(path)
	if err != nil {
		return err
	}
	file.Replace = true
	return file.Save()
}

// A File is the path of a series that [Plan.Create] began. Any number of
// processes and goroutines may use one at once: they take turns.
type File string

// A Counter calls use once, with the true counts of a snapshot of this series.
// It is also given what was passed to [Plan.Create].
type Counter func(m Manifest, extra json.RawMessage, use func(dphist.Data) error) error

// Step returns the output of a step, counted from 1. The next step takes its counts from
// count, and is on the disk before it is returned. An earlier one comes from the file, and
// count is not called. So a job that runs twice measures once.
func (f File) Step(ctx context.Context, step int, count Counter) (*Snapshot, error) {
	return f.StepFromRows(ctx, step, "", func(m Manifest, extra json.RawMessage, use func(pipeline.Source, []domain.SideCell) error) error {
		if m.ReadsPeople {
			return errors.New("this series bounds people as it reads their rows, so its steps take files or frames")
		}
		return count(m, extra, func(data dphist.Data) error { return use(&pipeline.Counted{Data: data}, nil) })
	})
}

// StepFromRows is [File.Step] for package job, which passes a reader with its side cells.
// The output records where, a filter that the reader applies to this step alone.
func (f File) StepFromRows(ctx context.Context, step int, where string,
	read func(m Manifest, extra json.RawMessage, use func(pipeline.Source, []domain.SideCell) error) error) (*Snapshot, error) {
	if step < 1 {
		return nil, stepError("give --step, the number of this step from 1, so that a job which runs twice measures once")
	}
	lock, err := f.lock()
	if err != nil {
		return nil, err
	}
	defer lock.Release()
	stored, s, err := load(lock.Path)
	if err != nil {
		return nil, err
	}
	if step <= s.Done {
		// Whoever stored this step may have died before the disk had it.
		if err := atomicfile.SyncName(lock.Path); err != nil {
			return nil, err
		}
		return stored.History.snapshot(ctx, s, step)
	}
	if err := s.checkEnd(); err != nil {
		return nil, err
	}
	if step > s.Done+1 {
		return nil, stepError(fmt.Sprintf("the next step of %s is %d, and not %d: steps come in order", f, s.Done+1, step))
	}
	if err := memory.Check(s.plan.StoredMemory()); err != nil {
		return nil, err
	}
	s.keep = func() error { return stored.with(s).replace(lock.Path) }
	var snapshot *Snapshot
	err = read(s.plan.Manifest(), stored.Extra, func(source pipeline.Source, side []domain.SideCell) (err error) {
		if snapshot != nil {
			return errors.New("a step takes one set of counts")
		}
		snapshot, err = s.next(ctx, source, side)
		return err
	})
	if err == nil && snapshot == nil {
		err = errors.New("the step was given no counts")
	}
	if err == nil {
		snapshot.Where = expr.Both(snapshot.Where, where)
		stored.History, err = stored.History.with(snapshot, where)
	}
	if err == nil {
		err = stored.with(s).replace(lock.Path)
	}
	if err != nil {
		return nil, err
	}
	return snapshot, nil
}

func (f File) lock() (*filelock.Lock, error) {
	lock, err := filelock.Acquire(string(f))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("the state %s: %w; `dphist stream start` makes one", f, fs.ErrNotExist)
	}
	return lock, err
}

// IsState reports whether the file begins as the state of a series does.
func (f File) IsState() bool { return stateFormat.Begins(string(f)) }

// SoFar returns the outputs of all steps so far as one release, whose first axis is step.
// It holds nothing but those outputs, so it costs nothing and may be published.
func (f File) SoFar(ctx context.Context) (*dphist.Release, error) {
	lock, err := f.lock()
	if err != nil {
		return nil, err
	}
	defer lock.Release()
	stored, s, err := load(lock.Path)
	switch {
	case err != nil:
		return nil, err
	case s.Done == 0:
		return nil, stepError(fmt.Sprintf("%s has no step yet: `dphist stream next` publishes one", f))
	case stored.History[0].Step > 1:
		return nil, stepError(fmt.Sprintf("%s keeps only the outputs from step %d on, so it cannot answer for all steps: "+
			"query the files that the steps wrote", f, stored.History[0].Step))
	}
	if err := memory.Check(32 * int64(s.Done) * int64(s.plan.cells)); err != nil {
		return nil, err
	}
	all := stack{output: output{Counts: make([]float64, 0, len(stored.History)*s.plan.cells)}}
	m := s.describe(0, false)
	m.Reading = map[string]string{}
	maps.Copy(m.Reading, stored.Manifest.Provenance.Reading)
	for _, o := range stored.History {
		all.add(o)
		if o.Where != "" {
			m.Reading[fmt.Sprintf("where, at step %d", o.Step)] = o.Where
		}
	}
	if err := atomicfile.SyncName(lock.Path); err != nil {
		return nil, err
	}
	return all.release(ctx, m)
}

func load(path string) (stored state, s *Series, err error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return stored, nil, err
	}
	if err = stateFormat.Unmarshal(text, &stored); err == nil {
		s, err = stored.resume()
	}
	if err != nil {
		return stored, nil, fmt.Errorf("%s is not the sound state of a series: %w", path, err)
	}
	return stored, s, nil
}

var errInconsistent = errors.New("it is damaged, for its parts do not agree")

func (s state) resume() (*Series, error) {
	m := s.Manifest
	method, err := ParseMethod(m.Method, m.Params)
	if err != nil {
		return nil, err
	}
	plan, err := newPlan(m.Domain, m.Budget, method, m.Options, &s.Strategy)
	if err != nil {
		return nil, err
	}
	offset, ok := new(big.Int).SetString(s.Offset, 10)
	series := &Series{plan: plan, draws: plan.draws, offset: offset, progress: s.Progress, carried: s.Carried, decided: s.Decided}
	if series.Bound > 0 {
		if series.draws, err = plan.divide(series.Bound); err != nil {
			return nil, err
		}
	}
	if series.Done > 0 {
		series.last = s.History.countsAt(len(s.History) - 1)
		ok = ok && len(series.last) == plan.cells
	}
	if !ok || !series.Filter.Fits(plan.cells) || plan.totals != nil && !running.Fits(plan.totals, series.Totals, series.Done, plan.cells) {
		return nil, errInconsistent
	}
	return series, nil
}
