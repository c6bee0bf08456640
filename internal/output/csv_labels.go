package output

import (
	"bytes"
	"regexp"

	"github.com/dphist/dphist/domain"
)

// csvLabels is a column of labels.
type csvLabels struct {
	labelColumn
	kept []field // for each bin, or nil
	long []byte  // as in a [fieldColumn], for those
}

func newCSVLabels(d *domain.Domain) (labels []csvLabels) {
	for _, c := range labelColumns(d) {
		l := csvLabels{labelColumn: c}
		if c.axis.Len() <= maxKeptLabels {
			l.kept = make([]field, c.axis.Len())
			for bin := range l.kept {
				l.long = l.setLabel(&l.kept[bin], l.long, bin)
			}
		}
		labels = append(labels, l)
	}
	return labels
}

// setLabel is [setField] for a bin's label.
func (l *csvLabels) setLabel(f *field, long []byte, bin int) []byte {
	start := len(long)
	switch l.axis.Kind() {
	case domain.Index:
		long = l.axis.AppendLabel(long, l.column, bin)
	case domain.Number: // [a,b) needs quotes, and nothing more
		long = append(l.axis.AppendLabel(append(long, '"'), l.column, bin), '"')
	default:
		long = asCSVText(l.axis.AppendLabel(long, l.column, bin), start)
	}
	return setField(f, long, start)
}

func (c *fieldColumn) setLabels(labels *csvLabels, bins []int32) {
	fields := c.fields[:len(bins)]
	switch kept := labels.kept; {
	case kept != nil:
		c.long = labels.long
		for i, bin := range bins {
			copyField(&fields[i], &kept[bin])
		}
	case labels.axis.Kind() == domain.Index:
		var indexes [rowsABlock]float64
		for i, bin := range bins {
			indexes[i] = float64(bin)
		}
		c.setNumbers(indexes[:len(bins)])
	default:
		c.long = c.long[:0]
		for i, bin := range bins {
			if i > 0 && bin == bins[i-1] {
				copyField(&fields[i], &fields[i-1])
			} else {
				c.long = labels.setLabel(&fields[i], c.long, int(bin))
			}
		}
	}
}

func appendRecord(dst []byte, fields []string) []byte {
	for i, field := range fields {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = asCSVText(append(dst, field...), len(dst))
	}
	return append(dst, '\n')
}

var plainNumber = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$`)

// asCSVText makes dst[start:] one field that a spreadsheet will not run as a
// formula: one that might be gets an apostrophe in front.
func asCSVText(dst []byte, start int) []byte {
	field := dst[start:]
	trimmed := bytes.TrimLeft(field, " ")
	formula := len(trimmed) > 0 && bytes.IndexByte([]byte("=+-@\t\r"), trimmed[0]) >= 0 && !plainNumber.Match(trimmed)
	quoted := bytes.ContainsAny(field, "\",;\t\r\n")
	if !formula && !quoted {
		return dst
	}
	field, dst = append(make([]byte, 0, 64), field...), dst[:start]
	if quoted {
		dst = append(dst, '"')
	}
	if formula {
		dst = append(dst, '\'')
	}
	for _, c := range field {
		dst = append(dst, c)
		if c == '"' {
			dst = append(dst, c)
		}
	}
	if quoted {
		dst = append(dst, '"')
	}
	return dst
}
