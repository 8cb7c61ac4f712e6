package layout

import (
	"cmp"
	"slices"

	"github.com/tidemark/tidemark/aggstore"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/keys"
	"github.com/tidemark/tidemark/internal/base/shape"
)

// Queue is a binary heap of results, in order of emission. It does not use container/heap, which would allocate
// for each result.
type Queue struct {
	List
	distinct int // the length after the last join
}

func (q *Queue) push(w Due) {
	q.List = append(q.List, w)
	heap, i := q.List, len(q.List)-1
	for ; i > 0 && w.Compare(&heap[(i-1)/2]) < 0; i = (i - 1) / 2 {
		heap[i] = heap[(i-1)/2]
	}
	heap[i] = w
}

// pop removes the first entry, together with any others that start with the same window, and returns their union.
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

// join merges overlapping entries once there are many, so that memory is proportional to the number of distinct
// windows.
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

// Agenda holds the results that the current advance is going to emit. To "list" a result is to add it here. One
// entry can stand for many consecutive windows, so a late event that corrects thousands of them needs one entry.
type Agenda struct {
	// Listed receives the entries. It must be sorted before the first is taken.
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

// requeue moves the entries of fixed windows, which may overlap, from Listed to the heap, which joins them.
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

// TakeFirst removes the next result from the agenda. The result is valid until the next call.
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

// NextHolding returns d's first window that ends after t and contains one of the slices.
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

// ListHolding lists a key's fixed windows that end after a time and contain one of the slices. With the kind
// Early, it lists them all. With Complete, it lists those that are closed, and makes an advance due when the next
// one closes.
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

// ShowListed emits the agenda as early results. It returns false if it had to pause before the end.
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

// PeekListed emits the agenda for Peek. The windows that are already closed get the kind Complete.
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
