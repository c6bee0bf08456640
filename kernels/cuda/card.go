// Package cuda fits the mixture model of marginal tables, counts those tables, and
// runs the dense v-optimal recurrence on an NVIDIA card. It loads the driver at run
// time, and needs neither cgo nor the CUDA toolkit.
//
// [Open] a card, and pass it on with [kernels.WithDevice]. Results are the same as
// without it, and all noise is drawn on the CPU.
//
// On Linux, importing this package links a program to the C library dynamically.
// The build tag nogpu undoes that, and makes Open fail.
package cuda

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"time"

	"github.com/dphist/dphist/kernels"
)

//go:embed kernels.ptx
var ptx string

const (
	minDriver     = 520   // the first to read the PTX's version
	minVersion    = 11080 // that driver's version of CUDA, 11.8
	minCapability = 75    // the PTX's target

	// pairsPerProcessor is the pairs a nanosecond that were measured on each of an
	// H100's 132 multiprocessors, whose FP64 has half the rate of FP32.
	pairsPerProcessor = 2200.0 / 132
	// productsPerLane is the multiplications a nanosecond that each FP32 lane is taken to
	// do in matrix products. It has not been measured, and is a sixth of a lane's peak at 1.5 GHz.
	productsPerLane = 0.25
	// openingTime is what opening an H100 added to a command that did not use it.
	openingTime = 300 * time.Millisecond
)

// A kernel is one of those in kernels.cu.
type kernel int

const (
	dpMinima kernel = iota
	dpBracket
	countTables
	matrixProducts
	matrixSums
	matrixUpdates
)

var kernelNames = [...]string{"dp_minima", "dp_bracket", "count_tables", "matrix_products", "matrix_sums", "matrix_updates"}

var errClosed = errors.New("the GPU is closed")

// A Card is a GPU. It is safe for concurrent use, and does one call at a time.
// After any failure it closes itself, and all further work stays on the CPU.
type Card struct {
	driver                *driver
	device                ordinal
	name                  string
	pairRate, productRate float64

	mu              sync.Mutex
	started         bool
	context, module handle
	kernels         [len(kernelNames)]handle
	arena           address // all zero between calls
	arenaBytes      uint64
	launches        int
	err             error
}

// Open opens the first card that the driver shows, which CUDA_VISIBLE_DEVICES sets.
func Open() (*Card, error) { return open(driverLibrary) }

var shared = sync.OnceValues(func() (*Card, error) { return find(driverLibrary) })

// Shared returns the process's card, or an error if there is no usable one. The card
// is opened only when it is first given work, and then stays open.
func Shared() (kernels.Device, error) {
	c, err := shared()
	if err != nil {
		return nil, err
	}
	return c, nil
}

func open(library string) (*Card, error) {
	c, err := find(library)
	if err != nil {
		return nil, err
	}
	if err := c.start(); err != nil {
		return nil, err
	}
	return c, nil
}

// find checks that the driver and the card will do, and takes nothing on the card.
func find(library string) (*Card, error) {
	d, err := load(library)
	if err != nil {
		return nil, err
	}
	c := &Card{driver: d}
	if err := c.identify(); err != nil {
		return nil, err
	}
	return c, nil
}

// start opens the card, unless it is open.
func (c *Card) start() error {
	if c.started {
		return nil
	}
	// The primary context is shared with whatever else in the process uses the card.
	c.err = c.driver.check("opening the GPU", c.driver.retain(&c.context, c.device))
	if c.err != nil {
		return c.err
	}
	c.started = true
	if err := c.inContext(c.loadKernels); err != nil {
		_ = c.retire(err) // the first error says more
	}
	return c.err
}

func (c *Card) identify() error {
	d := c.driver
	if err := d.check("starting the NVIDIA driver", d.initialise(0)); err != nil {
		return err
	}
	var version int32
	if err := d.check("asking about the NVIDIA driver", d.version(&version)); err != nil {
		return err
	}
	if version < minVersion {
		return d.check("starting the NVIDIA driver", errUnsupportedPTX)
	}
	if err := d.check("finding the GPU", d.device(&c.device, 0)); err != nil {
		return err
	}
	var name [256]byte
	var major, minor, processors, singleToDouble int32
	if err := d.check("asking about the GPU", cmp.Or(
		d.deviceName(&name[0], int32(len(name)-1), c.device),
		d.attribute(&major, attributeMajor, c.device),
		d.attribute(&minor, attributeMinor, c.device),
		d.attribute(&processors, attributeMultiprocessors, c.device),
		d.attribute(&singleToDouble, attributeSingleToDouble, c.device),
	)); err != nil {
		return err
	}
	c.name = goString(&name[0])
	if 10*major+minor < minCapability {
		return fmt.Errorf("the %s has compute capability %d.%d, and 7.5 or more is needed", c.name, major, minor)
	}
	c.pairRate = pairsPerProcessor * float64(processors) * 2 / float64(max(singleToDouble, 2))
	lanes := 128 // in a multiprocessor, by NVIDIA's table of throughputs
	if major == 7 || major == 8 && minor == 0 {
		lanes = 64
	}
	c.productRate = productsPerLane * float64(lanes) * float64(processors)
	return nil
}

func (c *Card) loadKernels() error {
	d := c.driver
	if err := d.check("loading the GPU's code", d.loadModule(&c.module, ptx)); err != nil {
		return err
	}
	for i, name := range kernelNames {
		if err := d.check("finding the GPU's kernels", d.function(&c.kernels[i], c.module, name)); err != nil {
			return err
		}
	}
	return nil
}

// inContext runs work with the card's context current. That is a property of an
// OS thread, so the goroutine stays on one, and leaves it as it was.
func (c *Card) inContext(work func() error) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	d := c.driver
	if err := d.check("entering the GPU's context", d.push(c.context)); err != nil {
		return err
	}
	defer d.pop(new(handle))
	return work()
}

// retire gives everything back, and makes later calls fail with cause. After a
// fault the driver refuses all but the release, which frees the context's memory.
func (c *Card) retire(cause error) error {
	c.err = cause
	if !c.started {
		return nil
	}
	d := c.driver
	err := c.inContext(func() error {
		err := c.freeArena()
		if c.module != 0 {
			err = cmp.Or(err, d.check("unloading the GPU's code", d.unload(c.module)))
		}
		return err
	})
	return cmp.Or(err, d.check("closing the GPU", d.release(c.device)))
}

// Close frees the card. Work under a context that still holds it runs on the CPU.
func (c *Card) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.err != nil {
		return nil
	}
	return c.retire(errClosed)
}

// Name returns the card's model.
func (c *Card) Name() string { return c.name }

// Delay implements [kernels.Device].
func (c *Card) Delay() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.started {
		return 0
	}
	return openingTime
}

// PairRate implements [kernels.Device].
func (c *Card) PairRate() float64 { return c.pairRate }

// ProductRate is a low estimate of the multiplications that matrix products do in a nanosecond.
func (c *Card) ProductRate() float64 { return c.productRate }

// Status returns the number of kernels launched, and why the card is closed, if it
// is. Both can depend on the number of rows, so neither is fit to publish.
func (c *Card) Status() (launches int, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.launches, c.err
}
