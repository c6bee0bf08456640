package files

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dphist/dphist/internal/usage"
)

// markers are the files, never of rows, that writers and file managers leave in a folder.
var markers = compileLater(`^(_SUCCESS|_(common_)?metadata|_(committed|started)_\w+|\..*\.crc|\.DS_Store|\._.*|~\$.*|\.~lock\..*#|Thumbs\.db|desktop\.ini|.*_\$folder\$)$`)

// A folder is what lies under one that was given.
type folder struct {
	*tree
	tables, others []string
	skipped        []Skipped
	roots          []string // the real paths of the folder, and of the linked ones that were entered
}

// walk lists the tables under root.
func (t *tree) walk(root string) (*folder, error) {
	f := &folder{tree: t}
	if err := f.follow(root); err != nil {
		return nil, err
	}
	if len(f.tables) == 0 {
		f.tables, f.others = f.others, nil // parts with names such as part-00000
	}
	if len(f.tables) == 0 {
		return nil, fmt.Errorf("the folder %s holds no files to read", root)
	}
	for _, path := range f.others {
		f.skip(path, "its name does not end as that of a CSV or Parquet file does")
	}
	return f, nil
}

func (f *folder) skip(path, reason string) { f.skipped = append(f.skipped, Skipped{path, reason}) }

// follow enters a folder that may be a link, unless it overlaps one that is read anyway.
func (f *folder) follow(path string) error {
	if usage.IsURL(path) {
		return f.enter(path)
	}
	target, err := filepath.EvalSymlinks(path)
	if err == nil {
		target, err = filepath.Abs(target)
	}
	if err != nil {
		return err
	}
	if slices.ContainsFunc(f.roots, func(root string) bool { return within(root, target) || within(target, root) }) {
		f.skip(path, "it links into or above a folder that is read")
		return nil
	}
	f.roots = append(f.roots, target)
	return f.enter(path)
}

func within(folder, path string) bool {
	relative, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(relative)
}

func (f *folder) enter(path string) error {
	if format := f.versionedFormat(path); format != "" {
		return errVersioned(path, format)
	}
	entries, err := f.entries(path, "")
	for i := 0; i < len(entries) && err == nil; i++ {
		err = f.add(join(path, entries[i].name), entries[i])
	}
	return err
}

// followLink returns the kind of what path leads to.
func followLink(path string, kind fs.FileMode) fs.FileMode {
	if kind&fs.ModeSymlink != 0 {
		if info, err := os.Stat(path); err == nil {
			return info.Mode().Type()
		}
	}
	return kind
}

// isHidden follows the rule of Spark and Arrow.
func isHidden(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") && !strings.Contains(name, "=")
}

func hidden(path, name string) Skipped { return Skipped{path, "its name starts with " + name[:1]} }

func (f *folder) add(path string, e entry) error {
	kind := followLink(path, e.kind)
	switch {
	case markers().MatchString(e.name):
	case isHidden(e.name):
		f.skipped = append(f.skipped, hidden(path, e.name))
	case kind.IsDir() && !e.kind.IsDir():
		return f.follow(path)
	case kind.IsDir():
		return f.enter(path)
	case slices.Contains(tableExtensions, Part{Path: path}.Extension()):
		f.tables = append(f.tables, path)
	case kind.IsRegular():
		f.others = append(f.others, path)
	default:
		f.skip(path, "it is not a file")
	}
	return nil
}
