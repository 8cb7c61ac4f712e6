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

// Where events of one key come in a row, most go to the same slot: that of the
// leading slice. This file spares them the layout.

// streak is that slot, for single events.
type streak struct {
	id     keys.ID
	slots  parts.Slots
	start  eventtime.Time
	width  uint64         // of the times that go to slots, or 0
	newest eventtime.Time // of those that went there, which the layout has yet to hear of
}

// follow ends a streak that another key or a later slice has overtaken, and starts
// one at a key's second event in a row.
func (m *machine[K, V, R]) follow(id keys.ID, t eventtime.Time) {
	if l := m.caughtUp(); id == m.streak.id && t >= m.state.Newest {
		if slots, span := l.Reach(id, t); span.Contains(t) {
			m.streak = streak{id, slots, span.Start, uint64(span.End - span.Start), t}
		}
	}
}

// caughtUp ends any streak, and returns the parts. All but locating goes through it.
func (m *machine[K, V, R]) caughtUp() *parts.Set {
	if s := &m.streak; s.width > 0 {
		s.width = 0
		m.parts.Reached(s.id, s.newest)
	}
	return &m.parts
}

// AddBatch is [Operator.AddColumns] for events of one key, and faster still.
func (op *Operator[K, V, R]) AddBatch(key K, times []eventtime.Time, values []V) (Outcomes, error) {
	if len(times) != len(values) {
		return op.refuse(max(len(times), len(values)), fmt.Errorf("the batch has %d times but %d values", len(times), len(values)))
	}
	front := eventtime.MinTime // the latest time so far
	return op.addAll(len(times), func(from int) (int, error) {
		if n := op.addAround(op.table.Find(key), max(front, times[from]), times[from:], values[from:]); n > 0 {
			op.outcomes[OnTime] += int64(n)
			return from + n, nil
		}
		outcome, err := op.Add(key, times[from], values[from])
		if outcome == OnTime {
			front = max(front, times[from])
		}
		return from + 1, err
	})
}

// addAround adds some of the first events that need only their slots, and says
// how many. Those in the slice round front are added in one loop.
func (m *machine[K, V, R]) addAround(id keys.ID, front eventtime.Time, times []eventtime.Time, values []V) int {
	const fewest, most = 32, 2048 // events in a row that are worth, and suit, a loop of their own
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

// addParted adds the events from start on to a slot, and the stragglers before it
// to theirs. It stops at a straggler that needs more, and says how many it added.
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
	// Each slot must get its values in their order, or floats would round otherwise than with Add.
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

// nthBefore returns the position of the time that is before start, after n others.
func nthBefore(start eventtime.Time, times []eventtime.Time, n int) int {
	return slices.IndexFunc(times, func(t eventtime.Time) bool {
		if t < start {
			n--
		}
		return n < 0
	})
}
