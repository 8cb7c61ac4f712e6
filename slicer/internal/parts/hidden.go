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

// hideAhead records as unseen the far-ahead events that are already stored when d is added.
func (s *Set) hideAhead(d *layout.Definition) {
	hide := func(id keys.ID, span eventtime.Interval) {
		if s.PerKey && span.Start <= s.own.keys[id].Newest {
			return
		}
		if span.End >= s.Valid.End { // an endless slice
			span.End = s.Ahead + 1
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
	for _, l := range s.layouts {
		l.EachAfter(s.Newest, hide)
	}
	if s.zoned != nil {
		s.zoned.EachWindow(func(id keys.ID, bounds eventtime.Interval) {
			if bounds.Start > s.Newest {
				hide(id, bounds)
			}
		})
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

// forgetUnseen drops a key's entries that affect no unexpired window. It returns the horizon at which the next
// entry can be dropped.
func (s *Set) forgetUnseen(id keys.ID) (next eventtime.Time) {
	next = eventtime.MaxTime
	s.unseen[id] = slices.DeleteFunc(s.unseen[id], func(u unseen) bool {
		until := u.End
		if u.Index != expiredAlone {
			until = s.mattersUntil(s.All[u.Index], u.End)
		}
		if until > s.Horizon() {
			next = min(next, until)
		}
		return until <= s.Horizon()
	})
	if len(s.unseen[id]) == 0 {
		delete(s.unseen, id)
	}
	return next
}

// mattersUntil returns the horizon at which the windows of d that start before a time have all expired.
func (s *Set) mattersUntil(d *layout.Definition, t eventtime.Time) eventtime.Time {
	switch {
	case d.Shape.Fixed():
		last, _ := d.Shape.Latest(t - 1)
		return max(last.End, s.NeededUntil(t-1))
	case d.Shape.Kind == shape.Zoned || d.Shape.Kind == shape.Trailing:
		return t.Add(d.Reach())
	}
	return eventtime.MaxTime // the other kinds of window have no maximum length
}

// sweepUnseen drops outdated entries after an advance. It waits until half of the keys have one, which keeps the
// cost at O(1) for each key.
func (s *Set) sweepUnseen() {
	if len(s.unseen) == 0 || s.Horizon() < s.nextSweep {
		return
	}
	var horizons []eventtime.Time
	for id := range s.unseen {
		horizons = append(horizons, s.forgetUnseen(id))
	}
	slices.Sort(horizons)
	s.nextSweep = horizons[len(horizons)/2]
}
