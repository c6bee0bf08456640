package rows

import (
	"slices"

	"github.com/dphist/dphist/internal/rows/column"
	"github.com/dphist/dphist/internal/rows/files"
	"github.com/dphist/dphist/internal/value"
)

// A layout ties a plan to the columns of one file.
type layout struct {
	uses []column.Use // what the file is asked for

	axes        []boundRule
	filter      *boundRule // or nil
	count, user *input     // or nil
	values      []*input
}

// An input is one reading of a column of the file, or else of a key of its folder.
type input struct {
	name  string
	use   column.Use
	place int          // in the layout's uses
	key   *value.Value // that every row has, or nil
}

// A boundRule has an input for each of its rule's.
type boundRule struct {
	*value.Rule
	inputs []*input
}

// A binder finds columns, and keeps its first error.
type binder struct {
	*layout
	index    nameIndex
	columns  int // the names after these are of keys
	keys     []files.Key
	public   bool
	notation value.Notation
	err      error
}

// bind finds the plan's columns among names and keys. An error may list them if they are public.
func (p *plan) bind(names []string, keys []files.Key, n value.Notation, public bool) (*layout, error) {
	own := indexNames(names)
	keys = slices.DeleteFunc(slices.Clone(keys), func(k files.Key) bool { return own.has(k.Name) })
	b := &binder{layout: new(layout), index: indexNames(withKeys(names, keys)), columns: len(names), keys: keys, public: public, notation: n}
	axes, filter, err := p.rules(n, b.index.has)
	if err != nil {
		return nil, err
	}
	for _, rule := range axes {
		b.axes = append(b.axes, b.rule(rule))
	}
	if filter != nil {
		b.filter = new(b.rule(filter))
	}
	if p.Count != "" {
		b.count = b.input(p.Count, column.Coded, value.Counter(n))
	}
	if p.User != "" {
		b.user = b.input(p.User, column.Person, nil)
	}
	for _, name := range p.Values {
		b.values = append(b.values, b.input(name, column.Number, nil))
	}
	for _, name := range p.Exact { // a slip here would leave the folding on, unseen
		if b.err == nil && !b.index.has(name) && !b.index.has(argument(name)) {
			b.err = b.index.missing(name, public)
		}
	}
	return b.layout, b.err
}

func (b *binder) rule(r *value.Rule) boundRule {
	bound := boundRule{Rule: r}
	for _, in := range r.Inputs {
		bound.inputs = append(bound.inputs, b.input(in.Column, column.Coded, in.Coder))
	}
	return bound
}

func (b *binder) input(name string, role column.Role, c value.Coder) *input {
	at, err := b.index.find(name, b.public)
	if b.err == nil {
		b.err = err
	}
	in := &input{name: name, use: column.Use{Column: at, Role: role, Coder: c, Notation: new(b.notation.For(name))}, place: len(b.uses)}
	if err == nil && at >= b.columns {
		in.key = new(value.Text([]byte(b.keys[at-b.columns].Value)))
	} else {
		b.uses = append(b.uses, in.use)
	}
	return in
}

func (in *input) codes(dst []int32, src column.Source) {
	if in.key != nil {
		column.Fill(dst, int32(in.use.Code(*in.key)))
	} else {
		src.Codes(dst, in.place)
	}
}

func (in *input) wideCodes(dst []int64, src column.Source) {
	if in.key != nil {
		column.Fill(dst, in.use.Code(*in.key))
	} else {
		src.WideCodes(dst, in.place)
	}
}

func (in *input) value(src column.Source, row int) value.Value {
	if in.key != nil {
		return *in.key
	}
	return src.Value(in.place, row)
}

func (in *input) people(ids *column.IDs, src column.Source, rows []int32) {
	if in.key == nil {
		src.People(ids, in.place, rows)
		return
	}
	ids.Starts = append(ids.Starts[:0], 0, int32(len(rows)))
	ids.Numbers, ids.Texts = append(ids.Numbers[:0], column.ByName), append(ids.Texts[:0], nil)
}
