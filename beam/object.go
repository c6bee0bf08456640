package dpbeam

import (
	"fmt"
	"io"
	"slices"
	"sync"
)

// A request costs as much time as some megabytes do. So a window doubles for as long as it is
// read to its end, and there are enough for each column of a Parquet file to have its own.
const (
	firstWindow   = 256 << 10
	largestWindow = 8 << 20
	mostWindows   = 32
)

// An objectReader serves small reads of an object from a few large ones.
type objectReader struct {
	fetch func(b []byte, offset int64) error
	size  int64

	mu      sync.Mutex
	windows []window // from the one that has lain unused the longest
}

type window struct {
	start int64
	data  []byte
}

func (w window) end() int64 { return w.start + int64(len(w.data)) }

func (r *objectReader) ReadAt(b []byte, offset int64) (n int, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for n < len(b) {
		at := offset + int64(n)
		if at >= r.size {
			return n, io.EOF
		}
		w, err := r.windowAt(at)
		if err != nil {
			//nolint:errorlint // a broken connection may give io.EOF, which must not pass for the end of the rows
			return n, fmt.Errorf("reading from the store: %v", err)
		}
		r.windows = append(r.windows, w)
		n += copy(b[n:], w.data[at-w.start:])
	}
	return n, nil
}

// windowAt takes out a window that holds the offset, or fetches one.
func (r *objectReader) windowAt(offset int64) (window, error) {
	if w, ok := r.take(func(w window) bool { return w.start <= offset && offset < w.end() }); ok {
		return w, nil
	}
	before, follows := r.take(func(w window) bool { return w.end() == offset })
	if !follows && len(r.windows) == mostWindows {
		r.windows = slices.Delete(r.windows, 0, 1)
	}
	size := int(min(max(2*int64(len(before.data)), firstWindow), largestWindow, r.size-offset))
	w := window{offset, slices.Grow(before.data[:0], size)[:size]}
	return w, r.fetch(w.data, offset)
}

func (r *objectReader) take(wanted func(window) bool) (w window, ok bool) {
	i := slices.IndexFunc(r.windows, wanted)
	if i < 0 {
		return w, false
	}
	w = r.windows[i]
	r.windows = slices.Delete(r.windows, i, i+1)
	return w, true
}
