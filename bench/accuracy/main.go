// Command accuracy prints the figures of bench/README.md, from the public files under DPHIST_DATA.
//
//	go run ./bench/accuracy [-aside] [-trials N] [-v] sums|shapes|gaussian|hierarchy
//
// The inputs of -aside come from other files and attributes than the constants were tuned on.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"os"
	"regexp"
	"text/tabwriter"

	"github.com/dphist/dphist"
	"github.com/dphist/dphist/budget"
)

// A study prints one table of figures.
type study struct {
	out     io.Writer
	dir     string
	trials  int
	aside   bool
	verbose bool
	only    string
}

func main() {
	s := study{dir: os.Getenv("DPHIST_DATA")}
	flag.IntVar(&s.trials, "trials", 20, "releases for each case")
	flag.BoolVar(&s.aside, "aside", false, "use the inputs that were set aside")
	flag.BoolVar(&s.verbose, "v", false, "list each case")
	flag.StringVar(&s.only, "only", "", "take only the cases whose names match this pattern")
	flag.Parse()
	if err := s.run(os.Stdout, flag.Arg(0)); err != nil {
		fmt.Fprintln(os.Stderr, "accuracy:", err)
		os.Exit(1)
	}
}

func (s study) run(out io.Writer, name string) error {
	table, ok := map[string]func(study){
		"sums": study.sums, "shapes": study.shapes, "gaussian": study.gaussian, "hierarchy": study.hierarchy,
	}[name]
	if !ok || s.dir == "" {
		return errors.New("set DPHIST_DATA, and name one of sums, shapes, gaussian and hierarchy")
	}
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	s.out = w
	table(s)
	return w.Flush()
}

func (s study) skips(name string) bool { return !regexp.MustCompile(s.only).MatchString(name) }

func (s study) print(format string, values ...any) { must(fmt.Fprintf(s.out, format+"\n", values...)) }

// each visits one release of a table for each trial. Methods share their seeds, and tables do not.
func (s study) each(t table, b budget.Budget, m dphist.Method, w dphist.Workload, visit func(*dphist.Release)) {
	for trial := range uint64(s.trials) {
		seed := dphist.InsecureSeed(uint64(crc32.ChecksumIEEE([]byte(t.name)))<<20 + trial)
		visit(must(dphist.Publish(context.Background(), t.counts, b, m, dphist.Over(t.domain), dphist.For(w), seed)))
	}
}

// must returns v, and ends the program at an error.
func must[T any](v T, err error) T {
	if err != nil {
		fmt.Fprintln(os.Stderr, "accuracy:", err)
		os.Exit(1)
	}
	return v
}

// ratios sums up errors that are relative to some yardstick.
type ratios struct {
	logs, count, worst float64
	worstName          string
}

func (r *ratios) add(name string, ratio float64) {
	r.logs += math.Log(ratio)
	r.count++
	if ratio > r.worst {
		r.worst, r.worstName = ratio, name
	}
}

func (r *ratios) mean() float64 { return math.Exp(r.logs / r.count) }
