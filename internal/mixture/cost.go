package mixture

import (
	"time"

	"github.com/dphist/dphist/internal/matrix"
)

// These estimates say when a device should be quicker. They rest on public sizes and on settings
// that come from noisy values, and change no result. The times on the card itself are reasoned
// and not measured, so they lean towards the CPU.
const (
	// cpuRate is the multiplications in a nanosecond of a thread, over a whole fit. One that has
	// a recent EPYC core to itself does 85.
	cpuRate = 60
	// serialPart of that work gains nothing from threads.
	serialPart = 0.05

	// stepNanos is a step's 30 launches, one copy and one wait, at about 10 µs each: twice what they should take.
	stepNanos = 300e3
	// callNanos is a call's fixed cost: the copies of its programs, and the clearing of memory.
	callNanos = 2e6
	// rowNanos is the recording of what is done with one row of a matrix, on the CPU.
	rowNanos = 2200
	// valueNanos is a value's copy to the device or from it, at 4 GB/s.
	valueNanos = 1
	// termNanos is one term of a sum, which waits for the one before.
	termNanos = 200
)

func cpuNanos(multiplications, threads int) float64 {
	return float64(multiplications) / cpuRate * (serialPart + (1-serialPart)/float64(threads))
}

// saving estimates how much sooner a device ends all the runs, one at a time, than so many threads do.
func (p *problem) saving(threads int) func(matrix.Device) time.Duration {
	return func(d matrix.Device) time.Duration {
		var work, tiled, rows, values int // the first two for one class, over all the parts
		for _, b := range p.blocks {
			times := 1
			if b.order < 3 {
				times = p.parts
			}
			work += times * 3 * b.cost()
			tiled += times * 3 * matrix.Tiled(b.rows, b.columns.len())
			rows += times * (b.rows + b.columns.len()/4)
			values += b.cost()
		}
		prior := p.bins * p.priorSize()
		rows += p.parts * (4*p.bins + len(p.turns[0])*p.reach/4)
		longest := 0 // of the sums, which are those over an axis, and over the blocks of every step
		for _, bins := range p.binsOf {
			longest = max(longest, 3*bins.len()+p.coordinates())
		}
		onCPU := cpuNanos((work/p.parts+prior)*p.classes, threads)
		onDevice := stepNanos + termNanos*float64(longest) + float64((tiled/p.parts+prior)*p.classes)/d.ProductRate()
		setUp := callNanos + rowNanos*float64(rows) + 2*valueNanos*float64(values)
		return time.Duration(float64(p.runs) * (float64(p.steps)*(onCPU-onDevice) - setUp))
	}
}

// saving estimates how much sooner a device makes the tables than so many threads do.
func (e *evaluator) saving(threads int) func(matrix.Device) time.Duration {
	return func(d matrix.Device) time.Duration {
		classes := e.weights.Width()
		var cells, tiled, rows int
		for _, s := range e.sheets {
			cells += s.sums.Height() * s.sums.Width()
			tiled += 2 * matrix.Tiled(s.sums.Height(), s.sums.Width()) // as its parts are not whole tiles
			rows += s.sums.Height() * (1 + classes/classesAtOnce/8)
		}
		values := 2*classes*(e.shares.Height()+e.last.Height()) + 3*cells
		onDevice := callNanos + rowNanos*float64(rows) + valueNanos*float64(values) + float64(tiled*classes)/d.ProductRate()
		return time.Duration(cpuNanos(cells*classes, min(threads, max(len(e.sheets), 1))) - onDevice)
	}
}
