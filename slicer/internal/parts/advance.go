package parts

import (
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/base/keys"
	"github.com/tidemark/tidemark/internal/base/shape"
	"github.com/tidemark/tidemark/slicer/internal/layout"
)

// proceedStage continues an advance, or a round of early results, until it ends or pauses.
func (s *Set) proceedStage() {
	if s.Stage == layout.Moved {
		if s.onlyFixed() && !s.Owes() && s.ownTakes.CloseWhole() {
			s.Stage = layout.Idle
			return
		}
		s.list()
		s.Stage = layout.Closing
	}
	switch {
	case s.Stage == layout.Closing && (s.fixed == nil || s.PerKey || s.fixed.Sweep()) && s.EmitListedUpTo(eventtime.MaxTime):
		s.EndAdvance(s.all)
	case s.Stage == layout.Showing && s.showEarly():
		s.Stage = layout.Idle
	}
}

func (s *Set) list() {
	s.ListCorrections()
	for _, part := range s.all {
		part.List()
	}
	if s.HasGathered() {
		s.Release(s.remind)
	}
	s.Correcting = false
	s.emitRetractions()
	s.Agenda.Listed.Sort()
}

func (s *Set) remind(w *layout.Due) {
	if s.All[w.Index].Shape.Kind == shape.Zoned {
		s.zoned.Release(w)
	} else {
		s.byKey.ReleaseSession(w)
	}
}

func (s *Set) emitRetractions() {
	s.Retracted.Sort()
	for i := range s.Retracted {
		s.id[0] = s.Retracted[i].Key
		s.Deliver(&s.Retracted[i], s.id[:], nil)
	}
	s.Retracted = s.Retracted[:0]
}

func (s *Set) showEarly() (done bool) {
	for _, l := range s.layouts {
		l.ListEarly()
	}
	if s.zoned != nil {
		s.zoned.ListEarly()
	}
	if s.emitRetractions(); s.byTime != nil {
		defer s.byTime.EndEarly()
	}
	return s.ShowListed()
}

// Emit implements layout.Whole.
func (s *Set) Emit(w *layout.Due) {
	switch s.id[0] = w.Key; {
	case w.Key == keys.None:
		s.byTime.Show(w)
		return
	case w.Empty:
		s.view[0] = s.empty.View(w)
	case s.All[w.Index].Shape.Fixed():
		s.view[0] = s.fixed.View(w)
	case s.All[w.Index].Shape.Kind == shape.Zoned:
		s.view[0] = s.zoned.View(w)
	default:
		s.view[0] = s.byKey.View(w)
	}
	s.Deliver(w, s.id[:], s.view[:])
}

// Deliver implements layout.Whole.
func (s *Set) Deliver(w *layout.Due, ids []keys.ID, views []column.Slot) {
	if len(s.unseen) > 0 {
		ids, views = layout.Filter(ids, views, func(i int) bool { return s.seesWhole(ids[i], s.All[w.Index], w.Interval) })
	}
	if s.Links != nil && views != nil {
		if s.empty != nil && !w.Empty {
			s.empty.Remember(w, ids, views)
		}
		s.Frame.Window, s.Frame.Empty = s.All[w.Index].Shape.Stated(w.Interval), w.Empty
	}
	s.host.Deliver(w, ids, views)
}

// Follow implements layout.Whole.
func (s *Set) Follow(id keys.ID, arrival uint64, memory column.Slot) {
	if s.zoned != nil {
		s.zoned.Follow(id, arrival, memory)
	}
}
