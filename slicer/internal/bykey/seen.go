package bykey

import (
	"maps"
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
	times  map[string]eventtime.Time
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
	bin := l.TrailingBin(t)
	return !l.Rules.Series && bin.Covered() && bin.LastEnd > horizon
}

func (l *Layout) repeats(k *key, eventID string) bool {
	if k.seen() == nil {
		return false
	}
	first, known := k.extra.seen.times[eventID]
	return known && l.couldTake(k, first)
}

// see remembers the id of an event that a window has taken.
func (l *Layout) see(id keys.ID, eventID string, t eventtime.Time) {
	const fewest = 8
	k := l.key(id)
	if s := k.seen(); s != nil && len(s.times) >= 2*s.kept+fewest {
		l.sweepSeen(k)
	}
	if k.seen() == nil {
		k.ensureExtra().seen = &seen{times: map[string]eventtime.Time{}, newest: t}
	}
	k.extra.seen.times[strings.Clone(eventID)] = t
	l.awaitSeen(id)
}

// awaitSeen sets the timer for held events. Other windows have their own, for when they expire.
func (l *Layout) awaitSeen(id keys.ID) {
	if s := l.key(id).seen(); s != nil && l.Holds() && s.newest >= l.Horizon() {
		l.visitAt(id, l.ExpiresAt(s.newest+1))
	}
}

func (l *Layout) expireSeen(id keys.ID, surely bool) {
	if k := l.key(id); k.seen() != nil && (surely || !l.couldTake(k, k.extra.seen.newest)) {
		l.sweepSeen(k)
	}
	l.awaitSeen(id)
}

// sweepSeen makes a new map, since a map never shrinks.
func (l *Layout) sweepSeen(k *key) {
	fresh := seen{times: map[string]eventtime.Time{}, newest: eventtime.MinTime}
	for eventID, t := range k.extra.seen.times {
		if l.couldTake(k, t) {
			fresh.times[eventID], fresh.newest = t, max(fresh.newest, t)
		}
	}
	if fresh.kept = len(fresh.times); fresh.kept == 0 {
		k.extra.seen = nil
	} else {
		*k.extra.seen = fresh
	}
}

func (l *Layout) encodeSeen(e *codec.Encoder, k *key) {
	var times map[string]eventtime.Time
	if k.seen() != nil {
		times = k.extra.seen.times
	}
	e.Len(len(times))
	for _, eventID := range slices.Sorted(maps.Keys(times)) {
		e.String(eventID)
		e.Time(times[eventID])
	}
}

func (l *Layout) decodeSeen(d *codec.Decoder, k *key) {
	s := &seen{times: map[string]eventtime.Time{}, newest: eventtime.MinTime}
	for n := d.Len(); n > 0 && d.OK(); n-- {
		eventID, t := d.String(), d.Time()
		d.Check(l.SliceStarts().Contains(t), "an id's time is out of range")
		s.times[eventID], s.newest = t, max(s.newest, t)
	}
	if s.kept = len(s.times); s.kept > 0 {
		k.ensureExtra().seen = s
	}
}
