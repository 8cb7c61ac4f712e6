package model

import (
	"maps"
	"slices"

	"github.com/tidemark/tidemark/eventtime"
)

// repeats reports whether an event's id is remembered. If not, this is its first arrival.
func (m *Model[K, V, R]) repeats(k *keyState[K], t eventtime.Time, v V) bool {
	if m.fn.ID == nil || m.fn.ID(v) == "" {
		return false
	}
	if first, known := k.ids[m.fn.ID(v)]; known && m.couldTake(k, first) {
		return true
	}
	if m.couldTake(k, t) {
		k.ids[m.fn.ID(v)] = t
	}
	return false
}

func (m *Model[K, V, R]) couldTake(k *keyState[K], t eventtime.Time) bool {
	if m.Holds() && !m.now.settled(t) {
		return true
	}
	return !m.fn.Series && slices.ContainsFunc(k.windows, func(w windows) bool { return w != nil && w.takes(t, m.now) })
}

func (m *Model[K, V, R]) forgetIDs(k *keyState[K]) {
	maps.DeleteFunc(k.ids, func(_ string, t eventtime.Time) bool { return !m.couldTake(k, t) })
}
