package layout

import (
	"cmp"
	"slices"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/keys"
	"github.com/tidemark/tidemark/slicer/internal/grid"
)

// Owed holds the work that late events have left for the next advance.
type Owed struct {
	// Touched has the bins in which a key has had an event for a closed window. The advance turns them into
	// corrections.
	Touched   Touches
	Retracted List
}

// Touch is a time at which a key's state has changed.
type Touch struct {
	Key keys.ID
	At  eventtime.Time
}

// Touches is a set of touches. It removes duplicates lazily, which keeps its memory proportional to the distinct
// ones.
type Touches struct {
	entries  []Touch
	distinct int // how many there were when duplicates were last removed
}

// Add adds a touch.
func (ts *Touches) Add(id keys.ID, at eventtime.Time) {
	if n := len(ts.entries); n > 0 && ts.entries[n-1] == (Touch{id, at}) {
		return
	}
	if ts.entries = append(ts.entries, Touch{id, at}); len(ts.entries) > 4*ts.distinct+4096 {
		ts.sorted()
	}
}

func (ts *Touches) sorted() []Touch {
	if len(ts.entries) > 1 {
		slices.SortFunc(ts.entries, func(a, b Touch) int { return cmp.Or(cmp.Compare(a.Key, b.Key), cmp.Compare(a.At, b.At)) })
		ts.entries = slices.Compact(ts.entries)
	}
	ts.distinct = len(ts.entries)
	return ts.entries
}

// Take empties the set, and returns its touches sorted by key and time. They are valid until the next Add.
func (ts *Touches) Take() []Touch {
	all := ts.sorted()
	*ts = Touches{entries: all[:0]}
	return all
}

// Disown drops the pending results of forgotten keys and of removed definitions.
func (s *State) Disown() {
	s.Touched.entries = slices.DeleteFunc(s.Touched.entries, func(t Touch) bool { return !s.Keys.IsLive(t.Key) })
	disowned := func(w Due) bool { return s.All[w.Index].Removed || !s.Keys.IsLive(w.Key) }
	s.Retracted = slices.DeleteFunc(s.Retracted, disowned)
	s.changeGathered(func(all List) List { return slices.DeleteFunc(all, disowned) })
}

// ListCorrections lists or gathers each closed, unexpired fixed window that was touched, once.
func (s *State) ListCorrections() {
	for rest := s.Touched.Take(); len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].Key == rest[0].Key {
			n++
		}
		s.Grid.EachWithEdge(rest[0].At, s.Before.Closed, func(ws *grid.Windows) { s.listTouched(s.All[ws.Index], rest[:n]) })
		rest = rest[n:]
	}
}

// listTouched lists d's corrections for one key's touches, which are in time order.
func (s *State) listTouched(d *Definition, touches []Touch) {
	w, ok := d.After(max(touches[0].At, s.Before.Horizon))
	for ok && w.End <= s.Before.Closed && len(touches) > 0 {
		switch t := touches[0]; {
		case t.At < w.Start:
			touches = touches[1:]
		case t.At >= w.End:
			w, ok = d.After(t.At)
		default:
			until := min(max(d.Windows.Bin(t.At).LastEnd, w.End), s.Before.Closed)
			if s.Gathers {
				s.Gather(Due{Interval: w, Until: until, Key: t.Key, Index: d.Index, Kind: Correction})
			} else {
				s.Agenda.Listed.Add(t.Key, d, w, Correction).Until = until
			}
			w, ok = d.After(until)
		}
	}
}

// Owes reports whether any correction or retraction has yet to be emitted.
func (s *State) Owes() bool {
	return len(s.Touched.entries) > 0 || len(s.Retracted) > 0 || s.HasGathered()
}
