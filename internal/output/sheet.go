// Package output writes tables of any columns as CSV, as Parquet and for a terminal.
package output

import (
	"context"

	"github.com/dphist/dphist/domain"
	"github.com/dphist/dphist/internal/result"
)

// A Sheet is rows under one header: those of one table, or of all of a release's tables in turn.
type Sheet struct {
	domain *domain.Domain
	first  *result.Table // which has the columns of numbers that all do
	tables int
	table  func(ctx context.Context, i int) (*result.Table, error)
	// sparse says that a table may lack some of the domain's axes.
	sparse bool
}

// TableSheet returns the sheet of one table.
func TableSheet(t *result.Table) Sheet { return Sheet{domain: t.Domain, first: t, tables: 1} }

// ReleaseSheet returns the sheet of a release's published tables.
func ReleaseSheet(ctx context.Context, r result.Result) (Sheet, error) {
	first, err := r.Published(ctx, 0)
	if err != nil {
		return Sheet{}, err
	}
	if m := r.Describe(); m.Kind == result.MarginalsKind {
		return Sheet{domain: m.Domain, first: first, tables: r.NumPublished(), table: r.Published, sparse: true}, nil
	}
	return TableSheet(first), nil
}

// Header names the sheet's columns: those of labels, and then those of numbers.
func (s Sheet) Header() []string { return header(s.domain, s.first.Names()) }

func (s Sheet) tableAt(ctx context.Context, i int) (*result.Table, error) {
	if i == 0 {
		return s.first, nil
	}
	return s.table(ctx, i)
}
