package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dphist/dphist"
	"github.com/dphist/dphist/internal/keys"
	"github.com/dphist/dphist/internal/usage"
	"github.com/dphist/dphist/job"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// keyFlags holds the texts that were given to each flag that stands for a key.
type keyFlags map[string][]string

// declareKeys gives a command a flag for each key that has a help text.
func declareKeys(cmd *cobra.Command, all []keys.Key) keyFlags {
	given, set := keyFlags{}, cmd.Flags()
	set.SortFlags = false
	for _, key := range all {
		if key.Help == "" {
			continue
		}
		record := func(text string) error {
			given[key.Name] = append(given[key.Name], text)
			return nil
		}
		help := strings.NewReplacer("<", "`", ">", "`").Replace(key.Help)
		if key.IsSwitch() {
			set.BoolFunc(key.Name, help, record)
		} else {
			set.Func(key.Name, help, record)
		}
	}
	return given
}

// setOnce sets the keys of target. A second value for a key that takes one is an error,
// for it would silently replace the first.
func (f keyFlags) setOnce(target any) error {
	for _, key := range keys.Of(target) {
		switch texts := f[key.Name]; {
		case len(texts) > 1 && !key.IsList():
			return usage.Errorf("--%s may be given only once", key.Name)
		case len(texts) > 0:
			if err := key.Set(target, texts); err != nil {
				return usage.Mark(err)
			}
		}
	}
	return nil
}

// jobFlags fills in a job from a spec file and the flags.
type jobFlags struct {
	set   *pflag.FlagSet
	given keyFlags
	specs []string
}

// newJobFlags declares the flags of a kind of release, or of all kinds for "", but for some.
func newJobFlags(cmd *cobra.Command, kind job.Kind, without ...string) *jobFlags {
	taken := slices.DeleteFunc(slices.Clone(job.Keys()), func(key keys.Key) bool {
		return kind != "" && !key.IsFor(string(kind)) || slices.Contains(without, key.Name)
	})
	f := &jobFlags{set: cmd.Flags(), given: declareKeys(cmd, taken)}
	f.set.StringArrayVar(&f.specs, "spec", nil, "read the job from a YAML `FILE`; flags override it")
	return f
}

// job returns the job that the flags and these arguments describe.
func (f *jobFlags) job(c *console, inputs []string) (j *job.Job, err error) {
	switch {
	case len(f.specs) == 0:
		j = new(job.Job)
	case len(f.specs) > 1 || strings.TrimSpace(f.specs[0]) == "":
		return nil, usage.Errorf("--spec may be given only once, and must not be empty")
	default:
		if j, err = job.Load(f.specs[0]); err != nil {
			return nil, err
		}
	}
	if len(inputs) > 0 {
		j.Inputs = inputs
	}
	j.Progress = c.progress()
	return j, j.Override(f.given)
}

const axesHelp = `Axes are declared, and never taken from the data:
  --by age=0:100:5                       bins [a,b) from lo:hi:step; the step defaults to 1
  --by age=0:18:65:inf                   four or more numbers are the edges themselves
  --by day=2024-01-01:2025-01-01:month   dates by day, week, month, quarter or year
  --by sex=Female,Male                   categories; a last ... gathers all others
  --by 'age=0:100:5,(missing)'           one more bin, for rows with no value
  --by item=@items.txt                   categories from a file, one a line
  --by 'city=*'                          for release, with --delta: whichever categories pass a threshold`

func methodsHelp(methods []dphist.MethodInfo) string {
	help := "Methods, and their parameters for --param:"
	for _, m := range methods {
		help += fmt.Sprintf("\n  %-15s %s", m.Name, m.Help)
		for _, p := range m.Params {
			help += fmt.Sprintf("\n      %-11s %s (default: %s)", p.Name, p.Help, p.Default)
		}
	}
	return help
}
