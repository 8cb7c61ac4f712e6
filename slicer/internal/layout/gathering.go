package layout

import (
	"maps"
	"slices"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/keys"
)

// Gathering holds corrections back, for a pipeline's CorrectEvery. They are emitted when the pipeline asks for
// them, or when their windows expire.
type Gathering struct {
	Gathers bool
	// Correcting makes the current advance emit all gathered corrections.
	Correcting bool
	gathered   Queue
	// With PerKey, gathered has only the corrections of the key in focus, and parked has those of the other keys.
	parked map[keys.ID]Queue
}

// Gather holds back a correction. For fixed windows, w is the correction itself. For a session or a zoned window
// it is a reminder, which Release hands back to the part that has the window.
func (s *State) Gather(w Due) {
	if s.gathered.push(w); s.All[w.Index].Shape.Fixed() {
		s.gathered.join()
	}
}

// HasGathered reports whether any correction is held back.
func (g *Gathering) HasGathered() bool { return len(g.gathered.List) > 0 }

// Unpark moves the corrections of the key that has just got the focus from parked to gathered.
func (s *State) Unpark() {
	if len(s.parked) == 0 {
		return
	}
	if queue, ok := s.parked[s.Focus]; ok {
		s.gathered = queue
		delete(s.parked, s.Focus)
	}
}

// Park moves all corrections from gathered to parked.
func (s *State) Park() {
	switch {
	case !s.HasGathered():
	case s.Focus != keys.None:
		s.parked[s.Focus] = s.gathered
	default:
		for _, w := range s.gathered.List {
			queue := s.parked[w.Key]
			queue.push(w)
			s.parked[w.Key] = queue
		}
	}
	s.gathered = Queue{}
}

// Parked returns the keys that have parked corrections, in order.
func (g *Gathering) Parked() []keys.ID { return slices.Sorted(maps.Keys(g.parked)) }

// allGathered returns the corrections of all keys, sorted. A sorted list is also a valid heap.
func (g *Gathering) allGathered() List {
	all := slices.Clone(g.gathered.List)
	for _, queue := range g.parked {
		all = append(all, queue.List...)
	}
	all.Sort()
	return all
}

// changeGathered replaces the corrections of all keys. No key may have the focus.
func (s *State) changeGathered(change func(List) List) {
	s.gathered.List = change(s.allGathered())
	if clear(s.parked); s.PerKey {
		s.Park()
	}
}

// Release lists the gathered corrections that must be emitted in this advance. It calls remind for each reminder
// that is due.
func (s *State) Release(remind func(*Due)) {
	upTo := eventtime.MaxTime
	if s.Gathers && !s.Correcting {
		upTo = s.Horizon()
	}
	for s.HasGathered() && s.gathered.List[0].End <= upTo {
		w := &s.taken
		*w = s.gathered.pop()
		d := s.All[w.Index]
		if !d.Shape.Fixed() {
			remind(w)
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

// RenumberGathered applies new key IDs. They keep the order of the keys, so the heap stays valid.
func (s *State) RenumberGathered(n keys.Renumbering) {
	s.changeGathered(func(all List) List {
		for i := range all {
			all[i].Key = n.New[all[i].Key]
		}
		return all
	})
}
