package layout

import (
	"github.com/tidemark/tidemark/internal/base/keys"
)

// InheritTime copies the watermark and related times from a shard of an adopted job, which must be between
// advances. The lateness may have changed, so it also begins an advance, which closes and expires the windows that
// differ.
func (s *State) InheritTime(old *State) {
	s.Watermark, s.Newest, s.LeastHorizon = old.Watermark, max(s.Newest, old.Newest), old.Horizon()
	s.Stage, s.Swept, s.Before.Closed, s.Before.Horizon = Moved, old.Closed(), old.Closed(), old.Horizon()
	s.Ahead, s.Arrivals, s.MergedTo = max(s.Ahead, old.Ahead), max(s.Arrivals, old.Arrivals), max(s.MergedTo, old.MergedTo)
}

// InheritCounters adds the counters of a shard of an adopted job.
func (s *State) InheritCounters(old *State) {
	s.needed, s.latest, s.bySession = max(s.needed, old.needed), max(s.latest, old.latest), s.bySession || old.bySession
	s.EmptyGapsCut += old.EmptyGapsCut
}

// InheritOwed copies an adopted shard's pending corrections and retractions, for the keys that have moved here.
// indexes has the new index of each old definition. No key may have been forgotten since the last renumbering.
func (s *State) InheritOwed(old *State, indexes []int) {
	heir := func(id keys.ID) (keys.ID, bool) { return s.Keys.Born(old.Keys.Birth(id)) }
	for _, t := range old.Touched.sorted() {
		if id, here := heir(t.Key); here {
			s.Touched.Add(id, t.At)
		}
	}
	inherit := func(list List, take func(Due)) {
		for _, w := range list {
			if id, here := heir(w.Key); here {
				w.Key, w.Index = id, int32(indexes[w.Index])
				take(w)
			}
		}
	}
	inherit(old.Retracted, func(w Due) { s.Retracted = append(s.Retracted, w) })
	inherit(old.allGathered(), s.gathered.push)
}

// Picked returns list[p] for each p in positions, or the zero value where p is beyond the end.
func Picked[T any](list []T, positions []int32) []T {
	picks := make([]T, len(positions))
	for i, position := range positions {
		if int(position) < len(list) {
			picks[i] = list[position]
		}
	}
	return picks
}
