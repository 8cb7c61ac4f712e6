package parts

import (
	"cmp"
	"slices"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/keys"
	"github.com/tidemark/tidemark/internal/base/shape"
	"github.com/tidemark/tidemark/slicer/internal/layout"
)

// An added definition must not report a window that contains an event from before it was added. Such a window is
// called hidden. Definition.Since identifies most of them. But Since ignores events that were far ahead of the
// stream, so this file records those for each key. An event in a hidden window appears in no result, so that
// window counts as missing it.

// unseen is an interval in which a key had events before the definition with that Index was added.
type unseen struct {
	Index int32          `tidemark:"1"`
	Start eventtime.Time `tidemark:"2"`
	End   eventtime.Time `tidemark:"3"`
}

// mostAhead is how many intervals describe one key's far-ahead events. It bounds the memory for a wrong clock.
const mostAhead = 8

// expiredAlone is a special Index, for a key adopted from a PerKey job whose own watermark was ahead of the shared
// one. The key's windows had expired up to End, and its slices were merged up to Start.
const expiredAlone = -1

// noteAhead records that a live key has had far-ahead events in span. met is the watermark that applied to them.
func (s *Set) noteAhead(id keys.ID, span eventtime.Interval, met eventtime.Time) {
	list := s.ahead[id]
	at, _ := slices.BinarySearchFunc(list, span.Start, func(i eventtime.Interval, t eventtime.Time) int { return cmp.Compare(i.Start, t) })
	if list = slices.Insert(list, at, span); len(list) > mostAhead {
		list = slices.DeleteFunc(list, func(i eventtime.Interval) bool { return i.End <= met })
	}
	if len(list) > mostAhead { // join the closest two, which hides the least time
		closest := 1
		for i := range list[1:] {
			if list[i+1].Start.Sub(list[i].End) < list[closest].Start.Sub(list[closest-1].End) {
				closest = i + 1
			}
		}
		list[closest-1].End = max(list[closest-1].End, list[closest].End)
		list = slices.Delete(list, closest, closest+1)
	}
	s.ahead[id] = list
}

// hideAhead records as unseen the events that count as far ahead when d is added.
func (s *Set) hideAhead(d *layout.Definition) {
	hide := func(id keys.ID, span eventtime.Interval) {
		newest := s.Newest
		if s.own.has(id) {
			newest = max(newest, s.own.rule.Trusted(&s.own.keys[id]))
		}
		if span.Start = max(span.Start, newest+1); span.Start >= span.End {
			return
		}
		u := unseen{d.Index, span.Start, reachOf(d, span.End)}
		if !slices.ContainsFunc(s.unseen[id], func(old unseen) bool { return old.Index == u.Index && old.Start <= u.Start && u.End <= old.End }) {
			s.unseen[id] = append(s.unseen[id], u)
		}
	}
	if s.Ahead <= s.Newest {
		return
	}
	for id, list := range s.ahead {
		for _, span := range list {
			hide(id, span)
		}
	}
	for id := range s.own.keys {
		hide(keys.ID(id), s.own.rule.FirstEvents(&s.own.keys[id]))
	}
	// A window reads the slices that start in it. So one that has only the start of an older, longer slice would
	// report events that are not its own.
	for _, l := range s.layouts {
		l.EachSlice(func(id keys.ID, start eventtime.Time) { hide(id, eventtime.Interval{Start: start, End: start + 1}) })
	}
}

// reachOf takes the end of an interval of unseen events, and returns the time before which a window of d must not
// start.
func reachOf(d *layout.Definition, end eventtime.Time) eventtime.Time {
	if d.Shape.Kind == shape.Session { // the unseen events would have joined a session that starts within the gap
		return end.Add(d.Length() - 1)
	}
	return end
}

func (s *Set) seesWhole(id keys.ID, d *layout.Definition, w eventtime.Interval) bool {
	if kind := d.Shape.Kind; kind == shape.Trailing || kind == shape.Count {
		w.End = w.End.Add(1) // their ends are the times of events
	}
	return !slices.ContainsFunc(s.unseen[id], func(u unseen) bool {
		return u.Index == d.Index && u.Start < w.End && w.Start < u.End || u.Index == expiredAlone && d.Shape.Fixed() && w.End <= u.End
	})
}

// ownPast returns the greatest bounds of a key's entries with the index expiredAlone, or MinTime twice.
func (s *Set) ownPast(id keys.ID) (merged, expired eventtime.Time) {
	merged, expired = eventtime.MinTime, eventtime.MinTime
	for _, u := range s.unseen[id] {
		if u.Index == expiredAlone {
			merged, expired = max(merged, u.Start), max(expired, u.End)
		}
	}
	return merged, expired
}

