package value

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"
	"time"
)

// maxOpenLabel is the most bytes in a label of an open axis. A longer one is unreadable.
const maxOpenLabel = 256

// SetShown makes b an open axis that shows these labels. With missing, empty values
// have the label [MissingLabel], which like any other is shown only if it is common.
func (b *Bins) SetShown(shown []string, missing bool) error {
	l := &Level{Name: b.Name, missing: -1}
	for i, label := range shown {
		text, why := clean([]byte(label))
		if why != readable || len(text) != len(label) || len(label) > maxOpenLabel || l.Names.Add(label) < i {
			return fmt.Errorf("the label %.40q is repeated, or not in canonical form", label)
		}
		l.addNode(label, i, 0)
	}
	l.addNode(HiddenLabel, len(shown), 0)
	b.Levels, b.Open = []*Level{l}, true
	if missing {
		b.Missing = len(shown) // whichever bin it has, this marks that it is wanted
	}
	return nil
}

type openCoder struct {
	*Bins
	notation Notation
	met      *Labels
}

func (c *openCoder) label(buf []byte, v Value) ([]byte, Reason) {
	label, why := openLabel(buf[:0], v, &c.notation)
	if c.Missing >= 0 && (why == NoValue || v.kind == textKind && isNA(bytes.TrimSpace(v.text))) {
		return append(buf[:0], MissingLabel...), readable
	}
	return label, why
}

func (c *openCoder) Code(v Value) int {
	var buf [foldRoom]byte
	label, why := c.label(buf[:0], v)
	switch {
	case why != readable:
		return int(why)
	case c.met != nil:
		return c.met.Number(label)
	}
	if bin := c.leaves().Names.spellings.get(label); bin >= 0 {
		return bin
	}
	return len(c.leaves().Labels) - 1
}

// openLabel appends the label of a value on an open axis. Values share a cell just when
// they share this label, so it tells nothing of how any one of them was typed.
func openLabel(dst []byte, v Value, n *Notation) ([]byte, Reason) {
	var spelled, room [foldRoom]byte
	text, why := v.spell(spelled[:0])
	switch {
	case why != readable:
		return nil, why
	case isNaN(text):
		return nil, NoValue
	case n.Exact:
		dst = append(dst, text...)
	default:
		dst = appendCanonical(dst, appendFold(room[:0], text), v, n)
	}
	switch {
	case len(dst) == 0:
		return nil, NoValue
	case len(dst) > maxOpenLabel || !n.Exact && string(appendFold(room[:0], dst)) != string(dst):
		return nil, UnfitLabel
	}
	return dst, readable
}

// appendCanonical appends folded text. A number keeps all of its digits, with a decimal
// point and no other mark, and a timestamp at midnight is a date.
func appendCanonical(dst, folded []byte, v Value, n *Notation) []byte {
	if len(folded) > len(time.DateOnly) && startsWithISODate(folded) {
		if p, why := v.period(n, Period{}); why == readable && p.First%secondsPerDay == 0 {
			return appendTime(dst, p.First)
		} else if why == readable {
			return timeOf(p.First).AppendFormat(dst, time.DateTime)
		}
	}
	d, why := parseNumber(folded, n.of(v))
	unsigned, sign := cutSign(folded)
	scaled := bytes.IndexByte(folded, 'e') >= 0
	switch {
	case why != readable || folded[0] == '+' || scaled && (!looksLikeNumber(folded) || d.magnitude < -maxMagnitude):
		return append(dst, folded...)
	case scaled:
		return d.Append(dst)
	case sign < 0:
		dst = append(dst, '-')
	}
	whole, _ := countWholeDigits(unsigned, n.of(v))
	for _, c := range unsigned {
		if !isDigit(c) {
			continue
		}
		if whole == 0 {
			dst = append(dst, '.')
		}
		dst = append(dst, c)
		whole--
	}
	return dst
}

// CompareLabels puts numbers first, by value, and then text, by code point.
func CompareLabels(a, b string) int {
	x, xWhy := parseNumber([]byte(a), &Notation{})
	y, yWhy := parseNumber([]byte(b), &Notation{})
	switch {
	case xWhy == readable && yWhy == readable:
		return cmp.Or(x.Compare(y), strings.Compare(a, b))
	case xWhy == readable:
		return -1
	case yWhy == readable:
		return 1
	}
	return strings.Compare(a, b)
}
