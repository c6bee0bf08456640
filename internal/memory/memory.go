// Package memory refuses a job that will not fit in this process, before anything is spent.
package memory

import (
	"fmt"
	"math"
	"runtime"
	"runtime/metrics"
)

// small is a need that is not worth reading the limits for.
const small = 32 << 20

// Check reports a need for more bytes than the process can still get. The need must come
// from public values, and the message gives the limit, never what is in use.
func Check(need int64) error {
	if need < small {
		return nil
	}
	// What earlier releases left counts as used until it is collected. That may start threads, for
	// which a full process has no room, so it is tried only where it could free enough.
	err := checkLimits(need, 0)
	if err == nil || checkLimits(need, heapObjects()) != nil {
		return err
	}
	runtime.GC()
	runtime.GC() // a pool lets go at the second collection
	return checkLimits(need, 0)
}

// heapObjects returns the bytes of Go's objects, live or not.
func heapObjects() int64 {
	samples := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(samples)
	return int64(samples[0].Value.Uint64())
}

// checkLimits supposes that so many bytes have been freed.
func checkLimits(need, freed int64) error {
	for _, l := range limits() {
		// Free heap that was never touched can make the use seem negative, and "no limit" is near the greatest int64.
		if need > l.bytes-max(l.used-freed, 0) {
			return fmt.Errorf("this release needs about %s of memory, which is more than is left of %s, %s: "+
				"use fewer cells, or the method laplace, which needs least", Format(need), l.name, Format(l.bytes))
		}
	}
	return nil
}

// A limit is one of the system's bounds on the process's memory.
type limit struct {
	name        string
	bytes, used int64
}

// Format writes a number of bytes for a person, rounded up.
func Format(bytes int64) string {
	const mebi, gibi = 1 << 20, 1 << 30
	if bytes < gibi {
		return fmt.Sprintf("%.0f MiB", math.Ceil(float64(bytes)/mebi))
	}
	return fmt.Sprintf("%.1f GiB", math.Ceil(10*float64(bytes)/gibi)/10)
}
