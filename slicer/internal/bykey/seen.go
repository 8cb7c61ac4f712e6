package bykey

import (
	"slices"
	"strings"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/slicer/internal/keys"
)

// seen is the ids of a key's events, with the time of each one's first arrival. An id counts
// while a window could still take an event at that time. The others are swept out when the newest
// of the last sweep has joined them, or when there are twice as many. That is O(1) an id, amortised.
type seen struct {
	idSet
	newest eventtime.Time
	kept   int
}

func (k *key) seen() *seen {
	if k.extra == nil {
		return nil
	}
	return k.extra.seen
}

// couldTake reports whether any window would take an event of an opened key. Once false, that stays so.
func (l *Layout) couldTake(k *key, t eventtime.Time) bool {
	horizon := l.Horizon()
	if l.Holds() && t >= horizon || l.judgeSessions(k, t).Taken {
		return true
	}
	for _, d := range l.Zoned { // in any zone
		if t > d.Since && t.Add(d.Reach()) > horizon && !l.Rules.Series {
			return true
		}
	}
	bin := l.TrailingBin(t)
	return !l.Rules.Series && bin.Covered() && bin.LastEnd > horizon
}

func (l *Layout) repeats(k *key, eventID string) bool {
	if k.seen() == nil {
		return false
	}
	known := k.extra.seen.find(eventID, hashOf(eventID))
	return known != nil && l.couldTake(k, known.first)
}

// see remembers the id of an event that a window has taken.
func (l *Layout) see(id keys.ID, eventID string, t eventtime.Time) {
	const fewest = 8
	k := l.key(id)
	if s := k.seen(); s != nil && len(s.entries) >= 2*s.kept+fewest {
		l.sweepSeen(k)
	}
	if k.seen() == nil {
		k.ensureExtra().seen = &seen{newest: t}
	}
	k.extra.seen.put(eventID, t)
	l.awaitSeen(id)
}

// awaitSeen sets the timers for held events and for fixed windows. Sessions have their own, for when they expire.
func (l *Layout) awaitSeen(id keys.ID) {
	s := l.key(id).seen()
	if s == nil {
		return
	}
	if l.Holds() && s.newest >= l.Horizon() {
		l.visitAt(id, l.ExpiresAt(s.newest+1))
	}
	for _, d := range l.Zoned {
		if end := s.newest.Add(d.Reach()); end > l.Horizon() {
			l.visitAt(id, l.ExpiresAt(end))
		}
	}
	if end := l.TrailingBin(s.newest).LastEnd; end > l.Horizon() {
		l.visitAt(id, l.ExpiresAt(end))
	}
}

func (l *Layout) expireSeen(id keys.ID, surely bool) {
	if k := l.key(id); k.seen() != nil && (surely || !l.couldTake(k, k.extra.seen.newest)) {
		l.sweepSeen(k)
	}
	l.awaitSeen(id)
}

func (l *Layout) sweepSeen(k *key) {
	s := k.extra.seen
	s.newest = eventtime.MinTime
	s.keep(func(first eventtime.Time) (counts bool) {
		if counts = l.couldTake(k, first); counts {
			s.newest = max(s.newest, first)
		}
		return counts
	})
	if s.kept = len(s.entries); s.kept == 0 {
		k.extra.seen = nil
	}
}

func (l *Layout) encodeSeen(e *codec.Encoder, k *key) {
	var ids idSet
	if k.seen() != nil {
		ids = k.extra.seen.idSet
	}
	e.Len(len(ids.entries))
	for _, entry := range slices.SortedFunc(slices.Values(ids.entries), func(a, b idEntry) int { return strings.Compare(a.id, b.id) }) {
		e.String(entry.id)
		e.Time(entry.first)
	}
}

func (l *Layout) decodeSeen(d *codec.Decoder, k *key) {
	s := &seen{newest: eventtime.MinTime}
	for n := d.Len(); n > 0 && d.OK(); n-- {
		eventID, t := d.String(), d.Time()
		d.Check(l.SliceStarts().Contains(t), "an id's time is out of range")
		s.put(eventID, t)
		s.newest = max(s.newest, t)
	}
	if s.kept = len(s.entries); s.kept > 0 {
		k.ensureExtra().seen = s
	}
}
