// Package tape holds the events of a recording compactly, and in any order.
package tape

import (
	"cmp"
	"slices"

	"github.com/tidemark/tidemark/eventtime"
)

// Tape is a recording whose keys are numbers, which operators look up faster.
// It grows in chunks, because copying one large slice would double the memory.
type Tape[V any] struct {
	chunks     [][]Entry[V]
	notes      [][]Note // like chunks, but nil where no event has one
	order      []int32  // of the entries; nil if they are in order
	Len        int
	Keys       int
	Heartbeats int // as recorded
	// These say whether any event has an arrival time, a watermark, and a source.
	Arrivals, Punctuated, Sourced bool
	// PerKey says that each key has a watermark of its own, so that only its own events are compared in time.
	PerKey bool
}

// Entry is one event, whose Key is a number.
type Entry[V any] struct {
	Time, Arrival eventtime.Time
	Line          int64
	Key           uint32
	Value         V
}

// These flags are in an entry's key, since a field would make all entries larger.
const (
	Heartbeat = 1 << 31
	// Filtered goes with Heartbeat, and says that the entry does not speak for its key.
	Filtered = 1 << 30
	// MostKeys is how many can be numbered beside the flags.
	MostKeys = Filtered
)

// IsHeartbeat reports whether e only moves the watermark.
func (e *Entry[V]) IsHeartbeat() bool { return e.Key >= Heartbeat }

// IsFiltered reports whether e is a heartbeat of no key.
func (e *Entry[V]) IsFiltered() bool { return e.Key&Filtered != 0 }

// KeyNumber is Key, also for a heartbeat.
func (e *Entry[V]) KeyNumber() uint32 { return e.Key % MostKeys }

// Note holds what most recordings lack.
type Note struct {
	Source    string
	Watermark eventtime.Time
}

// ChunkSize is how many entries are allocated at once.
const ChunkSize = 1 << 12

// Append adds an event after the others.
func (t *Tape[V]) Append(e Entry[V], n Note) {
	chunk, place := t.Len/ChunkSize, t.Len%ChunkSize
	if place == 0 {
		t.chunks, t.notes = append(t.chunks, make([]Entry[V], ChunkSize)), append(t.notes, nil)
	}
	t.chunks[chunk][place] = e
	if e.IsHeartbeat() {
		t.Heartbeats++
	}
	if n != (Note{}) {
		if t.notes[chunk] == nil {
			t.notes[chunk] = make([]Note, ChunkSize)
		}
		t.notes[chunk][place] = n
	}
	t.Arrivals, t.Punctuated, t.Sourced = t.Arrivals || e.Arrival != 0, t.Punctuated || n.Watermark != 0, t.Sourced || n.Source != ""
	t.Len++
}

func (t *Tape[V]) stored(i int) uint {
	if t.order != nil {
		return uint(t.order[i])
	}
	return uint(i)
}

// At returns the i-th event to arrive.
func (t *Tape[V]) At(i int) *Entry[V] {
	n := t.stored(i)
	return &t.chunks[n/ChunkSize][n%ChunkSize]
}

// Note returns that of the i-th event to arrive.
func (t *Tape[V]) Note(i int) Note {
	n := t.stored(i)
	if notes := t.notes[n/ChunkSize]; notes != nil {
		return notes[n%ChunkSize]
	}
	return Note{}
}

// Lane returns the number of the watermark that e meets: that of its key, or 0 if all share one.
func (t *Tape[V]) Lane(e *Entry[V]) uint32 {
	if t.PerKey {
		return e.KeyNumber()
	}
	return 0
}

// Lanes returns how many watermarks there are.
func (t *Tape[V]) Lanes() int {
	if t.PerKey {
		return t.Keys
	}
	return 1
}

// Timed yields the entries whose times count for a watermark, with their positions.
func (t *Tape[V]) Timed(yield func(int, *Entry[V]) bool) {
	for i := range t.Len {
		if e := t.At(i); (!t.PerKey || !e.IsFiltered()) && !yield(i, e) {
			return
		}
	}
}

// ForLanes returns a time for each lane, all the same.
func (t *Tape[V]) ForLanes(at eventtime.Time) []eventtime.Time {
	return slices.Repeat([]eventtime.Time{at}, t.Lanes())
}

// SortByArrival follows the last Append.
func (t *Tape[V]) SortByArrival() {
	for i := 1; i < t.Len; i++ {
		if t.At(i).Arrival < t.At(i-1).Arrival {
			*t = t.SortedBy(func(e *Entry[V]) eventtime.Time { return e.Arrival })
			return
		}
	}
}

// SortedBy returns the same events in another order, with ties as they were.
func (t Tape[V]) SortedBy(when func(*Entry[V]) eventtime.Time) Tape[V] {
	order := make([]int32, t.Len)
	for i := range order {
		order[i] = int32(i)
	}
	slices.SortFunc(order, func(a, b int32) int {
		if c := cmp.Compare(when(t.At(int(a))), when(t.At(int(b)))); c != 0 {
			return c
		}
		return cmp.Compare(a, b)
	})
	for i, position := range order {
		order[i] = int32(t.stored(int(position)))
	}
	t.order = order
	return t
}

// Without returns the tape less the events at the given positions.
func (t Tape[V]) Without(positions []int) Tape[V] {
	if len(positions) == 0 {
		return t
	}
	positions = slices.Sorted(slices.Values(positions))
	order := make([]int32, 0, t.Len-len(positions))
	for i := range t.Len {
		if len(positions) > 0 && positions[0] == i {
			positions = positions[1:]
		} else {
			order = append(order, int32(t.stored(i)))
		}
	}
	t.order, t.Len = order, len(order)
	return t
}

// FirstHalf returns the events that arrived first.
func (t Tape[V]) FirstHalf() Tape[V] {
	t.Len /= 2
	return t
}
