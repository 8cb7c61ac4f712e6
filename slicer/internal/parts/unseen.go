package parts

import (
	"slices"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/shape"
	"github.com/tidemark/tidemark/slicer/internal/keys"
	"github.com/tidemark/tidemark/slicer/internal/layout"
)

// An added definition starts after the newest event, which leaves out those far ahead of the
// stream. It has not seen these, so it gives their keys no result for the windows round them.

// unseen is a time in which a key had events before a definition was added.
type unseen struct {
	Index int32          `tidemark:"1"`
	Start eventtime.Time `tidemark:"2"`
	End   eventtime.Time `tidemark:"3"`
}

func (s *Set) hideAhead(d *layout.Definition) {
	if s.Ahead <= s.Newest {
		return
	}
	for _, l := range s.layouts {
		l.EachAfter(s.Newest, func(id keys.ID, span eventtime.Interval) {
			end, list := min(span.End, s.Ahead+1), s.unseen[s.Keys.Birth(id)]
			if d.Shape.Kind == shape.Session { // they would have joined one that starts within the gap
				end = end.Add(d.Length() - 1)
			}
			if n := len(list) - 1; n >= 0 && list[n].Index == d.Index && list[n].Start <= span.Start && span.Start <= list[n].End {
				list[n].End = max(list[n].End, end)
			} else {
				s.unseen[s.Keys.Birth(id)] = append(list, unseen{d.Index, span.Start, end})
			}
		})
	}
}

func (s *Set) seesWhole(id keys.ID, w *layout.Due) bool {
	end := w.End
	if kind := s.All[w.Index].Shape.Kind; kind == shape.Trailing || kind == shape.Count {
		end = end.Add(1) // their ends are the times of events
	}
	return !slices.ContainsFunc(s.unseen[s.Keys.Birth(id)], func(u unseen) bool { return u.Index == w.Index && u.Start < end && w.Start < u.End })
}

// InheritUnseen takes over from a shard of another job, given the new index of each definition.
// No key must have been forgotten since the last renumbering.
func (s *Set) InheritUnseen(old *Set, indexes []int) {
	for birth, list := range old.unseen {
		for _, u := range list {
			if _, here := s.Keys.Born(birth); here && indexes[u.Index] >= 0 {
				u.Index = int32(indexes[u.Index])
				s.unseen[birth] = append(s.unseen[birth], u)
			}
		}
	}
}
