package dpbeam

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/dphist/dphist/budget"
	"github.com/dphist/dphist/internal/pipeline"
	"github.com/dphist/dphist/job"
)

const overTheBound = "user: id\nmax-rows: 5\n"

func TestWorkRepeatsExactly(t *testing.T) {
	folder := writeVisits(t, 6, 2000, 300)
	for _, spec := range []string{overTheBound, overTheBound + "count: n", overTheBound + "max-cells: 3"} {
		h := newByHand(t, parseJob(spec, folder))
		first := h.counts(h.boundGroups(h.sampleParts()))

		twice := h.sampleParts()
		for group, again := range h.sampleParts().values {
			all := append(twice.values[group], again[1:]...)
			rand.Shuffle(len(all), func(a, b int) { all[a], all[b] = all[b], all[a] })
			twice.values[group] = all
		}
		if !slices.Equal(first, h.counts(h.boundGroups(twice))) {
			t.Errorf("%q: samples that came twice and out of order changed the counts", spec)
		}
		other := newByHand(t, parseJob(spec, folder))
		if slices.Equal(first, other.counts(other.boundGroups(other.sampleParts()))) {
			t.Errorf("%q: two releases drew the same sample", spec)
		}
	}
}

// A hash that differed between machines would put a person in two groups, and so over the bound.
func TestAnotherProcessDrawsTheSameSamples(t *testing.T) {
	rows := []string{"0,1", "1,2", "2,3", "3,1"}
	h := newByHand(t, parseJob("by: [x=0:4]\ninsecure-seed: 1\n"+overTheBound, writeParts(t, 500, rows, rows, rows)))
	samples := h.sampleParts()
	if path := os.Getenv("DPHIST_TEST_SAMPLES"); path != "" {
		check(t, os.WriteFile(path, must(json.Marshal(samples.values)), 0o600))
		return
	}
	want, path := h.counts(h.boundGroups(samples)), filepath.Join(t.TempDir(), "samples")
	other := exec.Command(must(os.Executable()), "-test.run", t.Name())
	other.Env = append(os.Environ(), "DPHIST_TEST_SAMPLES="+path, "DPHIST_BACKEND=generic")
	check(t, other.Run())
	var theirs map[int][][]byte
	check(t, json.Unmarshal(must(os.ReadFile(path)), &theirs))
	for group, ours := range samples.values {
		ours[0] = theirs[group][0]
	}
	if got := h.counts(h.boundGroups(samples)); !slices.Equal(got, want) {
		t.Errorf("with one part sampled elsewhere, got %v, want %v", got, want)
	}
}

func TestRowsThatARunnerRepeatsOrLosesAreRefused(t *testing.T) {
	folder := writeVisits(t, 3, 100, 30)
	task := must(NewTask(t.Context(), parseJob("", folder)))
	_, newAccumulator, err := task.planned.Share(t.Context(), pipeline.Pass{})
	check(t, err)
	all := task.pieces()
	for says, pieces := range map[string][]piece{"twice": {all[0], all[1], all[2], all[1]}, "lost": {all[0], all[2]}} {
		c := must(Launcher{onPrism, t.TempDir()}.newCluster(task))
		c.pieces = pieces
		if _, _, err := c.Accumulate(t.Context(), pipeline.Pass{}, newAccumulator); !strings.Contains(fmt.Sprint(err), says) {
			t.Errorf("got %v, want %q", err, says)
		}
	}

	h, total := newByHand(t, parseJob(overTheBound, folder)), newSum(nil)
	for _, repeated := range []bool{false, true} {
		check(t, total.merge(h.boundGroups(h.sampleParts()).values[0][0]))
		if err := total.check(0); (err != nil) != repeated {
			t.Errorf("groups of people, repeated: %v, gave %v", repeated, err)
		}
	}
}

func TestAWorkerWithAnotherPlanDoesNothing(t *testing.T) {
	o := must(Launcher{Scratch: "unused"}.newCluster(must(NewTask(t.Context(), parseJob("", writeVisits(t, 1, 10, 10)))))).order
	o.Plan++
	if err := new(worker).prepare(t.Context(), must(json.Marshal(o))); !strings.Contains(fmt.Sprint(err), "the same build") {
		t.Errorf("got %v", err)
	}
}

func TestAFailedBundleLeavesNothingInTheNext(t *testing.T) {
	folder := writeVisits(t, 2, 2000, 300)
	for _, spec := range []string{"", "ways: 2", "by: [ward=*]\ndelta: 1e-6"} {
		h := newByHand(t, parseJob(spec, folder))
		f := &binFn{Order: h.order}
		check(t, f.StartBundle(t.Context(), nil))
		changed := h.pieces()[0]
		changed.File.Size++
		if err := f.ProcessElement(t.Context(), changed, nil); err == nil || !strings.Contains(err.Error(), "has changed") {
			t.Fatalf("a changed part gave %v", err)
		}
		var retried shuffle
		check(t, f.StartBundle(t.Context(), nil))
		for _, p := range h.pieces() {
			check(t, f.ProcessElement(t.Context(), p, nil))
		}
		check(t, f.FinishBundle(t.Context(), retried.emit))
		got, _ := h.total(retried)
		want, _ := h.total(h.binParts())
		if !slices.Equal(must(got.MarshalBinary()), must(want.MarshalBinary())) {
			t.Errorf("%q: the retry has other counts", spec)
		}
	}
}

