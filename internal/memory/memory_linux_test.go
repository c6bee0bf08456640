package memory

import (
	"runtime"
	"testing"

	"golang.org/x/sys/unix"
)

// The array is never touched, so it takes address space and no memory.
func TestGarbageDoesNotCountAsUsed(t *testing.T) {
	const gibi = 1 << 30
	var before unix.Rlimit
	if err := unix.Getrlimit(unix.RLIMIT_AS, &before); err != nil {
		t.Fatal(err)
	}
	earlier := make([]byte, 2*gibi)
	runtime.GC()
	_, free := reusableHeap()
	room := unix.Rlimit{Cur: uint64(readFigures("/proc/self/status")["VmSize"] + gibi), Max: before.Max}
	if err := unix.Setrlimit(unix.RLIMIT_AS, &room); err != nil {
		t.Skip("the limit on address space cannot be set:", err)
	}
	defer func() { _ = unix.Setrlimit(unix.RLIMIT_AS, &before) }()

	if Check(gibi+free) == nil {
		t.Error("a need was accepted beside an array that leaves no room for it")
	}
	runtime.KeepAlive(earlier)
	if err := Check(gibi); err != nil {
		t.Errorf("with the array no longer in use: %v", err)
	}
}
