package files

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/dphist/dphist/internal/usage"
)

// versioned has the formats that keep a table's old files beside its current ones,
// each with a folder that marks it, and the end of some file's name in that folder.
var versioned = []struct{ format, folder, suffix string }{
	{"a Delta Lake", "_delta_log", ""},
	{"a Hudi", ".hoodie", ""},
	{"an Iceberg", "metadata", ".metadata.json"},
	{"an Iceberg", "metadata", ".metadata.json.gz"},
	{"an Iceberg", "metadata", "version-hint.text"},
	{"a Paimon", "snapshot", "LATEST"},
	{"a Spark streaming", "_spark_metadata", ""},
}

// versionedFormat returns the format of the table whose folder this is, or "".
func (t *tree) versionedFormat(path string) string {
	for _, v := range versioned {
		entries, err := t.entries(join(path, v.folder), "")
		marks := func(e entry) bool { return strings.HasSuffix(e.name, v.suffix) }
		isThere := err == nil && !usage.IsURL(path) // a store lists any folder, as an empty one
		if isThere && v.suffix == "" || slices.ContainsFunc(entries, marks) {
			return v.format
		}
	}
	return ""
}

func errVersioned(path, format string) error {
	return usage.Errorf("%s is %s table, which keeps the files of old versions, so a person could count once for each; "+
		"export its current version to Parquet, or read that into a data frame", path, format)
}

// checkVersions refuses two Parquet files of one versioned table, as a
// shell's pattern or one of the table's own subfolders would give them.
func (t *tree) checkVersions(parts []Part) error {
	formats, used := map[string]string{}, map[string]bool{}
	for _, p := range parts {
		path, err := absolute(p.Path)
		if err != nil || p.Extension() != ".parquet" {
			continue
		}
		for above := parent(path); above != path; above, path = parent(above), above {
			if _, known := formats[above]; !known {
				formats[above] = t.versionedFormat(above)
			}
			if formats[above] != "" && used[above] {
				return errVersioned(above, formats[above])
			}
			used[above] = true
		}
	}
	return nil
}

// What people, browsers and file managers add to the name of a copy, or call a folder of copies.
var (
	copyMarks   = compileLater(`^copy of |( ?\((\d+|(another )?copy( \d+)?)\)|[ ._-]+(copy|backup|bak|old|orig)( \d+)?)+$`)
	copyFolders = []string{"backup", "backups", "bak", "old", "copy", "archive"}
)

// original returns a name that a file shares with its compressed, converted and renamed copies.
func original(path string) string {
	if full, err := absolute(path); err == nil {
		path = full
	}
	folder, name := filepath.Split(path)
	name = trimExtension(trimExtension(strings.ToLower(name), compressedExtensions), append([]string{".txt"}, tableExtensions...))
	name = strings.TrimSuffix(name, ".snappy")
	ofCopies := func(f string) bool { return slices.Contains(copyFolders, strings.ToLower(f)) }
	folders := slices.DeleteFunc(strings.Split(filepath.ToSlash(folder), "/"), ofCopies)
	return filepath.Join(append(folders, copyMarks().ReplaceAllString(name, ""))...)
}

// checkCopies goes by names alone. To compare contents would let one row decide whether a release runs.
func checkCopies(parts []Part) error {
	first := map[string]string{}
	for _, p := range parts {
		name := original(p.Path)
		if other, seen := first[name]; seen {
			return usage.Errorf("%s and %s are named as copies of one table, and its rows would count twice; "+
				"leave one out or, if they hold different rows, rename one", other, p.Path)
		}
		first[name] = p.Path
	}
	return nil
}
