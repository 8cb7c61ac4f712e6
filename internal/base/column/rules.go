package column

import (
	"cmp"
	"errors"
	"time"

	"github.com/tidemark/tidemark/eventtime"
)

// Rules are what a function asks of the operator, beyond a column. They travel with
// the function because only that knows the type of the values.
type Rules struct {
	// Timed: it needs the events' times.
	Timed bool
	// Series: each event must Follow its key's earlier one.
	Series bool
	// These say which fields of a Note are set.
	Closes, Gaps, IDs bool
	Fill              Fill
}

// NeedOperator reports whether a store of slices is not enough for the function.
func (r Rules) NeedOperator() bool { return r != Rules{Timed: r.Timed} }

// HoldSessions reports whether sessions must take their events in order.
func (r Rules) HoldSessions() bool { return r.Series || r.Closes || r.Gaps }

// Final reports whether a window's result must wait until no event can change it.
func (r Rules) Final() bool { return r.Series || r.Fill > FillAlone }

// Fill says which neighbours the value of an empty window is made from.
type Fill uint8

// Each of these has what the one before has.
const (
	NoFill Fill = iota
	FillAlone
	FillFromPrevious
	FillBetween
)

// Note is what the Rules ask about an event.
type Note struct {
	ID     string        // or none, if empty
	Gap    time.Duration // or the definition's, if 0
	Closes bool
}

// With returns r with more rules, and with what describes an event for them.
func (r Recipe[V, R]) With(more Rules, describe func(V, *Note) error) Recipe[V, R] {
	a, first := r.Rules, r.Describe
	if a.IDs && more.IDs || a.Gaps && more.Gaps || a.Closes && more.Closes {
		r.Err = cmp.Or(r.Err, errors.New("it has two ids, gaps or closing events, and all its parts share the job's one"))
	}
	r.Rules = Rules{a.Timed || more.Timed, a.Series || more.Series, a.Closes || more.Closes, a.Gaps || more.Gaps, a.IDs || more.IDs, max(a.Fill, more.Fill)}
	switch {
	case first == nil:
		r.Describe = describe
	case describe != nil:
		r.Describe = func(v V, into *Note) error { return cmp.Or(first(v, into), describe(v, into)) }
	}
	return r
}

// Apart lets two recipes that read different events each have ids, gaps and closing events of its own.
// Both must then go into one All.
func Apart[V, A, B any](a Recipe[V, A], b Recipe[V, B], isOfA func(V) bool) (Recipe[V, A], Recipe[V, B]) {
	if a.Describe == nil || b.Describe == nil {
		return a, b
	}
	a = a.With(Rules{IDs: b.Rules.IDs && !a.Rules.IDs, Gaps: b.Rules.Gaps && !a.Rules.Gaps, Closes: b.Rules.Closes && !a.Rules.Closes}, b.Describe)
	a = a.With(Rules{}, func(v V, into *Note) error {
		if into.ID != "" && isOfA(v) {
			into.ID = "a" + into.ID
		} else if into.ID != "" {
			into.ID = "b" + into.ID
		}
		return nil
	})
	b.Rules.IDs, b.Rules.Gaps, b.Rules.Closes, b.Describe = false, false, false, nil
	return a, b
}

// Frame describes the window whose result is being read.
type Frame struct {
	Window eventtime.Interval
	// Lasts is for how long a key's last value is kept.
	Lasts time.Duration

	// An empty window has the memos of its neighbours, as far as its Fill asks for them.
	Empty          bool
	Previous, Next Slot
	Starts
}

// Starts are those of an empty window and of its neighbours.
type Starts struct{ PreviousStart, Start, NextStart eventtime.Time }

// Share returns how far the window lies from the one towards the other.
func (s Starts) Share() float64 {
	return Seconds(s.PreviousStart, s.Start) / Seconds(s.PreviousStart, s.NextStart)
}

// Link is a part of a column that looks beyond a window.
type Link interface {
	// Watch gives it the frame, which its owner sets before each result.
	Watch(*Frame)
	// Follow tells a slot with at most one event what came before it: the events of
	// another, and those that that one follows.
	Follow(leaf, earlier Slot)
	// Remember makes an empty slot the memo of a window, for the empty ones beside it.
	Remember(memo, view Slot)
	// Patch gives a memo what it lacks from that of a window further off, and reports whether it still lacks anything.
	Patch(memo, further Slot, start eventtime.Time) (lacks bool)
}

// Links is a Link to each of several.
type Links []Link

// Watch implements Link.
func (links Links) Watch(frame *Frame) {
	for _, link := range links {
		link.Watch(frame)
	}
}

// Follow implements Link.
func (links Links) Follow(leaf, earlier Slot) {
	for _, link := range links {
		link.Follow(leaf, earlier)
	}
}

// Remember implements Link.
func (links Links) Remember(memo, view Slot) {
	for _, link := range links {
		link.Remember(memo, view)
	}
}

// Patch implements Link.
func (links Links) Patch(memo, further Slot, start eventtime.Time) (lacks bool) {
	for _, link := range links {
		lacks = link.Patch(memo, further, start) || lacks
	}
	return lacks
}
