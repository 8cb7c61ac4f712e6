package slicer

import (
	"slices"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/slicer/internal/keys"
	"github.com/tidemark/tidemark/slicer/internal/layout"
)

// Advance moves the watermark to w, unless it is there or beyond already, and
// emits what is due: first retractions, then windows, each in order of end. It
// costs in proportion to what is due, and a few nanoseconds if nothing is.
func (op *Operator[K, V, R]) Advance(w eventtime.Time, emit func(Result[K, R])) {
	s := &op.state
	if w = max(w, s.Watermark); w < s.NextDue && !op.busy {
		s.Watermark = w
		return
	}
	op.advance(w, emit)
}

// Flush advances to plus infinity. It emits every window that is left, and
// drops every later event.
func (op *Operator[K, V, R]) Flush(emit func(Result[K, R])) { op.Advance(eventtime.MaxTime, emit) }

// Early emits what an advance to the same watermark would, and then the
// present value of every session and window with fixed edges that is still to
// come, as [Early]. It leaves out the windows that depend on the order of their events.
// It costs in proportion to the live keys and windows.
func (op *Operator[K, V, R]) Early(emit func(Result[K, R])) {
	s := &op.state
	if op.advance(s.Watermark, emit); s.Stage == layout.Idle && !op.busy {
		s.Stage, s.Swept = layout.Showing, s.Closed()
		op.proceed(emit)
	}
}

func (m *machine[K, V, R]) advance(w eventtime.Time, emit func(Result[K, R])) {
	if !m.busy {
		m.state.Move(w)
		m.proceed(emit)
	}
}

// proceed goes on with an advance, or with early results, until the end or a pause.
func (m *machine[K, V, R]) proceed(emit func(Result[K, R])) {
	s := &m.state
	m.outlet.emit, m.busy = emit, true
	early, wasOversized := s.Stage == layout.Showing, m.oversized()
	s.Proceed(m.caughtUp())
	switch m.outlet.emit, m.busy = nil, false; {
	case s.Stage != layout.Idle:
	case !early:
		m.tidy(wasOversized)
	case m.stamped != nil:
		m.stamped.NextRound()
	}
}

func (m *machine[K, V, R]) renumber(shrink bool) {
	n := m.table.Renumber(shrink)
	m.layout.Renumber(n)
	m.state.RenumberGathered(n)
}

func (m *machine[K, V, R]) oversized() bool {
	const mostlyUnused = 8
	slots, used := m.state.Pool.Usage()
	return slots > mostlyUnused*used+m.tuning.spareSlots
}

// tidy uses the numbers of forgotten keys again, once they are most. After a peak
// it gives memory back. The expiry that got it there pays for both.
func (m *machine[K, V, R]) tidy(wasOversized bool) {
	s := &m.state
	// A second peak may be one in every window, so its memory stays until an advance finds it still unused.
	if m.oversized() && (wasOversized || !m.shrunk || s.Watermark == eventtime.MaxTime) {
		m.renumber(true)
		s.Pool.Pack(append(m.layout.Blocks(), column.Block{Base: &s.Scratch}))
		s.Owed, s.Agenda, m.outlet.values, m.shrunk = layout.Owed{}, layout.Agenda{}, nil, true
	} else if int(s.Keys.Top()) > 2*s.Keys.Live()+m.tuning.spareKeys {
		m.renumber(false)
	}
}

// outlet is where the results of the present advance go.
type outlet[K comparable, R any] struct {
	emit   func(Result[K, R])
	key    keys.ID // of the result being emitted
	values []R
}

// host is a machine as its layout sees it.
type host[K comparable, V, R any] struct{ *machine[K, V, R] }

// changed leaves out the keys whose results have not, in place.
func (h host[K, V, R]) changed(ids []keys.ID, views []column.Slot) ([]keys.ID, []column.Slot) {
	n := 0
	for i, view := range views {
		if h.stamped.Changed(view) {
			ids[n], views[n], n = ids[i], view, n+1
		}
	}
	return ids[:n], views[:n]
}

// Deliver implements layout.Host.
func (h host[K, V, R]) Deliver(w *layout.Due, ids []keys.ID, views []column.Slot) {
	o := &h.outlet
	emit, atOnce := o.emit, false
	if emit == nil {
		return
	}
	if h.stamped != nil && h.state.Stage == layout.Showing && views != nil {
		ids, views = h.changed(ids, views)
	}
	if len(views) > 1 {
		o.values = slices.Grow(o.values[:0], len(views))[:len(views)]
		atOnce = h.column.Results(views, o.values)
	}
	d := h.state.All[w.Index]
	bounds := d.Shape.Stated(w.Interval)
	r := Result[K, R]{Window: d.Window, Index: int(w.Index), Start: bounds.Start, End: bounds.End, Seq: w.Seq, Kind: Kind(w.Kind), Empty: w.Empty}
	for i, id := range ids {
		if atOnce {
			r.Value = o.values[i]
		} else if views != nil {
			r.Value, r.Err = h.column.Result(views[i])
		}
		r.Key, o.key = h.table.Key(id), id
		emit(r)
	}
}

// WarmKeys implements layout.Host.
func (h host[K, V, R]) WarmKeys(ids []keys.ID) { h.table.Warm(ids) }
