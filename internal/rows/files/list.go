// Package files lists the files that make up a table, and opens them.
//
// What it lists, skips or refuses follows from names alone, which are public.
package files

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dphist/dphist/internal/usage"
)

// A Part is one file to read.
type Part struct {
	Path string
	Size int64 // 0 where it is unknown
	// Object opens a part that is in a store, and is nil for any other.
	Object func() io.ReaderAt
	Piece  Piece
}

// A Piece is one of some equal shares of a part, which between them have each row once.
// The zero value is the whole part.
type Piece struct{ Index, Of int }

// Span returns where the piece starts and ends, in a run of n bytes or row groups.
func (p Piece) Span(n int64) (start, end int64) {
	of := int64(max(p.Of, 1))
	at := func(i int64) int64 { return n/of*i + n%of*i/of }
	return at(int64(p.Index)), at(int64(p.Index) + 1)
}

// Name returns what a message calls the part.
func (p Part) Name() string {
	if p.Path == "-" {
		return "standard input"
	}
	return p.Path
}

var (
	tableExtensions      = []string{".csv", ".tsv", ".tab", ".psv", ".parquet", ".parq", ".pq"}
	compressedExtensions = []string{".gz", ".gzip", ".zst", ".zstd", ".bz2"}
)

// Extension returns the lower-case extension, under any that marks compression.
func (p Part) Extension() string {
	return filepath.Ext(trimExtension(strings.ToLower(p.Path), compressedExtensions))
}

func trimExtension(name string, extensions []string) string {
	if extension := filepath.Ext(name); slices.Contains(extensions, extension) {
		return strings.TrimSuffix(name, extension)
	}
	return name
}

// A Key is a column that a folder's name gives to all the rows under it, as in year=2024.
type Key struct{ Name, Value string }

// Keys returns those of all the folders above the part, so they are the same
// whether it is read alone or with its folder. Of two with one name, the inner holds.
func (p Part) Keys() []Key {
	path, err := absolute(p.Path)
	if p.Path == "-" || err != nil {
		return nil
	}
	var keys []Key
	for folder := range strings.SplitSeq(filepath.ToSlash(parent(path)), "/") {
		name, value, ok := strings.Cut(folder, "=")
		if !ok || name == "" {
			continue
		}
		if value == "__HIVE_DEFAULT_PARTITION__" {
			value = ""
		}
		key := Key{unescape(name), unescape(value)}
		keys = append(slices.DeleteFunc(keys, func(k Key) bool { return k.Name == key.Name }), key)
	}
	return keys
}

func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}

// A Skipped is a file or folder, in a folder that was given, that is not read.
type Skipped struct{ Path, Reason string }

// A Listing is the parts that some inputs come to.
type Listing struct {
	Parts   []Part
	Skipped []Skipped
}

// List replaces each pattern by its matches, and each folder by the tables under it. It refuses
// files that may hold the same rows, since each person in them would count twice. With no store, it refuses URLs.
func List(paths []string, store Store) (l Listing, err error) {
	if len(paths) == 0 {
		return l, usage.Errorf("no file was given; name one, or - for standard input")
	}
	f := &found{tree: &tree{store, map[string][]Part{}}}
	for _, path := range paths {
		if err := f.addInput(path); err != nil {
			return l, err
		}
	}
	if l.Parts, err = f.distinctParts(); err != nil {
		return l, err
	}
	if len(l.Parts) > 1 {
		err = cmp.Or(f.checkVersions(l.Parts), checkCopies(l.Parts))
	}
	l.Skipped = slices.DeleteFunc(f.skipped, func(s Skipped) bool { return slices.Contains(paths, s.Path) })
	return l, err
}

// found is the files of the inputs so far.
type found struct {
	*tree
	names   []string
	skipped []Skipped
}

// addInput takes a path for a pattern only if nothing has that very name.
func (f *found) addInput(path string) error {
	if usage.IsURL(path) {
		path = strings.TrimSuffix(path, "/")
	}
	if !strings.ContainsAny(path, wildcards) {
		return f.addPath(path)
	}
	if _, err := f.isFolder(path); err == nil || errors.Is(err, usage.Err) {
		return f.addPath(path)
	}
	s, err := f.match(path)
	if err != nil {
		return err
	}
	f.skipped = append(f.skipped, s.skipped...)
	for _, match := range s.matches {
		if err := f.addPath(match); err != nil {
			return err
		}
	}
	return nil
}

func (f *found) addPath(path string) error {
	isFolder, err := f.isFolder(path)
	if !isFolder {
		f.names = append(f.names, path)
		return err
	}
	inside, err := f.walk(path)
	if err == nil {
		f.names, f.skipped = append(f.names, inside.tables...), append(f.skipped, inside.skipped...)
	}
	return err
}

// distinctParts refuses a file that is there twice, under any names.
func (f *found) distinctParts() (parts []Part, err error) {
	type likeness struct{ size, modified int64 }
	alike, urls := map[likeness][]fs.FileInfo{}, map[string]bool{}
	for _, name := range f.names {
		p, twice := Part{Path: name}, urls[name]
		if usage.IsURL(name) {
			if p, err = f.object(name); err != nil {
				return nil, err
			}
			urls[name] = true
		} else {
			info, err := stat(name)
			if err != nil {
				return nil, err
			}
			var like likeness
			if info.Mode().IsRegular() {
				p.Size, like = info.Size(), likeness{info.Size(), info.ModTime().UnixNano()}
			}
			twice = slices.ContainsFunc(alike[like], func(seen fs.FileInfo) bool { return os.SameFile(seen, info) })
			alike[like] = append(alike[like], info)
		}
		if twice {
			return nil, usage.Errorf("%s is given twice, which would count each row twice", p.Name())
		}
		parts = append(parts, p)
	}
	return parts, nil
}
