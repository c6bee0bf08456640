package job

import (
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/dphist/dphist/internal/keys"
	"github.com/dphist/dphist/internal/result"
	"github.com/dphist/dphist/internal/rows"
)

// provenance records how the job reads its rows. Its time is from before any is read,
// since how long that takes depends on them.
func (j *Job) provenance(began time.Time) result.Provenance {
	precision := time.Second
	if j.InsecureSeed != nil {
		precision = 24 * time.Hour // so that a seed repeats the whole file
	}
	p := result.Provenance{Created: began.UTC().Truncate(precision), Version: Version(), Charged: j.Ledger != ""}
	if j.ReadsArray() {
		return p
	}
	p.Where, p.CountColumn = j.Where, j.Count
	for _, key := range keys.Of(&j.Options) {
		if key.IsSet(&j.Options) && !slices.Contains([]string{"where", "count", "user"}, key.Name) {
			if p.Reading == nil {
				p.Reading = map[string]string{}
			}
			p.Reading[key.Name] = key.Text(&j.Options)
		}
	}
	if j.Frame == nil {
		p.Skipped = rows.Skipped(j.Inputs, j.Options)
	}
	return p
}

// Version returns the version of this module that the program was built from.
func Version() string { return version() }

var version = sync.OnceValue(func() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range append(info.Deps, &info.Main) {
			if module.Path == "github.com/dphist/dphist" && module.Version != "" && module.Version != "(devel)" {
				return module.Version
			}
		}
	}
	return "v0.2.0-dev"
})
