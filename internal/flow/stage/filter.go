package stage

import (
	"io"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/base/shape"
	"github.com/tidemark/tidemark/internal/flow/changelog"
	"github.com/tidemark/tidemark/slicer"
)

// filter passes on some rows, and the retractions of those alone.
type filter[K comparable, R any] struct {
	pace
	name string
	keep func(R) (bool, error)
	// lasting says that keep accepts the corrections of what it has accepted.
	lasting bool
	out     *changelog.Ready[K, R]
	shown   table[K, struct{}]
}

// Filter returns the stage that passes on the rows whose values keep accepts, early ones
// too. Once it has accepted a window, it must accept its corrections. Snapshots know it by name.
func Filter[K comparable, R any](name string, keep func(R) bool) New[K, K, R, R] {
	return newFilter[K](name, true, func(value R) (bool, error) { return keep(value), nil })
}

// Having is Filter for any condition. It retracts a row whose correction fails that, and passes on a row with an error.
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
	// No watermark says when the rows of a key with its own have settled. So only its early rows are listed,
	// until their windows are complete, and a revision that fails is retracted whether or not it was shown.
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

// passes judges a row that is no retraction. It gives it the error of the condition, if there is one.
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
