package matrix

import (
	"context"
	"math"
	"time"

	"github.com/dphist/dphist/kernels"
)

// A Device runs recorded programs. It is safe for concurrent use.
type Device interface {
	// Compute loads an image, calls work, and then clears the device's memory.
	// It returns the session's first failure.
	Compute(ctx context.Context, image *Image, work func(Session)) error
	// Delay estimates how long the next call will take to open the device: 0 if it is open.
	Delay() time.Duration
	// ProductRate is a low estimate of the multiplications that products do in a nanosecond.
	ProductRate() float64
}

// A Session is a loaded image. After a failure it does nothing.
type Session interface {
	// Run runs one of the image's programs to its end, and returns the session's first failure.
	Run(program int) error
	Read(dst []float32, from Address)
	Write(to Address, src []float32)
}

// An Address counts float32s from the first of an image's Values. Scratch space lies below 0.
type Address = int32

// None is the address of an operand that is left out.
const None Address = math.MinInt32

// An Image is all that a device holds for some programs.
type Image struct {
	Values   []float32
	Scratch  int // its length
	Terms    []Term
	Programs [][]Stage
}

// A Stage is operations of which none writes what another reads or writes.
// They are laid out as the structures of the same names in kernels/cuda/kernels.cu.
type Stage struct {
	Products []Product
	Sums     []Sum
	Updates  []Update
}

// An Operand has element (i, j) at At + i·RowStride + j·ColumnStride.
type Operand struct{ At, RowStride, ColumnStride int32 }

// A Product is that of [Ops]. Its Dst is neither of its factors.
type Product struct {
	Dst, Addend, A, B    Operand
	Rows, Columns, Depth int32
}

// The part of a product's result that a device makes at a time, as in kernels.cu.
const TileRows, TileColumns = 32, 64

// Tiled returns the elements in the tiles that cover a matrix.
func Tiled(rows, columns int) int { return roundUp(rows, TileRows) * roundUp(columns, TileColumns) }

func roundUp(n, step int) int { return (n + step - 1) / step * step }

// A Sum sets a row to a function of the sum of the image's Terms[First:Stop], taken in order.
type Sum struct {
	Dst                Address
	Width, First, Stop int32
	Function           Function
}

// A Term is (Factor·A)·B, for rows A and B. The second product is fused with the sum. B may be None.
type Term struct {
	A, B   Address
	Factor float32
}

// A Function is applied to each element of a sum.
type Function int32

// The functions, numbered as in kernels.cu.
const (
	identity Function = iota
	exp
	reciprocal
)

// An Update is one row of [Ops.Adam].
type Update struct {
	X, Mean, Square, Gradient, Step Address
	Width                           int32
	MeanRate, SquareRate            float32
}

// Run calls work with the context's device, if it is expected to save time. Otherwise, or if that
// fails, it calls work with the CPU, so work must start afresh each time. A failure is not reported:
// whether the device was already open, and so was chosen, may tell of the number of rows.
func Run(ctx context.Context, saving func(Device) time.Duration, work func(Machine) error) error {
	chosen, forced := kernels.DeviceOf(ctx)
	device, ok := chosen.(Device)
	if ok && (forced || saving(device) > device.Delay()) {
		if work(&remote{ctx: ctx, device: device, homes: map[*store]Address{}}) == nil {
			return nil
		}
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return work(CPU(ctx))
}
