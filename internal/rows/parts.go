package rows

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dphist/dphist/internal/rows/files"
	"github.com/dphist/dphist/internal/usage"
)

func (o Options) list(paths []string) (files.Listing, error) {
	if o.Listed != nil {
		return *o.Listed, nil
	}
	return files.List(paths, nil)
}

// Parts returns the files that [Scan] would read.
func Parts(paths []string) (names []string, err error) {
	listed, err := files.List(paths, nil)
	for _, p := range listed.Parts {
		names = append(names, p.Path)
	}
	return names, err
}

// A Header is what the start or the footer of a part tells, to those who share out parts.
type Header struct {
	Part       files.Part
	mostPieces int
	isRelease  bool
}

// ReadHeader reads no row.
func ReadHeader(part files.Part, opt Options) (Header, error) {
	h := Header{Part: part}
	p, err := newPlan(nil, opt)
	if err != nil {
		return h, err
	}
	err = (&scan{plan: p}).withTable(part, func(t fileTable) error {
		h.mostPieces, h.isRelease = t.MostPieces(), t.IsRelease()
		return nil
	})
	if err != nil {
		return h, fmt.Errorf("%s: %w", part.Name(), err)
	}
	return h, nil
}

// Pieces returns how many to cut the part into, for each to have about size bytes if its format allows.
func (h Header) Pieces(size int64) int { return max(1, min(h.mostPieces, int((h.Part.Size-1)/size+1))) }

// CheckHeaders refuses parts that are to be scanned one by one, if a scan of them all would.
func CheckHeaders(headers []Header) error {
	var m mixture
	for _, h := range headers {
		if err := m.add(h.Part.Name(), h.isRelease); err != nil {
			return err
		}
	}
	return nil
}

// A mixture watches for a release among files of rows, such as an earlier output in an input folder.
type mixture struct {
	release string
	rows    bool
}

func (m *mixture) add(name string, isRelease bool) error {
	if isRelease {
		m.release = name
	} else {
		m.rows = true
	}
	if m.release != "" && m.rows {
		return usage.Errorf("%s is an earlier output of dphist, which would be counted with the real rows; move it away from the inputs", m.release)
	}
	return nil
}

// Skipped returns a warning for the files in folders that a scan passes over. It tells only
// of their names, which are public but for the values in them. There is none for paths that a scan would refuse.
func Skipped(paths []string, opt Options) []string {
	const most = 10
	listed, _ := opt.list(paths)
	var warnings []string
	for _, s := range listed.Skipped {
		warnings = append(warnings, fmt.Sprintf("skipped %s, for %s; to read it, name it as an input", printable(withoutValues(s.Path)), s.Reason))
	}
	slices.Sort(warnings)
	warnings = slices.Compact(warnings)
	if len(warnings) > most {
		warnings = append(warnings[:most], fmt.Sprintf("skipped %d more; `dphist inspect` lists them", len(warnings)-most))
	}
	return warnings
}

// withoutValues turns data/city=Oslo/a.md5 into data/city=*/*.md5. Which such folders there
// are, and how many files each has, comes from the rows.
func withoutValues(path string) string {
	folder, name := filepath.Split(path)
	if top, _, keyed := strings.Cut(folder, "="); keyed {
		extension := filepath.Ext(name)
		if strings.Contains(name, "=") {
			extension = ""
		}
		return top + "=*" + string(filepath.Separator) + "*" + extension
	}
	if key, _, keyed := strings.Cut(name, "="); keyed {
		return folder + key + "=*"
	}
	return path
}
