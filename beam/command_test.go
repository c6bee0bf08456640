package dpbeam

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/dphist/dphist/release"
)

// buildCommands puts dphist and dphist-beam in a folder. With no stamp from git, both record the same version in a release.
func buildCommands(t *testing.T, work string) {
	for _, build := range [][]string{{"-C", "..", "-buildvcs=false", "-o", work, "./cmd/dphist"}, {"-o", work, "./cmd/dphist-beam"}} {
		if out, err := exec.Command("go", append([]string{"build"}, build...)...).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
}

func TestCommand(t *testing.T) {
	work, visits := t.TempDir(), writeVisits(t, 4, 2000, 300)
	buildCommands(t, work)
	run := func(spec, program string, args ...string) (status int, said string) {
		check(t, os.WriteFile(filepath.Join(work, "job.yaml"), []byte("inputs: ['"+visits+"']\n"+spec), 0o600))
		if program == "dphist-beam" {
			args = slices.Concat(serverFlags(), []string{"--scratch", t.TempDir(), "--spec", "job.yaml"}, args)
		}
		cmd := exec.Command(filepath.Join(work, program), args...)
		cmd.Dir = work
		out, err := cmd.CombinedOutput()
		if _, exited := errors.AsType[*exec.ExitError](err); !exited {
			check(t, err)
		}
		return cmd.ProcessState.ExitCode(), string(out)
	}
	check(t, os.WriteFile(filepath.Join(work, "sexes.txt"), []byte("F\nM\n"), 0o600))

	t.Run("writes the file that dphist does", func(t *testing.T) {
		for _, c := range []struct{ command, spec, extension string }{
			{"release", "by: [age=0:100:5, sex=@sexes.txt]\nepsilon: 1", ".parquet"},
			{"release", axes + "rho: 0.5\ninteger: true\nuser: id\nmax-rows: 100", ".csv"},
			{"marginals", axes + "epsilon: 1\nways: 2\nuser: id\nmax-rows: 200\ncount: n", ".parquet"},
			{"marginals", axes + "epsilon: 1\nways: 1", ".csv"},
			{"release", "by: [sex=*]\nepsilon: 1\ndelta: 1e-6\nmean: [age=0:100]", ".csv"},
			{"release", "by: [n=0:4:4]\nepsilon: 1\nuser: id", ".csv"},
			{"release", largeAxes + "epsilon: 1\nmethod: laplace", ".npy"},
			// About half the people are over this bound, and the one cell is the total.
			{"release", "by: [n=0:4:4]\nepsilon: 1\nuser: id\nmax-rows: 26", ".csv"},
		} {
			spec := "insecure-seed: 5\n" + c.spec
			status, alone := run(spec, "dphist", c.command, "--spec", "job.yaml", "-o", "want"+c.extension)
			beamStatus, said := run(spec, "dphist-beam", "-o", "got"+c.extension)
			if status != 0 || beamStatus != 0 {
				t.Fatalf("%q failed: %s%s", spec, alone, said)
			}
			if !bytes.Equal(must(os.ReadFile(filepath.Join(work, "got"+c.extension))), must(os.ReadFile(filepath.Join(work, "want"+c.extension)))) {
				t.Errorf("%q: the files differ", spec)
			}
			if c.command == "marginals" && c.extension == ".parquet" && must(release.Describe(filepath.Join(work, "got.parquet"))).Classes == 0 {
				t.Errorf("%q: no mixture was fitted", spec)
			}
			for line := range strings.Lines(said) {
				if !strings.HasPrefix(line, "dphist-beam: wrote ") && !strings.HasPrefix(line, "dphist-beam: warning: ") {
					t.Errorf("%q: it logged %q", spec, line)
				}
			}
		}
	})

	t.Run("reads and writes in a store", func(t *testing.T) {
		const spec = axes + "epsilon: 1\ninsecure-seed: 5"
		run(spec, "dphist", "release", "--spec", "job.yaml", "-o", "want.parquet")
		eachStore(t, func(t *testing.T, f testFolder) {
			status, said := run(spec, "dphist-beam", "--scratch", f.at("scratch"), "-o", f.at("r.parquet"), f.copyIn("visits", visits)+"/part-*")
			if status != 0 || strings.Count(said, "\n") != strings.Count(said, "dphist-beam: ") {
				t.Fatalf("got %d and %q", status, said)
			}
			if !bytes.Equal(f.read("r.parquet"), must(os.ReadFile(filepath.Join(work, "want.parquet")))) {
				t.Error("the files differ")
			}
		})
	})

	t.Run("refuses", func(t *testing.T) {
		const plain = axes + "epsilon: 1\n"
		for _, c := range []struct {
			spec, args string
			status     int
			says       string
		}{
			{plain, "stream start", 2, "streams do not run"},
			{plain, "counts.npy", 2, "already counted"},
			{plain, "-", 2, "standard input"},
			{plain, "store://bucket/part", 2, "s3://BUCKET/KEY"},
			{plain + "ledger: s3://bucket/ledger", "", 2, "a file system that can lock"},
			{plain + "known: [gs://bucket/totals.csv]", "", 2, "must be a file on this machine"},
			{plain, "--async", 2, "--async"},
			{plain, "--runner spark --endpoint=", 2, "needs --endpoint"},
			{plain, "--runner other", 2, "must be prism"},
			{plain, "-o refused.txt", 2, "refused.txt"},
			{plain, "-o " + filepath.Join(visits, "part-0.csv"), 2, "is an input, and would be lost"},
			{plain + "ways: 2", "-o refused.npy", 2, ".npy"},
			{plain + "ledger: '" + newLedger(t, "0.5", "") + "'", "", 3, "0.5"},
			{"by: [agee=0:5]\nepsilon: 1", "", 1, "dphist-beam: a worker failed: " + visits},
		} {
			status, said := run(c.spec, "dphist-beam", append([]string{"-o", "refused.csv"}, strings.Fields(c.args)...)...)
			if status != c.status || !strings.Contains(said, c.says) {
				t.Errorf("%q %s: got %d and %q, want %d and %q", c.spec, c.args, status, said, c.status, c.says)
			}
		}
		if left := must(filepath.Glob(filepath.Join(work, "refused*"))); len(left) > 0 {
			t.Errorf("refusals left %v", left)
		}
	})
}
