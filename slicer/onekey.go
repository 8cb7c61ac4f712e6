package slicer

import (
	"fmt"
	"slices"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/base/simd"
	"github.com/tidemark/tidemark/slicer/internal/keys"
	"github.com/tidemark/tidemark/slicer/internal/layout"
)

// Where events of one key come in a row, most go to the same slot: that of the
// leading slice. This file spares them the layout.

// streak is that slot, for single events.
type streak struct {
	id     keys.ID
	slot   column.Slot
	start  eventtime.Time
	width  uint64         // of the times that go to slot, or 0
	newest eventtime.Time // of those that went there, which the layout has yet to hear of
}

// follow ends a streak that another key or a later slice has overtaken, and starts
// one at a key's second event in a row.
func (m *machine[K, V, R]) follow(id keys.ID, t eventtime.Time) {
	if l := m.caughtUp(); id == m.streak.id && t >= m.state.Newest {
		if slot, span := l.Reach(id, t); span.Contains(t) {
			m.streak = streak{id, slot, span.Start, uint64(span.End - span.Start), t}
		}
	}
}

// caughtUp ends any streak, and returns the layout. All but locating goes through it.
func (m *machine[K, V, R]) caughtUp() layout.Layout {
	if s := &m.streak; s.width > 0 {
		s.width = 0
		m.layout.Reached(s.id, s.newest)
	}
	return m.layout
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
	slot, span := m.layout.Reach(id, front)
	span.Start = max(span.Start, m.state.Watermark)
	if m.busy || span.Start >= span.End {
		return 0
	}
	n, newest := simd.Within(times[:min(len(times), most)], span.Start, span.End)
	if n < fewest {
		n, newest = simd.Within(times[:min(len(times), simd.MostParted)], m.state.Watermark, span.End)
		if taken := m.addParted(id, slot, span.Start, times[:n], values[:n]); taken < n {
			n, newest = taken, simd.Latest(eventtime.MinTime, times[:taken])
		}
	} else {
		m.column.AddAll(slot, times[:n], values[:n])
	}
	if n > 0 {
		m.layout.Reached(id, newest)
	}
	return n
}

// parted is the working state of addParted.
type parted[V any] struct {
	*simd.Parting[V]
	ids   [simd.MostParted]keys.ID // all the same
	slots [simd.MostParted]column.Slot
}

// addParted adds the events from start on to a slot, and the stragglers before it
// to theirs. It stops at a straggler that needs more, and says how many it added.
func (m *machine[K, V, R]) addParted(id keys.ID, slot column.Slot, start eventtime.Time, times []eventtime.Time, values []V) int {
	if m.parted == nil {
		m.parted = &parted[V]{Parting: simd.NewParting[V]()}
	}
	p := m.parted
	for i := 0; i < len(p.ids) && p.ids[i] != id; i++ {
		p.ids[i] = id
	}
	n, stragglers := len(times), p.Part(start, times, values)
	located := m.layout.LocateEach(p.ids[:stragglers], p.Before.Times[:stragglers], p.slots[:stragglers])
	if located < stragglers {
		n = nthBefore(start, times, located)
	}
	m.column.AddEach(p.slots[:located], p.Before.Times[:located], p.Before.Values[:located])
	m.column.AddAll(slot, p.Rest.Times[:n-located], p.Rest.Values[:n-located])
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
