package parts

import (
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/base/keys"
	"github.com/tidemark/tidemark/internal/base/marks"
	"github.com/tidemark/tidemark/internal/base/simd"
	"github.com/tidemark/tidemark/slicer/internal/bykey"
	"github.com/tidemark/tidemark/slicer/internal/layout"
)

// This file has the fast paths for PerKey. They give a key the focus only if its event makes something due.

// With fewer than cached keys, all state is in the CPU cache. With fewer than nearby, the search for slow keys
// costs more than it saves.
const cached, nearby = 1 << 12, 1 << 15

// AtOnce returns how many events to pass to Warm. With PerKey and many keys, an event may need a dozen pages of
// memory, and the processor remembers the addresses of only about two thousand.
func (s *Set) AtOnce() int {
	if s.PerKey && s.Keys.Top() >= nearby {
		return keys.MostAtOnce / 2
	}
	return keys.MostAtOnce
}

// warmOwn is Warm for PerKey. Any event may then end a window, so for the keys where that is likely, it prefetches
// all that an advance needs. Each loop prefetches what the next one reads, so that cache misses overlap. If times
// is nil, every key counts as likely.
func (s *Set) warmOwn(ids []keys.ID, times []eventtime.Time) {
	if s.Keys.Top() < cached {
		return
	}
	o, layouts := &s.own, [...]*bykey.Layout{s.keyTakes, s.ownTakes}
	simd.Prefetch(o.keys, ids)
	for _, l := range layouts {
		if l != nil {
			l.Warm(ids)
		}
	}
	if s.Keys.Top() < nearby {
		return
	}
	o.slow, o.slots = o.slow[:0], o.slots[:0]
	for i, id := range ids {
		if !o.has(id) {
			continue
		}
		key := &o.keys[id]
		o.rule.Warm(key)
		t := eventtime.MaxTime
		if times != nil {
			t = times[i]
		}
		slow := marks.Behind(t, o.rule.Delay) >= key.Due
		for _, l := range layouts {
			if l != nil && l.Claim(id, t, slow, &o.slots) {
				slow = true
			}
		}
		if slow {
			o.slow = append(o.slow, id)
		}
	}
	s.Keys.Warm(o.slow)
	s.host.WarmKeys(o.slow)
	s.Accs.Warm(o.slots)
}

// locateOwn is LocateEach for PerKey, and also moves the keys' watermarks. If the last event that it takes makes
// something due, that key has the focus, as after Done.
func (s *Set) locateOwn(ids []keys.ID, times []eventtime.Time, first, second []column.Slot) (n int) {
	o := &s.own
	for ; n < len(times) && o.has(ids[n]); n++ {
		id, t, ok := ids[n], times[n], true
		key := &o.keys[id]
		if !o.rule.Usual(key, t) || s.empty != nil && !s.empty.Knows(id, t) || s.isWary(id) {
			break
		}
		if s.keyTakes != nil {
			second[n], ok = s.keyTakes.Locate(id, t)
		}
		if first[n] = second[n]; ok && s.ownTakes != nil {
			first[n], ok = s.ownTakes.Locate(id, t)
		}
		if !ok {
			break
		}
		s.Met, s.Ahead = max(s.Watermark, key.Watermark()), max(s.Ahead, t)
		o.rule.Follow(key, t)
		if s.reached(id, t); key.Watermark() >= key.Due && s.enterIfDue(id, s.Met) {
			return n + 1
		}
	}
	return n
}

// enterIfDue gives a key the focus, and returns true, if an advance from the watermark before to the key's present
// one may have work to do.
func (s *Set) enterIfDue(id keys.ID, before eventtime.Time) bool {
	key := &s.own.keys[id]
	if s.keyTakes != nil && len(s.all) == 1 && !s.Gathers { // the key's session may have grown since Due was set
		key.Due = max(key.Due, s.keyTakes.QuietUntil(id))
	}
	if max(before, key.Watermark()) < key.Due {
		return false
	}
	s.Enter(id)
	s.Watermark = before
	return true
}

// onlyFixed reports whether the job's only part is the layout for fixed windows under PerKey.
func (s *Set) onlyFixed() bool { return s.ownTakes != nil && len(s.all) == 1 }

// Open is See, Place and Done in one step, for an on-time event of an admitted key in a job that has only fixed
// windows. Unlike Locate it can create a slice. It may decline any event, and then nothing has changed.
func (s *Set) Open(id keys.ID, row marks.Row, to *layout.Placement) bool {
	key, t := &s.own.keys[id], row.Time
	if !s.onlyFixed() || s.Merges() || s.Slices >= s.MaxSlices || s.hasPast(id) || !key.OnTime(t) || t < max(s.Watermark, s.LeastHorizon) {
		return false
	}
	// A bin of one nanosecond may come from a faulty custom definition, which Judge reports.
	bin := *s.Grid.At(t)
	if !bin.Covered() || bin.End == bin.Start+1 || bin.Start < max(s.MergedTo, s.Usual.Start) || bin.End > s.Usual.End {
		return false
	}
	to.Slots = append(to.Slots, s.ownTakes.Open(id, t, bin.Interval))
	before := max(s.Watermark, key.Watermark())
	s.Met, s.Ahead = max(s.Watermark, s.see(id, row).Met), max(s.Ahead, t)
	if s.watch != nil {
		s.watch.Hear(id, true)
	}
	if !key.Opening() {
		key.Due = min(key.Due, s.ClosesAt(bin.FirstEnd))
	}
	s.enterIfDue(id, before)
	return true
}

// hasPast reports whether an added definition, a change of lateness or merged slices set a key apart from the
// others.
func (s *Set) hasPast(id keys.ID) bool {
	return s.own.pastOf(id) != past{} || len(s.own.since) > 0 && s.own.since[id] != nil || s.isWary(id)
}
