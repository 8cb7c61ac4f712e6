package bykey

import (
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/keys"
)

// seen holds a key's event ids for Dedupe, each with the timestamp of its first event. An id counts for as long as
// a window could take an event at that time. Outdated ids are swept out when the newest id of the last sweep is
// outdated, or when their number has doubled. That costs O(1) for each id, amortised.
type seen struct {
	idSet
	oldest, newest eventtime.Time
	kept           int
	// lacksFrom is set during the restore of a delta, if older layers have more ids from that time on.
	lacksFrom *eventtime.Time
}

func (k *key) seen() *seen {
	if k.extra == nil {
		return nil
	}
	return k.extra.seen
}

// couldTake reports whether any window would take an event of an opened key at t. Once false for some t, it stays
// false.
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
	return known >= 0 && l.couldTake(k, k.extra.seen.entries[known].first)
}

// see remembers the id of an event that a window has taken.
func (l *Layout) see(id keys.ID, eventID string, t eventtime.Time) {
	const fewest = 8
	k := l.key(id)
	if s := k.seen(); s != nil && len(s.entries) >= 2*s.kept+fewest {
		l.sweepSeen(k)
	}
	if k.seen() == nil {
		k.ensureExtra().seen = &seen{oldest: t, newest: t}
	}
	k.extra.seen.oldest = min(k.extra.seen.oldest, t)
	k.extra.seen.put(eventID, t)
	l.awaitSeen(id)
}

// awaitSeen sets the timer at which a key's ids may be outdated for held events, and for zoned and fixed windows.
// Sessions set their own timers.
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
	s.oldest, s.newest = eventtime.MaxTime, eventtime.MinTime
	s.keep(func(first eventtime.Time) (counts bool) {
		if counts = l.couldTake(k, first); counts {
			s.oldest, s.newest = min(s.oldest, first), max(s.newest, first)
		}
		return counts
	})
	if s.kept = len(s.entries); s.kept == 0 {
		k.extra.seen = nil
	}
}
