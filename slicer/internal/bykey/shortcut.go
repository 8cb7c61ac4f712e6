package bykey

import (
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/base/keys"
	"github.com/tidemark/tidemark/internal/base/simd"
)

// shortcut holds, in one cache line, all that the fast path needs for a key's events and its timer. Any other code
// that works on the key calls open first.
type shortcut struct {
	// An on-time event in within lies in the last session of every definition, and none of those has been emitted.
	// Such an event only raises newest. The ends of the sessions are brought up to date when the key is opened.
	within eventtime.Interval
	newest eventtime.Time
	// slot is that of the last slice, which takes the events in last.
	last    eventtime.Interval
	visitAt eventtime.Time
	slot    column.Slot
	// alone says that the key has nothing but those sessions, so nothing is due before they end.
	alone  bool
	folded bool
	key    *key // nil while the key is folded, and once it is forgotten
}

func noShortcut(k *key, visitAt eventtime.Time) shortcut {
	return shortcut{newest: eventtime.MinTime, visitAt: visitAt, key: k}
}

// open brings a key's state up to date and returns it. It disables the shortcut until the next learn.
func (l *Layout) open(id keys.ID) *key {
	k, c := l.key(id), &l.shortcuts[id]
	for i := 0; i < len(k.sessions) && c.newest != eventtime.MinTime; i++ {
		last := &k.sessions[i].live.Last().Partial
		last.end = max(last.end, c.newest+l.sessionDefs[i].Shape.Size)
	}
	*c = noShortcut(k, c.visitAt)
	return k
}

// learn computes the shortcut of a key, if it can have one. A key with sessions must have been opened.
func (l *Layout) learn(id keys.ID) {
	if l.noShortcuts {
		return
	}
	k, within, alone := l.key(id), l.Usual, len(l.Fixed) == 0
	last := k.slices.Last()
	if last == nil {
		return
	}
	for i := range k.sessions {
		list := &k.sessions[i]
		s := list.live.Last()
		if s == nil || s.Partial.shown || !isWhole(l.sessionDefs[i], s) {
			return
		}
		within = eventtime.Interval{Start: max(within.Start, s.Start), End: min(within.End, s.Partial.end)}
		alone = alone && list.live.Len() == 1 && len(list.revised) == 0
	}
	c := &l.shortcuts[id]
	c.within, c.last, c.slot, c.alone = within, eventtime.Interval{}, last.Partial, alone && k.firstSessionStart() == k.slices.First().Start
	if end, ok := l.takesUntil(k, last, last.Start); ok {
		c.last = eventtime.Interval{Start: last.Start, End: end}
		l.fold(c)
	}
}

// takesUntil reports whether the slice s can take an event at t with no other work. end is the time up to which
// that holds, if no other slice follows.
func (l *Layout) takesUntil(k *key, s *slice, t eventtime.Time) (end eventtime.Time, ok bool) {
	end, ok = l.Valid.End, t < l.Valid.End && !k.slices.Shares(s.Start)
	if len(l.Fixed) == 0 || !ok {
		return end, ok
	}
	bin := l.Grid.At(t)
	return min(end, bin.End), s.Start >= max(bin.Start, l.MergedTo) && (bin.Covered() || len(k.sessions) > 0)
}

// Warm prefetches the shortcuts of the given keys.
func (l *Layout) Warm(ids []keys.ID) { simd.Prefetch(l.shortcuts, ids) }

// Locate is the fast path: it returns the slot for an on-time event that needs nothing else. It may decline any
// event. It changes nothing, so call Reached if you use the slot.
func (l *Layout) Locate(id keys.ID, t eventtime.Time) (slot column.Slot, ok bool) {
	if uint(id) >= uint(len(l.shortcuts)) || t < l.Watermark || l.noShortcuts {
		return 0, false
	}
	c := &l.shortcuts[id]
	if !c.within.Contains(t) {
		return 0, false
	}
	if slot = c.slot; !c.last.Contains(t) {
		if c.folded {
			return 0, false
		}
		earlier := c.key.slices.Floor(t)
		if earlier == nil {
			return 0, false
		}
		if _, ok := l.takesUntil(c.key, earlier, t); !ok {
			return 0, false
		}
		slot = earlier.Partial
	}
	return slot, true
}

// Reach returns a span around t in which Locate would give a key the same slot. The span may be empty.
func (l *Layout) Reach(id keys.ID, t eventtime.Time) (slot column.Slot, span eventtime.Interval) {
	if l.Has(id) {
		c := &l.shortcuts[id]
		if span = (eventtime.Interval{Start: max(c.within.Start, c.last.Start), End: min(c.within.End, c.last.End)}); span.Contains(t) {
			return c.slot, span
		}
	}
	return 0, eventtime.Interval{}
}

// Reached records the timestamp of an event that Locate accepted, or the newest of several.
func (l *Layout) Reached(id keys.ID, t eventtime.Time) {
	c := &l.shortcuts[id]
	c.newest, c.within.End = max(c.newest, t), max(c.within.End, t+l.shortestGap)
}

// WarmSlow prefetches the keys whose events will need more than their shortcuts. Call Warm first.
func (l *Layout) WarmSlow(ids []keys.ID, times []eventtime.Time) {
	for i, id := range ids {
		if l.Has(id) && !l.noShortcuts && !l.shortcuts[id].within.Contains(times[i]) {
			l.claim(id)
		}
	}
}

// Claim is WarmSlow for one event under PerKey. It appends the slot of the key's last slice. If slow is set, or the
// event needs more than the shortcut, it also prefetches the key, and returns true.
func (l *Layout) Claim(id keys.ID, t eventtime.Time, slow bool, slots *[]column.Slot) bool {
	if !l.Has(id) {
		return false
	}
	c := &l.shortcuts[id]
	if slow = slow || !c.within.Contains(t) || !c.last.Contains(t); slow {
		l.claim(id)
	}
	*slots = append(*slots, c.slot)
	return slow
}
