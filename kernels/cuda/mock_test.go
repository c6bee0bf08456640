//go:build linux && (amd64 || arm64) && !nogpu

package cuda

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/ebitengine/purego"
)

// The driver's errors that the tests inject. Those from 700 on spoil the context.
const (
	errOutOfMemory  = 2
	errLaunchFailed = 719
)

// A mock is the driver of testdata/driver.cpp.
type mock struct {
	path        string
	fail        func(n, code int32) (calls int32)
	setMajor    func(n int32)
	setVersion  func(n int32)
	setCapacity func(bytes uint64)
	isClear     func() bool
	audit       func() string
}

var scratch string

func TestMain(m *testing.M) {
	scratch = must(os.MkdirTemp("", "dphist-cuda"))
	defer os.RemoveAll(scratch)
	m.Run()
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

var buildMock = sync.OnceValues(func() (*mock, error) {
	m := &mock{path: filepath.Join(scratch, "libmock.so")}
	build := exec.Command("g++", "-std=c++17", "-O2", "-fcf-protection=none", "-fno-strict-aliasing", "-ffp-contract=off", "-shared", "-fPIC", "-o", m.path, "testdata/driver.cpp")
	if out, err := build.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("%w\n%s", err, out)
	}
	library, err := purego.Dlopen(m.path, purego.RTLD_NOW)
	if err != nil {
		return nil, err
	}
	for name, call := range map[string]any{
		"mock_fail": &m.fail, "mock_set_major": &m.setMajor, "mock_set_version": &m.setVersion,
		"mock_set_capacity": &m.setCapacity, "mock_is_clear": &m.isClear, "mock_audit": &m.audit,
	} {
		purego.RegisterLibFunc(call, library, name)
	}
	return m, nil
})

// useMock fails the test, at its end, if it broke one of the driver's rules or leaked.
func useMock(t *testing.T) *mock {
	t.Helper()
	if _, err := exec.LookPath("g++"); err != nil {
		t.Skip("the mock driver needs g++")
	}
	m, err := buildMock()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		m.fail(0, 0)
		if complaints := m.audit(); complaints != "" {
			t.Error(complaints)
		}
	})
	return m
}

// mockCard returns a card that must have been used, with no failure, by the test's end.
func mockCard(t *testing.T) *Card {
	t.Helper()
	m := useMock(t)
	card := must(open(m.path))
	t.Cleanup(func() {
		if launches, err := card.Status(); launches == 0 || err != nil {
			t.Errorf("the card launched %d kernels, and has the error %v", launches, err)
		}
		if !m.isClear() {
			t.Error("data was left on the card")
		}
		if err := card.Close(); err != nil {
			t.Error(err)
		}
	})
	return card
}

func launches(card *Card) int {
	n, _ := card.Status()
	return n
}

// lower sets a limit for the length of a test.
func lower[T any](t *testing.T, limit *T, value T) {
	old := *limit
	*limit = value
	t.Cleanup(func() { *limit = old })
}
