package dpbeam

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"maps"
	"reflect"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/dphist/dphist/internal/tabulate"
)

func init() {
	beam.RegisterType(reflect.TypeFor[piece]())
	register.DoFn3x1[context.Context, piece, func(int, []byte), error](new(binFn))
	register.DoFn3x1[context.Context, piece, func(int, []byte), error](new(sampleFn))
	register.DoFn4x1[context.Context, int, func(*[]byte) bool, func(int, []byte), error](new(boundFn))
	register.DoFn3x1[context.Context, int, func(*[]byte) bool, error](new(storeFn))
	register.DoFn2x0[[]byte, func(int, []byte)](new(emptySumsFn))
	register.Emitter2[int, []byte]()
	register.Iter1[[]byte]()
}

// newPipeline returns one that carries out an order on some pieces, and leaves a sum in
// the scratch for each of its slots.
func newPipeline(o order, pieces []piece, into scratch) (*beam.Pipeline, error) {
	encoded, err := json.Marshal(o)
	if err != nil {
		return nil, err
	}
	p, root := beam.NewPipelineWithRoot()
	s := root.Scope("dphist")
	spread := beam.Reshuffle(s, beam.CreateList(s, pieces))
	var sums beam.PCollection
	if o.Job.User == "" {
		sums = beam.ParDo(s, &binFn{Order: encoded}, spread)
	} else {
		samples := beam.ParDo(s, &sampleFn{Order: encoded}, spread)
		sums = beam.ParDo(s, &boundFn{Order: encoded}, beam.GroupByKey(s, samples))
	}
	empty := beam.ParDo(s, &emptySumsFn{Slots: o.Slots}, beam.Impulse(s))
	beam.ParDo0(s, &storeFn{Order: encoded, Scratch: into}, beam.GroupByKey(s, beam.Flatten(s, sums, empty)))
	return p, nil
}

// A bundle adds up tables, and emits one sum. Each starts a new sum, so nothing of a
// failed attempt is left.
type bundle struct {
	worker
	sum *sum
}

func (b *bundle) start(ctx context.Context, order []byte) error {
	if err := b.prepare(ctx, order); err != nil {
		return err
	}
	b.sum = b.newSum()
	return nil
}

func (b *bundle) finish(emit func(int, []byte)) error {
	s := b.sum
	b.sum = nil
	if len(s.shares) == 0 {
		return nil
	}
	data, err := s.marshal()
	if err == nil {
		emit(s.shares[0]%b.Slots, data)
	}
	return err
}

// binFn adds up the rows of pieces that have no user.
type binFn struct {
	Order  []byte
	bundle bundle
}

func (f *binFn) StartBundle(ctx context.Context, _ func(int, []byte)) error {
	return f.bundle.start(ctx, f.Order)
}

func (f *binFn) ProcessElement(ctx context.Context, p piece, _ func(int, []byte)) error {
	b := &f.bundle
	b.sum.shares = append(b.sum.shares, int(p.Number))
	return b.read(ctx, p, func(table *tabulate.Table) error { return b.add(ctx, b.sum, table) })
}

func (f *binFn) FinishBundle(_ context.Context, emit func(int, []byte)) error {
	return f.bundle.finish(emit)
}

// sampleFn emits a piece's sample of each group of people, followed by the piece's number.
type sampleFn struct {
	Order  []byte
	worker worker
}

const numberBytes = 4

func (f *sampleFn) ProcessElement(ctx context.Context, p piece, emit func(int, []byte)) error {
	w := &f.worker
	if err := w.prepare(ctx, f.Order); err != nil {
		return err
	}
	var samples [][]byte
	err := w.read(ctx, p, func(table *tabulate.Table) (err error) {
		samples, err = table.Samples(oneThread(ctx), w.sampleLimits(), int(p.Number), w.Groups)
		return err
	})
	if err != nil {
		return err
	}
	for group, sample := range samples {
		if sample != nil {
			emit(group, binary.BigEndian.AppendUint32(sample, uint32(p.Number)))
		}
	}
	return nil
}

// boundFn bounds the people of each group, and adds up the rows that are left. Its
// result does not depend on the order of the samples, nor on any that comes twice.
type boundFn struct {
	Order  []byte
	bundle bundle
}

func (f *boundFn) StartBundle(ctx context.Context, _ func(int, []byte)) error {
	return f.bundle.start(ctx, f.Order)
}

func (f *boundFn) ProcessElement(ctx context.Context, group int, next func(*[]byte) bool, _ func(int, []byte)) error {
	byPiece := map[uint32][]byte{}
	for sample := []byte(nil); next(&sample); sample = nil {
		end := len(sample) - numberBytes
		byPiece[binary.BigEndian.Uint32(sample[end:])] = sample[:end]
	}
	var samples [][]byte
	for _, number := range slices.Sorted(maps.Keys(byPiece)) {
		samples = append(samples, byPiece[number])
	}
	b := &f.bundle
	table, err := b.table()
	if err != nil {
		return err
	}
	if err := table.Merge(b.sampleLimits(), samples); err != nil {
		return err
	}
	b.sum.shares = append(b.sum.shares, group)
	return b.add(ctx, b.sum, table)
}

func (f *boundFn) FinishBundle(_ context.Context, emit func(int, []byte)) error {
	return f.bundle.finish(emit)
}

// emptySumsFn emits an empty sum for every slot, so that a missing file always means unfinished work.
type emptySumsFn struct{ Slots int }

func (f *emptySumsFn) ProcessElement(_ []byte, emit func(int, []byte)) {
	for slot := range f.Slots {
		emit(slot, []byte{})
	}
}

// storeFn merges the sums of a slot, and leaves them for the launcher.
type storeFn struct {
	Order   []byte
	Scratch scratch
	worker  worker
}

func (f *storeFn) ProcessElement(ctx context.Context, slot int, next func(*[]byte) bool) error {
	if err := f.worker.prepare(ctx, f.Order); err != nil {
		return err
	}
	total := f.worker.newSum()
	for data := []byte(nil); next(&data); data = nil {
		if err := total.merge(data); err != nil {
			return err
		}
	}
	data, err := total.marshal()
	if err != nil {
		return err
	}
	return f.Scratch.put(ctx, slot, data)
}
