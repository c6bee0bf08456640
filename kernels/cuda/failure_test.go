//go:build linux && (amd64 || arm64) && !nogpu

package cuda

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/dphist/dphist"
	"github.com/dphist/dphist/budget"
	"github.com/dphist/dphist/dp"
	"github.com/dphist/dphist/kernels"
)

// failEachCall runs work once for each call that it makes to the driver, with that
// call failing, and demands the CPU's result every time.
func failEachCall[T comparable](t *testing.T, work func(context.Context) []T) {
	failCalls(t, func(n int32) int32 { return n + 1 }, work)
}

// failCalls is like failEachCall, but next says which call fails after call n has.
func failCalls[T comparable](t *testing.T, next func(n int32) int32, work func(context.Context) []T) {
	m, want := useMock(t), work(t.Context())
	run := func(n, code int32) (calls int32) {
		card := must(find(m.path))
		defer card.Close()
		m.fail(n, code)
		if !slices.Equal(work(kernels.ForceDevice(t.Context(), card)), want) {
			t.Errorf("error %d at call %d changed the result", code, n)
		}
		if launches, err := card.Status(); (err != nil) != (n > 0) || n == 0 && launches == 0 || !m.isClear() {
			t.Errorf("error %d at call %d: %d launches, the error %v, and memory clear: %v", code, n, launches, err, m.isClear())
		}
		return m.fail(0, 0)
	}
	calls := run(0, 0)
	for n := int32(1); n <= calls; n = next(n) {
		run(n, errOutOfMemory)
		run(n, errLaunchFailed)
	}
}

// A second draw of noise would take other bits from the seed, and so would show.
func TestFailureLeavesTheSameRelease(t *testing.T) {
	var counts []int64
	for _, v := range series(100, noisy) {
		counts = append(counts, int64(v))
	}
	for _, method := range []dphist.Method{dphist.NoiseFirst{K: 4}, dphist.StructureFirst{K: 4}} {
		failEachCall(t, func(ctx context.Context) []float64 {
			return must(dphist.Publish(ctx, counts, must(budget.ParseEpsilon("1")), method, dphist.InsecureSeed(1))).Counts
		})
	}
}

// The weights are such that the card is called twice.
func TestFailureLosesNoRows(t *testing.T) {
	s := newSurvey(t.Context(), 2<<17+9, 1, 1, 3)
	for row := range s.weights {
		s.weights[row] = 16000
	}
	failEachCall(t, func(ctx context.Context) []int64 { return must(s.count(ctx)) })
}

func TestOpenFailsClearly(t *testing.T) {
	m := useMock(t)
	m.fail(0, 0)
	card := must(open(m.path))
	calls := m.fail(0, 0)
	if card.Name() != "Mock card" || card.PairRate() < 2199 || card.PairRate() > 2201 {
		t.Errorf("the card is %q, at %v pairs a nanosecond", card.Name(), card.PairRate())
	}
	if err := errors.Join(card.Close(), card.Close()); err != nil {
		t.Error(err)
	}
	refused := func(library, message string) {
		t.Helper()
		if _, err := open(library); err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("got %v, want %q", err, message)
		}
	}
	for code, message := range map[result]string{
		errOutOfMemory: "CUDA_ERROR_OUT_OF_MEMORY", errNoDevice: "finds no card", errUnsupportedPTX: "too old", 999: "CUDA error 999",
	} {
		for n := range calls {
			m.fail(n+1, int32(code))
			refused(m.path, message)
		}
	}
	m.fail(0, 0)
	m.setMajor(7)
	refused(m.path, "compute capability 7.0")
	m.setMajor(9)
	m.setVersion(11070)
	refused(m.path, "too old")
	m.setVersion(minVersion)
	refused("libm.so.6", "driver lacks cu")
}

// cancelledAfter is a context that is cancelled once a card has launched a kernel.
type cancelledAfter struct {
	context.Context
	card *Card
}

func (c cancelledAfter) Err() error {
	if c.card.launches > 0 {
		return context.Canceled
	}
	return nil
}

func TestCancellationStopsLaunches(t *testing.T) {
	lower(t, &launchTables, 1)
	s := newSurvey(t.Context(), 100, 2, 0, 200, 200, 200)
	for name, work := range map[string]func(context.Context) error{
		"partition": func(ctx context.Context) error { _, err := dp.OptimalContext(ctx, series(99, ramp), 9); return err },
		"count":     func(ctx context.Context) error { _, err := s.count(ctx); return err },
	} {
		t.Run(name, func(t *testing.T) {
			card := mockCard(t)
			err := work(cancelledAfter{kernels.ForceDevice(t.Context(), card), card})
			if !errors.Is(err, context.Canceled) || launches(card) != 1 {
				t.Errorf("got %v after %d launches", err, launches(card))
			}
		})
	}
}

func TestWrongSizesAreRefused(t *testing.T) {
	card := new(Card)
	for _, err := range []error{
		card.Bracket(t.Context(), nil, nil, []float64{0}, 0),
		card.Bracket(t.Context(), nil, []float64{0}, []float64{0, 0}, 0),
		card.Count(t.Context(), make([]uint32, 5), []int{2, 3}, [][]int{{0, 1}}, nil),
		card.Count(t.Context(), make([]uint32, 257*256), []int{257, 256}, [][]int{{0, 1}}, nil),
	} {
		if err == nil {
			t.Error("got no error")
		}
	}
}
