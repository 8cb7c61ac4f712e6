package slicer

import (
	"fmt"
	"slices"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/base/drive"
	"github.com/tidemark/tidemark/internal/base/keys"
	"github.com/tidemark/tidemark/internal/base/marks"
	"github.com/tidemark/tidemark/internal/base/simd"
)

// AddColumns adds a batch of events: event i has keys[i], times[i] and values[i]. The effect is that of calling
// [Operator.Add] for each in turn, but it is faster. It returns the counts of the batch's outcomes, and does not
// retain the three slices.
//
// A rejected event does not stop the batch. The error describes the first such event. If the lengths differ, the
// whole batch is rejected.
func (op *Operator[K, V, R]) AddColumns(keys []K, times []eventtime.Time, values []V) (Outcomes, error) {
	if len(keys) != len(times) || len(times) != len(values) {
		return op.m.refuse(max(len(keys), len(times), len(values)), fmt.Errorf("the batch has %d keys, %d times and %d values", len(keys), len(times), len(values)))
	}
	events := drive.Events[K, V]{Keys: keys, Times: times, Values: values}
	op.m.dropLookups() // a panic in an earlier batch may have left some
	return op.m.addAll(len(times), func(from int) (int, error) {
		next, _, err := op.m.fill(&events, from, len(times))
		return next, err
	})
}

func (m *machine[K, V, R]) refuse(events int, err error) (Outcomes, error) {
	m.outcomes[Rejected] += int64(events)
	return Outcomes{Rejected: int64(events)}, err
}

// addAll calls add until n events are consumed, and returns the first error. An error from add belongs to the last
// event that the call consumed.
func (m *machine[K, V, R]) addAll(n int, add func(from int) (next int, err error)) (_ Outcomes, first error) {
	before := m.outcomes
	for next := 0; next < n; {
		var err error
		if next, err = add(next); err != nil && first == nil {
			first = fmt.Errorf("event %d of the batch: %w", next-1, err)
		}
	}
	return m.outcomes.since(before), first
}

// batch is the working state for one piece of a batch. A piece is small enough for the first-level cache.
type batch[V any] struct {
	// ids holds the key IDs from the start of the piece on. An advance may end a piece after a few events, so keys
	// are looked up beyond it: the cache misses of many lookups can then overlap.
	ids    []keys.ID
	idRoom [keys.MostAtOnce]keys.ID
	slots  [2][keys.MostAtOnce]column.Slot // in each layout
	zoned  [][keys.MostAtOnce]column.Slot  // for each zoned definition

	// The events in [added, placed) have their slots, but their values are not in the column yet.
	times         []eventtime.Time
	values        []V
	added, placed int
}

func (m *machine[K, V, R]) workspace() *batch[V] {
	if m.batch == nil {
		m.batch = &batch[V]{zoned: make([][keys.MostAtOnce]column.Slot, len(m.state.Zoned))}
		m.state.Pool.AddWaiting = m.settle
	}
	return m.batch
}

// dropLookups discards the key IDs that were looked up ahead.
func (m *machine[K, V, R]) dropLookups() {
	if m.batch != nil {
		m.batch.ids = nil
	}
}

// settle adds the values of the placed events to the column, in one loop for each aggregate.
func (m *machine[K, V, R]) settle() {
	b := m.batch
	if lo, hi := b.added, b.placed; lo < hi {
		b.added = hi
		for i := range m.parts.Layouts() {
			m.column.AddEach(b.slots[i][lo:hi], b.times[lo:hi], b.values[lo:hi])
		}
		for i := range b.zoned {
			m.column.AddEach(b.zoned[i][lo:hi], b.times[lo:hi], b.values[lo:hi])
		}
	}
}

// fill implements drive.Core's Fill.
func (m *machine[K, V, R]) fill(events *drive.Events[K, V], from, end int) (next int, last Outcome, err error) {
	b := m.workspace()
	for more := from < end; more; more = from < end && !last.reported() && !m.dueBefore(events, from) {
		if len(b.ids) == 0 {
			b.ids = b.idRoom[:min(end-from, m.parts.AtOnce())]
			m.table.FindEach(events.Keys[from:][:len(b.ids)], b.ids)
			m.parts.Warm(b.ids, events.Times[from:][:len(b.ids)])
		}
		n := len(b.ids)
		if events.Watermarks != nil {
			notDue, _ := simd.Within(events.Watermarks[from+1:from+n], eventtime.MinTime, m.state.NextDue)
			n = 1 + notDue
		}
		b.times, b.values, b.added, b.placed = events.Times[from:from+n], events.Values[from:from+n], 0, 0
		last, err = m.placeEach(events, from, n)
		m.table.ChangeEach(b.ids[:b.placed])
		m.settle()
		from, b.ids = from+b.placed, b.ids[b.placed:]
	}
	b.times, b.values = nil, nil
	return from, last, err
}

func (m *machine[K, V, R]) dueBefore(events *drive.Events[K, V], i int) bool {
	return events.Watermarks != nil && events.Watermarks[i] >= m.state.NextDue || m.state.Focus != keys.None
}

