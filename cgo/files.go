//go:build cgo

package main

// #include "bridge.h"
import "C"

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"unsafe"

	"github.com/dphist/dphist/internal/atomicfile"
	"github.com/dphist/dphist/internal/usage"
	"github.com/dphist/dphist/job"
	"github.com/dphist/dphist/plot"
	"github.com/dphist/dphist/release"
	"github.com/dphist/dphist/stream"
)

// inputs returns the files that the release was made from.
func (o origin) inputs() []string {
	paths := o.job.Files()
	for i, path := range paths {
		if path != "-" && !filepath.IsAbs(path) {
			paths[i] = filepath.Join(o.folder, path)
		}
	}
	return paths
}

// presentFolder returns "" if that is not known, and paths then stay relative.
func presentFolder() string {
	folder, _ := os.Getwd()
	return folder
}

//export goSave
func goSave(handle C.dphist_handle, path *C.char, force C.int, token C.dphist_handle) C.int {
	return call(token, func(ctx context.Context) error {
		h, errHandle := heldOf(handle)
		name, errPath := textOf("the path", path)
		if err := errors.Join(errHandle, errPath); err != nil {
			return err
		}
		formatOf := release.FormatOf
		if h.sample != nil {
			formatOf = release.SampleFormatOf
		}
		format, err := formatOf(name)
		if err != nil {
			return err
		}
		inputs := h.inputs()
		if h.file != nil && format == release.Parquet && !stream.File(name).IsState() { // a loaded release may be written back
			inputs = nil
		}
		paid := h.release != nil && h.job.Ledger != ""
		if err := job.CheckOutput(name, inputs, force != 0 || h.job.Force, paid); err != nil {
			return err
		}
		return atomicfile.Write(name, func(w io.Writer) error { return h.write(h.job.Context(ctx), w, format) })
	})
}

func (h *held) write(ctx context.Context, w io.Writer, f release.Format) error {
	switch {
	case h.release != nil:
		return f.Write(ctx, w, h.release)
	case h.table != nil:
		return f.WriteTable(ctx, w, h.table)
	}
	return f.WriteSample(ctx, w, h.sample)
}

//export goPlot
func goPlot(handle C.dphist_handle, path *C.char, token C.dphist_handle) C.int {
	return call(token, func(ctx context.Context) error {
		h, t, errHandle := tableOf(ctx, handle)
		name, errPath := textOf("the path", path)
		if err := errors.Join(errHandle, errPath); err != nil {
			return err
		}
		format, err := plot.FormatOf(name)
		if err != nil {
			return usage.Mark(err)
		}
		if err := job.CheckOutput(name, h.inputs(), true, false); err != nil {
			return err
		}
		return atomicfile.Write(name, func(w io.Writer) error { return format.WriteTable(ctx, w, t, plot.CaptionOf(*h.manifest)) })
	})
}

//export goLoad
func goLoad(path *C.char, token C.dphist_handle, out *C.dphist_handle) C.int {
	return making(token, out, func(ctx context.Context) (any, error) {
		name, err := textOf("the path", path)
		if err != nil {
			return nil, err
		}
		file, err := job.Open(ctx, name)
		if err != nil {
			return nil, err
		}
		h := holding(file.Result, &job.Job{Inputs: []string{name}})
		h.file, h.folder = file, presentFolder()
		return h, nil
	})
}

//export goLoadBytes
func goLoadBytes(start unsafe.Pointer, size C.size_t, token C.dphist_handle, out *C.dphist_handle) C.int {
	return making(token, out, func(ctx context.Context) (any, error) {
		contents, err := elements[byte]("bytes", (*byte)(start), size)
		if err != nil {
			return nil, err
		}
		r, err := release.ReadAny(ctx, bytes.NewReader(bytes.Clone(contents)), int64(size))
		if err != nil {
			return nil, err
		}
		return holding(r, new(job.Job)), nil
	})
}
