package slicer

import (
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/drive"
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
		op.parts.Show()
		op.proceed(nil, emit)
	}
}

func (m *machine[K, V, R]) advance(w eventtime.Time, emit func(Result[K, R])) {
	if !m.busy {
		m.state.Move(w)
		m.proceed(nil, emit)
	}
}

// proceed goes on with an advance, or with early results, until the end or a pause.
// The results go to out, or else to emit, or else nowhere.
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

// tidy uses the numbers of forgotten keys again, once they are most, or at once if one advance has forgotten
// many: those are likely to come back. After a peak it gives memory back. The expiry that got it there pays for both.
func (m *machine[K, V, R]) tidy(wasOversized bool) {
	s := &m.state
	live, forgotten := s.Keys.Live(), int(s.Keys.Top())-s.Keys.Live()
	if forgotten > min(live, m.forgotten+live/8)+m.tuning.spareKeys {
		m.parts.Renumber(m.table.Renumber(false))
		m.dropLookups()
		forgotten = 0
	}
	m.forgotten = forgotten
	// A second peak may be one in every window, so its memory stays until an advance finds it still unused.
	if m.oversized() && (wasOversized || !m.shrunk || s.Watermark == eventtime.MaxTime) {
		m.parts.Renumber(m.table.Renumber(true))
		m.parts.Pack()
		m.dropLookups()
		m.shrunk = true
	}
}
