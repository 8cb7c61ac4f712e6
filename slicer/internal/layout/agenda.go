package layout

import (
	"cmp"
	"slices"

	"github.com/tidemark/tidemark/aggstore"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/shape"
	"github.com/tidemark/tidemark/slicer/internal/keys"
)

// Queue is a binary heap, in the order of emission. Package container/heap would allocate for each result.
type Queue struct {
	List
	distinct int // how many there were when overlaps were last joined
}

func (q *Queue) push(w Due) {
	q.List = append(q.List, w)
	heap, i := q.List, len(q.List)-1
	for ; i > 0 && w.Compare(&heap[(i-1)/2]) < 0; i = (i - 1) / 2 {
		heap[i] = heap[(i-1)/2]
	}
	heap[i] = w
}

// pop joins the entries that have come to start with the same window.
func (q *Queue) pop() Due {
	first := q.List[0]
	for len(q.List) > 0 && q.List[0].Compare(&first) == 0 {
		first.Until = max(first.Until, q.List[0].Until)
		q.dropFirst()
	}
	return first
}

func (q *Queue) dropFirst() {
	n := len(q.List) - 1
	heap, last, i := q.List, q.List[n], 0
	for child := 1; child < n; i, child = child, 2*child+1 {
		if child+1 < n && heap[child+1].Compare(&heap[child]) < 0 {
			child++
		}
		if heap[child].Compare(&last) >= 0 {
			break
		}
		heap[i] = heap[child]
	}
	heap[i], q.List = last, heap[:n]
}

// join keeps the memory in proportion to the different windows, by joining entries that overlap.
func (q *Queue) join() {
	if len(q.List) <= 4*q.distinct+1024 {
		return
	}
	slices.SortFunc(q.List, func(a, b Due) int {
		return cmp.Or(cmp.Compare(a.Key, b.Key), cmp.Compare(a.Index, b.Index), cmp.Compare(a.End, b.End))
	})
	joined := q.List[:1]
	for _, w := range q.List[1:] {
		if last := &joined[len(joined)-1]; last.Key == w.Key && last.Index == w.Index && w.End <= last.Until {
			last.Until = max(last.Until, w.Until)
		} else {
			joined = append(joined, w)
		}
	}
	joined.Sort()
	q.List, q.distinct = joined, len(joined)
}

// Agenda holds the results that an advance has listed. An entry may stand for
// many windows in a row, so it needs memory for each cause and not for each result.
type Agenda struct {
	// Listed takes the entries, and must be sorted before the first is taken.
	Listed List
	next   int
	rests  Queue
}

// First returns the next result, or nil.
func (a *Agenda) First() *Due {
	switch listed, rests := a.Listed[a.next:], a.rests.List; {
	case len(rests) > 0 && (len(listed) == 0 || rests[0].Compare(&listed[0]) < 0):
		return &rests[0]
	case len(listed) > 0:
		return &listed[0]
	}
	return nil
}

// Ahead returns the listed entries that are still to be taken.
func (a *Agenda) Ahead() List { return a.Listed[a.next:] }

// Clear empties the agenda.
func (a *Agenda) Clear() { a.Listed, a.next, a.rests.List = a.Listed[:0], 0, a.rests.List[:0] }

func (a *Agenda) remaining() List {
	all := slices.Concat(a.Listed[a.next:], a.rests.List)
	all.Sort()
	return all
}

// requeue moves the entries that may overlap from the list to where they are joined.
func (s *State) requeue() {
	a := &s.Agenda
	a.Listed = slices.DeleteFunc(a.Listed, func(w Due) bool {
		fixed := s.All[w.Index].Shape.Fixed()
		if w.Right = s.All[w.Index].Shape.Right; fixed {
			a.rests.push(w)
		}
		return fixed
	})
}

// TakeFirst takes the next result off the agenda. It holds until the next call.
func (s *State) TakeFirst() *Due {
	a, w := &s.Agenda, &s.taken
	if first := a.First(); a.next < len(a.Listed) && first == &a.Listed[a.next] {
		*w, a.next = *first, a.next+1
	} else {
		*w = a.rests.pop()
	}
	if w.Until > w.End {
		if next, ok := s.All[w.Index].Windows.Next(w.Interval); ok && next.End <= w.Until {
			rest := *w
			rest.Interval = next
			a.rests.push(rest)
		}
	}
	if w.Empty && w.End <= s.Before.Closed && !s.Final {
		w.Kind = Correction
	}
	return w
}

// NextHolding returns d's first window that ends after t and has one of the slices.
func NextHolding[P any](slices *aggstore.Tree[P], d *Definition, t eventtime.Time) (eventtime.Interval, bool) {
	for {
		w, ok := d.After(t)
		if !ok {
			return w, false
		}
		next := slices.Ceil(w.Start)
		if next == nil {
			return w, false
		}
		if t = next.Start; t < w.End {
			return w, true
		}
	}
}

// ListHolding lists the fixed windows that end after a time and have one of the slices. It lists them all as Early.
// As Complete it lists those that are closed, and has the key visited when the next one is.
func ListHolding[P any](s *State, slices *aggstore.Tree[P], id keys.ID, after eventtime.Time, kind Kind) {
	upTo := eventtime.MaxTime
	if kind == Complete {
		upTo = s.Closed()
	}
	for _, d := range s.Fixed {
		w, ok := NextHolding(slices, d, after)
		for ok && w.End <= upTo {
			until := w.End
			if d.Slides() || d.Shape.Kind == shape.Cumulative {
				until = min(max(until, d.Windows.Bin(slices.Floor(w.End-1).Start).LastEnd), upTo)
			}
			s.Agenda.Listed.Add(id, d, w, kind).Until = until
			w, ok = NextHolding(slices, d, until)
		}
		if ok {
			s.DueAt(s.ClosesAt(w.End))
		}
	}
}

// ShowListed emits early results from the agenda, and reports whether it came to their end before a pause.
func (s *State) ShowListed() bool {
	defer s.Agenda.Clear()
	s.Agenda.Listed.Sort()
	for w := s.Agenda.First(); w != nil; w = s.Agenda.First() {
		if s.Pausing && w.StatedEnd() > s.Swept {
			return false
		}
		s.Swept = max(s.Swept, w.End)
		s.Whole.Emit(s.TakeFirst())
	}
	return true
}

// PeekListed emits the agenda, with the kind that each window has by now.
func (s *State) PeekListed(emit func(*Due)) {
	defer s.Agenda.Clear()
	for s.Agenda.Listed.Sort(); s.Agenda.First() != nil; {
		w := s.TakeFirst()
		if w.End <= s.Closed() {
			w.Kind = Complete
		}
		emit(w)
	}
}