// Prism retries nothing, so these runners fail and repeat whole pipelines around it. The bound
// is chosen, so a release takes two.
func TestOneChargeAndOneOutputWhateverTheRunnerDoes(t *testing.T) {
	folder, scratch := writeVisits(t, 3, 2000, 300), t.TempDir()
	stored := func() []string { return must(filepath.Glob(filepath.Join(scratch, "*", "*"))) }
	failing := func(ctx context.Context, p *beam.Pipeline) error {
		part := filepath.Join(folder, "part-1.csv")
		check(t, os.Rename(part, part+".away"))
		defer func() { check(t, os.Rename(part+".away", part)) }()
		return onPrism(ctx, p)
	}
	losingASum := func(ctx context.Context, p *beam.Pipeline) error {
		check(t, onPrism(ctx, p))
		for _, path := range append(stored(), filepath.Dir(stored()[0])) {
			if mode := must(os.Stat(path)).Mode(); mode&0o077 != 0 {
				t.Errorf("%s has the mode %v", path, mode)
			}
		}
		return os.Remove(stored()[0])
	}
	var want []byte
	for _, c := range []struct {
		name    string
		run     func(context.Context, *beam.Pipeline) error
		failure string
	}{
		{"no fault", onPrism, ""},
		{"a bundle fails", failing, "part-1.csv"},
		{"cancelled without an error", losingASum, "did not finish"},
		{"fails when all is stored", func(ctx context.Context, p *beam.Pipeline) error {
			return errors.Join(onPrism(ctx, p), errors.New("lost the job server"))
		}, "lost the job server"},
		{"retried", func(ctx context.Context, p *beam.Pipeline) error {
			if failing(ctx, p) == nil {
				t.Error("the first attempt did not fail")
			}
			return errors.Join(losingASum(ctx, p), onPrism(ctx, p), onPrism(ctx, p))
		}, ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			out, j := t.TempDir(), parseJob("user: id\nby: [age=0:100, ward=0:1000]\nmethod: laplace\ninsecure-seed: 7", folder)
			j.Ledger = newLedger(t, "2", "id")
			_, err := Launcher{c.run, scratch}.Publish(t.Context(), must(NewTask(t.Context(), j)), filepath.Join(out, "r.csv"))
			if left := must(os.ReadDir(scratch)); len(left) > 0 {
				t.Errorf("true counts were left in %v", left)
			}
			outputs := must(os.ReadDir(out))
			if c.failure != "" {
				if err == nil || !strings.Contains(err.Error(), c.failure) || len(outputs) > 0 || !affords(j, "2") {
					t.Fatalf("got %v and the outputs %v; want a failure, no output and no charge", err, outputs)
				}
				return
			}
			check(t, err)
			if len(outputs) != 1 || !affords(j, "1") || affords(j, "1.001") {
				t.Fatalf("got the outputs %v; want one, and one charge", outputs)
			}
			if got := must(os.ReadFile(filepath.Join(out, "r.csv"))); want == nil {
				want = got
			} else if !slices.Equal(got, want) {
				t.Error("the release differs from that of a run with no fault")
			}
		})
	}
}

func TestALedgerSpentDuringTheJobKeepsTheReleaseBack(t *testing.T) {
	out, j := t.TempDir(), parseJob("", writeVisits(t, 1, 100, 10))
	j.Ledger = newLedger(t, "1", "")
	task := must(NewTask(t.Context(), j))
	spending := func(ctx context.Context, p *beam.Pipeline) error {
		must(j.Release(ctx))
		return onPrism(ctx, p)
	}
	_, err := Launcher{spending, t.TempDir()}.Publish(t.Context(), task, filepath.Join(out, "r.parquet"))
	if outputs := must(os.ReadDir(out)); !errors.Is(err, budget.ErrRefused) || len(outputs) > 0 {
		t.Errorf("got %v and the outputs %v", err, outputs)
	}
	if _, err := NewTask(t.Context(), j); !errors.Is(err, budget.ErrRefused) {
		t.Errorf("a new task gave %v", err)
	}
}

func newLedger(t *testing.T, epsilon, user string) string {
	path := filepath.Join(t.TempDir(), "ledger")
	check(t, budget.Ledger(path).Init(must(budget.Parse(epsilon, "", "")), user))
	return path
}

func affords(j *job.Job, epsilon string) bool {
	_, err := budget.Ledger(j.Ledger).Check(budget.Charge{Budget: must(budget.Parse(epsilon, "", "")), User: j.User})
	return err == nil
}
