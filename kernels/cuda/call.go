package cuda

import (
	"cmp"
	"context"
	"runtime"
	"unsafe"
)

// alignment is that of the driver's own allocations.
const alignment = 256

// A call is one use of the card. After a step fails or ctx is cancelled, the
// later steps do nothing.
type call struct {
	card *Card
	ctx  context.Context
	err  error // the driver's
}

// do runs work with zeroed buffers of the given sizes, and clears them afterwards.
func (c *Card) do(ctx context.Context, bytes []int, work func(k *call, buffers []address)) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := cmp.Or(c.err, ctx.Err()); err != nil {
		return err
	}
	if err := c.start(); err != nil {
		return err
	}
	buffers, total := make([]address, len(bytes)), uint64(0)
	for i, n := range bytes {
		buffers[i] = total
		total += uint64(piecesOf(max(n, 1), alignment) * alignment)
	}
	err := c.inContext(func() (err error) {
		if err := c.reserve(total); err != nil {
			return err
		}
		for i := range buffers {
			buffers[i] += c.arena
		}
		k := call{card: c, ctx: ctx}
		defer func() { err = cmp.Or(k.err, c.clear(total)) }() // even if work panics
		work(&k, buffers)
		return nil
	})
	if err != nil {
		_ = c.retire(err) // the first error says more
	}
	return cmp.Or(err, ctx.Err())
}

// reserve keeps one allocation from call to call, as making one is slow.
func (c *Card) reserve(bytes uint64) error {
	if bytes <= c.arenaBytes {
		return nil
	}
	if err := c.freeArena(); err != nil {
		return err
	}
	if err := c.driver.check("allocating GPU memory", c.driver.allocate(&c.arena, bytes)); err != nil {
		return err
	}
	c.arenaBytes = bytes
	return c.clear(bytes)
}

func (c *Card) clear(bytes uint64) error {
	d := c.driver
	return d.check("clearing GPU memory", cmp.Or(d.set(c.arena, 0, bytes), d.synchronise()))
}

// freeArena clears first, in case a failed call could not.
func (c *Card) freeArena() error {
	if c.arenaBytes == 0 {
		return nil
	}
	err := cmp.Or(c.clear(c.arenaBytes), c.driver.check("freeing GPU memory", c.driver.free(c.arena)))
	c.arena, c.arenaBytes = 0, 0
	return err
}

func (k *call) live() bool { return k.err == nil && k.ctx.Err() == nil }

func upload[T any](k *call, to address, from []T) {
	d := k.card.driver
	if k.live() && len(from) > 0 {
		k.err = d.check("copying to the GPU", d.upload(to, unsafe.Pointer(&from[0]), uint64(bytesOf(from))))
	}
}

func download[T any](k *call, to []T, from address) {
	d := k.card.driver
	if k.live() && len(to) > 0 {
		k.err = d.check("copying from the GPU", d.download(unsafe.Pointer(&to[0]), from, uint64(bytesOf(to))))
	}
}

// launch runs a kernel and waits for it, so that a cancellation is seen soon.
func (k *call) launch(which kernel, blocksX, blocksY, threads int, parameters ...uint64) {
	k.queue(which, blocksX, blocksY, threads, parameters...)
	k.wait()
}

func (k *call) wait() {
	if d := k.card.driver; k.live() {
		k.err = d.check("running a GPU kernel", d.synchronise())
	}
}

// queue has the card run a kernel after those before it. The driver copies the parameters at once.
func (k *call) queue(which kernel, blocksX, blocksY, threads int, parameters ...uint64) {
	if !k.live() {
		return
	}
	size := uint64(bytesOf(parameters))
	var pins runtime.Pinner
	defer pins.Unpin()
	pins.Pin(&parameters[0])
	pins.Pin(&size)
	extra := [...]uintptr{
		launchBufferPointer, uintptr(unsafe.Pointer(&parameters[0])),
		launchBufferSize, uintptr(unsafe.Pointer(&size)),
		launchEnd,
	}
	d := k.card.driver
	k.card.launches++
	k.err = d.check("starting a GPU kernel",
		d.launch(k.card.kernels[which], uint32(blocksX), uint32(blocksY), 1, uint32(threads), 1, 1, 0, 0, nil, &extra[0]))
}

func bytesOf[T any](s []T) int { return len(s) * int(unsafe.Sizeof(s[0])) }

func piecesOf(n, size int) int { return (n + size - 1) / size }
