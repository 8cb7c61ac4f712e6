package layout

import (
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/slicer/internal/keys"
)

// Gathering holds corrections back, until they are asked for or their windows expire.
type Gathering struct {
	Gathers bool
	// Correcting makes the present advance emit them all.
	Correcting bool
	gathered   Queue
}

// Gather holds back the corrections of some fixed windows, or a reminder of a session's.
func (s *State) Gather(w Due) {
	if s.gathered.push(w); s.All[w.Index].Shape.Fixed() {
		s.gathered.join()
	}
}

// HasGathered reports whether any correction is held back.
func (g *Gathering) HasGathered() bool { return len(g.gathered.List) > 0 }

// Release lists the corrections that must wait no longer, and passes on such reminders.
func (s *State) Release(session func(*Due)) {
	upTo := eventtime.MaxTime
	if s.Gathers && !s.Correcting {
		upTo = s.Horizon()
	}
	for s.HasGathered() && s.gathered.List[0].End <= upTo {
		w := &s.taken
		*w = s.gathered.pop()
		d := s.All[w.Index]
		if !d.Shape.Fixed() {
			session(w)
			continue
		}
		if later, ok := d.After(upTo); ok && later.End <= w.Until {
			rest := *w
			rest.Interval, w.Until = later, upTo
			s.gathered.push(rest)
		}
		w.Right = d.Shape.Right
		s.Agenda.rests.push(*w)
	}
}

// nextRelease returns the watermark at which a window with a gathered correction expires.
func (s *State) nextRelease() eventtime.Time {
	if !s.HasGathered() {
		s.gathered = Queue{}
		return eventtime.MaxTime
	}
	return s.ExpiresAt(s.gathered.List[0].End)
}

// RenumberGathered follows that of the keys, which keeps their order.
func (g *Gathering) RenumberGathered(n keys.Renumbering) {
	for i := range g.gathered.List {
		w := &g.gathered.List[i]
		w.Key = n.New[w.Key]
	}
}