func (s *Set) mayHide(id keys.ID, t eventtime.Time) bool {
	return t < s.Usual.Start || s.HidesByKey || s.unseen[id] != nil
}

// judgeHidden is called after an event is placed. Taken says that a window which will be reported has the event,
// and Missed that a hidden window contains it.
func (s *Set) judgeHidden(id keys.ID, j *layout.Judgement) (v layout.Verdict) {
	t, horizon := j.Time, s.Horizon()
	record := func(d *layout.Definition, w eventtime.Interval, whole, taken bool) {
		whole = whole && s.seesWhole(id, d, w)
		v.Taken, v.Missed = v.Taken || whole && taken, v.Missed || !whole
	}
	byEdges := func(d *layout.Definition, w eventtime.Interval) {
		record(d, w, d.Since == eventtime.MinTime || w.Start > d.Since, w.End > horizon && (!s.Rules.Series || j.Held.Taken))
	}
	for _, d := range s.Fixed {
		if first, ok := d.Shape.After(t); ok && first.Contains(t) {
			last, _ := d.Shape.Latest(t)
			byEdges(d, first)
			byEdges(d, last)
		}
	}
	for i, d := range s.Zoned {
		byEdges(d, s.zoned.Found()[i])
	}
	for _, d := range s.Sessions {
		w, taken := s.byKey.SessionAround(id, d, t)
		record(d, w, t > d.Since && (!taken || w.Start >= d.FirstStart()), taken)
	}
	// Which other events share these windows is not known until their order is settled.
	for _, d := range s.InOrder {
		own := eventtime.Interval{Start: t, End: t + 1}
		if record(d, own, t >= d.FirstStart() && t > d.Since, j.Held.Taken); d.Shape.Kind == shape.Trailing && t-d.Shape.Size < d.Since {
			v.Missed = true
		}
	}
	return v
}

// forgetUnseen drops a key's entries that affect no unexpired window, and sets a timer for the next. It reports
// whether any remain.
func (s *Set) forgetUnseen(id keys.ID) bool {
	next, idle := eventtime.MaxTime, !s.anyPartHas(id)
	s.unseen[id] = slices.DeleteFunc(s.unseen[id], func(u unseen) bool {
		until := u.End
		if u.Index != expiredAlone {
			until = s.mattersUntil(s.All[u.Index], u.End, idle)
		}
		if until > s.Horizon() {
			next = min(next, until)
		}
		return until <= s.Horizon()
	})
	if s.Keys.Change(id); len(s.unseen[id]) == 0 {
		delete(s.unseen, id)
		return false
	}
	s.VisitAt(&s.reviews, id, s.ExpiresAt(next))
	return true
}

// mattersUntil returns the horizon at which the windows of d that start before a time have all expired. idle says
// that the key has no window open.
func (s *Set) mattersUntil(d *layout.Definition, t eventtime.Time, idle bool) eventtime.Time {
	switch {
	case d.Shape.Fixed():
		last, _ := d.Shape.Latest(t - 1)
		return max(last.End, s.NeededUntil(t-1))
	case d.Shape.Kind == shape.Zoned || d.Shape.Kind == shape.Trailing || idle:
		return t.Add(d.Reach())
	}
	return eventtime.MaxTime // the other kinds of window have no maximum length
}

// remembers reports whether a key that has no other state must stay, because a definition that has been added, or
// may yet be, would otherwise report an incomplete window of it. It sets a timer to ask again.
func (s *Set) remembers(id keys.ID) bool {
	if s.isWary(id) && s.forgetUnseen(id) {
		return true
	}
	for _, span := range s.ahead[id] {
		if span.End > s.Horizon() {
			s.VisitAt(&s.reviews, id, s.ExpiresAt(span.End))
			return true
		}
	}
	return false
}

// review drops outdated entries after an advance, and forgets the keys that were kept only for those.
func (s *Set) review() {
	if len(s.unseen)+len(s.ahead) == 0 {
		return
	}
	s.Visits(&s.reviews, s.isWary, func(id keys.ID) {
		trusted := func(span eventtime.Interval) bool { return span.End <= min(s.Horizon(), s.Newest+1) }
		if s.ahead[id] = slices.DeleteFunc(s.ahead[id], trusted); len(s.ahead[id]) == 0 {
			delete(s.ahead, id) // so that the first events of a stream leave nothing to look up
		}
		if !s.remembers(id) {
			s.Abandon(id)
		}
	})
	s.DueAt(s.reviews.Next())
}
