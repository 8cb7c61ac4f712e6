package stage

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/google/btree"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/base/shape"
	"github.com/tidemark/tidemark/internal/flow/changelog"
	"github.com/tidemark/tidemark/slicer"
)

// top keeps the greatest rows of each window.
type top[K comparable, R any] struct {
	pace
	contest[K, R]
	out *changelog.Ready[K, R]

	unexpired *btree.BTreeG[*ranking[K, R]]
	latest    *ranking[K, R]   // spares the lookup, as a window's rows come together
	changed   []*ranking[K, R] // since the last rows went out
}

// Top returns the stage that keeps the n greatest rows of each window. Of equal rows, the first to come is the greater.
func Top[K comparable, R any](n int, compare func(a, b slicer.Result[K, R]) int) New[K, K, R, R] {
	return contest[K, R]{size: n, compare: compare}.newTop
}

// TopWithTies is Top, but it also keeps the rows that are equal to the last of the n.
func TopWithTies[K comparable, R any](n int, compare func(a, b slicer.Result[K, R]) int) New[K, K, R, R] {
	return contest[K, R]{size: n, compare: compare, withTies: true}.newTop
}

func (c contest[K, R]) newTop(in Rows, out *changelog.Ready[K, R]) (Stage[K, K, R, R], error) {
	switch {
	case c.size < 1:
		return nil, fmt.Errorf("%w: a top of %d keys is empty; it needs at least 1", slicer.ErrConfig, c.size)
	case c.compare == nil:
		return nil, fmt.Errorf("%w: a top needs a function that compares results", slicer.ErrConfig)
	}
	if err := in.checkAcrossKeys("top"); err != nil {
		return nil, err
	}
	for _, window := range in.Windows {
		if shapeOf(window).Kind == shape.Pairs {
			return nil, fmt.Errorf("%w: a top ranks the keys of one window, but a join of events has no windows; roll its rows up with RollupBy first", slicer.ErrConfig)
		} else if !shapeOf(window).Fixed() {
			return nil, fmt.Errorf("%w: a top ranks the keys of one window, so it needs windows with fixed edges, but with %s each key has its own windows", slicer.ErrConfig, window)
		}
	}
	in.Unstorable = cmp.Or(in.Unstorable, codec.For[R]().Err)
	t := &top[K, R]{pace: newPace(in), contest: c, out: out}
	t.keepsAll = t.revisable()
	t.unexpired = btree.NewG(btreeDegree, func(a, b *ranking[K, R]) bool { return a.compareTo(b) < 0 })
	return t, nil
}

func (t *top[K, R]) Rows() Rows { return t.in }
func (t *top[K, R]) Held() int  { return t.held }

func (t *top[K, R]) Take(r slicer.Result[K, R]) error {
	if r.Empty {
		return nil
	}
	w := t.latest
	if w == nil || w.end != r.End || w.index != r.Index || w.start != r.Start {
		w = t.open(&r)
	}
	if w.setOpen(r.Kind != slicer.Complete && t.lastInstant(r.Window, r.End) >= t.closed); !w.listed {
		w.listed, w.late, t.changed = true, r.Kind != slicer.Complete && !w.open, append(t.changed, w)
	}
	switch {
	case w.lacksRoom(&r, t.in.Limits.Slices):
		w.refuse(&r, t.in.Limits.Slices)
	case r.Kind == slicer.Complete && w.byKey == nil:
		w.add(&r)
	default:
		w.revise(&r)
	}
	return nil
}

// open returns the ranking of a row's window. It first emits the windows that the row shows to be
// complete.
func (t *top[K, R]) open(r *slicer.Result[K, R]) *ranking[K, R] {
	if at := t.lastInstant(r.Window, r.End); r.Kind == slicer.Complete && at > t.closed {
		t.closeTo(at)
	}
	w := t.newRanking(r.Index, r.Start, r.End)
	if known, ok := t.unexpired.Get(w); ok {
		w = known
	} else {
		w.window = r.Window
		t.unexpired.ReplaceOrInsert(w)
	}
	t.latest = w
	return w
}

func (t *top[K, R]) Advance(w eventtime.Time) error {
	t.watermark = w
	t.closeTo(t.closedAt(w))
	t.out.End(w)
	return nil
}

func (t *top[K, R]) closeTo(closed eventtime.Time) {
	slices.SortFunc(t.changed, (*ranking[K, R]).compareTo)
	for _, w := range t.changed {
		w.retract(t.out.Add)
	}
	for _, w := range t.changed {
		w.show(t.out.Add)
	}
	clear(t.changed)
	t.closed, t.changed, t.latest = closed, t.changed[:0], nil
	for w, ok := t.unexpired.Min(); ok && t.lastInstant(w.window, w.end) < t.horizonAt(closed); w, ok = t.unexpired.Min() {
		t.unexpired.DeleteMin()
		w.setOpen(false)
		t.held -= w.rows
	}
}

func (w *ranking[K, R]) compareTo(other *ranking[K, R]) int {
	return cmp.Or(cmp.Compare(w.end, other.end), cmp.Compare(w.index, other.index), cmp.Compare(w.start, other.start))
}

// Peek ranks each window from scratch. If the stage has already seen a window's rows, ties keep the
// order that they have there.
func (t *top[K, R]) Peek(input []slicer.Result[K, R]) (ranked []slicer.Result[K, R], _ error) {
	trial := contest[K, R]{size: t.size, compare: t.compare, withTies: t.withTies}
	byWindow := func(a, b slicer.Result[K, R]) int {
		return cmp.Or(cmp.Compare(a.End, b.End), a.Index-b.Index, cmp.Compare(a.Start, b.Start))
	}
	if !slices.IsSortedFunc(input, byWindow) { // as with a zone for each key
		slices.SortStableFunc(input, byWindow)
	}
	for len(input) > 0 {
		w, n := trial.newRanking(input[0].Index, input[0].Start, input[0].End), 1
		for n < len(input) && byWindow(input[n], input[0]) == 0 {
			n++
		}
		if known, ok := t.unexpired.Get(w); ok {
			known.sortByArrival(input[:n])
		}
		w.window = input[0].Window
		for i := range input[:n] {
			w.add(&input[i])
		}
		w.retract(nil) // it has shown nothing
		w.show(func(r slicer.Result[K, R]) { ranked = append(ranked, r) })
		input = input[n:]
	}
	return ranked, nil
}
