package dpbeam

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/dphist/dphist/budget"
	"github.com/dphist/dphist/job"
	"github.com/dphist/dphist/release"
)

// publishTo makes a release at out/r.csv, through scratch/, which it must leave empty.
func (f testFolder) publishTo(t *testing.T, j *job.Job, run func(context.Context, *beam.Pipeline) error) ([]string, error) {
	task, err := NewTask(t.Context(), j)
	if err != nil {
		return nil, err
	}
	task.PieceBytes = 10_000
	warnings, err := Launcher{run, f.at("scratch")}.Publish(t.Context(), task, f.at("out/r.csv"))
	if left := f.names("scratch"); len(left) > 0 {
		t.Errorf("the scratch folder still has %q", left)
	}
	return warnings, err
}

func charges(ledger string) int { return len(must(budget.Ledger(ledger).Read()).Entries) }

func TestReleaseFromAStoreIsThatOfOneMachine(t *testing.T) {
	disk, visits := t.TempDir(), writeVisits(t, 4, 2000, 300)
	var zipped bytes.Buffer
	zip := gzip.NewWriter(&zipped)
	must(zip.Write(must(os.ReadFile(filepath.Join(visits, "part-3.csv")))))
	check(t, zip.Close())
	for name, contents := range map[string][]byte{
		"site=a%20b/part-0.csv":              must(os.ReadFile(filepath.Join(visits, "part-0.csv"))),
		"site=c/very/deep/#1? ü+.csv":        must(os.ReadFile(filepath.Join(visits, "part-1.csv"))),
		"site=c/part-2.parquet":              must(os.ReadFile(filepath.Join(visits, "part-2.parquet"))),
		"site=c/part-3.csv.gz":               zipped.Bytes(),
		"_SUCCESS":                           nil,
		"_temporary/site=c/part-0-retry.csv": []byte("id,age,sex\n1,1,F\n"),
	} {
		check(t, os.MkdirAll(filepath.Dir(filepath.Join(disk, name)), 0o700))
		check(t, os.WriteFile(filepath.Join(disk, name), contents, 0o600))
	}
	eachStore(t, func(t *testing.T, f testFolder) {
		inputs := f.copyIn("visits", disk)
		for pattern, spec := range map[string]string{
			"":                  "by: ['site=a b,c', age=0:100:5]",
			"/":                 "user: id\nmax-rows: 1000\nways: 2",
			"/site=*/**/*.csv*": "by: ['sex=F,M']\nmean: [age=0:100]",
		} {
			spec += "\ninsecure-seed: 3\nforce: true"
			want, wantWarnings := published(t, parseJob(spec, disk+pattern), false)
			warnings, err := f.publishTo(t, parseJob(spec, inputs+pattern), onPrism)
			check(t, err)
			if got := string(f.read("out/r.csv")); got != want || strings.ReplaceAll(fmt.Sprint(warnings), inputs, disk) != fmt.Sprint(wantWarnings) {
				t.Errorf("%q: got %.300s%q\nwant %.300s%q", pattern, got, warnings, want, wantWarnings)
			}
		}
	})
}

func TestAnOutputInAStoreIsSentOnlyOnceItIsPaidFor(t *testing.T) {
	eachStore(t, func(t *testing.T, f testFolder) {
		j := parseJob("", f.copyIn("visits", writeVisits(t, 1, 100, 10)))
		j.Ledger = newLedger(t, "2", "")
		var uploads atomic.Int64
		meddle(t, func(w http.ResponseWriter, r *http.Request, store http.Handler) {
			if isUpload(r, "r.csv") && (uploads.Add(1) > 1 || charges(j.Ledger) != 1) {
				t.Error("the release was sent twice, or before its charge")
			}
			store.ServeHTTP(w, r)
		})
		must(f.publishTo(t, j, onPrism))
		first := f.read("out/r.csv")
		_, err := f.publishTo(t, j, func(context.Context, *beam.Pipeline) error { return errors.New("it ran") })
		if !errors.Is(err, job.ErrUsage) || charges(j.Ledger) != 1 || uploads.Load() != 1 || !bytes.Equal(f.read("out/r.csv"), first) || len(f.names("out")) != 1 {
			t.Errorf("a second run gave %v, and left %d charges and %q", err, charges(j.Ledger), f.names("out"))
		}
	})
}

func TestFaultsInAStoreLoseNothing(t *testing.T) {
	visits := writeVisits(t, 1, 1000, 10)
	deny := func(text string) func(testFolder) meddler {
		return func(testFolder) meddler {
			return func(w http.ResponseWriter, r *http.Request, store http.Handler) {
				if isUpload(r, text) {
					store = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) })
				}
				store.ServeHTTP(w, r)
			}
		}
	}
	// writeAt has somebody else write an object, just before the first upload that has some text.
	writeAt := func(text, name string) func(testFolder) meddler {
		return func(f testFolder) meddler {
			var done atomic.Bool
			return func(w http.ResponseWriter, r *http.Request, store http.Handler) {
				if isUpload(r, text) && !done.Swap(true) {
					f.write(name, []byte("theirs"))
				}
				store.ServeHTTP(w, r)
			}
		}
	}
	for _, c := range []struct {
		name             string
		meddler          func(testFolder) meddler
		says             string
		charges, outputs int
	}{
		{"the output's folder is closed", deny("out/"), "cannot write", 0, 0},
		{"the scratch folder is closed", deny("scratch/"), "the scratch folder", 0, 0},
		{"a worker cannot write", deny(".counts"), "cannot write", 0, 0},
		{"an input changes", writeAt(markerName, "visits/part-0.csv"), "has changed", 0, 0},
		{"the output appears during the job", writeAt(".counts", "out/r.csv"), "exists", 0, 1},
		{"the output appears after the charge", writeAt("r.csv", "out/r.csv"), "is kept whole in", 1, 1},
		{"the store fails after the charge", deny("r.csv"), "is kept whole in", 1, 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			eachStore(t, func(t *testing.T, f testFolder) {
				j := parseJob("", f.copyIn("visits", visits))
				j.Ledger = newLedger(t, "2", "")
				meddle(t, c.meddler(f))
				_, err := f.publishTo(t, j, onPrism)
				kept := must(filepath.Glob(j.Ledger + "*.parquet"))
				if !strings.Contains(fmt.Sprint(err), c.says) || charges(j.Ledger) != c.charges || len(kept) != c.charges || len(f.names("out")) != c.outputs {
					t.Fatalf("got %v, with %d charges, %q and %q", err, charges(j.Ledger), kept, f.names("out"))
				}
				if c.charges > 0 && !must(release.Describe(kept[0])).Charged || c.outputs > 0 && string(f.read("out/r.csv")) != "theirs" {
					t.Error("a release was lost")
				}
			})
		})
	}
}

