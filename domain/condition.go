package domain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dphist/dphist/internal/expr"
	"github.com/dphist/dphist/internal/value"
)

// runs returns the bins that a condition on one of the axis's columns selects,
// leaving "!=" and "not in" for the caller to negate. They are sorted by Lo, but
// may overlap or be empty.
func (a *Axis) runs(depth int, c expr.Condition) ([]Run, error) {
	if a.kind == Category {
		return a.labelRuns(depth, c)
	}
	runs := make([]Run, len(c.Values))
	for i, text := range c.Values {
		if bin, ok := a.gatheringBin(text); ok && !c.Op.Orders() {
			runs[i] = Run{bin, bin + 1}
			continue
		}
		before, after, err := a.cuts(text)
		if err != nil {
			return nil, err
		}
		from, to := before, after
		switch c.Op {
		case expr.Lt:
			from, to = cut{}, before
		case expr.Le:
			from, to = cut{}, after
		case expr.Gt:
			from, to = after, cut{bin: a.OrderedLen()}
		case expr.Ge:
			from, to = before, cut{bin: a.OrderedLen()}
		}
		for _, bound := range []cut{from, to} {
			if bound.inside {
				return nil, a.errCutsBin(c.Op, bound.bin)
			}
		}
		runs[i] = Run{from.bin, to.bin}
	}
	slices.SortFunc(runs, func(x, y Run) int { return cmp.Compare(x.Lo, y.Lo) })
	return runs, nil
}

// gatheringBin returns the bin (missing) or (other) of an ordered axis, by its label.
func (a *Axis) gatheringBin(label string) (bin int, ok bool) {
	for bin = a.OrderedLen(); bin < a.n; bin++ {
		if strings.EqualFold(label, a.Label(0, bin)) {
			return bin, true
		}
	}
	return 0, false
}

func (a *Axis) errCutsBin(op expr.Op, bin int) error {
	name, lo, hi := expr.Quote(a.Name()), a.edgeText(bin), a.edgeText(bin+1)
	cure := name + " = " + expr.Quote(a.Label(0, bin))
	switch op {
	case expr.Lt, expr.Le:
		cure = fmt.Sprintf("%s < %s, or else %[1]s < %[3]s", name, lo, hi)
	case expr.Gt, expr.Ge:
		cure = fmt.Sprintf("%s >= %s, or else %[1]s >= %[3]s", name, lo, hi)
	case expr.Ne, expr.NotIn:
		cure = name + " != " + expr.Quote(a.Label(0, bin))
	}
	return fmt.Errorf("this cuts through the bin from %s to %s, which is counted only as a whole; write %s", lo, hi, cure)
}

func (a *Axis) errBeyond() error {
	name := expr.Quote(a.Name())
	cure := "the release does not count other values by themselves"
	if a.bins.Other >= 0 {
		cure = fmt.Sprintf("other values are counted only together, as %s = %s", name, value.OtherLabel)
	}
	return fmt.Errorf("this asks for values that have no bin: those of %s go from %s up to, but without, %s, and %s",
		name, a.edgeText(0), a.edgeText(a.OrderedLen()), cure)
}

// A cut is a place on an ordered axis: the lower edge of a bin, or inside it.
// Places beyond the axis are at its ends.
type cut struct {
	bin    int
	inside bool
}

// cuts returns the places just before and just after all that a value stands for.
func (a *Axis) cuts(text string) (before, after cut, err error) {
	text = strings.TrimSpace(text)
	lo, hi, ok := a.edgesOf(text)
	if !ok {
		return a.pointCuts(text)
	}
	before, _, err = a.pointCuts(lo)
	if err == nil {
		after, _, err = a.pointCuts(hi)
	}
	if err == nil && after.bin < before.bin {
		err = value.ErrNotRising(lo, hi)
	}
	return before, after, err
}

// edgesOf returns those of a range such as [0,50), or of a band such as 0-49.
func (a *Axis) edgesOf(text string) (lo, hi string, ok bool) {
	if lo, hi, ok := strings.Cut(text, ","); ok && strings.HasPrefix(lo, "[") && strings.HasSuffix(hi, ")") {
		return lo[1:], hi[:len(hi)-1], true
	}
	if a.bins.Calendar != nil {
		return "", "", false
	}
	return value.Band(text)
}

func (a *Axis) pointCuts(text string) (before, after cut, err error) {
	if c := a.bins.Calendar; c != nil {
		p, err := value.ParseDate(text)
		if edge, onEdge := c.Locate(p.First); onEdge && edge < c.Len() && strings.Contains(text, ":") && a.isTimeLabel(edge) {
			return cut{bin: edge}, cut{bin: edge + 1}, err
		}
		return a.cutAtEdge(c.Locate(p.First)), a.cutAtEdge(c.Locate(p.End)), err
	}
	d, ok := value.ParseNumber(text)
	if !ok {
		return cut{}, cut{}, fmt.Errorf("%.40q is not a number, nor a bin such as '%s'", text, a.Label(0, 0))
	}
	edge, onEdge := a.bins.Line.Locate(d)
	before = a.cutAtEdge(edge, onEdge)
	switch {
	case !onEdge || edge == a.OrderedLen() || d.IsInf():
		return before, before, nil
	case a.bins.Line.IsWholeNumber(edge):
		return before, cut{bin: edge + 1}, nil
	}
	return before, cut{bin: edge, inside: true}, nil
}

// cutAtEdge returns the place that is on or just after an edge, which is −1 below the axis.
func (a *Axis) cutAtEdge(edge int, onEdge bool) cut {
	return cut{max(edge, 0), !onEdge && 0 <= edge && edge < a.OrderedLen()}
}

// isTimeLabel reports whether a bin is an hour or a minute, and so is labelled by its start.
func (a *Axis) isTimeLabel(bin int) bool {
	label := a.Label(0, bin)
	return label[0] != '[' && strings.Contains(label, ":")
}

func (a *Axis) labelRuns(depth int, c expr.Condition) ([]Run, error) {
	l := a.bins.Levels[depth]
	if c.Op.Orders() {
		return nil, fmt.Errorf("%s has categories, which have no order; name them with = or in (…), from %s", l.Name, value.List(l.Names.Labels))
	}
	var nodes []int
	named := map[int]bool{}
	for _, label := range c.Values {
		id := l.Names.Named(label)
		switch {
		case id == int(value.AmbiguousLabel):
			return nil, fmt.Errorf("%s has several labels like %.40q; spell one exactly, from %s", l.Name, label, value.List(l.Names.Labels))
		case id < 0 && a.IsOpen():
			id = a.n - 1
		case id < 0:
			return nil, fmt.Errorf("%s has no label %.40q; %s", l.Name, label, value.Choices(label, "labels", l.Names.Labels))
		}
		if !named[id] {
			named[id], nodes = true, append(nodes, l.Nodes[id]...)
		}
	}
	slices.Sort(nodes)
	runs := make([]Run, len(nodes))
	for i, node := range nodes {
		runs[i] = Run{a.bins.FirstBin(depth, node), a.bins.FirstBin(depth, node+1)}
	}
	return runs, nil
}
