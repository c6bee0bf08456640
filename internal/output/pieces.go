package output

import (
	"cmp"
	"context"
	"sync"

	"github.com/dphist/dphist/threads"
)

// A piece is a run of rows that is yet to be worked out.
type piece struct {
	rows int
	load func(b *batch) // b has its number and rows
}

// A cutter returns the pieces of some rows in order, and then pieces of no rows. It is
// called by one thread at a time, so it leaves all the work that it can to the pieces.
type cutter func(ctx context.Context) (piece, error)

// An encoder turns one batch into bytes, and then writes them.
type encoder interface {
	encode(b *batch)
	flush() error
}

// write loads and encodes pieces on all cores, and flushes them in order. While one thread
// flushes, the others go on encoding.
func write(ctx context.Context, cut cutter, newEncoder func() encoder) error {
	d := &dealer{cut: cut}
	n, err := d.cutAhead(ctx, threads.Count(ctx))
	if err != nil {
		return err
	}
	q := &flushQueue{newEncoder: newEncoder, places: make(chan struct{}, n+spareEncoders), ready: map[int]encoder{}}
	working, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	err = threads.For(ctx, n, 1, func(int, int) {
		failure := context.Canceled // stands for a panic, which For reports
		defer func() {
			if failure != nil {
				stop(failure) // or the others would wait for its piece
			}
		}()
		failure = q.work(working, d)
	})
	return cmp.Or(err, ctx.Err(), context.Cause(working))
}

// A dealer hands pieces to threads, and numbers them.
type dealer struct {
	cut cutter

	mu    sync.Mutex
	ahead []piece
	dealt int
}

// cutAhead has up to n pieces ready, and returns how many.
func (d *dealer) cutAhead(ctx context.Context, n int) (int, error) {
	for len(d.ahead) < n {
		p, err := d.cut(ctx)
		if err != nil || p.rows == 0 {
			return len(d.ahead), err
		}
		d.ahead = append(d.ahead, p)
	}
	return n, nil
}

func (d *dealer) next(ctx context.Context) (number int, p piece, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.ahead) == 0 {
		p, err = d.cut(ctx)
	} else {
		p, d.ahead[0] = d.ahead[0], piece{}
		d.ahead = d.ahead[1:]
	}
	d.dealt++
	return d.dealt - 1, p, err
}

// spareEncoders lets threads go on while their last pieces wait to be flushed.
const spareEncoders = 2

// A flushQueue puts encoded pieces back in order. The thread that brings the next one flushes it.
type flushQueue struct {
	newEncoder func() encoder
	places     chan struct{} // one is held for each encoder in use

	mu      sync.Mutex
	idle    []encoder
	ready   map[int]encoder
	flushed int
}

// work encodes pieces until none is left.
func (q *flushQueue) work(ctx context.Context, d *dealer) error {
	var b batch
	for ctx.Err() == nil {
		// The place comes before the piece, so the piece that all wait for always has one.
		select {
		case q.places <- struct{}{}:
		case <-ctx.Done():
			return ctx.Err()
		}
		number, p, err := d.next(ctx)
		if err != nil || p.rows == 0 {
			<-q.places
			return err
		}
		b.number, b.rows = number, p.rows
		p.load(&b)
		e := q.takeEncoder()
		e.encode(&b)
		for e = q.add(number, e); e != nil; e = q.advance(e) {
			if err := e.flush(); err != nil {
				return err
			}
			<-q.places
		}
	}
	return ctx.Err()
}

func (q *flushQueue) takeEncoder() encoder {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.idle) == 0 {
		return q.newEncoder()
	}
	e := q.idle[len(q.idle)-1]
	q.idle = q.idle[:len(q.idle)-1]
	return e
}

// add returns e if its piece is the next to flush, and otherwise keeps it.
func (q *flushQueue) add(number int, e encoder) encoder {
	q.mu.Lock()
	defer q.mu.Unlock()
	if number == q.flushed {
		return e
	}
	q.ready[number] = e
	return nil
}

// advance takes back an encoder that has flushed, and returns that of the next piece if it is ready.
func (q *flushQueue) advance(done encoder) encoder {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.idle = append(q.idle, done)
	q.flushed++
	next := q.ready[q.flushed]
	delete(q.ready, q.flushed)
	return next
}
