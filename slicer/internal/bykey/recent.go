package bykey

import (
	"fmt"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/base/keys"
)

// Package inorder holds the events of all keys in one queue, which no query could search. So a job that is
// asked about them gets an index: for each key, a slice for each instant that is held or lies in a trailing window.
// It is made at the first question, is in no snapshot, and does not count towards the limit on slices.

// HasInOrder reports whether a key has state in package inorder.
func (l *Layout) HasInOrder(id keys.ID) bool { return l.ordered.Has(id) }

// recentOf returns a key's index, or nil.
func (l *Layout) recentOf(id keys.ID) *series {
	if !l.Has(id) || l.key(id).extra == nil {
		return nil
	}
	return l.key(id).extra.recent
}

// IndexRecent makes the index, unless it is there. It copies accumulators by writing them in a version of the format.
func (l *Layout) IndexRecent(version int) error {
	if l.indexed {
		return nil
	}
	l.indexed = true
	var e codec.Encoder
	for event := range l.ordered.EachRecent {
		e.Reset()
		l.Accs.Encode(&e, event.Leaf)
		written, err := e.Finish()
		if err != nil {
			l.dropIndex()
			return fmt.Errorf("held events are read from a copy, which cannot be made: %w", err)
		}
		d, copied := codec.NewDecoder(written), l.Pool.Alloc(0)
		d.Version = version
		l.Accs.Decode(d, copied)
		l.Pool.Absorb(l.index(nil, event.ID, event.Time)[0], copied)
		l.Pool.Release(copied)
	}
	return nil
}

// index appends the slots that an event takes in it.
func (l *Layout) index(slots []column.Slot, id keys.ID, t eventtime.Time) []column.Slot {
	x := l.key(id).ensureExtra()
	if x.recent == nil {
		x.recent = new(series)
	}
	s := x.recent.Floor(t)
	if s == nil || s.Start != t {
		s = x.recent.Insert(t, l.Pool.Alloc(0))
	}
	x.recent.Touch(t)
	return x.recent.views.take(append(slots, s.Partial), t)
}

// RecentFrom returns the time from which the index has all events, or would have.
func (l *Layout) RecentFrom() eventtime.Time {
	from := eventtime.MaxTime
	for _, d := range l.InOrder {
		if unseen := max(d.Since, l.Horizon().Add(-d.Trails())); unseen == eventtime.MinTime {
			return unseen
		} else if l.Horizon() != eventtime.MaxTime {
			from = min(from, unseen+1)
		}
	}
	return from
}

// Recent returns a view of a key's events in a span, from the index.
func (l *Layout) Recent(id keys.ID, span eventtime.Interval) column.Slot {
	s := l.recentOf(id)
	if s == nil {
		s = new(series)
	}
	return l.read(s, reader{recurs: true}, span)
}

// Trimmed implements inorder.Fixed.
func (l *Layout) Trimmed(id keys.ID) {
	if l.indexed {
		l.trimIndex(id, l.RecentFrom())
	}
}

func (l *Layout) trimIndex(id keys.ID, from eventtime.Time) {
	for s := l.recentOf(id); s != nil && s.Len() > 0 && (s.First().Start < from || !l.ordered.Has(id)); {
		l.drop(s, *s.First())
		l.Slices++
	}
}

func (l *Layout) dropIndex() {
	for id := keys.ID(0); l.indexed && int(id) < len(l.shortcuts); id++ {
		l.trimIndex(id, eventtime.MaxTime)
	}
	l.indexed = false
}
