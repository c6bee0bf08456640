package matrix

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"github.com/dphist/dphist/threads"
)

const (
	// maxFloats bounds an image's memory at 4 GiB, so that no sum of an address and an offset overflows.
	maxFloats = 1 << 30
	// alignment starts each matrix on a line of 128 bytes.
	alignment = 32
)

var errTooLarge = errors.New("the matrices are too large for a device")

// A remote is the machine that runs on a device.
type remote struct {
	ctx      context.Context
	device   Device
	programs []func(Ops)
	session  Session

	mu    sync.Mutex
	homes map[*store]Address // of the stores that have values
	size  int                // of those
}

// home returns where a store's values go.
func (r *remote) home(s *store) Address {
	r.mu.Lock()
	defer r.mu.Unlock()
	at, known := r.homes[s]
	if !known {
		at = Address(r.size)
		r.homes[s] = at
		r.size += roundUp(len(s.values), alignment)
	}
	return at
}

func (r *remote) Compile(arithmetic func(Ops)) Program {
	number := len(r.programs)
	r.programs = append(r.programs, arithmetic)
	return func() error { return r.session.Run(number) }
}

func (r *remote) CompileOnce(arithmetic func(Ops)) Program { return r.Compile(arithmetic) }

// record makes the image of all the programs, which share their scratch space.
func (r *remote) record() (*Image, error) {
	recorders := make([]recorder, len(r.programs))
	err := threads.For(r.ctx, len(recorders), 1, func(i, _ int) {
		recorders[i] = recorder{places: map[*store]*place{}, home: r.home}
		r.programs[i](&recorders[i])
	})
	if err != nil {
		return nil, err
	}
	image := new(Image)
	for _, program := range recorders {
		image.Programs = append(image.Programs, program.stages(&image.Terms))
		image.Scratch = max(image.Scratch, program.scratch)
	}
	if r.size+image.Scratch > maxFloats {
		return nil, errTooLarge
	}
	image.Values = make([]float32, r.size)
	for s, at := range r.homes {
		copy(image.Values[at:], s.values)
	}
	return image, nil
}

func (r *remote) Use(work func() error) error {
	image, err := r.record()
	if err != nil {
		return err
	}
	failure := r.device.Compute(r.ctx, image, func(s Session) {
		r.session = s
		err = work()
	})
	return cmp.Or(failure, err)
}

func (r *remote) Fetch(m Matrix) []float32 {
	if at, used := r.homes[m.store]; used {
		r.session.Read(m.Values(), at+Address(m.at))
	}
	return m.Values()
}

func (r *remote) Send(m Matrix) {
	if at, used := r.homes[m.store]; used {
		r.session.Write(at+Address(m.at), m.Values())
	}
}
