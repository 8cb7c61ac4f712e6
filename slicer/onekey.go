package slicer

import (
	"fmt"
	"slices"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/base/keys"
	"github.com/tidemark/tidemark/internal/base/simd"
	"github.com/tidemark/tidemark/slicer/internal/parts"
)

// This file has the fast paths for consecutive events of one key. Most of them go to the same slot, that of the
// newest slice, so they can skip the lookup in the layout.

// streak caches the slots that Add last found for a key, and the span of time in which they apply.
type streak struct {
	id     keys.ID
	slots  parts.Slots
	start  eventtime.Time
	width  uint64         // of the span; 0 if there is no streak
	newest eventtime.Time // of the streak's events; the layouts learn of it when the streak ends
}

// follow ends the current streak. It starts a new one if this is the second event in a row of its key.
func (m *machine[K, V, R]) follow(id keys.ID, t eventtime.Time) {
	if l := m.caughtUp(); id == m.streak.id && t >= m.state.Newest {
		if slots, span := l.Reach(id, t); span.Contains(t) {
			m.streak = streak{id, slots, span.Start, uint64(span.End - span.Start), t}
		}
	}
}

// caughtUp ends any streak, so that the parts are up to date, and returns them. Any use of the parts that depends
// on the newest event must go through it.
func (m *machine[K, V, R]) caughtUp() *parts.Set {
	if s := &m.streak; s.width > 0 {
		s.width = 0
		m.parts.Reached(s.id, s.newest)
	}
	return &m.parts
}

// AddBatch is like [Operator.AddColumns] for events that all have the same key, and is faster still.
func (op *Operator[K, V, R]) AddBatch(key K, times []eventtime.Time, values []V) (Outcomes, error) {
	if len(times) != len(values) {
		return op.m.refuse(max(len(times), len(values)), fmt.Errorf("the batch has %d times but %d values", len(times), len(values)))
	}
	front := eventtime.MinTime // the latest time so far
	return op.m.addAll(len(times), func(from int) (int, error) {
		if n := op.m.addAround(op.m.table.Find(key), max(front, times[from]), times[from:], values[from:]); n > 0 {
			op.m.outcomes[OnTime] += int64(n)
			return from + n, nil
		}
		outcome, err := op.Add(key, times[from], values[from])
		if outcome == OnTime {
			front = max(front, times[from])
		}
		return from + 1, err
	})
}

// addAround adds as many leading events as need nothing but their slots, and returns how many. Those in the slice
// that contains front are added in one loop.
func (m *machine[K, V, R]) addAround(id keys.ID, front eventtime.Time, times []eventtime.Time, values []V) int {
	const fewest, most = 32, 2048 // a shorter run is not worth a loop of its own; a longer one is taken in pieces
	slots, span := m.parts.Reach(id, front)
	span.Start = max(span.Start, m.state.Watermark)
	if m.busy || span.Start >= span.End {
		return 0
	}
	n, newest := simd.Within(times[:min(len(times), most)], span.Start, span.End)
	if n < fewest {
		n, newest = simd.Within(times[:min(len(times), simd.MostParted)], m.state.Watermark, span.End)
		if taken := m.addParted(id, slots, span.Start, times[:n], values[:n]); taken < n {
			n, newest = taken, simd.Latest(eventtime.MinTime, times[:taken])
		}
	} else if m.column.AddAll(slots[0], times[:n], values[:n]); slots[1] != slots[0] {
		m.column.AddAll(slots[1], times[:n], values[:n])
	}
	if n > 0 {
		m.parts.Reached(id, newest)
	}
	return n
}

// parted is the working state of addParted.
type parted[V any] struct {
	*simd.Parting[V]
	ids   [simd.MostParted]keys.ID // all the same
	slots [2][simd.MostParted]column.Slot
}

// addParted splits the events at start. Those from start on go to slots in one loop, and each earlier one, a
// straggler, goes to the slot of its own slice. It stops at a straggler that needs the slow path, and returns how
// many events it added.
func (m *machine[K, V, R]) addParted(id keys.ID, slots parts.Slots, start eventtime.Time, times []eventtime.Time, values []V) int {
	if m.parted == nil {
		m.parted = &parted[V]{Parting: simd.NewParting[V]()}
	}
	p := m.parted
	for i := 0; i < len(p.ids) && p.ids[i] != id; i++ {
		p.ids[i] = id
	}
	n, stragglers := len(times), p.Part(start, times, values)
	located := m.parts.LocateEach(p.ids[:stragglers], p.Before.Times[:stragglers], p.slots[0][:stragglers], p.slots[1][:stragglers])
	both := slots[0] != slots[1]
	// Each slot must get its values in arrival order, or floats would round differently than with Add.
	for i := 0; both && i < located; i++ {
		if p.slots[0][i] == slots[0] || p.slots[1][i] != slots[1] {
			located = i
		}
	}
	if located < stragglers {
		n = nthBefore(start, times, located)
	}
	m.column.AddEach(p.slots[0][:located], p.Before.Times[:located], p.Before.Values[:located])
	if m.column.AddAll(slots[0], p.Rest.Times[:n-located], p.Rest.Values[:n-located]); both {
		m.column.AddAll(slots[1], times[:n], values[:n])
	}
	return n
}

// nthBefore returns the position of the nth time that is before start, counting from 0.
func nthBefore(start eventtime.Time, times []eventtime.Time, n int) int {
	return slices.IndexFunc(times, func(t eventtime.Time) bool {
		if t < start {
			n--
		}
		return n < 0
	})
}
