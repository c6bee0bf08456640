package files

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dphist/dphist/internal/usage"
)

const wildcards = "*?["

// A search finds what a pattern matches, as a shell does. A step of ** stands for any
// number of folders. Wildcards pass over what is not read in a folder, such as _SUCCESS.
type search struct {
	*tree
	matches []string
	skipped []Skipped
}

func (t *tree) match(pattern string) (*search, error) {
	s, slashed := &search{tree: t}, filepath.ToSlash(pattern)
	cut := strings.LastIndexByte(slashed[:strings.IndexAny(slashed, wildcards)], '/') + 1
	folder, steps := filepath.Clean(pattern[:cut]), strings.Split(strings.TrimSuffix(slashed[cut:], "/"), "/")
	if usage.IsURL(pattern) {
		folder = pattern[:cut-1]
	}
	for _, step := range steps {
		if _, err := filepath.Match(step, ""); err != nil || step != "**" && strings.Contains(step, "**") {
			return nil, usage.Errorf("%s is neither a file nor a sound pattern, such as data/*.csv or data/**/*.csv", pattern)
		}
	}
	if err := s.descend(folder, steps); err != nil {
		return nil, err
	}
	if len(s.matches) == 0 {
		return nil, fmt.Errorf("nothing matches %s: %w", pattern, fs.ErrNotExist)
	}
	return s, nil
}

func (s *search) descend(path string, steps []string) error {
	if len(steps) == 0 || slices.Equal(steps, []string{"**"}) {
		s.matches = append(s.matches, path)
		return nil
	}
	step, rest := steps[0], steps[1:]
	start := step[:strings.IndexAny(step+"*", wildcards+`\`)]
	entries, err := s.entries(path, start)
	if err == nil && step == "**" {
		err, rest = s.descend(path, rest), steps
	}
	for i := 0; i < len(entries) && err == nil; i++ {
		e, inner := entries[i], join(path, entries[i].name)
		matched, _ := filepath.Match(strings.ReplaceAll(step, "[!", "[^"), e.name)
		isFolder := e.kind.IsDir() || step != "**" && followLink(inner, e.kind).IsDir() // links might make ** loop
		switch {
		case !matched || len(rest) > 0 && !isFolder || markers().MatchString(e.name):
		case start == "" && isHidden(e.name):
			s.skipped = append(s.skipped, hidden(inner, e.name))
		default:
			err = s.descend(inner, rest)
		}
	}
	return err
}
