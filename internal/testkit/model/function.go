package model

import (
	"slices"
	"time"

	"github.com/tidemark/tidemark/eventtime"
)

// Function is the naive definition of an aggregate function, and of the settings that wrap it. Only Reduce is
// required.
type Function[V, R any] struct {
	Reduce func(Window[V]) R
	// Series says that Reduce reads Window.Earlier.
	Series bool

	Closes func(V) bool
	Gap    func(V) time.Duration
	ID     func(V) string

	// At most one of these gives the value of an empty window.
	FillWith     *R
	FillPrevious bool
	FillLinear   func(previous, next R, share float64) R
}

// Window is what a result is made from. The lists are in event-time order, ties in arrival order.
type Window[V any] struct {
	eventtime.Interval
	Events []Event[V]
	// Earlier has all the key's events before the window. All has every event of the key. Only a series function
	// gets them.
	Earlier, All []Event[V]
	// Lasts is how long a key's last value is kept.
	Lasts time.Duration
}

// Event is a value at a time.
type Event[V any] struct {
	Time  eventtime.Time
	Value V
}

// OfValues returns the function that needs only a window's values. reduce may keep or change them.
func OfValues[V, R any](reduce func([]V) R) Function[V, R] {
	return Function[V, R]{Reduce: func(w Window[V]) R {
		values := make([]V, len(w.Events))
		for i, e := range w.Events {
			values[i] = e.Value
		}
		return reduce(values)
	}}
}

func (f Function[V, R]) final() bool { return f.Series || f.FillPrevious || f.FillLinear != nil }

func (f Function[V, R]) describe(v V, e *event) {
	if f.Closes != nil {
		e.closes = f.Closes(v)
	}
	if f.Gap != nil {
		e.gap = f.Gap(v)
	}
}

func (m *Model[K, V, R]) valueOf(k *keyState[K], r row) R {
	switch {
	case len(r.events) > 0:
	case m.fn.FillWith != nil:
		return *m.fn.FillWith
	case m.fn.FillPrevious:
		previous, _ := k.windows[r.definition.index].(*fixed).neighbours(r.bounds)
		return m.valueOf(k, previous)
	case m.fn.FillLinear != nil:
		previous, next := k.windows[r.definition.index].(*fixed).neighbours(r.bounds)
		share := float64(r.bounds.Start-previous.bounds.Start) / float64(next.bounds.Start-previous.bounds.Start)
		return m.fn.FillLinear(m.valueOf(k, previous), m.valueOf(k, next), share)
	}
	w := Window[V]{Interval: r.definition.stated(r.bounds), Events: m.inOrder(r.events), Lasts: m.cfg.EvictAfter}
	if m.fn.Series {
		first := event{time: r.bounds.Start, arrival: markerArrival}
		if len(r.events) > 0 {
			first = slices.MinFunc(r.events, byRank)
		}
		w.All = m.inOrder(k.held)
		w.Earlier = m.inOrder(slices.DeleteFunc(slices.Clone(k.held), func(e event) bool { return byRank(e, first) >= 0 }))
	}
	return m.fn.Reduce(w)
}

func (m *Model[K, V, R]) inOrder(events []event) []Event[V] {
	ranked, ordered := slices.Clone(events), make([]Event[V], len(events))
	slices.SortFunc(ranked, byRank)
	for i, e := range ranked {
		ordered[i] = Event[V]{e.time, m.values[e.arrival]}
	}
	return ordered
}
