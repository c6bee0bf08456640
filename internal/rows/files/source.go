package files

import (
	"errors"
	"io"
	"os"
	"sync/atomic"
)

// A source is the bytes of a part, as they are stored. It remembers its first failure.
type source struct {
	file interface {
		io.Reader
		io.ReaderAt
	}
	consumed atomic.Int64 // by Read
	failure  atomic.Pointer[error]
}

func openSource(p Part) (*source, error) {
	switch {
	case p.Object != nil:
		return &source{file: io.NewSectionReader(p.Object(), 0, p.Size)}, nil
	case p.Path == "-":
		return &source{file: os.Stdin}, nil
	}
	file, err := os.Open(p.Path)
	if err != nil {
		return nil, errors.Unwrap(err) // the caller adds the name
	}
	return &source{file: file}, nil
}

func (s *source) Read(b []byte) (int, error) {
	n, err := s.file.Read(b)
	s.consumed.Add(int64(n))
	return n, s.note(err)
}

func (s *source) ReadAt(b []byte, offset int64) (int, error) {
	if offset < 0 { // the fault is that of a damaged file, and not of its disk
		return 0, io.ErrUnexpectedEOF
	}
	n, err := s.file.ReadAt(b, offset)
	return n, s.note(err)
}

func (s *source) note(err error) error {
	if err != nil && err != io.EOF { //nolint:errorlint // a broken connection may wrap io.EOF
		s.failure.CompareAndSwap(nil, new(err))
	}
	return err
}

func (s *source) err() error {
	if first := s.failure.Load(); first != nil {
		return *first
	}
	return nil
}

func (s *source) close() {
	if file, ok := s.file.(*os.File); ok && file != os.Stdin {
		file.Close()
	}
}
