package bykey

import (
	"slices"

	"github.com/tidemark/tidemark/aggstore"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/keys"
	"github.com/tidemark/tidemark/slicer/internal/layout"
)

// When corrections are gathered, the retraction of a closed session is withheld too, so that it is emitted in the
// same advance as its replacement. Both leave a reminder with State.Gather, which leads back to the key when the
// corrections are asked for, or expire.

func (list *sessionList) withhold(bounds eventtime.Interval) {
	if list.withheld == nil {
		list.withheld = new(aggstore.Tree[eventtime.Time])
	}
	list.withheld.Insert(bounds.Start, bounds.End)
}

func (l *Layout) sessionsOf(w *layout.Due) *sessionList {
	l.Keys.Change(w.Key)
	return &l.open(w.Key).sessions[slices.Index(l.sessionDefs, l.All[w.Index])]
}

func (l *Layout) withholdRetractions() {
	l.Retracted = slices.DeleteFunc(l.Retracted, func(w layout.Due) bool {
		closed := w.End <= l.Before.Closed
		if closed {
			l.sessionsOf(&w).withhold(w.Interval)
			l.Gather(w)
		}
		return closed
	})
}

func (l *Layout) gatherSession(id keys.ID, d *layout.Definition, s *session) {
	if !s.Partial.gathered {
		s.Partial.gathered = true
		l.Gather(layout.Due{Interval: boundsOf(s), Key: id, Index: d.Index})
	}
}

// ReleaseSession handles a reminder. It lists the withheld correction and retractions of the session that now
// contains the reminder's start.
func (l *Layout) ReleaseSession(w *layout.Due) {
	d, list := l.All[w.Index], l.sessionsOf(w)
	switch s := list.around(w.Start); {
	case s == nil:
	case s.Partial.gathered && s.Partial.end <= l.Before.Closed:
		l.show(w.Key, d, list, s, layout.Correction)
	default:
		l.releaseRetractions(w.Key, d, list, s)
	}
}

// releaseRetractions lists the withheld retractions of the sessions that s replaces, and clears s's gathered flag.
func (l *Layout) releaseRetractions(id keys.ID, d *layout.Definition, list *sessionList, s *session) {
	if s.Partial.gathered = false; list.withheld == nil {
		return
	}
	for old := list.withheld.Ceil(s.Start); old != nil && old.Start < s.Partial.end; old = list.withheld.Ceil(s.Start) {
		l.Retracted.Add(id, d, eventtime.Interval{Start: old.Start, End: old.Partial}, layout.Retract)
		list.withheld.Delete(old.Start)
	}
}
