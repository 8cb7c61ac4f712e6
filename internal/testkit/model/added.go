package model

import (
	"slices"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/shape"
)

// leavesOut is called after an event is added. hidden says that the event lies in a window that was open before
// its definition was added, and shown that some other window has taken it.
func (m *Model[K, V, R]) leavesOut(k *keyState[K], t eventtime.Time) (hidden, shown bool) {
	held := !m.now.settled(t)
	see := func(whole, taken bool) { hidden, shown = hidden || !whole, shown || whole && taken }
	for _, d := range m.definitions {
		switch own := k.windows[d.index].(type) {
		case *fixed:
			for _, w := range d.allContaining(t) {
				see(d.sawWhole(w.Start) || d.since == eventtime.MinTime, !m.now.expired(w.End) && (held || !m.fn.Series))
			}
		case *sessions:
			i := slices.IndexFunc(own.all, func(s *session) bool { return s.Contains(t) && !m.now.expired(s.End) })
			see(t > d.since && (i < 0 || d.sawSession(own.all[i].Start)), i >= 0)
		default:
			if !d.removed {
				see(t > d.since && (d.Kind != shape.Session || d.sawSession(t)), held)
				hidden = hidden || d.Kind == shape.Trailing && t-d.Size < d.since
			}
		}
	}
	return hidden, shown
}

// sawSession reports whether no event from before the definition can belong to a session with that start.
func (d *definition) sawSession(start eventtime.Time) bool {
	return d.since == eventtime.MinTime || start >= d.since+d.Size
}

// LeftOut returns how many events fell in a window that an added definition leaves out. No lateness would have
// saved them.
func (m *Model[K, V, R]) LeftOut() int64 { return m.leftOut }
