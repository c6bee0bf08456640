package domain

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/dphist/dphist/internal/large"
)

// maxTallied is where a cell of a tally stops growing.
const maxTallied = 1 << 40

// A Tally counts rows in the occupied cells of a domain with open axes. Unlike the
// domain it is private, labels and all. Rows may be added from many goroutines, and
// it may be read once they all have been.
type Tally struct {
	domain *Domain
	met    []*labelsMet // for each axis; nil unless it is open

	mu     sync.Mutex
	bins   []int32 // of each cell in turn, on each axis
	counts []int64
	// index has a power of two of entries, for linear probing. Each is 0, or the high
	// half of a cell's hash above its number plus 1.
	index   []uint64
	hashes  []uint64 // of the rows at hand
	touched uint64   // keeps the loads that warm the cache
}

// labelsMet numbers labels in the order of their arrival, which must never be shown.
type labelsMet struct {
	mu     sync.RWMutex
	bins   map[string]int
	labels []string
}

// NewTally returns an empty tally.
func NewTally(d *Domain) *Tally {
	t := &Tally{domain: d, met: make([]*labelsMet, len(d.axes))}
	for i, a := range d.axes {
		if a.open {
			t.met[i] = &labelsMet{bins: map[string]int{}}
		}
	}
	return t
}

// Domain returns the domain that t was made for.
func (t *Tally) Domain() *Domain { return t.domain }

