package model

import (
	"slices"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/slicer"
)

// sessions is every session that a key has had under one definition.
type sessions struct {
	*definition
	all  []*session
	gone []eventtime.Interval // bounds that were emitted, of sessions that have since grown or merged
}

type session struct {
	eventtime.Interval
	events           []event
	emitted, changed bool
}

func (s *sessions) takes(t eventtime.Time, now progress) bool {
	end := t + s.Size
	for _, other := range s.all {
		if other.Contains(t) {
			end = other.End
		}
	}
	return t > s.since && !now.expired(end)
}

func (s *sessions) add(e event, now progress, v *verdict) {
	if e.time <= s.since {
		return
	}
	own := eventtime.Interval{Start: e.time, End: e.time + s.Size}
	if !s.takes(e.time, now) {
		v.missed, v.bySession = true, true
		return
	}
	v.taken = true

	var touched []*session
	s.all = slices.DeleteFunc(s.all, func(other *session) bool {
		overlaps := other.Start < own.End && own.Start < other.End
		if overlaps {
			touched = append(touched, other)
		}
		return overlaps
	})
	s.all = append(s.all, s.merge(&session{Interval: own, events: []event{e}, changed: true}, touched))
}

func (s *sessions) merge(merged *session, others []*session) *session {
	for _, other := range others {
		merged.Start, merged.End = min(merged.Start, other.Start), max(merged.End, other.End)
		merged.events = append(other.events, merged.events...)
	}
	for _, other := range others {
		if other.Interval == merged.Interval {
			merged.emitted = other.emitted
		} else if other.emitted {
			s.gone = append(s.gone, other.Interval)
		}
	}
	return merged
}

func (s *sessions) due(now progress) (rows []row) {
	for _, bounds := range s.gone {
		rows = append(rows, row{definition: s.definition, bounds: bounds, kind: slicer.Retract})
	}
	s.gone = nil
	for _, one := range s.all {
		if one.changed && now.fires(one.End) {
			one.changed = false
			rows = s.emit(rows, one, now.kind(one.End))
		}
	}
	return rows
}

func (s *sessions) incomplete(now progress) (rows []row) {
	for _, one := range s.all {
		if !now.fires(one.End) {
			rows = s.emit(rows, one, slicer.Early)
		}
	}
	return rows
}

// emit leaves out a session that events from before the definition might belong to.
func (s *sessions) emit(rows []row, one *session, kind slicer.Kind) []row {
	if !s.sawSession(one.Start) {
		return rows
	}
	one.emitted = true
	return append(rows, row{definition: s.definition, bounds: one.Interval, kind: kind, events: one.events})
}

func (s *sessions) unexpired(now progress) (events []event) {
	for _, one := range s.all {
		if !now.expired(one.End) {
			events = append(events, one.events...)
		}
	}
	return events
}

// claim remembers an expired session until an event inside it is too old anyway.
func (s *sessions) claim(now progress, n *need) {
	for _, one := range s.all {
		if n.key = n.key || !now.expired(one.End.Add(time.Duration(s.Size))); !now.expired(one.End) {
			n.slices++
		}
	}
}