func TestAnAnswerThatBreaksOffIsFetchedAgain(t *testing.T) {
	f, visits := newS3Folder(t), writeVisits(t, 3, 2000, 300)
	j := parseJob("insecure-seed: 3", f.copyIn("visits", visits))
	var broken atomic.Int64
	meddle(t, func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		if r.Header.Get("Range") == "" || broken.Add(1) >= rangeAttempts {
			store.ServeHTTP(w, r)
			return
		}
		whole := httptest.NewRecorder()
		store.ServeHTTP(whole, r)
		w.Header().Set("Content-Length", fmt.Sprint(whole.Body.Len()))
		w.WriteHeader(whole.Code)
		_, _ = io.CopyN(w, whole.Body, 1000)
	})
	must(f.publishTo(t, j, onPrism))
	if want, _ := published(t, parseJob("insecure-seed: 3", visits), false); string(f.read("out/r.csv")) != want {
		t.Error("the release is not that of one machine")
	}
}

func TestAnUnfinishedWriteLeavesNoObject(t *testing.T) {
	eachStore(t, func(t *testing.T, f testFolder) {
		p, errHalf := must(locate(f.at("out/r.csv"))), errors.New("half")
		for _, save := range []func(context.Context, func(io.Writer) error) error{p.create, p.replace} {
			err := save(t.Context(), func(w io.Writer) error {
				must(w.Write([]byte("a start")))
				return errHalf
			})
			if !errors.Is(err, errHalf) || len(f.names("out")) > 0 {
				t.Errorf("got %v and %q", err, f.names("out"))
			}
		}
	})
}

// Past 5 MiB, S3's uploader sends an object in several requests.
func TestALargeObjectIsNotReplacedEither(t *testing.T) {
	f, large := newS3Folder(t), bytes.Repeat([]byte("0123456789"), 600_000)
	p := must(locate(f.at("large")))
	write := func(w io.Writer) error {
		_, err := w.Write(large)
		return err
	}
	check(t, p.create(t.Context(), write))
	large = large[1:]
	if err := p.create(t.Context(), write); err == nil || len(f.read("large")) != 6_000_000 {
		t.Errorf("a second write gave %v", err)
	}
}

func TestScratchHidesItsSumsAndTakesNoneOnceRemoved(t *testing.T) {
	eachStore(t, func(t *testing.T, f testFolder) {
		s, key, err := newScratch(t.Context(), f.at("scratch/"))
		check(t, err)
		sum := []byte("the true counts")
		check(t, s.put(t.Context(), 0, sum))
		stored := must(s.folder().get(t.Context(), slotName(0)))
		if bytes.Contains(stored, sum) || !bytes.Equal(must(s.get(t.Context(), 0, key)), sum) {
			t.Errorf("it stored %q", stored)
		}
		check(t, s.folder().remove(t.Context()))
		if err := s.put(t.Context(), 1, sum); err == nil || len(f.names("scratch")) > 0 {
			t.Errorf("a late worker got %v, and left %q", err, f.names("scratch"))
		}
	})
}

func TestObjectReaderGivesAnyRangeInFewRequests(t *testing.T) {
	object, random := make([]byte, 40<<20), rand.New(rand.NewPCG(5, 6))
	must(rand.NewChaCha8([32]byte{}).Read(object))
	var requests, fetched int
	r := &objectReader{size: int64(len(object)), fetch: func(b []byte, offset int64) error {
		requests, fetched = requests+1, fetched+copy(b, object[offset:][:len(b)])
		return nil
	}}
	read := func(offset, n int) {
		got, want := make([]byte, n), object[offset:min(offset+n, len(object))]
		n, err := r.ReadAt(got, int64(offset))
		if !slices.Equal(got[:n], want) || errors.Is(err, io.EOF) != (len(want) < len(got)) {
			t.Fatalf("%d bytes at %d: got %d and %v", len(got), offset, n, err)
		}
	}
	const columns, page = 4, 10_000
	for at := 0; at < len(object)/columns; at += page {
		for c := range columns {
			read(c*len(object)/columns+at, page)
		}
	}
	if requests > 8*columns || fetched > 2*len(object) {
		t.Errorf("%d requests fetched %d bytes", requests, fetched)
	}
	for range 200 {
		read(random.IntN(len(object)), random.IntN(1<<20))
	}
}
