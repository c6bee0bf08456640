// Package packed stores an array of floats exactly, in few bytes, and so that any
// part of it can be read and checked alone. release/README.md has the layout.
package packed

import (
	"context"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"sync/atomic"

	"github.com/dphist/dphist/internal/large"
	"github.com/dphist/dphist/threads"
)

// valuesAFrame is small enough that a query reads little, and large enough to compress.
const valuesAFrame = 8 << 10

// ErrDamaged reports bytes that [Encode] did not write.
var ErrDamaged = errors.New("an array does not match its checksum")

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func frameCount(values int) int { return (values + valuesAFrame - 1) / valuesAFrame }

// Encode returns the pieces of an array's bytes, in order: where each frame ends, and
// then the frames.
func Encode(ctx context.Context, values []float64) ([][]byte, error) {
	frames := make([][]byte, frameCount(len(values)))
	err := threads.ForWorkers(ctx, len(frames), 8, func() func(lo, hi int) {
		var e encoder
		return func(lo, hi int) {
			for i := lo; i < hi; i++ {
				frame := e.frame(values[i*valuesAFrame : min((i+1)*valuesAFrame, len(values))])
				frames[i] = binary.LittleEndian.AppendUint32(frame, crc32.Update(uint32(i), castagnoli, frame))
			}
		}
	})
	var ends []byte
	end := 8 * len(frames)
	for _, frame := range frames {
		end += len(frame)
		ends = binary.LittleEndian.AppendUint64(ends, uint64(end))
	}
	return append([][]byte{ends}, frames...), err
}

// An Array is stored values. It is safe for concurrent use.
type Array struct {
	bytes *io.SectionReader
	n     int
	last  atomic.Pointer[decoded] // neighbouring parts mostly share a frame
}

type decoded struct {
	number int
	values []float64
}

// Open takes bytes for an array of n values, and reads none of them.
func Open(bytes *io.SectionReader, n int) (*Array, error) {
	const leastAFrame = 8 + 2 + crc32.Size
	if n < 0 || int64(n/valuesAFrame) > bytes.Size()/leastAFrame {
		return nil, ErrDamaged
	}
	return &Array{bytes: bytes, n: n}, nil
}

// All reads the whole array, on all cores.
func (a *Array) All(ctx context.Context) ([]float64, error) {
	values, faults := large.Make[float64](a.n), make([]error, frameCount(a.n))
	err := threads.ForWorkers(ctx, len(faults), 8, func() func(lo, hi int) {
		var d decoder
		return func(lo, hi int) {
			for i := lo; i < hi; i++ {
				faults[i] = a.read(&d, values[i*valuesAFrame:min((i+1)*valuesAFrame, a.n)], i)
			}
		}
	})
	for _, fault := range faults {
		if fault != nil {
			return nil, fault
		}
	}
	return values, err
}

// Part reads n values, from this one on.
func (a *Array) Part(from, n int) ([]float64, error) {
	if from < 0 || n < 0 || n > a.n-from {
		return nil, ErrDamaged
	}
	values := make([]float64, n)
	var d decoder
	for rest := values; len(rest) > 0; {
		number, frame := from/valuesAFrame, a.last.Load()
		if frame == nil || frame.number != number {
			frame = &decoded{number, make([]float64, min(valuesAFrame, a.n-number*valuesAFrame))}
			if err := a.read(&d, frame.values, number); err != nil {
				return nil, err
			}
			a.last.Store(frame)
		}
		copied := copy(rest, frame.values[from%valuesAFrame:])
		rest, from = rest[copied:], from+copied
	}
	return values, nil
}

// read fills dst with the values of one frame.
func (a *Array) read(d *decoder, dst []float64, number int) error {
	// The first frame starts after the ends, and each other where the one before it ends.
	var ends [16]byte
	binary.LittleEndian.PutUint64(ends[:], uint64(8*frameCount(a.n)))
	wanted, at := ends[:], 8*int64(number-1)
	if number == 0 {
		wanted, at = ends[8:], 0
	}
	if n, err := a.bytes.ReadAt(wanted, at); n < len(wanted) {
		return errors.Join(ErrDamaged, err)
	}
	start, end := binary.LittleEndian.Uint64(ends[:]), binary.LittleEndian.Uint64(ends[8:])
	if end > uint64(a.bytes.Size()) || start > end || end-start <= crc32.Size || end-start > 2*maxCodeBytes*valuesAFrame {
		return ErrDamaged
	}
	d.stored = sized(d.stored, int(end-start))
	if n, err := a.bytes.ReadAt(d.stored, int64(start)); n < len(d.stored) {
		return errors.Join(ErrDamaged, err)
	}
	frame, sum := d.stored[:len(d.stored)-crc32.Size], d.stored[len(d.stored)-crc32.Size:]
	if crc32.Update(uint32(number), castagnoli, frame) != binary.LittleEndian.Uint32(sum) {
		return ErrDamaged
	}
	return d.frame(dst, frame)
}
