package cuda

import (
	"bytes"
	"crypto/sha256"
	_ "embed"
	"fmt"
	"regexp"
	"strings"
	"testing"
)

//go:embed kernels.cu
var source []byte

func TestPTXIsCurrent(t *testing.T) {
	hash := sha256.Sum256(bytes.ReplaceAll(source, []byte("\r\n"), []byte("\n")))
	if !strings.Contains(ptx, fmt.Sprintf("SHA-256 of kernels.cu: %x", hash)) {
		t.Error("kernels.ptx was built from another kernels.cu; run ./regenerate.py")
	}
	for _, line := range []string{".version 7.8", fmt.Sprint(".target sm_", minCapability)} {
		if !strings.Contains(ptx, line) {
			t.Errorf("kernels.ptx lacks %q, so the oldest driver or card has changed", line)
		}
	}
}

// The mock runs the source, so it cannot see the compiler trade the CPU's bits for speed. A sum or
// product with no rounding mode is one that the driver may fuse.
func TestPTXRoundsAsTheCPUDoes(t *testing.T) {
	loose := regexp.MustCompile(`\S*\.(ftz|approx|full)\S*|\b(add|sub|mul|mad)\.f(32|64)|\b(atom|red)\.\S*\.f(32|64)`)
	if found := loose.FindAllString(ptx, 5); found != nil {
		t.Errorf("kernels.ptx has %q", found)
	}
}

func TestOpenWithoutDriver(t *testing.T) {
	if _, err := open("no-such-driver"); err == nil || !strings.Contains(err.Error(), "NVIDIA driver") {
		t.Errorf("got %v", err)
	}
}
