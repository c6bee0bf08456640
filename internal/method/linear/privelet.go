package linear

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/dphist/dphist/domain"
	"github.com/dphist/dphist/internal/meter"
	"github.com/dphist/dphist/internal/method"
	"github.com/dphist/dphist/internal/method/cells"
	"github.com/dphist/dphist/internal/result"
	"github.com/dphist/dphist/internal/scratch"
	"github.com/dphist/dphist/internal/wavelet"
)

// Privelet noises the Haar wavelet coefficients of the counts (Xiao, Wang and
// Gehrke 2010). Its counts are unbiased, and the error of a range grows only
// with the logarithm of an axis's length.
//
// It transforms the ordered axes that are long enough to gain by it, which takes
// some 500 bins. Where there are none, it is Laplace.
type Privelet struct{}

// One row changes the total and one coefficient on each of an axis's L levels,
// each by 1, so the L1 sensitivity is ∏(1 + L) over the transformed axes.
func (Privelet) Plan(t *method.Task) (method.Mechanism, error) {
	t.Workload = result.Ranges
	along := wavelet.Worthwhile(t.Shape, t.Ordered())
	basis, err := wavelet.New(t.Shape, along)
	if err != nil {
		return nil, err
	}
	law, err := t.Meter.Rest(method.Counts).Laplace(meter.PerRow(basis.Sensitivity()))
	if err != nil || !slices.Contains(along, true) {
		return cells.New(law, err)
	}
	t.Memory += 24 * int64(basis.Len())
	return waveletMechanism{law, newWaveletErrors(basis, waveletLayout{along, storedNoise{law.Noise, true}})}, nil
}

type waveletMechanism struct {
	law *meter.Noise
	*waveletErrors
}

func (m waveletMechanism) Measure(ctx context.Context, run *meter.Run, x []int64, _ []float64) (method.Measurement, error) {
	coef := scratch.Borrow(m.basis.Len())
	if err := m.basis.Forward(ctx, coef.Ints(), x); err != nil {
		return nil, err
	}
	// Each noisy coefficient takes the place of the true one.
	return waveletMeasurement{coef, m.waveletErrors}, m.law.AddFloat(ctx, run, coef.Floats(), coef.Ints())
}

type waveletMeasurement struct {
	coef   *scratch.Buffer
	errors *waveletErrors
}

func (m waveletMeasurement) Estimate(ctx context.Context, e *method.Estimate) error {
	defer m.coef.Release()
	e.Errors = m.errors
	if err := m.errors.basis.Estimate(ctx, e.Counts, m.coef.Floats()); err != nil {
		return err
	}
	return method.RoundCounts(ctx, e.Counts)
}

// waveletErrors is the error of cells that were fitted to noisy coefficients.
type waveletErrors struct {
	weighted
	layout waveletLayout
	basis  *wavelet.Basis
}

// WaveletKind is the stored kind of the errors of [Privelet].
const WaveletKind = "haar"

type waveletLayout struct {
	Along []bool `json:"along"`
	storedNoise
}

func newWaveletErrors(basis *wavelet.Basis, layout waveletLayout) *waveletErrors {
	return &waveletErrors{newWeighted(basis, layout.storedNoise), layout, basis}
}

func (m *waveletErrors) Store() (kind string, public any, arrays map[string][]float64) {
	return WaveletKind, m.layout, nil
}

func (m *waveletErrors) At(confidence float64) method.ErrorModel {
	return &waveletErrors{m.at(confidence), m.layout, m.basis}
}

// RestoreWavelet is the [method.Restorer] of [WaveletKind].
func RestoreWavelet(d *domain.Domain, public json.RawMessage, _ func(string) []float64) (method.ErrorModel, error) {
	var layout waveletLayout
	if err := json.Unmarshal(public, &layout); err != nil {
		return nil, err
	}
	basis, err := wavelet.New(d.Shape(), layout.Along)
	return newWaveletErrors(basis, layout), err
}
