package dpbeam

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/dphist/dphist/job"
)

// A knownFile has public totals. It travels with the order, since a worker may have no
// way to the launcher's disk. Its name may tell its delimiter.
type knownFile struct {
	Name     string
	Contents []byte
}

func readKnown(paths []string) (known []knownFile, err error) {
	for i, path := range paths {
		contents, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		known = append(known, knownFile{fmt.Sprint(i, "-", filepath.Base(path)), contents})
	}
	return known, nil
}

// prepareWithKnown plans a job, with its known totals in files for as long as that takes.
func prepareWithKnown(ctx context.Context, j job.Job, known []knownFile) (*job.Task, error) {
	if len(known) == 0 {
		return j.Prepare(ctx, kindOf(&j))
	}
	folder, err := os.MkdirTemp("", "dphist-known-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder)
	for _, file := range known {
		path := filepath.Join(folder, file.Name)
		if err := os.WriteFile(path, file.Contents, 0o600); err != nil {
			return nil, err
		}
		j.Constraints.Known = append(j.Constraints.Known, path)
	}
	return j.Prepare(ctx, kindOf(&j))
}
