package files

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dphist/dphist/internal/usage"
)

// A Store lists the objects whose URLs start with a prefix, at any depth.
type Store func(prefix string) ([]Part, error)

// A tree shows the disk and a store alike, as folders. In a store, a folder is the
// start of some objects' names, up to a slash.
type tree struct {
	store  Store             // or nil
	listed map[string][]Part // by prefix, and sorted
}

// An entry is a file or folder in a folder.
type entry struct {
	name string
	kind fs.FileMode
}

// objects asks the store only for what no earlier answer covers.
func (t *tree) objects(prefix string) ([]Part, error) {
	if t.store == nil {
		return nil, usage.Errorf("%s is a URL: download it, or read it from s3:// or gs:// with dphist-beam", strings.TrimSuffix(prefix, "/"))
	}
	for n := range len(prefix) {
		if all, ok := t.listed[prefix[:n+1]]; ok {
			return withPrefix(all, prefix), nil
		}
	}
	all, err := t.store(prefix)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(all, func(a, b Part) int { return strings.Compare(a.Path, b.Path) })
	t.listed[prefix] = all
	return all, nil
}

func withPrefix(sorted []Part, prefix string) []Part {
	start, _ := slices.BinarySearchFunc(sorted, prefix, func(p Part, prefix string) int { return strings.Compare(p.Path, prefix) })
	end := start
	for end < len(sorted) && strings.HasPrefix(sorted[end].Path, prefix) {
		end++
	}
	return sorted[start:end]
}

// object returns the one at url.
func (t *tree) object(url string) (Part, error) {
	all, err := t.objects(url)
	if err != nil {
		return Part{}, err
	}
	if len(all) == 0 || all[0].Path != url {
		return Part{}, &fs.PathError{Op: "open", Path: url, Err: fs.ErrNotExist}
	}
	return all[0], nil
}

// isFolder fails if there is nothing at path.
func (t *tree) isFolder(path string) (bool, error) {
	if !usage.IsURL(path) {
		info, err := stat(path)
		return err == nil && path != "-" && info.IsDir(), err
	}
	inside, err := t.objects(path + "/")
	if err == nil && len(inside) == 0 {
		_, err = t.object(path)
	}
	return len(inside) > 0, err
}

// entries returns at least those of a folder whose names start with start.
func (t *tree) entries(folder, start string) (all []entry, err error) {
	if !usage.IsURL(folder) {
		found, err := os.ReadDir(folder)
		for _, e := range found {
			all = append(all, entry{e.Name(), e.Type()})
		}
		return all, err
	}
	objects, err := t.objects(join(folder, start))
	for _, o := range objects {
		name, _, deeper := strings.Cut(o.Path[len(folder)+1:], "/")
		if deeper {
			all = append(all, entry{name, fs.ModeDir})
		} else if name != "" { // which stands for the folder itself
			all = append(all, entry{name: name})
		}
	}
	return slices.Compact(all), err
}

func stat(path string) (fs.FileInfo, error) {
	if path == "-" {
		return os.Stdin.Stat()
	}
	return os.Stat(path)
}

// These leave the two slashes of a URL alone, which package filepath would not.

func join(folder, name string) string {
	if usage.IsURL(folder) {
		return folder + "/" + name
	}
	return filepath.Join(folder, name)
}

func absolute(path string) (string, error) {
	if usage.IsURL(path) {
		return path, nil
	}
	return filepath.Abs(path)
}

// parent returns a root or a bucket unchanged.
func parent(path string) string {
	if !usage.IsURL(path) {
		return filepath.Dir(path)
	}
	if above := path[:strings.LastIndexByte(path, '/')]; usage.IsURL(above) {
		return above
	}
	return path
}
