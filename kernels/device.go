package kernels

import (
	"context"
	"time"
)

// A Device is a processor beside the CPU, for jobs that are heavy work on little data.
// It is safe for concurrent use, and keeps no data between calls. That of package cuda
// also fits the mixture model of marginal tables.
//
// A call that fails leaves its inputs as they were and its outputs undefined, so
// the caller does the same step on the CPU.
type Device interface {
	// Bracket is the dense recurrence at consecutive positions. To the end at
	// position t, from 1 to len(cost), each start i < t offers
	//
	//	cost[i] − (sum[t] − sum[i])²/(t − i),
	//
	// with no more rounding than in [DPTile]. near[t−1] becomes the first and last
	// start whose offer is within slack of the least, where slack is more than the
	// rounding in a difference of offers. Any cost but the first may be +Inf.
	Bracket(ctx context.Context, near [][2]int32, cost, sum []float64, slack float64) error

	// Delay estimates how long the next call will take to open the device: 0 if it is open.
	Delay() time.Duration

	// PairRate estimates how many offers Bracket weighs in a nanosecond.
	PairRate() float64

	// Count sets counts to the tables of all the rows, end to end, modulo 2³². A
	// table lists its axes, the last changing fastest, and has at most 2¹⁶ cells.
	Count(ctx context.Context, counts []uint32, shape []int, tables [][]int, blocks []Rows) error
}

// Rows is a block of rows, column by column.
type Rows struct {
	Len     int
	Bins    [][]uint16 // by axis; empty for one that is in no table
	Weights []uint32   // nil for 1 each
}

type deviceKey struct{}

type deviceChoice struct {
	device Device
	forced bool
}

// WithDevice returns a context under which work goes to d where that should be
// quicker. No result depends on it.
func WithDevice(ctx context.Context, d Device) context.Context {
	return context.WithValue(ctx, deviceKey{}, deviceChoice{d, false})
}

// ForceDevice is like [WithDevice], but d gets the work that it can do even where
// it should be slower. It is for tests, and for measuring where d starts to win.
func ForceDevice(ctx context.Context, d Device) context.Context {
	return context.WithValue(ctx, deviceKey{}, deviceChoice{d, true})
}

// DeviceOf returns the context's device or nil, and whether it is forced.
func DeviceOf(ctx context.Context) (d Device, forced bool) {
	choice, _ := ctx.Value(deviceKey{}).(deviceChoice)
	return choice.device, choice.forced
}
