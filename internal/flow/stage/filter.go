package stage

import (
	"io"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/base/shape"
	"github.com/tidemark/tidemark/internal/flow/changelog"
	"github.com/tidemark/tidemark/slicer"
)

// filter passes on the rows that meet a condition, and retracts only rows that it passed on.
type filter[K comparable, R any] struct {
	pace
	name string
	keep func(R) (bool, error)
	// lasting says that once keep has accepted a window, it also accepts its corrections.
	lasting bool
	out     *changelog.Ready[K, R]
	shown   table[K, struct{}]
}

// Filter returns a stage that passes on the rows, including early ones, whose values keep accepts.
// Once keep has accepted a window, it must also accept its corrections. The name identifies the
// stage in snapshots.
func Filter[K comparable, R any](name string, keep func(R) bool) New[K, K, R, R] {
	return newFilter[K](name, true, func(value R) (bool, error) { return keep(value), nil })
}

// Having is Filter for any condition. It retracts a row if its correction fails the condition. It
// always passes on a row with an error.
func Having[K comparable, R any](name string, keep func(R) (bool, error)) New[K, K, R, R] {
	return newFilter[K](name, false, keep)
}

func newFilter[K comparable, R any](name string, lasting bool, keep func(R) (bool, error)) New[K, K, R, R] {
	return func(in Rows, out *changelog.Ready[K, R]) (Stage[K, K, R, R], error) {
		return &filter[K, R]{pace: newPace(in), name: name, keep: keep, lasting: lasting, out: out, shown: newTable[K, struct{}]()}, nil
	}
}

func (f *filter[K, R]) Rows() Rows { return f.in }
func (f *filter[K, R]) Held() int  { return len(f.shown.byID) }

func (f *filter[K, R]) Take(r slicer.Result[K, R]) error {
	if r.Kind == slicer.Silence {
		f.out.Add(r)
		return nil
	}
	kept := r.Kind != slicer.Retract && f.passes(&r)
	// With a watermark for each key, the stage cannot tell when a row is final, so it could never
	// forget one. It therefore remembers only early rows, until their windows are complete. A
	// correction that fails the condition becomes a retraction, even if the row was never shown.
	unlisted := f.in.PerKey && r.Kind != slicer.Early
	switch {
	case !kept && f.shown.remove(idOf(&r)) == nil && (!unlisted || r.Kind != slicer.Correction && r.Kind != slicer.Retract):
		return nil
	case !kept:
		r.Kind, r.Value, r.Empty = slicer.Retract, *new(R), false
	case unlisted:
		f.shown.remove(idOf(&r))
	case (!f.lasting || shapeOf(r.Window).Kind == shape.Session) && (f.revisable() || r.Kind == slicer.Early):
		f.shown.list(idOf(&r), f.lastInstant(r.Window, r.End))
	}
	f.out.Add(r)
	return nil
}

func (f *filter[K, R]) Advance(w eventtime.Time) error {
	f.watermark, f.closed = w, f.closedAt(w)
	horizon := f.horizonAt(f.closed)
	for l := f.shown.firstSettled(horizon); l != nil; l = f.shown.firstSettled(horizon) {
		f.shown.remove(l.id)
	}
	f.out.End(w)
	return nil
}

func (f *filter[K, R]) Peek(input []slicer.Result[K, R]) (kept []slicer.Result[K, R], _ error) {
	for _, r := range input {
		if f.passes(&r) {
			kept = append(kept, r)
		}
	}
	return kept, nil
}

// passes tests a row that is not a retraction. If the condition returns an error, the row gets that
// error and passes.
func (f *filter[K, R]) passes(r *slicer.Result[K, R]) bool {
	if r.Err != nil && !f.lasting {
		return true
	}
	kept, err := f.keep(r.Value)
	if err != nil {
		r.Err = err
	}
	return kept || err != nil
}

func (f *filter[K, R]) Save(w io.Writer, layer codec.Layer, _ *changelog.Ready[K, R]) error {
	if err := codec.Write(w, f.name, 2, f.encode); err != nil {
		return err
	}
	return f.shown.save(w, layer)
}

func (f *filter[K, R]) Load(from codec.Layers, _ *changelog.Ready[K, R]) error {
	decodeV1 := func(d *codec.Decoder) {
		f.decode(d)
		f.shown.decode(d)
	}
	return codec.Read(from, f.name, decodeV1, func(d *codec.Decoder) {
		f.decode(d)
		d.Fail(f.shown.load(from))
	})
}

func (f *filter[K, R]) Reindex(indexes []int) (_ []int, err error) {
	saved := f.shown
	f.shown = newTable[K, struct{}]()
	f.shown.listed = saved.listed
	for _, l := range saved.byID {
		if l.id.index, err = reindexed(indexes, l.id.index); err != nil {
			return nil, err
		} else if l.id.index >= 0 {
			f.shown.insert(l)
		}
	}
	return indexes, nil
}
