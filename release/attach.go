package release

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"sync"

	"github.com/dphist/dphist/internal/large"
	"github.com/dphist/dphist/threads"
	"github.com/klauspost/compress/zstd"
)

// An attachment is an array that intervals need, as little-endian float64s in
// zstd frames. The attachments lie in order just before the Parquet footer, where
// other readers pass over them. As columns they would clutter the table, and as
// metadata they would pass those readers' limits on its size.
type attachment struct {
	Name   string `json:"name"`
	Values int    `json:"values"`
	Bytes  int64  `json:"bytes"`
}

// valuesAFrame lets the frames of one array be made on all cores.
const valuesAFrame = 128 << 10

var compressor = sync.OnceValues(func() (*zstd.Encoder, error) {
	return zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(8*valuesAFrame))
})

// attach writes the arrays, and lists them.
func attach(ctx context.Context, w io.Writer, arrays map[string][]float64) (list []attachment, err error) {
	frames := make([][]byte, threads.Count(ctx))
	plain := make([][]byte, len(frames))
	for _, name := range slices.Sorted(maps.Keys(arrays)) {
		a := attachment{Name: name, Values: len(arrays[name])}
		encoder, err := compressor()
		if err != nil {
			return nil, err
		}
		for round := range slices.Chunk(arrays[name], len(frames)*valuesAFrame) {
			err := threads.For(ctx, len(round), valuesAFrame, func(lo, hi int) {
				i := lo / valuesAFrame
				plain[i] = appendLittleEndian(plain[i][:0], round[lo:hi])
				frames[i] = encoder.EncodeAll(plain[i], frames[i][:0])
			})
			for i := 0; err == nil && i*valuesAFrame < len(round); i++ {
				_, err = w.Write(frames[i])
				a.Bytes += int64(len(frames[i]))
			}
			if err != nil {
				return nil, err
			}
		}
		list = append(list, a)
	}
	return list, nil
}

// footerStart reads the end of a Parquet file: the footer's length, and PAR1.
func footerStart(src io.ReaderAt, size int64) (int64, error) {
	var end [8]byte
	if n, _ := src.ReadAt(end[:], size-8); n < 8 || string(end[4:]) != "PAR1" {
		return 0, errDamaged
	}
	start := size - 8 - int64(binary.LittleEndian.Uint32(end[:]))
	if start < 4 {
		return 0, errDamaged
	}
	return start, nil
}

// No method keeps more than a few values for each cell, beside a few of its own.
func attachmentLimit(cells int) int { return 8*cells + 1<<16 }

func readAttachments(src io.ReaderAt, size int64, list []attachment, cells int) (map[string][]float64, error) {
	end, err := footerStart(src, size)
	if err != nil {
		return nil, err
	}
	arrays, room := map[string][]float64{}, attachmentLimit(cells)
	for _, a := range slices.Backward(list) {
		if a.Bytes < 0 || a.Bytes > end || a.Values < 0 || a.Values > room {
			return nil, errDamaged
		}
		end, room = end-a.Bytes, room-a.Values
		if arrays[a.Name], err = readFloats(io.NewSectionReader(src, end, a.Bytes), a.Values); err != nil {
			return nil, fmt.Errorf("%w: %w", errDamaged, err)
		}
	}
	return arrays, nil
}

func readFloats(compressed io.Reader, n int) ([]float64, error) {
	frame, err := zstd.NewReader(compressed, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(64<<20))
	if err != nil {
		return nil, err
	}
	defer frame.Close()
	values, buffer := large.Make[float64](n), make([]byte, 8*valuesABatch)
	for part := range slices.Chunk(values, valuesABatch) {
		if _, err := io.ReadFull(frame, buffer[:8*len(part)]); err != nil {
			return nil, err
		}
		for i := range part {
			part[i] = math.Float64frombits(binary.LittleEndian.Uint64(buffer[8*i:]))
		}
	}
	// Reading to the frame's end checks its checksum.
	if extra, err := frame.Read(buffer); extra > 0 || !errors.Is(err, io.EOF) {
		return nil, errors.New("an array does not end where it should")
	}
	return values, nil
}
