package slicer

import (
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/store"
)

// query returns a view of the slices round span, and the time that they cover.
func (e *engine) query(id keyID, span eventtime.Interval) (column.Slot, eventtime.Interval) {
	e.settleHot()
	k := new(keyState)
	if id != noKey {
		k = &e.keys[id]
	}
	if id == e.hot.key {
		e.hot.invalidate() // as after early results
	}
	covered := e.cover(k, span)
	return e.store.Read(&k.slices, store.Once, covered).View, covered
}

// cover narrows span to retained time, and widens it until it cuts no slice.
func (e *engine) cover(k *keyState, span eventtime.Interval) eventtime.Interval {
	covered := eventtime.Interval{Start: max(span.Start, e.retainedFrom(k)), End: span.End}
	if covered.Start >= covered.End {
		return eventtime.Interval{Start: span.End, End: span.End}
	}
	if slice := e.sliceAt(k, covered.Start); slice.Contains(covered.Start) {
		covered.Start = slice.Start
	}
	covered.End = max(covered.End, e.sliceAt(k, covered.End-1).End)
	return covered
}

// retainedFrom returns the time from which k still has every event that it kept.
func (e *engine) retainedFrom(k *keyState) eventtime.Time {
	horizon, from := e.horizon(), e.firstSessionStart(k)
	for _, d := range e.sessionDefs {
		from = min(from, max(horizon, d.since.Add(1)))
	}
	for _, d := range e.fixedDefs {
		if w, ok := e.windowAfter(d, horizon); ok {
			from = min(from, w.Start)
		}
	}
	return from
}

// sliceAt returns bounds on the events of the last slice that starts at or before t.
func (e *engine) sliceAt(k *keyState, t eventtime.Time) eventtime.Interval {
	at := e.store.Floor(&k.slices, t)
	if !at.OK() {
		return eventtime.Interval{Start: eventtime.MinTime, End: eventtime.MinTime}
	}
	bounds := eventtime.Interval{Start: e.store.Start(at), End: e.store.Start(k.slices.Next(at))}
	if cell := e.grid.At(bounds.Start); cell.LastEnd > e.horizon() {
		bounds.End = min(bounds.End, cell.End)
	} else {
		bounds.End = min(bounds.End, e.newest+1)
	}
	return bounds
}
