package dpbeam

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/prism"
	"github.com/parquet-go/parquet-go"

	"github.com/dphist/dphist/internal/bound"
	"github.com/dphist/dphist/internal/count"
	"github.com/dphist/dphist/internal/pipeline"
	"github.com/dphist/dphist/job"
)

func TestMain(m *testing.M) {
	beam.Init()
	slog.SetDefault(slog.New(slog.DiscardHandler))
	os.Exit(m.Run())
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func onPrism(ctx context.Context, p *beam.Pipeline) error {
	_, err := prism.Execute(ctx, p)
	return err
}

type visit struct {
	ID   int64  `parquet:"id"`
	Age  int64  `parquet:"age"`
	Sex  string `parquet:"sex"`
	Ward int64  `parquet:"ward"`
	N    int64  `parquet:"n"`
}

// writeVisits fills a folder with parts, every third of them Parquet. Each person
// is in many parts, and some rows fit no bin or have no id.
func writeVisits(t testing.TB, parts, rowsEach, people int) string {
	folder, random := t.TempDir(), rand.New(rand.NewPCG(1, 2))
	for part := range parts {
		visits, text := make([]visit, rowsEach), []byte("id,age,sex,ward,n\n")
		for i := range visits {
			v := visit{random.Int64N(int64(people)), random.Int64N(105), []string{"F", "M", "F", "M", "F", "M", ""}[random.IntN(7)], random.Int64N(50), random.Int64N(4)}
			visits[i], text = v, fmt.Appendf(text, "%d,%d,%s,%d,%d\n", v.ID, v.Age, v.Sex, v.Ward, v.N)
		}
		name := filepath.Join(folder, fmt.Sprint("part-", part))
		if part%3 == 2 {
			check(t, parquet.WriteFile(name+".parquet", visits, parquet.MaxRowsPerRowGroup(int64(rowsEach/4+1))))
		} else {
			check(t, os.WriteFile(name+".csv", append(text, ",1,F,1,1\n"...), 0o600))
		}
	}
	return folder
}

const (
	axes      = "by: [age=0:100:5, 'sex=F,M', ward=0:50]\n"
	largeAxes = "by: [age=0:100, 'sex=F,M', ward=0:30000]\n"
)

func parseJob(spec string, inputs ...string) *job.Job {
	if !strings.Contains(spec, "by:") {
		spec = axes + spec
	}
	if !strings.Contains(spec, "epsilon:") {
		spec = "epsilon: 1\n" + spec
	}
	j := must(job.Parse([]byte(spec)))
	j.Inputs = inputs
	return j
}

// A shuffle stands for a runner's, where a test calls the DoFns itself.
type shuffle struct {
	values map[int][][]byte
	bytes  int
}

func (s *shuffle) emit(key int, value []byte) {
	if s.values == nil {
		s.values = map[int][][]byte{}
	}
	s.values[key] = append(s.values[key], value)
	s.bytes += len(binary.AppendUvarint(nil, uint64(key))) + len(binary.AppendUvarint(nil, uint64(len(value)))) + len(value)
}

func (s *shuffle) iterate(key int) func(*[]byte) bool {
	left := s.values[key]
	return func(value *[]byte) bool {
		if len(left) == 0 {
			return false
		}
		*value, left = left[0], left[1:]
		return true
	}
}

// byHand does the steps of a job's one pass with no runner.
type byHand struct {
	testing.TB
	*Task
	pass  pipeline.Pass
	order []byte
}

func newByHand(t testing.TB, j *job.Job) byHand {
	task := must(NewTask(t.Context(), j))
	o := must(Launcher{Scratch: "unused"}.newCluster(task)).order
	o.Pass.Limits = j.Limits
	return byHand{t, task, o.Pass, must(json.Marshal(o))}
}

func (h byHand) sampleParts() (samples shuffle) {
	f := &sampleFn{Order: h.order}
	for _, p := range h.pieces() {
		check(h, f.ProcessElement(h.Context(), p, samples.emit))
	}
	return samples
}

func (h byHand) boundGroups(samples shuffle) (sums shuffle) {
	f := &boundFn{Order: h.order}
	check(h, f.StartBundle(h.Context(), nil))
	for group := range samples.values {
		check(h, f.ProcessElement(h.Context(), group, samples.iterate(group), nil))
	}
	check(h, f.FinishBundle(h.Context(), sums.emit))
	return sums
}

// binParts gives each part a bundle of its own, which shuffles the most.
func (h byHand) binParts() (sums shuffle) {
	f := &binFn{Order: h.order}
	for _, p := range h.pieces() {
		check(h, f.StartBundle(h.Context(), nil))
		check(h, f.ProcessElement(h.Context(), p, nil))
		check(h, f.FinishBundle(h.Context(), sums.emit))
	}
	return sums
}

// total merges sums, on a plan of its own.
func (h byHand) total(sums shuffle) (count.Accumulator, bound.Loss) {
	var w worker
	check(h, w.prepare(h.Context(), h.order))
	total := w.newSum()
	for _, values := range sums.values {
		for _, data := range values {
			check(h, total.merge(data))
		}
	}
	return total.rows, total.loss
}

// counts returns the cells of a histogram, and then its side cells.
func (h byHand) counts(sums shuffle) []int64 {
	total, _ := h.total(sums)
	dense := total.(*count.Dense)
	counts := dense.Counts()
	for _, cell := range dense.Side() {
		counts = append(counts, cell.Count)
	}
	return counts
}

// published returns a job's release as CSV and its warnings, from a cluster or else this machine.
func published(t testing.TB, j *job.Job, onCluster bool) (text string, warnings []string) {
	path := filepath.Join(t.TempDir(), "r.csv")
	if onCluster {
		task := must(NewTask(t.Context(), j))
		task.PieceBytes = 10_000 // so that most files are split
		warnings = must(Launcher{onPrism, t.TempDir()}.Publish(t.Context(), task, path))
	} else {
		r := must(must(j.Prepare(t.Context(), kindOf(j))).Publish(t.Context(), job.Delivery{File: path}))
		warnings = job.Warnings(r.Describe())
	}
	return string(must(os.ReadFile(path))), warnings
}
