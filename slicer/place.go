package slicer

import (
	"fmt"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/base/shape"
	"github.com/tidemark/tidemark/internal/store"
	"github.com/tidemark/tidemark/slicer/internal/grid"
)

// placement says where an event's value goes.
type placement struct {
	key       keyID // new if the event made its key live
	slice     store.Pos
	held      column.Slot // for count and marker windows, if isHeld
	isHeld    bool
	becameHot bool
	outcome   Outcome
}

// verdict says whether any window takes an event, and whether any misses it.
type verdict struct{ taken, missed bool }

func (v *verdict) record(taken bool) { v.taken, v.missed = v.taken || taken, v.missed || !taken }

// recentSlot is the short way for the usual event of many keys: on time, for
// fixed windows only, and into a recent slice.
func (e *engine) recentSlot(id keyID, t eventtime.Time) (column.Slot, bool) {
	if !e.onlyFixed || id == noKey || id == e.hot.key || t < e.watermark || e.busy || !e.valid.Contains(t) {
		return 0, false
	}
	k, cell := &e.keys[id], e.grid.At(t)
	if !cell.Covered() || e.hot.elect(id) {
		return 0, false
	}
	// A slice after another needs no timer, unless a definition waits to be woken.
	mayOpen := len(e.fixedSet) == 1 && k.armed == e.fixedSet[0] && e.config.EmptyWindows == 0 && e.store.Len() < e.config.Limits.Slices
	slot, ok := e.store.Recent(&k.slices, cell.Start, t, mayOpen)
	if ok {
		e.newest = max(e.newest, t)
	}
	return slot, ok
}

// place does all for an event but add its value. After an error nothing has changed.
func (e *engine) place(id keyID, t eventtime.Time, to *placement) error {
	if e.busy || !e.valid.Contains(t) {
		return e.refusal(t)
	}
	e.settleHot()
	cell, horizon := e.grid.At(t), e.horizon()
	if e.hasCustom {
		if err := e.checkEdges(t, cell); err != nil {
			return err
		}
	}
	var fixed, sessions, ranked verdict
	if cell.Covered() {
		fixed = verdict{cell.LastEnd > horizon, cell.FirstEnd <= horizon}
	}
	if len(e.sessionDefs) > 0 {
		sessions = e.judgeSessions(id, t, horizon)
	}
	if e.ranks {
		ranked.record(t >= horizon)
	}
	sliced, taken := fixed.taken || sessions.taken, fixed.taken || sessions.taken || ranked.taken
	if taken && (id == noKey || e.store.Len() >= e.config.Limits.Slices-1) {
		if err := e.checkLimits(id, t, cell, sliced, ranked.taken); err != nil {
			return err
		}
		if id == noKey {
			id = e.newKey()
		}
	}

	to.key, e.newest = id, max(e.newest, t)
	if sliced {
		e.placeInSlice(t, cell, horizon, to)
	}
	if ranked.taken {
		to.held, to.isHeld = e.store.Hold(), true
		e.hold(id, t, to.held)
	}
	if t < e.watermark {
		to.outcome = lateOutcome(taken, fixed.missed || sessions.missed || ranked.missed)
		e.noteLate(t, cell, fixed, sessions, ranked)
		if fixed.taken && e.closed() >= cell.FirstEnd && e.closed() > horizon {
			e.touch(id, max(cell.Start, e.valid.Start))
		}
	}
	return nil
}

func lateOutcome(taken, missed bool) Outcome {
	switch {
	case !missed:
		return Late
	case taken:
		return PartlyDropped
	}
	return Dropped
}

func (e *engine) noteLate(t eventtime.Time, cell *grid.Cell, fixed, sessions, ranked verdict) {
	m, behind := &e.misses, e.watermark.Sub(t)
	if e.watermark == eventtime.MaxTime {
		return // after the flush, no lateness helps
	}
	m.latest, m.bySession = max(m.latest, behind), m.bySession || sessions.missed
	if fixed.missed {
		m.needed = max(m.needed, e.watermark.Sub(cell.FirstEnd-1))
	}
	if ranked.missed {
		m.needed = max(m.needed, behind)
	}
}

