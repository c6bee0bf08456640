package audit

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/dphist/dphist"
	"github.com/dphist/dphist/internal/bound"
	"github.com/dphist/dphist/internal/count"
	"github.com/dphist/dphist/internal/meter"
	"github.com/dphist/dphist/internal/pipeline"
	"github.com/dphist/dphist/job"
)

// A boundCase adds a person whose rows are in the first few cells of x, and in a side cell.
type boundCase struct {
	spec, added string
	cells       int
}

var (
	rowsTogether = strings.Repeat("new,0\nnew,9\n", 40)
	rowsApart    = strings.Repeat("new,0\nnew,1\nnew,2\nnew,9\n", 5)

	chosenRows    = boundCase{"epsilon: 1, method: laplace", rowsTogether, 1}
	chosenCells   = boundCase{"epsilon: 1, method: laplace, distinct: true", rowsApart, 3}
	rowsInOneCell = boundCase{"epsilon: 1, method: laplace, max-rows: 3, max-cells: 1", rowsTogether, 1}
	onceInOneCell = boundCase{"epsilon: 1, method: laplace, distinct: true, max-cells: 1", rowsApart, 3}
	onceInThree   = boundCase{"rho: 0.5, method: gaussian, distinct: true, max-cells: 3", rowsApart, 3}
)

// boundClaims follow rows from a file, through the bound, to a release.
func boundClaims() []claim {
	return []claim{
		{"laplace, the search for a bound", pure, 10_000, boundSearch(outlier, false)},
		{"laplace, the search for a second group", pure, 4000, boundSearch(secondGroup, false)},
		{"laplace, what a bound cuts", pure, 4000, boundCut()},
		{"laplace, a chosen bound", pure, 2000, chosenRows.subject(nil)},
		{"laplace, one cell of 3 rows", pure, 2000, rowsInOneCell.subject(nil)},
		{"laplace, distinct in chosen cells", pure, 2000, chosenCells.subject(nil)},
		{"gaussian, distinct in 3 cells", zCDP, 2000, onceInThree.subject(nil)},
	}
}

// Each of these faults bounds people less than the release says.
func TestPlantedFaultsInBoundsAreCaught(t *testing.T) {
	if testing.Short() {
		t.Skip("the audit takes seconds")
	}
	const runs = 1500
	for name, subject := range map[string]Subject{
		"a search that counts rows":       boundSearch(outlier, true),
		"a chosen bound that is not kept": chosenRows.subject(func(l *bound.Limits) { l.MaxRows *= 4 }),
		"chosen cells with all rows":      chosenCells.subject(func(l *bound.Limits) { l.Distinct = false }),
		"cells bounded, and not rows":     rowsInOneCell.subject(func(l *bound.Limits) { l.MaxRows = 0 }),
		"distinct in too many cells":      onceInOneCell.subject(func(l *bound.Limits) { l.MaxCells = 4 }),
		"repeats in a distinct cell":      onceInOneCell.subject(func(l *bound.Limits) { l.Distinct = false }),
	} {
		claimed, f := claim{budget: pure, Subject: subject}.audit(runs, len(claims()))
		report(name, claimed, runs, f)
		if f.Epsilon <= claimed {
			t.Errorf("%s was not caught: %+v", name, f)
		}
	}
}

// These add a person who is over every bound that a search is likely to try, and one to a group that it only just sees.
var (
	outlier     = [2]bound.Sizes{{1: 100, 5: 4}, {1: 100, 5: 4, 12: 1}}
	secondGroup = [2]bound.Sizes{{1: 100, 12: 10}, {1: 100, 12: 11}}
)

// boundSearch gives the whole budget to the search. The fault counts the rows that a bound cuts, and not the people.
func boundSearch(sizes [2]bound.Sizes, faulty bool) Subject {
	return Subject{Centres: [2][]float64{{1}, {12}}, Run: func(input int, seed uint64) Outcome {
		rowsCut := func(most int64) (rows int64) {
			for size, people := range sizes[input] {
				rows += people * max(size-most, 0)
			}
			return rows
		}
		m := meter.New(pure, meter.Unit{User: "id"})
		search := must(m.SearchFor(0))
		chosen := must(search.Choose(oneThread, m.Start(&seed), either(faulty, rowsCut, sizes[input].Over), meter.MaxBound))
		return choiceOutcome(chosen)
	}}
}

func choiceOutcome(c meter.Choice) Outcome {
	return Outcome{[]float64{float64(c.Bound), c.Cut.People, c.Cut.Excess}, fmt.Sprint(c.Bound, c.Guess)}
}

// boundCut holds the bound at 1, so that the estimate of the people who are cut shows the noisy count of their bin.
func boundCut() Subject {
	m := meter.New(pure, meter.Unit{User: "id"})
	search := must(m.SearchFor(0))
	return Subject{Centres: [2][]float64{{1, 120}, {1, 121}}, Run: func(input int, seed uint64) Outcome {
		sizes := bound.Sizes{2: int64(20 + input), 4: 100}
		return choiceOutcome(must(search.Choose(oneThread, m.Start(&seed), sizes.Over, 1)))
	}}
}

// faultyRows changes the limits of each pass, if it has a fault.
type faultyRows struct {
	pipeline.Source
	fault func(*bound.Limits)
}

func (f faultyRows) Accumulate(ctx context.Context, pass pipeline.Pass, newAccumulator func() count.Accumulator) (count.Accumulator, bound.Loss, error) {
	if f.fault != nil {
		f.fault(&pass.Limits)
	}
	return f.Source.Accumulate(ctx, pass, newAccumulator)
}

// subject's first value is the person's part of their cells, as a share of the bound.
func (c boundCase) subject(fault func(*bound.Limits)) Subject {
	others := ""
	for person := range 50 { // about as many as the search stops at
		others += strings.Repeat(fmt.Sprint(person, ",3\n"), 1+person%4)
	}
	j := must(job.Parse([]byte("{by: ['x=0:4'], user: id, " + c.spec + "}")))
	sources := [2]faultyRows{{heldRows(*j, others), fault}, {heldRows(*j, others+c.added), fault}}
	return Subject{Centres: [2][]float64{{0}, {1}}, Run: func(input int, seed uint64) Outcome {
		seeded := *j
		seeded.InsecureSeed = &seed
		task := must(seeded.Prepare(oneThread, job.Histogram))
		r := must(task.Publish(oneThread, job.Delivery{Source: sources[input]})).(*dphist.Release)
		var share float64
		for _, n := range r.Counts[:c.cells] {
			share += n / float64(r.Unit.Rows())
		}
		values := []float64{share, float64(r.Side[0].Count), float64(r.People.Cut), float64(r.People.NoID)}
		return Outcome{values, fmt.Sprint(r.Unit.Rows(), r.BoundGuessed)}
	}}
}

// heldRows reads some rows once, for all the runs.
func heldRows(j job.Job, rows string) pipeline.Source {
	file := must(os.CreateTemp("", "audit-*.csv"))
	defer os.Remove(file.Name())
	defer file.Close()
	must(file.WriteString("id,x\n" + rows))
	j.Inputs = []string{file.Name()}
	source := must(must(j.Prepare(oneThread, job.Histogram)).Source())
	must(source.Sizes(oneThread, j.Limits))
	return source
}
