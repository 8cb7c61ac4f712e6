package model

import (
	"cmp"
	"slices"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/shape"
	"github.com/tidemark/tidemark/slicer"
)

// settled is a key's trailing windows, or its sessions that depend on the order of
// events. It works them out from all events so far, and emits those that can no longer change.
type settled struct {
	*definition
	events []event // in order
	done   int     // events whose own window has been emitted
}

func (s *settled) takes(eventtime.Time, progress) bool { return false }
func (s *settled) incomplete(progress) []row           { return nil }
func (s *settled) unexpired(progress) []event          { return nil }

func (s *settled) add(e event, now progress, _ *verdict) {
	if e.time > s.since && !now.settled(e.time) {
		at, _ := slices.BinarySearchFunc(s.events, e, byRank)
		s.events = slices.Insert(s.events, at, e)
	}
}

func (s *settled) due(now progress) (rows []row) {
	for s.done < len(s.events) {
		bounds, events, final := s.session()
		whole := s.sawSession(bounds.Start)
		if s.Kind == shape.Trailing {
			bounds, events, final = s.trailing()
			whole = bounds.Start >= s.since
		}
		if !now.expired(final) {
			break
		}
		for s.done < len(s.events) && s.events[s.done].time < final {
			s.done++
		}
		if whole {
			rows = append(rows, row{definition: s.definition, bounds: bounds, kind: slicer.Complete, events: events})
		}
	}
	return rows
}

// trailing returns the next window, and the first time at which an event cannot change it.
func (s *settled) trailing() (bounds eventtime.Interval, events []event, final eventtime.Time) {
	t := s.events[s.done].time
	for _, e := range s.events {
		if t-s.Size < e.time && e.time <= t {
			events = append(events, e)
		}
	}
	return eventtime.Interval{Start: t - s.Size, End: t}, events, t + 1
}

// session is like trailing, for the next session.
func (s *settled) session() (bounds eventtime.Interval, events []event, final eventtime.Time) {
	start := s.events[s.done].time
	reach, limit := start+1, eventtime.MaxTime
	if s.Longest > 0 {
		limit = start.Add(s.Longest)
	}
	for _, e := range s.events[s.done:] {
		if e.time >= min(reach, limit) {
			break
		}
		events, reach = append(events, e), max(reach, e.time.Add(cmp.Or(e.gap, time.Duration(s.Size))))
		if e.closes {
			limit = e.time + 1
		}
	}
	return eventtime.Interval{Start: start, End: min(reach, limit)}, events, min(reach, limit)
}

func (s *settled) claim(_ progress, n *need) {
	if s.done < len(s.events) {
		n.key, n.slices = true, n.slices+1
	}
}

// claimHeld allows the operator two slices for each held event, and one for each event in a key's last trailing
// window.
func (m *Model[K, V, R]) claimHeld(k *keyState[K], n *need) {
	last := eventtime.MinTime
	for _, e := range k.held {
		if m.now.settled(e.time) {
			last = max(last, e.time)
		} else {
			n.slices += 2
		}
	}
	lapse := last.Add(m.cfg.EvictAfter)
	remembers := m.fn.Series && last != eventtime.MinTime && !m.now.flushed()
	n.key = n.key || remembers && (m.cfg.EvictAfter == 0 || !m.now.expired(lapse))
	for _, d := range m.definitions {
		switch {
		case d.removed:
		case d.Kind == shape.Trailing:
			for _, e := range k.held {
				if e.time > last.Add(-time.Duration(d.Size)) && !m.now.expired(last+d.Size) {
					n.slices++
				}
			}
			n.mayStay = n.mayStay || remembers && !m.now.expired(lapse.Add(time.Duration(d.Size)))
		case d.Fixed():
			n.mayStay = n.mayStay || remembers && (k.windows[d.index].takes(lapse-1, m.now) || m.cfg.ClosedRight && k.windows[d.index].takes(lapse, m.now))
		}
	}
}
