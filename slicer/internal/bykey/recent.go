package bykey

import (
	"fmt"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/base/keys"
)

// Package inorder holds the events of all keys in one queue, which a query cannot search. So a job that is queried
// about them gets an index: for each key, a tree with a slice for each timestamp that is held or lies in a
// trailing window. The index is built at the first query. It is not stored in snapshots, and does not count
// towards the limit on slices.

// HasInOrder reports whether a key has state in package inorder.
func (l *Layout) HasInOrder(id keys.ID) bool { return l.ordered.Has(id) }

// IndexRecent builds the index, unless it exists. It copies each accumulator by encoding and decoding it, in the
// given version of the snapshot format.
func (l *Layout) IndexRecent(version int) error {
	if l.indexed || l.indexErr != nil {
		return l.indexErr
	}
	l.indexed = true
	var e codec.Encoder
	for event := range l.ordered.EachRecent {
		e.Reset()
		l.Accs.Encode(&e, event.Leaf)
		written, err := e.Finish()
		if err != nil {
			l.dropIndex()
			l.indexErr = fmt.Errorf("the first query must copy the buffered events, and their values cannot be encoded; AnswersOnly avoids the copy: %w", err)
			return l.indexErr
		}
		d, copied := codec.NewDecoder(written), l.Pool.Alloc(0)
		d.Version = version
		l.Accs.Decode(d, copied)
		l.Pool.Absorb(l.index(nil, event.ID, event.Time)[0], copied)
		l.Pool.Release(copied)
	}
	return nil
}

// index appends the slots of the index to which an event at t must be added.
func (l *Layout) index(slots []column.Slot, id keys.ID, t eventtime.Time) []column.Slot {
	l.recent = keys.Reach(l.recent, id)
	own := &l.recent[id]
	s := own.Floor(t)
	if s == nil || s.Start != t {
		s = own.Insert(t, l.Pool.Alloc(0))
	}
	own.Touch(t)
	return own.views.take(append(slots, s.Partial), t)
}

// RecentFrom returns the time from which the index has all events, or would have if it were built.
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
	if uint(id) >= uint(len(l.recent)) {
		return l.read(new(series), reader{}, span)
	}
	l.trimIndex(id, l.RecentFrom()) // first, since the number of slices decides the order of merges, and so float rounding
	return l.read(&l.recent[id], reader{recurs: true, scattered: true}, span)
}

// Forgotten implements inorder.Fixed.
func (l *Layout) Forgotten(id keys.ID) { l.trimIndex(id, eventtime.MaxTime) }

// trimIndex drops a key's index slices before from. It is put off until the key's next event or query, when they
// are in the CPU cache anyway.
func (l *Layout) trimIndex(id keys.ID, from eventtime.Time) {
	if int(id) >= len(l.recent) {
		return
	}
	for s := &l.recent[id]; s.Len() > 0 && s.First().Start < from; l.Slices++ {
		l.Pool.Settle()
		l.drop(s, *s.First())
	}
}

func (l *Layout) dropIndex() {
	for id := range keys.ID(len(l.recent)) {
		l.Forgotten(id)
	}
	l.recent, l.indexed = nil, false
}
