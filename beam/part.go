package dpbeam

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/dphist/dphist/internal/rows/files"
	"github.com/dphist/dphist/internal/usage"
)

// A version is an input file or object, as it was when the job began.
type version struct {
	Path           string
	Size, Modified int64
}

// A piece is what one worker reads: one of some equal shares of a file.
type piece struct {
	Number    int64 // among those of all the files
	File      version
	Index, Of int
}

func currentVersion(ctx context.Context, path string) (version, error) {
	if usage.IsURL(path) {
		return objectVersion(ctx, path)
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return version{}, err
	}
	info, err := os.Stat(path)
	if err != nil {
		return version{}, err
	}
	if !info.Mode().IsRegular() {
		return version{}, usage.Errorf("%s is not a plain file, and a worker may need to read it twice", path)
	}
	return version{path, info.Size(), info.ModTime().Unix()}, nil
}

func objectVersion(ctx context.Context, address string) (version, error) {
	p, err := locate(address)
	if err != nil {
		return version{}, err
	}
	size, err := p.beam.Size(ctx, p.escaped())
	if err != nil {
		return version{}, fmt.Errorf("%s: %w", address, err)
	}
	modified, err := p.beam.LastModified(ctx, p.escaped())
	return version{address, size, modified.Unix()}, err
}

// read hands the file to use, and then makes sure that it has not changed, so that
// two pieces of it, two attempts and two passes all see the same rows.
func (v version) read(ctx context.Context, use func(files.Part) error) error {
	part := files.Part{Path: v.Path, Size: v.Size}
	if usage.IsURL(v.Path) {
		p, err := locate(v.Path)
		if err != nil {
			return err
		}
		fetch := func(b []byte, offset int64) error { return p.client.readAt(ctx, p.bucket, p.key, b, offset) }
		part.Object = func() io.ReaderAt { return &objectReader{fetch: fetch, size: v.Size} }
	}
	errUse := use(part)
	now, err := currentVersion(ctx, v.Path)
	if err == nil && now != v {
		return fmt.Errorf("%s has changed since the job began", v.Path)
	}
	return cmp.Or(errUse, err)
}
