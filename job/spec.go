package job

import (
	"bytes"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dphist/dphist/internal/keys"
	"github.com/dphist/dphist/internal/usage"
	"go.yaml.in/yaml/v3"
)

// guarded lists the keys whose loss would protect less than was meant. One that is given
// must have a value, and as a flag it is given once: a script's unset variable is no choice.
var guarded = []string{"user", "max-rows", "max-cells", "max-total", "ledger", "where", "count", "weight"}

// Parse reads a job from YAML.
func Parse(text []byte) (*Job, error) {
	var document yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	err := decoder.Decode(&document)
	switch {
	case errors.Is(err, io.EOF):
		return new(Job), nil
	case err != nil:
		return nil, usage.Mark(err)
	case !errors.Is(decoder.Decode(new(yaml.Node)), io.EOF):
		return nil, usage.Errorf("a spec holds one job, and this has more after a line of ---")
	}
	return decode(document.Content[0])
}

// ParseJSON reads a job from JSON.
func ParseJSON(text []byte) (*Job, error) {
	mapping, err := keys.FromJSON(text)
	if err != nil {
		return nil, usage.Errorf("the job is not JSON: %w", err)
	}
	return decode(mapping)
}

func decode(mapping *yaml.Node) (*Job, error) {
	j := new(Job)
	given, err := keys.Decode(mapping, j)
	if err != nil {
		return nil, usage.Mark(err)
	}
	for _, key := range given {
		if slices.Contains(guarded, key.Name) && !key.IsSet(j) {
			return nil, usage.Errorf("%s was given no value; give it one, or leave it out", key.Name)
		}
	}
	return j, nil
}

// Load reads a spec file. Paths in it start from the file's own folder.
func Load(path string) (*Job, error) {
	text, err := readText(path)
	if err != nil {
		return nil, usage.Mark(err)
	}
	j, err := Parse(text)
	if err != nil {
		return nil, usage.Errorf("%s: %w", path, err)
	}
	for _, p := range j.paths() {
		if *p != "" && *p != "-" && !filepath.IsAbs(*p) && !usage.IsURL(*p) {
			*p = filepath.Join(filepath.Dir(path), *p)
		}
	}
	return j, nil
}

// paths returns every field that may name a file.
func (j *Job) paths() []*string {
	paths := keys.Paths(j)
	for i := range j.By {
		paths = append(paths, &j.By[i].LabelFile)
	}
	return paths
}

// Files returns the names of the files that the job reads, with "-" for standard input.
func (j *Job) Files() (names []string) {
	for _, p := range j.paths() {
		if *p != "" {
			names = append(names, *p)
		}
	}
	return names
}

// Override sets keys from the texts of their flags. A budget in the other currency replaces
// the whole budget. Parameters are merged, but another method starts without any.
func (j *Job) Override(flags map[string][]string) error {
	if flags["rho"] != nil {
		j.Epsilon, j.Delta = "", ""
	} else if flags["epsilon"] != nil {
		j.Rho = ""
	}
	if method := flags["method"]; method != nil && !strings.EqualFold(method[len(method)-1], j.Method) {
		j.Params = nil
	}
	for _, key := range Keys() {
		texts := flags[key.Name]
		if len(texts) == 0 {
			continue
		}
		isGuarded := slices.Contains(guarded, key.Name)
		if isGuarded && len(texts) > 1 {
			return usage.Errorf("--%s may be given only once", key.Name)
		}
		if err := key.Set(j, texts); err != nil {
			return usage.Mark(err)
		}
		if isGuarded && !key.IsSet(j) {
			return usage.Errorf("--%s must not be empty or 0; give it a value, or leave it out", key.Name)
		}
	}
	return nil
}
