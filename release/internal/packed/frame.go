package packed

import (
	"encoding/binary"
	"hash/crc32"
	"math"
	"slices"
	"sync"

	"github.com/dphist/dphist/kernels"
	"github.com/klauspost/compress/zstd"
)

// A frame's first byte says how its codes are stored.
const (
	plain = iota
	compressed
)

// Each value is a signed varint, whose lowest bits say what it stands for.
const (
	whole      = 0b0  // the other bits are the value
	hundredths = 0b01 // the other bits are 100 times the value
	double     = 0b11 // the value's eight bytes follow

	maxCodeBytes = 9
)

// The options are valid, so neither of these fails.
var (
	compressor = sync.OnceValue(func() *zstd.Encoder {
		e, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(128<<10),
			zstd.WithEncoderCRC(false), zstd.WithAllLitEntropyCompression(true))
		return e
	})
	decompressor = sync.OnceValue(func() *zstd.Decoder {
		d, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true))
		return d
	})
)

type encoder struct{ codes, compressed []byte }

// frame returns a new frame of these values, with room for its checksum.
func (e *encoder) frame(values []float64) []byte {
	e.codes = sized(e.codes, maxCodeBytes*len(values))
	codes := e.codes[:putCodes(e.codes, values)]
	kind, body := byte(plain), codes
	// A few codes gain nothing, and nor do those that are mostly doubles.
	if len(codes) > 256 && len(codes) < 4*len(values) {
		e.compressed = compressor().EncodeAll(codes, e.compressed[:0])
		kind, body = compressed, e.compressed
	}
	frame := make([]byte, 0, 1+len(body)+crc32.Size)
	return append(append(frame, kind), body...)
}

// putCodes returns the number of bytes that it has written.
func putCodes(dst []byte, values []float64) (n int) {
	var varints [512]uint64
	for some := range slices.Chunk(values, len(varints)) {
		kernels.DecimalCodes(varints[:len(some)], some)
		for i, varint := range varints[:len(some)] {
			if varint == 0 {
				dst[n] = double << 1 // as a varint
				binary.LittleEndian.PutUint64(dst[n+1:], math.Float64bits(some[i]))
				n += maxCodeBytes
			} else {
				binary.LittleEndian.PutUint64(dst[n:n+8], varint)
				n += int(varint >> 56)
			}
		}
	}
	return n
}

type decoder struct{ stored, codes []byte }

// frame fills dst with the values of a frame.
func (d *decoder) frame(dst []float64, frame []byte) error {
	codes := frame[1:]
	if frame[0] == compressed {
		var err error
		d.codes, err = decompressor().DecodeAll(codes, sized(d.codes, maxCodeBytes*len(dst))[:0])
		if err != nil {
			return ErrDamaged
		}
		codes = d.codes
	}
	at := 0
	for i := range dst {
		code, size := binary.Varint(codes[at:])
		at += size
		switch {
		case size <= 0:
			return ErrDamaged
		case code&1 == whole:
			dst[i] = float64(code >> 1)
		case code&3 == hundredths:
			dst[i] = float64(code>>2) / 100
		case len(codes)-at < 8:
			return ErrDamaged
		default:
			dst[i] = math.Float64frombits(binary.LittleEndian.Uint64(codes[at:]))
			at += 8
		}
	}
	if at != len(codes) {
		return ErrDamaged
	}
	return nil
}

// sized returns n bytes, in the memory of b if that has room.
func sized(b []byte, n int) []byte { return slices.Grow(b[:0], n)[:n] }
