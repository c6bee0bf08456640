package dpbeam

import (
	"cmp"
	"context"
	"slices"

	"github.com/dphist/dphist/budget"
	"github.com/dphist/dphist/internal/rows"
	"github.com/dphist/dphist/internal/rows/files"
	"github.com/dphist/dphist/internal/usage"
	"github.com/dphist/dphist/job"
	"github.com/dphist/dphist/threads"
)

// People are dealt into a group for each groupBytes of input, and at least minGroups.
const (
	groupBytes = 32 << 20
	minGroups  = 16
)

// pieceBytes takes a worker some seconds, beside which finding a piece's ends costs little.
const pieceBytes = 128 << 20

// A Task is a job that has been checked and planned, with its files listed. It makes
// marginal tables if the job has ways or tables, and otherwise a histogram.
type Task struct {
	// Groups is how many groups people are dealt into. A worker holds one in memory.
	Groups int
	// PieceBytes is about how much of a file one worker reads. Plain CSV is split between
	// rows, and Parquet between row groups. Other files are read whole.
	PieceBytes int64

	job     *job.Job
	planned *job.Task
	files   []version
	headers []rows.Header // of the files
}

// NewTask plans a job, whose inputs may be at s3:// and gs://. It refuses what is wrong, what a
// cluster cannot do, and what the job's ledger cannot afford. It reads the files' headers, and no row.
func NewTask(ctx context.Context, j *job.Job) (t *Task, err error) {
	if err := refuse(j); err != nil {
		return nil, err
	}
	t = &Task{job: new(*j), PieceBytes: pieceBytes}
	if t.planned, err = t.job.Prepare(ctx, kindOf(j)); err != nil {
		return nil, err
	}
	if _, err := t.planned.Afford(); err != nil {
		return nil, err
	}
	if err := t.listFiles(ctx); err != nil {
		return nil, err
	}
	return t, nil
}

func kindOf(j *job.Job) job.Kind {
	if j.Ways != 0 || len(j.Tables) != 0 {
		return job.Marginals
	}
	return job.Histogram
}

func refuse(j *job.Job) error {
	switch {
	case len(j.Inputs) == 0:
		return usage.Errorf("no input was given: name files or folders that every worker can read")
	case j.Frame != nil || slices.Contains(j.Inputs, "-"):
		return usage.Errorf("workers cannot read standard input or this process's memory: name files")
	case j.ReadsArray():
		return usage.Errorf("a .npy array is already counted, so a cluster has nothing to do; use the dphist command for that")
	}
	for _, path := range j.Files() {
		if usage.IsURL(path) && path != j.Ledger && !slices.Contains(j.Inputs, path) {
			return usage.Errorf("%s must be a file on this machine: labels and known totals are sent to the workers from here", path)
		}
	}
	return nil
}

// Charge returns what the release asks of a ledger.
func (t *Task) Charge() budget.Charge { return t.planned.Manifest().Charge() }

// headersAtOnce hides the time that a store takes to answer.
const headersAtOnce = 32

func (t *Task) listFiles(ctx context.Context) error {
	listed, err := files.List(t.job.Inputs, lister(ctx))
	if err != nil {
		return err
	}
	t.job.Listed = &listed // so that the release tells what was skipped
	n := len(listed.Parts)
	t.files, t.headers = make([]version, n), make([]rows.Header, n)
	faults := make([]error, n)
	err = threads.For(threads.Limit(ctx, headersAtOnce), n, 1, func(i, _ int) { faults[i] = t.readHeader(ctx, i, listed.Parts[i].Path) })
	if err := cmp.Or(err, cmp.Or(faults...)); err != nil {
		return err
	}
	var total int64
	for _, file := range t.files {
		total += file.Size
	}
	t.Groups = int(max(minGroups, total/groupBytes))
	return rows.CheckHeaders(t.headers)
}

func (t *Task) readHeader(ctx context.Context, i int, path string) (err error) {
	if t.files[i], err = currentVersion(ctx, path); err != nil {
		return err
	}
	return t.files[i].read(ctx, func(part files.Part) (err error) {
		t.headers[i], err = rows.ReadHeader(part, t.job.Options)
		return err
	})
}

func (t *Task) pieces() (all []piece) {
	for i, file := range t.files {
		n := t.headers[i].Pieces(t.PieceBytes)
		for index := range n {
			all = append(all, piece{int64(len(all)), file, index, n})
		}
	}
	return all
}
