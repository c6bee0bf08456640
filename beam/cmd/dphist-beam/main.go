// Command dphist-beam makes the release that a spec file describes, and counts its
// rows on an Apache Beam runner.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"regexp"
	"runtime"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/runtime/harness"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/util/hooks"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/options/jobopts"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners"
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/runners/flink"
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/runners/prism"
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/runners/spark"

	dpbeam "github.com/dphist/dphist/beam"
	"github.com/dphist/dphist/budget"
	"github.com/dphist/dphist/internal/payment"
	"github.com/dphist/dphist/internal/usage"
	"github.com/dphist/dphist/job"
)

var (
	spec    = flag.String("spec", "", "the job, as a YAML `FILE`; with ways or table it makes marginal tables")
	output  = flag.String("o", "", "write the release to this .parquet, .csv or .npy `FILE`, which may be at s3:// or gs://")
	scratch = flag.String("scratch", "", "a `FOLDER` shared with the workers, on a disk or at s3:// or gs://, which briefly holds encrypted true counts")
	groups  = flag.Int("groups", 0, "deal people into `N` groups, each of which must fit a worker's memory (default: one for each 32 MiB of input)")
	piece   = flag.Int("piece-mib", 0, "split large files into pieces of about `N` MiB, one for each worker at a time (default: 128)")
	force   = flag.Bool("force", false, "replace an earlier output, even one that was paid for")
	verbose = flag.Bool("verbose", false, "show Beam's logs, which may give exact figures from the data")
)

const maxGroups, maxPieceMiB = 1 << 24, 1 << 24

func main() {
	flag.Usage = help
	flag.Parse()
	beam.Init() // in a worker, this does not return
	if !*verbose {
		slog.SetDefault(slog.New(slog.DiscardHandler))
		hooks.DisableHook(harness.DefaultRemoteLoggingHook)
		// Beam's S3 client would warn of each object that has no checksum. It reads only sums, which have their own.
		_ = os.Setenv("AWS_RESPONSE_CHECKSUM_VALIDATION", "when_required")
	}
	payment.Main(func(ctx context.Context) (status int) {
		err := run(ctx)
		if err == nil {
			return 0
		}
		note("%v", err)
		switch {
		case errors.Is(err, budget.ErrRefused):
			return 3
		case errors.Is(err, usage.Err):
			return 2
		}
		return 1
	})
}

func help() {
	fmt.Fprintln(os.Stderr, "Usage: dphist-beam --spec FILE --scratch FOLDER -o FILE [FLAG...] [INPUT...]\n\n"+
		"Inputs replace those of the spec: files, folders or patterns, on a disk or at s3:// or gs://.\n"+
		"The runner is Prism, in this process, unless --runner names flink, spark or portable, with\n"+
		"an --endpoint. The flags, Beam's own among them:")
	flag.PrintDefaults()
}

func note(format string, args ...any) { fmt.Fprintf(os.Stderr, "dphist-beam: "+format+"\n", args...) }

func run(ctx context.Context) error {
	runner := strings.ToLower(*runners.Runner)
	switch runner {
	case "":
		runner = "prism"
	case "prism", "flink", "spark", "portable":
	default:
		return usage.Errorf("--runner is %q; it must be prism, flink, spark or portable", *runners.Runner)
	}
	switch {
	case flag.Arg(0) == "stream":
		return usage.Errorf("streams do not run on a cluster; use `dphist stream`")
	case *spec == "" || *output == "" || *scratch == "":
		return usage.Errorf("--spec, --scratch and -o are all needed, before any inputs; see --help")
	case runner != "prism" && *jobopts.Endpoint == "":
		return usage.Errorf("--runner %s needs --endpoint HOST:PORT, which is Beam's job server", runner)
	case *jobopts.Async:
		return usage.Errorf("--async cannot be used: this process makes the release when the job has ended")
	case *groups < 0 || *groups > maxGroups:
		return usage.Errorf("--groups is %d; it must be from 1 to %d", *groups, maxGroups)
	case *piece < 0 || *piece > maxPieceMiB:
		return usage.Errorf("--piece-mib is %d; it must be from 1 to %d", *piece, maxPieceMiB)
	}
	if err := chooseWorkerBinary(); err != nil {
		return err
	}
	j, err := job.Load(*spec)
	if err != nil {
		return err
	}
	if flag.NArg() > 0 {
		j.Inputs = flag.Args()
	}
	j.Force = j.Force || *force
	task, err := dpbeam.NewTask(ctx, j)
	if err != nil {
		return err
	}
	if *groups > 0 {
		task.Groups = *groups
	}
	if *piece > 0 {
		task.PieceBytes = int64(*piece) << 20
	}
	launcher := dpbeam.Launcher{Scratch: *scratch, Run: func(ctx context.Context, p *beam.Pipeline) error {
		_, err := beam.Run(ctx, runner, p)
		return explain(ctx, err)
	}}
	warnings, err := launcher.Publish(ctx, task, *output)
	if err != nil {
		return err
	}
	note("wrote %s, spending %v", *output, task.Charge().Budget)
	if j.InsecureSeed != nil {
		warnings = append(warnings, "this output is not private: its noise came from insecure-seed")
	}
	for _, warning := range warnings {
		note("warning: %s", warning)
	}
	return nil
}

// chooseWorkerBinary has remote workers run this very program. Left to itself, Beam
// would look for its source, to build it again.
func chooseWorkerBinary() (err error) {
	inProcess := jobopts.IsLoopback() || *jobopts.Endpoint == "" && *jobopts.EnvironmentType == ""
	switch {
	case inProcess || *jobopts.WorkerBinary != "":
	case runtime.GOOS == "linux":
		*jobopts.WorkerBinary, err = os.Executable()
	default:
		err = usage.Errorf("remote workers need --worker_binary FILE: build this version of dphist-beam with GOOS=linux and their GOARCH")
	}
	return err
}

var workerFailure = regexp.MustCompile(`DoFn\[.*\] failed:\n(.+)`)

// explain takes the cause out of a runner's error, which also lists the plan that failed.
func explain(ctx context.Context, err error) error {
	if err == nil || *verbose {
		return err
	}
	if ctx.Err() != nil {
		return errors.New("interrupted, with nothing spent; a remote runner may still be running the job")
	}
	if cause := workerFailure.FindStringSubmatch(err.Error()); cause != nil {
		return errors.New("a worker failed: " + cause[1])
	}
	return err
}