// meet moves the watermark to that of event i.
func (m *machine[K, V, R]) meet(events *drive.Events[K, V], i int) {
	if events.Watermarks != nil {
		m.state.Watermark = max(m.state.Watermark, events.Watermarks[i])
	}
}

// placeEach finds the slots for a piece of n events. It stops early when a result becomes due, or after an event
// whose outcome the caller must report.
func (m *machine[K, V, R]) placeEach(events *drive.Events[K, V], from, n int) (last Outcome, err error) {
	b, s := m.batch, &m.state
	onTime, due := 0, s.NextDue // events before onTime are known to be on time, while NextDue stays at due
	for b.placed < n && !last.reported() && s.Focus == keys.None {
		if onTime <= b.placed || due != s.NextDue {
			onTime, due = b.placed+m.onTime(events, from+b.placed, from+n), s.NextDue
		}
		usual := onTime
		if len(b.zoned) > 0 {
			usual = b.placed + m.parts.LocateZoned(b.ids[b.placed:usual], b.times[b.placed:usual], events.Zones[from+b.placed:], b.zoned, b.placed)
		}
		located := m.parts.LocateEach(b.ids[b.placed:usual], b.times[b.placed:usual], b.slots[0][b.placed:usual], b.slots[1][b.placed:usual])
		b.placed, m.outcomes[OnTime] = b.placed+located, m.outcomes[OnTime]+int64(located)
		if located > 0 {
			last = OnTime
			m.meet(events, from+b.placed-1)
		}
		if b.placed == n || b.placed > 0 && m.dueBefore(events, from+b.placed) {
			break
		}
		last, err = m.placeOne(events, from+b.placed)
	}
	return last, err
}

// onTime returns how many leading events of [from, end) can take the fast path: they are on time, are not far
// ahead, carry no punctuation, and come before any result is due.
func (m *machine[K, V, R]) onTime(events *drive.Events[K, V], from, end int) int {
	times, s := events.Times[from:end], &m.state
	if m.busy {
		return 0
	}
	n := len(times)
	if s.Watermark != eventtime.MinTime {
		n, _ = simd.Within(times, s.Watermark, eventtime.MaxTime)
	}
	if events.Ahead != nil {
		if ahead := slices.Index(events.Ahead[from:from+n], true); ahead >= 0 {
			n = ahead
		}
	}
	for i := 0; i < n && events.Punctuation != nil; i++ {
		if events.Punctuation[from+i] != eventtime.MinTime {
			n = i
		}
	}
	if events.Watermarks != nil {
		for i, w := range events.Watermarks[from : from+n] {
			if times[i] < w || w >= s.NextDue {
				return i
			}
		}
	}
	return n
}

// placeOne places the piece's next event, which is events' ith, by the slow path.
func (m *machine[K, V, R]) placeOne(events *drive.Events[K, V], i int) (Outcome, error) {
	b, s, key := m.batch, &m.state, events.Keys[i]
	if m.meet(events, i); events.Births != nil {
		s.Keys.NextBirth = events.Births[i]
	}
	id := b.ids[b.placed]
	if !m.table.IsLive(id) {
		id = m.table.Find(key) // again, since an earlier event may have made it live
		b.ids[b.placed] = id   // so that it is marked as changed
	}
	if m.placement.Slots = m.placement.Slots[:0]; len(b.zoned) > 0 {
		m.placement.Zone = events.Zones[i]
	}
	var outcome Outcome
	var err error
	if s.PerKey {
		outcome, err = m.placeAlone(events, i, id)
	} else {
		outcome, err = m.place(key, id, events.Times[i], events.Values[i], events.Ahead != nil && events.Ahead[i])
	}
	// An event with exactly one slot for each of settle's loops can wait for them. Any other is added at once.
	if slots, layouts := m.placement.Slots, m.parts.Layouts(); len(slots) == layouts+len(b.zoned) && (len(b.zoned) == 0 || outcome == OnTime) {
		for n, slot := range slots[:layouts] {
			b.slots[n][b.placed] = slot
		}
		for n, slot := range slots[layouts:] {
			b.zoned[n][b.placed] = slot
		}
	} else {
		m.settle()
		for _, slot := range slots {
			m.column.Add(slot, events.Times[i], events.Values[i])
		}
		b.added++
	}
	b.placed++
	return outcome, err
}

// placeAlone is place for an event whose key has a watermark of its own.
func (m *machine[K, V, R]) placeAlone(events *drive.Events[K, V], i int, id keys.ID) (Outcome, error) {
	row := marks.Row{Time: events.Times[i], Punctuation: eventtime.MinTime, IsEvent: true}
	if events.Punctuation != nil {
		row.Punctuation = events.Punctuation[i]
	}
	id, err := m.admit(events.Keys[i], id, row.Time)
	if err != nil {
		m.outcomes[Rejected]++
		return Rejected, err
	}
	if m.recipe.Describe == nil && m.parts.Open(id, row, &m.placement) {
		m.outcomes[OnTime]++
		return OnTime, nil
	}
	outcome, err := m.place(events.Keys[i], id, row.Time, events.Values[i], m.parts.See(id, row))
	m.parts.Done()
	return outcome, err
}
