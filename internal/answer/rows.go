package answer

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/dphist/dphist/domain"
	"github.com/dphist/dphist/internal/expr"
	"github.com/dphist/dphist/internal/result"
	"github.com/dphist/dphist/internal/usage"
	"github.com/dphist/dphist/internal/value"
	"github.com/dphist/dphist/threads"
)

// rows are those of a table to be answered: every cell of a projection, or some of them.
type rows struct {
	n          int
	domain     *domain.Domain     // the table's
	projection *domain.Projection // nil for the one row of a table with no columns
	listed     [][]int32          // each row's bin on each of the projection's axes, or nil for all
	// subtotals is the whole answer, where the question asks for no more.
	subtotals *result.Table
}

func newRows(ctx context.Context, r result.Result, q Question) (*rows, error) {
	columns := q.Table
	if q.Cumulative != "" && !slices.ContainsFunc(columns, func(c string) bool { return value.Fold(c) == value.Fold(q.Cumulative) }) {
		columns = append(slices.Clip(columns), q.Cumulative)
	}
	if len(columns) == 0 {
		return oneRow(q)
	}
	m := r.Describe()
	p, err := m.Domain.Project(columns...)
	if err != nil {
		return nil, explain(r, err)
	}
	rows := &rows{domain: p.Domain, projection: p}
	plain := q.Where+q.Share+q.Cumulative == "" && len(q.Quantile) == 0
	if m.Threshold == 0 {
		if rows.n, err = p.Domain.Cells(); err != nil {
			return nil, usage.Mark(err)
		}
		if !plain {
			return rows, nil
		}
	}
	t, err := r.Table(ctx, columns...)
	if err != nil {
		return nil, err
	}
	if m.Threshold > 0 {
		rows.list(binsOfListing(t.Domain.Axes()[0], p.Domain))
	}
	if plain {
		for i, x := range t.Counts {
			t.Counts[i] = result.Tidy(x)
		}
		rows.subtotals = t
		return rows, nil
	}
	if q.Where == "" {
		return rows, nil
	}
	return rows, rows.keepShown(ctx, r, q)
}

// oneRow labels the only row with the filter.
func oneRow(q Question) (*rows, error) {
	label := strings.TrimSpace(q.Where)
	if label == "" {
		label = "all"
	}
	axis, err := domain.Categories("query", label)
	if err != nil {
		return nil, usage.Errorf("--where: %w", err)
	}
	d, err := domain.New(axis)
	return &rows{n: 1, domain: d}, err
}

func (rows *rows) list(bins [][]int32) {
	rows.n, rows.listed, rows.domain = len(bins[0]), bins, rows.projection.Domain.Listing(bins)
}

// binsOfListing undoes d.Listing.
func binsOfListing(listing *domain.Axis, d *domain.Domain) [][]int32 {
	bins, first := make([][]int32, len(d.Axes())), 0
	key := func(a *domain.Axis, first, columns, bin int) string {
		var text []byte
		for column := range columns {
			text = append(a.AppendLabel(text, first+column, bin), 0xff) // no label has that byte
		}
		return string(text)
	}
	for i, a := range d.Axes() {
		columns, byLabel := len(a.Columns()), map[string]int32{}
		bins[i] = make([]int32, listing.Len())
		for bin := 0; !a.Ordered() && bin < a.Len(); bin++ {
			byLabel[key(a, 0, columns, a.Len()-1-bin)] = int32(a.Len() - 1 - bin)
		}
		for row := range bins[i] {
			label := key(listing, first, columns, row)
			if _, known := byLabel[label]; !known { // an ordered axis may be too long to index whole
				region, _ := d.Select(expr.Condition{Name: a.Name(), Op: expr.Eq, Values: []string{listing.Label(first, row)}}) // each label selects its bin
				byLabel[label] = int32(region[0][i][0].Lo)
			}
			bins[i][row] = byLabel[label]
		}
		first += columns
	}
	return bins
}

// keepShown leaves out the rows of a thresholded release in which the filter keeps no
// shown cell. A 0 there would not be an estimate.
func (rows *rows) keepShown(ctx context.Context, r result.Result, q Question) error {
	s, err := whereScope(r, q)
	if err != nil {
		return err
	}
	shown := make([]bool, rows.n)
	err = rows.each(ctx, func(row int, limits []limit) error {
		a, err := s.sum(ctx, limits)
		shown[row] = a.Count != 0
		return err
	})
	var kept []int
	for row := range shown {
		if shown[row] {
			kept = append(kept, row)
		}
	}
	rows.list(rows.binsOf(kept))
	return err
}

// binsOf returns the bins of some rows on each of the projection's axes.
func (rows *rows) binsOf(some []int) [][]int32 {
	shape := rows.projection.Domain.Shape()
	bins := make([][]int32, len(shape))
	for axis := range bins {
		bins[axis] = make([]int32, len(some))
	}
	for i, row := range some {
		rows.visitBins(row, shape, func(axis, bin int) { bins[axis][i] = int32(bin) })
	}
	return bins
}

func (rows *rows) visitBins(row int, shape []int, visit func(axis, bin int)) {
	for axis, n := range slices.Backward(shape) {
		if rows.listed != nil {
			visit(axis, int(rows.listed[axis][row]))
		} else {
			visit(axis, row%n)
			row /= n
		}
	}
}

// each calls use for every row, from several goroutines, with the limits that make up
// that row. use may change those, and append one more.
func (rows *rows) each(ctx context.Context, use func(row int, limits []limit) error) error {
	if rows.projection == nil {
		return use(0, nil)
	}
	p, shape := rows.projection, rows.projection.Domain.Shape()
	var failed error
	var once sync.Once
	err := threads.For(ctx, rows.n, 64, func(from, to int) {
		limits := make([]limit, len(shape), len(shape)+1)
		for axis, source := range p.Sources {
			limits[axis] = limit{axis: source.Axis, columns: len(p.Domain.Axes()[axis].Columns())}
		}
		for row := from; row < to; row++ {
			rows.visitBins(row, shape, func(axis, bin int) { limits[axis].Run = p.Sources[axis].Run(bin) })
			if err := use(row, limits); err != nil {
				once.Do(func() { failed = err })
				return
			}
		}
	})
	if err != nil {
		return err
	}
	return failed
}
