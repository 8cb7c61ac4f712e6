package bykey

import (
	"slices"
	"strings"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/base/keys"
)

// A busy key has many ids, and few of them are new at each checkpoint. So a delta stores only the new ones, and
// the time from which the ids in older layers still count.

// EncodeIDs writes the event ids of a live key, which need not be in this layout.
func (l *Layout) EncodeIDs(e *codec.Encoder, id keys.ID, layer codec.Layer) {
	s := new(seen)
	if l.Has(id) && l.key(id).seen() != nil {
		s = l.key(id).seen()
	}
	written, continues := s.entries, layer == codec.Delta && s.saved > 0
	if e.Bool(continues); continues {
		e.Time(s.oldest)
		written = written[s.saved:]
	}
	e.Len(len(written))
	for _, entry := range slices.SortedFunc(slices.Values(written), func(a, b idEntry) int { return strings.Compare(a.id, b.id) }) {
		e.String(entry.id)
		e.Time(entry.first)
	}
	if layer != codec.Alone {
		s.saved = len(s.entries)
	}
}

// DecodeIDs reads what EncodeIDs wrote. Call it for the newest layer first.
func (l *Layout) DecodeIDs(d *codec.Decoder, id keys.ID) {
	from := eventtime.MinTime
	if l.LacksIDs(id) {
		from, l.key(id).seen().lacksFrom = *l.key(id).seen().lacksFrom, nil
	}
	if d.Bool() {
		l.ensureSeen(id).lacksFrom = new(max(from, d.Time()))
	}
	l.decodeSeen(d, id, from)
}

// LacksIDs reports whether the next older layer has more of a key's event ids. id may be keys.None.
func (l *Layout) LacksIDs(id keys.ID) bool {
	return l.Has(id) && l.key(id).seen() != nil && l.key(id).seen().lacksFrom != nil
}

func (l *Layout) ensureSeen(id keys.ID) *seen {
	l.admit(id)
	x := l.key(id).ensureExtra()
	if x.seen == nil {
		x.seen = &seen{oldest: eventtime.MaxTime, newest: eventtime.MinTime}
	}
	return x.seen
}

// decodeSeen reads a list of event ids, and adds those that are new to the key and not before from.
func (l *Layout) decodeSeen(d *codec.Decoder, id keys.ID, from eventtime.Time) {
	for n := d.Len(); n > 0 && d.OK(); n-- {
		eventID, t, s := d.String(), d.Time(), l.ensureSeen(id)
		if d.Check(l.SliceStarts().Contains(t), "an id's time is out of range") && t >= from && s.find(eventID, hashOf(eventID)) < 0 {
			s.put(eventID, t)
			s.oldest, s.newest, s.kept = min(s.oldest, t), max(s.newest, t), len(s.entries)
		}
	}
}