// BinText is [Axis.BinText] for one of the axes. An open one gains a bin for each new label.
func (t *Tally) BinText(axis int, value []byte, n Notation) int {
	m := t.met[axis]
	if m == nil {
		return t.domain.axes[axis].BinText(value, n)
	}
	label, why := canonicalLabel(make([]byte, 0, foldRoom), value, n)
	if why != readable {
		return int(why)
	}
	m.mu.RLock()
	bin, ok := m.bins[string(label)]
	if m.mu.RUnlock(); ok {
		return bin
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if bin, ok = m.bins[string(label)]; !ok {
		bin, m.labels = len(m.labels), append(m.labels, string(label))
		m.bins[m.labels[bin]] = bin
	}
	return bin
}

// AddRow counts a row, which has a value for each axis, unless it fits no cell.
func (t *Tally) AddRow(values ...string) (counted bool) {
	if len(values) != len(t.met) {
		panic(fmt.Sprintf("domain: a row has %d values for %d axes", len(values), len(t.met)))
	}
	bins := make([][]int32, len(values))
	for axis, value := range values {
		if bins[axis] = []int32{int32(t.BinText(axis, []byte(value), Notation{}))}; bins[axis][0] < 0 {
			return false
		}
	}
	t.Add(bins, nil)
	return true
}

// Add counts rows, given their bins from [Tally.BinText] on each axis, and their
// weights or nil. A row that weighs nothing occupies no cell.
func (t *Tally) Add(bins [][]int32, weights []int64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	rows := len(bins[0])
	for 2*(len(t.counts)+rows) > len(t.index) {
		t.grow()
	}
	t.hashes = slices.Grow(t.hashes[:0], rows)[:rows]
	clear(t.hashes)
	for _, column := range bins {
		for row, bin := range column[:rows] {
			t.hashes[row] = mix(t.hashes[row] + uint64(bin))
		}
	}
	// No branch hangs on these loads, so their cache misses overlap.
	mask, touched := uint64(len(t.index)-1), uint64(0)
	for _, hash := range t.hashes {
		touched += t.index[hash>>32&mask]
	}
	t.touched = touched
	for row, hash := range t.hashes {
		weight := int64(1)
		if weights != nil {
			weight = min(weights[row], maxTallied)
		}
		if weight > 0 {
			cell := t.cellOf(bins, row, hash>>32)
			t.counts[cell] = min(t.counts[cell]+weight, maxTallied)
		}
	}
}

// cellOf returns the number of a row's cell, which may be new.
func (t *Tally) cellOf(bins [][]int32, row int, hash uint64) int {
	mask := uint64(len(t.index) - 1)
	at := hash & mask
	for ; t.index[at] != 0; at = (at + 1) & mask {
		cell, same := int(uint32(t.index[at]))-1, t.index[at]>>32 == hash
		for axis := 0; same && axis < len(bins); axis++ {
			same = t.bin(cell, axis) == bins[axis][row]
		}
		if same {
			return cell
		}
	}
	for _, column := range bins {
		t.bins = append(t.bins, column[row])
	}
	t.counts = append(t.counts, 0)
	t.index[at] = hash<<32 | uint64(len(t.counts))
	return len(t.counts) - 1
}

func (t *Tally) grow() {
	old := t.index
	t.index = large.Make[uint64](max(16, 2*len(old)))
	room := len(t.index)/2 - len(t.counts)
	t.bins, t.counts = slices.Grow(t.bins, room*len(t.met)), slices.Grow(t.counts, room)
	mask := uint64(len(t.index) - 1)
	for _, entry := range old {
		if entry == 0 {
			continue
		}
		at := entry >> 32 & mask
		for t.index[at] != 0 {
			at = (at + 1) & mask
		}
		t.index[at] = entry
	}
}

// Counts returns those of the occupied cells, in an order that must never be shown.
func (t *Tally) Counts() []int64 { return t.counts }

func (t *Tally) bin(cell, axis int) int32 { return t.bins[cell*len(t.met)+axis] }

// AppendName appends bytes that tell a cell from all others, and depend on no other cell.
func (t *Tally) AppendName(dst []byte, cell int) []byte {
	for axis, m := range t.met {
		if bin := t.bin(cell, axis); m == nil {
			dst = binary.AppendUvarint(dst, uint64(bin))
		} else {
			dst = append(binary.AppendUvarint(dst, uint64(len(m.labels[bin]))), m.labels[bin]...)
		}
	}
	return dst
}

// Show sorts some cells in place. It returns the domain whose open axes have the
// labels of those cells and no others, and the cells' bins on each of its axes.
func (t *Tally) Show(cells []int) (*Domain, [][]int32, error) {
	shown, ranks := &Domain{slices.Clone(t.domain.axes)}, make([]map[int32]int32, len(t.met))
	for axis, m := range t.met {
		if m == nil {
			continue
		}
		ranks[axis] = map[int32]int32{}
		for _, cell := range cells {
			ranks[axis][t.bin(cell, axis)] = 0
		}
		var labels []string
		for rank, bin := range slices.SortedFunc(maps.Keys(ranks[axis]), func(a, b int32) int { return compareLabels(m.labels[a], m.labels[b]) }) {
			ranks[axis][bin], labels = int32(rank), append(labels, m.labels[bin])
		}
		var err error
		if shown.axes[axis], err = Open(shown.axes[axis].name, labels...); err != nil {
			return nil, nil, err
		}
	}
	shownBin := func(cell, axis int) int32 {
		if ranks[axis] == nil {
			return t.bin(cell, axis)
		}
		return ranks[axis][t.bin(cell, axis)]
	}
	slices.SortFunc(cells, func(a, b int) (order int) {
		for axis := 0; axis < len(ranks) && order == 0; axis++ {
			order = cmp.Compare(shownBin(a, axis), shownBin(b, axis))
		}
		return order
	})
	bins := make([][]int32, len(ranks))
	for axis := range bins {
		for _, cell := range cells {
			bins[axis] = append(bins[axis], shownBin(cell, axis))
		}
	}
	return shown, bins, nil
}

// compareLabels puts numbers first, by value, and then text, by code point.
func compareLabels(a, b string) int {
	x, xWhy := parseDecimal([]byte(a), Notation{})
	y, yWhy := parseDecimal([]byte(b), Notation{})
	switch {
	case xWhy == readable && yWhy == readable:
		return x.compare(y)
	case xWhy == readable:
		return -1
	case yWhy == readable:
		return 1
	}
	return strings.Compare(a, b)
}
