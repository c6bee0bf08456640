package csv

import (
	"cmp"
	"io"
	"sync"
	"sync/atomic"

	"github.com/dphist/dphist/internal/rows/files"
)

// shortestStripe weighs the cost of finding a seam against a thread's wait for the last to finish.
const shortestStripe = 1 << 20

// stripes deals a file to threads in long runs of whole records, which they read on their own.
type stripes struct {
	file        io.ReaderAt
	start, size int64       // where the rows start, and about where they end
	length      int64       // of every stripe, or 0
	piece       files.Piece // if it is one of several, its stripe alone is dealt

	planned sync.Once
	seams   []seam // the start of each stripe
	taken   atomic.Int64
	dealt   int // the stripes from this one on are left to others
}

// A seam is looked for once, by the first of its two threads to need it.
type seam struct {
	from   int64
	sought sync.Once
	at     int64 // or noSeam, and then the stripe before goes on through this one
}

// most returns how many threads the file has work for.
func (s *stripes) most() int { return int(s.size/cmp.Or(s.length, shortestStripe)) + 1 }

// plan makes the stripes shorter towards the end, so that the threads finish together.
func (s *stripes) plan(threads int) {
	if s.piece.Of > 1 {
		s.planPieces()
		return
	}
	s.seams = []seam{{from: s.start}}
	for from := s.start; threads > 1; {
		share := (s.size - from) * 2 / int64(3*threads)
		from += cmp.Or(s.length, max(share, shortestStripe))
		if from >= s.size {
			break
		}
		s.seams = append(s.seams, seam{from: from})
	}
	s.dealt = len(s.seams)
}

// planPieces makes a stripe of each piece. A seam depends on the file alone, so the
// machines on either side of it agree, as two threads do.
func (s *stripes) planPieces() {
	s.seams = make([]seam, s.piece.Of)
	for i := range s.seams {
		from, _ := files.Piece{Index: i, Of: s.piece.Of}.Span(s.size - s.start)
		s.seams[i].from = s.start + from
	}
	s.taken.Store(int64(s.piece.Index))
	s.dealt = s.piece.Index + 1
}

// take returns the next stripe in the order of the file, or nil. It uses ch for scratch.
func (s *stripes) take(ch *chunk, threads int) *chunker {
	s.planned.Do(func() { s.plan(threads) })
	for {
		i := int(s.taken.Add(1) - 1)
		if i >= s.dealt {
			return nil
		}
		end := s.seam(i+1, ch) // first, for another thread is likely to be finding the start
		start := s.seam(i, ch)
		if start == noSeam {
			continue
		}
		for next := i + 2; end == noSeam && next < len(s.seams); next++ {
			end = s.seam(next, ch)
		}
		return &chunker{size: blockSize, seam: end, text: io.NewSectionReader(s.file, start, noSeam-start), offset: start}
	}
}

// seam returns where stripe i starts.
func (s *stripes) seam(i int, ch *chunk) int64 {
	if i == 0 {
		return s.start
	}
	if i == len(s.seams) {
		return noSeam
	}
	m, limit := &s.seams[i], s.size
	if i+1 < len(s.seams) {
		limit = s.seams[i+1].from
	}
	m.sought.Do(func() {
		m.at = ch.findSeam(s.file, m.from, int(cmp.Or(s.length, firstWindow)))
		if m.at > limit {
			m.at = noSeam // to keep the seams in order
		}
	})
	return m.at
}
