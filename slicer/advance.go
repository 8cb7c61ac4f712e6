package slicer

import (
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/drive"
	"github.com/tidemark/tidemark/slicer/internal/layout"
)

// Advance moves the watermark to w, and calls emit for each result that is due: first the retractions, then the
// windows, each in order of end.
//
// The watermark never moves back, so a lower w leaves it unchanged. Such a call still emits the corrections for
// late events. The cost is proportional to what is due, and a few nanoseconds if nothing is, so you may advance
// after every event.
func (op *Operator[K, V, R]) Advance(w eventtime.Time, emit func(Result[K, R])) {
	s := &op.m.state
	if w = max(w, s.Watermark); w < s.NextDue && !op.m.busy {
		s.Watermark = w
		return
	}
	op.m.advance(w, emit)
}

// Flush advances the watermark to plus infinity, which emits every remaining window. Call it at the end of the
// input: every window has then expired, so later events are dropped.
func (op *Operator[K, V, R]) Flush(emit func(Result[K, R])) { op.Advance(eventtime.MaxTime, emit) }

// Early shows the windows that are still open. It first emits what an advance to the current watermark would. Then
// it emits the value so far of every session and fixed window that has yet to be emitted, with the kind [Early].
//
// It leaves out the windows that depend on the order of their events, such as count windows. The cost is
// proportional to the number of live keys and windows.
func (op *Operator[K, V, R]) Early(emit func(Result[K, R])) {
	s := &op.m.state
	if op.m.advance(s.Watermark, emit); s.Stage == layout.Idle && !op.m.busy {
		op.m.parts.Show()
		op.m.proceed(nil, emit)
	}
}

func (m *machine[K, V, R]) advance(w eventtime.Time, emit func(Result[K, R])) {
	if !m.busy {
		m.state.Move(w)
		m.proceed(nil, emit)
	}
}

// proceed continues an advance, or a round of early results, until it ends or pauses. Results go to emit if that
// is set, and otherwise to out. If both are nil, they are discarded.
func (m *machine[K, V, R]) proceed(out *drive.Results[K, R], emit func(Result[K, R])) {
	s := &m.state
	if emit != nil {
		out = &m.outlet.own
	}
	m.outlet.results, m.outlet.emit, m.busy = out, emit, true
	early, wasOversized := s.Stage == layout.Showing, m.oversized()
	m.caughtUp().Proceed()
	if m.outlet.results, m.outlet.emit, m.busy = nil, nil, false; !early && !m.parts.Paused() {
		m.tidy(wasOversized)
	}
}

func (m *machine[K, V, R]) oversized() bool {
	const mostlyUnused = 8
	slots, used := m.state.Pool.Usage()
	return slots > mostlyUnused*used+m.tuning.spareSlots
}

// tidy reclaims space after an advance. It compacts the key IDs once most of them belong to forgotten keys, or as
// soon as one advance has forgotten many keys, because those are likely to return and take new IDs. It also frees
// memory after a peak. The cost of both is amortised over the expiry that made them necessary.
func (m *machine[K, V, R]) tidy(wasOversized bool) {
	s := &m.state
	live, forgotten := s.Keys.Live(), int(s.Keys.Top())-s.Keys.Live()
	if forgotten > min(live, m.forgotten+live/8)+m.tuning.spareKeys {
		m.parts.Renumber(m.table.Renumber(false))
		m.dropLookups()
		forgotten = 0
	}
	m.forgotten = forgotten
	// A second peak suggests that every window has one. So after the first shrink, keep the memory until a further
	// advance finds it still unused.
	if m.oversized() && (wasOversized || !m.shrunk || s.Watermark == eventtime.MaxTime) {
		m.parts.Renumber(m.table.Renumber(true))
		m.parts.Pack()
		m.dropLookups()
		m.shrunk = true
	}
}
