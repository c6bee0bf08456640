// Package method says what a histogram method is. Each family of methods has a package
// below this one.
//
// A method plans from public values, measures the true counts with noise from its meter,
// and estimates from the noisy values alone.
package method

import (
	"context"
	"fmt"
	"math/big"
	"strconv"

	"github.com/dphist/dphist/domain"
	"github.com/dphist/dphist/internal/meter"
	"github.com/dphist/dphist/internal/result"
)

// MaxTotal is the most that the counts of one release may add up to.
const MaxTotal = 1 << 40

// Counts is what reports call the share of the budget that noises the counts.
const Counts = "the counts"

// A Method is a way to measure counts and estimate them again. Its fields are its
// parameters, and a zero field takes the default.
type Method interface {
	// Plan fixes, from public values alone, what will be measured.
	Plan(t *Task) (Mechanism, error)
}

// A Task is all that is public about a release.
type Task struct {
	Domain *domain.Domain
	Shape  []int
	Cells  int
	// Meter holds the method's budget, as an ε unless the method asks for a ρ.
	Meter *meter.Meter

	// Workload is what was asked for. A method that is made for ranges says so here.
	Workload result.Workload
	// Memory is the most bytes that a release takes beside the true and the published
	// counts. The method adds to it.
	Memory int64
}

// Ordered tells for each axis whether neighbouring bins are related.
func (t *Task) Ordered() []bool { return Ordered(t.Domain) }

// Ordered is [Task.Ordered] for a domain.
func Ordered(d *domain.Domain) (ordered []bool) {
	for _, axis := range d.Axes() {
		ordered = append(ordered, axis.Ordered())
	}
	return ordered
}

// NeedPerCell adds so many bytes for each cell to the task's memory.
func (t *Task) NeedPerCell(bytes int64) { t.Memory += bytes * int64(t.Cells) }

// A Mechanism is the only code that sees true counts. It keeps nothing between
// calls, so one mechanism serves any number of releases at once.
type Mechanism interface {
	// Measure spends the task's budget on x, which it leaves unchanged. It may
	// put noisy values in cells, the future counts, which start out arbitrary.
	Measure(ctx context.Context, run *meter.Run, x []int64, cells []float64) (Measurement, error)
}

// A Measurement holds noisy values only, so whatever it does costs no privacy.
type Measurement interface {
	// Estimate fills in e.Counts, and whatever else the method has to tell.
	Estimate(ctx context.Context, e *Estimate) error
}

// An Estimate is what a method publishes.
type Estimate struct {
	// Domain is the task's, unless the method publishes over another.
	Domain *domain.Domain
	Counts []float64
	// Finite says that each count is known to be so: it is a converted integer, or has been checked.
	Finite bool
	// Bins gives, for each axis, the bins of the cells, where only some are shown.
	Bins [][]int32
	// Bucket gives each cell's bucket, counted from 0, if the method merges cells.
	Bucket []int32
	// Errors is nil if the method has no honest intervals.
	Errors ErrorModel
	// Chosen holds what the method chose privately, where that helps a reader.
	Chosen map[string]string
}

// A Forecast is the error to expect from a plan, as root mean squares.
type Forecast struct {
	Cell  float64 `json:"cell"`            // of a single cell
	Range float64 `json:"range,omitempty"` // of the sum over a random interval or rectangle
	Total float64 `json:"total"`           // of the sum of all cells
	// BeforeDenoising says that these are the errors of the raw measurements. The
	// method's own depend on the data, and are seldom larger.
	BeforeDenoising bool `json:"before_denoising,omitempty"`
}

// A Forecaster is a mechanism that knows its error without data.
type Forecaster interface {
	Forecast(t *Task) Forecast
}

// Fraction reads the named parameter, a share of the budget, as its shortest decimal: 0.1 is 1/10.
func Fraction(name string, value float64) (*big.Rat, error) {
	if !(value > 0 && value < 1) {
		return nil, fmt.Errorf("%s is %v; it is a share of the budget, so it must be above 0 and below 1", name, value)
	}
	fraction, _ := new(big.Rat).SetString(strconv.FormatFloat(value, 'g', -1, 64))
	return fraction, nil
}
