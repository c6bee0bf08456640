package value

import (
	"sync"
	"unsafe"

	"github.com/dphist/dphist/kernels"
)

// Labels numbers the labels of an open axis in the order of their arrival. They and
// that order are private. It is safe to share.
type Labels struct {
	mu      sync.RWMutex
	numbers textTable
	labels  []string
}

// NewLabels returns an empty set.
func NewLabels() *Labels { return &Labels{} }

// Number returns that of a canonical label, which may be new.
func (m *Labels) Number(label []byte) int {
	m.mu.RLock()
	number := m.numbers.get(label)
	m.mu.RUnlock()
	if number >= 0 {
		return number
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.intern(label)
}

// intern needs the lock for writing.
func (m *Labels) intern(label []byte) int {
	number := m.numbers.get(label)
	if number < 0 {
		number = len(m.labels)
		m.labels = append(m.labels, string(label))
		m.numbers.put(m.labels[number], number)
	}
	return number
}

// All returns the labels met so far, by number. The caller must not change them.
func (m *Labels) All() []string {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.labels
}

// A LabelBatch codes many values of an open axis at once, on one thread. Where there are
// more labels than a cache holds, its waits for memory overlap, as those of a [Coder] do not.
type LabelBatch struct {
	coder *openCoder

	text    []byte
	labels  []pendingLabel
	targets []*byte // to prefetch
	folded  [foldRoom]byte
}

// A pendingLabel is that of a row, and lies in the text of its batch.
type pendingLabel struct {
	row, start, end int
	digest          uint64
}

// NewLabelBatch returns nil unless c numbers the labels that it meets.
func NewLabelBatch(c Coder) *LabelBatch {
	if open, ok := c.(*openCoder); ok && open.met != nil {
		return &LabelBatch{coder: open}
	}
	return nil
}

// labelStep keeps what is prefetched within a core's first cache.
const labelStep = 128

// CodeLabels sets each of dst to the code of its row's value.
func CodeLabels[T Code](dst []T, b *LabelBatch, valueOf func(row int) Value) {
	for first := 0; first < len(dst); first += labelStep {
		b.text, b.labels = b.text[:0], b.labels[:0]
		for row := first; row < min(first+labelStep, len(dst)); row++ {
			label, why := b.coder.label(b.folded[:0], valueOf(row))
			if why != readable {
				dst[row] = T(why)
				continue
			}
			b.labels = append(b.labels, pendingLabel{row, len(b.text), len(b.text) + len(label), digestText(label)})
			b.text = append(b.text, label...)
		}
		numberKnown(dst, b)
		numberNew(dst, b)
	}
}

// numberKnown codes the labels that have been met, and leaves the others in the batch.
func numberKnown[T Code](dst []T, b *LabelBatch) {
	m := b.coder.met
	m.mu.RLock()
	defer m.mu.RUnlock()
	if m.numbers.count == 0 {
		return
	}
	b.prefetch(&m.numbers)
	unknown := b.labels[:0]
	for _, l := range b.labels {
		if s := m.numbers.slot(b.text[l.start:l.end], l.digest); s.key != "" {
			dst[l.row] = T(s.id)
		} else {
			unknown = append(unknown, l)
		}
	}
	b.labels = unknown
}

func numberNew[T Code](dst []T, b *LabelBatch) {
	if len(b.labels) == 0 {
		return
	}
	m := b.coder.met
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, l := range b.labels {
		dst[l.row] = T(m.intern(b.text[l.start:l.end]))
	}
}

// prefetch asks for the labels' slots, and then for the keys that those point to.
func (b *LabelBatch) prefetch(t *textTable) {
	mask := uint64(len(t.slots) - 1)
	b.targets = b.targets[:0]
	for _, l := range b.labels {
		b.targets = append(b.targets, (*byte)(unsafe.Pointer(&t.slots[mix(l.digest)&mask].digest)))
	}
	kernels.Prefetch(b.targets)
	b.targets = b.targets[:0]
	for _, l := range b.labels {
		at := mix(l.digest) & mask
		for t.slots[at].digest != l.digest && t.slots[at].key != "" {
			at = (at + 1) & mask
		}
		if key := t.slots[at].key; len(key) > 8 { // the digest stands for a shorter one
			b.targets = append(b.targets, unsafe.StringData(key))
		}
	}
	kernels.Prefetch(b.targets)
}