// placeInSlice finds or makes the slice of an event that a window takes.
//
// A slice is cut at the start of its cell and of every live session, and
// nowhere else. Whatever a session misses is older than all its definition's
// live sessions, so with these cuts it cannot leak into one.
func (e *engine) placeInSlice(t eventtime.Time, cell *grid.Cell, horizon eventtime.Time, to *placement) {
	id, moves := to.key, e.store.Moves()
	k, cut := &e.keys[id], e.cellCut(cell, horizon)
	if len(e.sessionDefs) > 0 {
		cut = max(cut, e.joinSessions(id, t, horizon))
	}
	at := e.store.Floor(&k.slices, t)
	if !at.OK() || e.store.Start(at) < cut {
		at = e.openSlice(k, cut, cell)
		e.opened(id, cut, cell, horizon)
	}
	if len(e.staleCuts) > 0 {
		e.removeStaleCuts(k, horizon)
		at = e.store.Floor(&k.slices, t)
	}
	at.Touch()
	to.slice = at

	if id != e.hot.key {
		if !e.routable || !e.hot.elect(id) {
			return
		}
		e.hot.assign(id)
		to.becameHot = true
	} else if e.hot.streak = 0; e.store.Moves() != moves {
		e.hot.invalidate()
	}
	if t >= e.watermark {
		e.learnRoute(k, t, at, cell.End)
	}
}

// cellCut returns where a slice in cell must start at the earliest. Cells that
// all fixed windows are done with need no cuts between them.
func (e *engine) cellCut(cell *grid.Cell, horizon eventtime.Time) eventtime.Time {
	if cell.LastEnd <= horizon {
		return eventtime.MinTime
	}
	return max(cell.Start, shape.AnyTime().Start) // not e.valid, which an added definition moves
}

// openSlice returns a slice that starts at cut. A session that grows backwards
// takes its first slice along, rather than merge it into a new one each time.
func (e *engine) openSlice(k *keyState, cut eventtime.Time, cell *grid.Cell) store.Pos {
	if len(e.staleCuts) > 0 {
		next := e.store.Ceil(&k.slices, cut)
		if start := e.store.Start(next); start == e.staleCuts[0] && start < cell.End && !e.startsSession(k, start) && e.store.Lower(next, cut) {
			return next
		}
	}
	return e.store.Insert(&k.slices, cut)
}

// opened sets the timers that a new slice needs.
func (e *engine) opened(id keyID, start eventtime.Time, cell *grid.Cell, horizon eventtime.Time) {
	if len(e.fixedDefs) == 0 {
		return // its session's timers serve
	}
	e.schedule(expiryTimer, id, e.expiresAt(max(cell.LastEnd, start)))
	if !cell.Covered() {
		return
	}
	if closed := e.closed(); start <= closed {
		e.arm(id, start, closed)
	} else if e.hasIdle(&e.keys[id]) {
		e.schedule(wakeTimer, id, start)
	}
	if e.config.EmptyWindows > 0 {
		e.noteTaken(id, start, horizon)
	}
}

func (e *engine) learnRoute(k *keyState, t eventtime.Time, at store.Pos, cellEnd eventtime.Time) {
	span := eventtime.Interval{Start: max(e.store.Start(at), e.valid.Start), End: min(cellEnd, e.store.Start(k.slices.Next(at)), e.valid.End)}
	if len(e.sessionDefs) > 0 {
		open := k.extra.sessions.open
		if !open.Contains(t) {
			return
		}
		span.End = min(span.End, open.End)
	}
	e.hot.learn(t, span, at.Slot)
}

func (e *engine) refusal(t eventtime.Time) error {
	if e.busy {
		return errReentered
	}
	return fmt.Errorf("%w: %v is not in %v", ErrTimeRange, t, e.valid)
}

// checkLimits refuses an event that needs a key or a slice beyond the limits.
func (e *engine) checkLimits(id keyID, t eventtime.Time, cell *grid.Cell, sliced, held bool) error {
	limits, slices := e.config.Limits, e.store.Len()
	if id == noKey && e.liveKeys() >= limits.Keys {
		return fmt.Errorf("%w: a new key would be one more than the %d that may be live", ErrLimit, limits.Keys)
	}
	if held {
		slices++
	}
	if sliced && (id == noKey || !e.hasSliceFor(&e.keys[id], t, cell)) {
		slices++
	}
	if slices > max(limits.Slices, e.store.Len()) {
		return fmt.Errorf("%w: a new slice would be one more than the %d that may be live", ErrLimit, limits.Slices)
	}
	return nil
}

func (e *engine) hasSliceFor(k *keyState, t eventtime.Time, cell *grid.Cell) bool {
	at := e.store.Floor(&k.slices, t)
	return at.OK() && e.store.Start(at) >= e.cellCut(cell, e.horizon()) && !e.opensSession(k, t)
}
