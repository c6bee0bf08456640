package dpbeam

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"sync"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/options/jobopts"
)

// spark/worker has each worker sign its requests so.
var signature = regexp.MustCompile(`executor-(\d+)-worker-(\d+)`)

// A crash kills an executor and its worker, as the loss of their machine would.
type crash struct {
	*testing.T
	// due is asked of each request of a worker, once two executors have been seen at work.
	due func(*http.Request) bool

	mu        sync.Mutex
	executors map[string]bool
	happened  bool
}

// meddle lets the store carry out the fatal request, but the worker never hears of it.
func (c *crash) meddle(w http.ResponseWriter, r *http.Request, store http.Handler) {
	if ids := signature.FindStringSubmatch(r.UserAgent()); ids != nil && c.isNow(ids[1], r) {
		store.ServeHTTP(httptest.NewRecorder(), r)
		for _, id := range ids[1:] {
			if err := must(os.FindProcess(must(strconv.Atoi(id)))).Kill(); err != nil {
				c.Error(err)
			}
		}
		c.Logf("killed %s, at %s %s", ids[0], r.Method, filepath.Base(r.URL.Path))
		panic(http.ErrAbortHandler)
	}
	store.ServeHTTP(w, r)
}

func (c *crash) isNow(executor string, r *http.Request) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.executors[executor] = true
	now := !c.happened && len(c.executors) >= 2 && c.due(r)
	c.happened = c.happened || now
	return now
}

func TestAKilledWorkerLeavesOneReleaseAndOneCharge(t *testing.T) {
	if *jobopts.EnvironmentType != "PROCESS" {
		t.Skip("check-runner cluster runs this")
	}
	f, work, visits := newS3Folder(t), t.TempDir(), writeVisits(t, 3, 300_000, 20_000)
	buildCommands(t, work)
	inputs := f.copyIn("visits", visits)
	check(t, os.WriteFile(filepath.Join(work, "known.csv"), []byte("sex,count\nF,400000\nM,400000\n"), 0o600))
	environment := must(json.Marshal(map[string]any{
		"command": *jobopts.EnvironmentConfig,
		"env":     map[string]string{"AWS_ENDPOINT_URL": os.Getenv("AWS_ENDPOINT_URL")},
	}))
	run := func(t *testing.T, program string, args ...string) {
		cmd := exec.CommandContext(t.Context(), filepath.Join(work, program), args...)
		cmd.Dir = work
		out, err := cmd.CombinedOutput()
		if t.Logf("%s", out); err != nil {
			t.Fatal(err)
		}
	}
	for i, c := range []struct {
		name, command, spec, user string
		flags                     []string
		due                       func(*http.Request) bool
	}{
		{"while rows are read", "release", "by: ['sex=F,M']\nmean: [age=0:100]\nquantile: ['ward=0:50@0.5']", "",
			[]string{"--worker_binary", filepath.Join(work, "dphist-beam")},
			func(r *http.Request) bool { return r.Header.Get("Range") != "" }},
		{"when sums have been stored", "marginals", axes + "ways: 2\nuser: id\nmax-rows: 200\nknown: [known.csv]", "id",
			nil, // and so the launcher sends its own program
			func(r *http.Request) bool { return isUpload(r, ".counts") }},
	} {
		t.Run(c.name, func(t *testing.T) {
			spec, ledger, output := "epsilon: 1\ninsecure-seed: 7\n"+c.spec, newLedger(t, "5", c.user), fmt.Sprint(i, "/r.csv")
			check(t, os.WriteFile(filepath.Join(work, "alone.yaml"), []byte(spec), 0o600))
			check(t, os.WriteFile(filepath.Join(work, "job.yaml"), []byte(spec+"\nledger: "+ledger), 0o600))
			run(t, "dphist", c.command, "--spec", "alone.yaml", "-o", "want.csv", visits)

			fault := &crash{T: t, due: c.due, executors: map[string]bool{}}
			meddle(t, fault.meddle)
			run(t, "dphist-beam", append(c.flags, "--spec", "job.yaml", "--scratch", f.at("scratch"), "-o", f.at(output), "--piece-mib", "1",
				"--runner", "spark", "--endpoint", *jobopts.Endpoint,
				"--environment_type", "PROCESS", "--environment_config", string(environment), inputs)...)

			fault.mu.Lock()
			defer fault.mu.Unlock()
			if !fault.happened {
				t.Errorf("no worker was killed; these executors were at work: %v", fault.executors)
			}
			if outputs, left := f.names(fmt.Sprint(i)), f.names("scratch"); len(outputs) != 1 || charges(ledger) != 1 || len(left) > 0 {
				t.Errorf("got the outputs %q, %d charges, and %q in the scratch folder", outputs, charges(ledger), left)
			}
			if string(f.read(output)) != string(must(os.ReadFile(filepath.Join(work, "want.csv")))) {
				t.Error("the release is not that of one machine")
			}
		})
	}
}
