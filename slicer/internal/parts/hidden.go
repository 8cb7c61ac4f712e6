package parts

import (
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

// expiredAlone is a special Index, for a key adopted from a PerKey job whose own watermark was ahead of the shared
// one. The key's windows had expired up to End, and its slices were merged up to Start.
const expiredAlone = -1

// noteAhead records that a live key has had an event at t that counts as far ahead.
func (s *Set) noteAhead(id keys.ID, t eventtime.Time) {
	if furthest, ok := s.furthest[id]; !ok || t > furthest {
		s.furthest[id] = t
	}
}

// aheadSpan returns the interval in which a key may have events that count as far ahead. It is usually empty.
func (s *Set) aheadSpan(id keys.ID) eventtime.Interval {
	newest, furthest := s.Newest, eventtime.MinTime
	if t, ok := s.furthest[id]; ok {
		furthest = t
	}
	if s.own.has(id) {
		newest, furthest = max(newest, s.own.rule.Trusted(&s.own.keys[id])), max(furthest, s.own.keys[id].Newest)
	}
	return eventtime.Interval{Start: newest + 1, End: furthest + 1}
}

// hideAhead records as unseen the far-ahead events that are already stored when d is added. Their exact times are
// not known, only the slices that they are in.
func (s *Set) hideAhead(d *layout.Definition) {
	hide := func(id keys.ID, span eventtime.Interval) {
		ahead := s.aheadSpan(id)
		if span.Start, span.End = max(span.Start, ahead.Start), min(span.End, ahead.End); span.Start >= span.End {
			return
		}
		end, list := reachOf(d, span.End), s.unseen[id]
		if n := len(list) - 1; n >= 0 && list[n].Index == d.Index && list[n].Start <= span.Start && span.Start <= list[n].End {
			list[n].End = max(list[n].End, end)
		} else {
			s.unseen[id] = append(list, unseen{d.Index, span.Start, end})
		}
	}
	if s.Ahead <= s.Newest {
		return
	}
	// An earlier addition may have cut the bins shorter than the slices, or outlived the definition that had them.
	for id, list := range s.unseen {
		for _, u := range list {
			if u.Index != expiredAlone {
				hide(id, eventtime.Interval{Start: u.Start, End: u.End})
			}
		}
	}
	for _, l := range s.layouts {
		l.EachSlice(hide)
	}
	if s.zoned != nil {
		s.zoned.EachWindow(hide)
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

// reviewUnseen drops outdated entries after an advance, and forgets the keys that were kept only for those.
func (s *Set) reviewUnseen() {
	if len(s.unseen) == 0 {
		return
	}
	s.Visits(&s.reviews, s.isWary, func(id keys.ID) {
		if s.isWary(id) && !s.forgetUnseen(id) {
			s.Abandon(id)
		}
	})
	s.DueAt(s.reviews.Next())
}
