package live

import (
	"fmt"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/drive"
	"github.com/tidemark/tidemark/internal/flow"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/watermark"
)

// Accessors are the user's functions that read an event of one stream, other than those for its key
// and value. All but Time may be nil.
type Accessors[E any] struct {
	Time, Punctuation              func(E) eventtime.Time
	Source                         func(E) string
	IsMarker, IsHeartbeat, IsLeave func(E) bool
	Zone                           func(E) *time.Location
	// keyedHeartbeats is set if each key has its own watermark, so that a heartbeat needs its key.
	keyedHeartbeats bool
}

// Stream returns the stream's settings for the flow. It fails if there are settings for sources but
// no Source accessor, since they would have no effect.
func (a *Accessors[E]) Stream(marks watermark.Config) (flow.Stream[E], error) {
	if a.Source == nil && (len(marks.Sources) > 0 || marks.SourceIdle > 0 || a.IsLeave != nil) {
		return flow.Stream[E]{}, fmt.Errorf("%w: Sources, SourceIdle and WithLeave need WithSource, which says what source each event is from", slicer.ErrConfig)
	}
	a.keyedHeartbeats = marks.PerKey
	return flow.Stream[E]{Config: marks, Source: a.Source, Punctuation: a.Punctuation}, nil
}

// HasRoles reports whether an event can be a marker, a heartbeat or a leave.
func (a *Accessors[E]) HasRoles() bool {
	return a.IsLeave != nil || a.IsHeartbeat != nil || a.IsMarker != nil
}

// ReadWith returns a Read that uses the accessors. It calls only those that apply to each event: it
// never asks a heartbeat for its value, for example.
func ReadWith[E any, K comparable, V any](a Accessors[E], keyOf func(E) K, valueOf func(E) V) Read[E, K, V] {
	return func(b *flow.Batch[K, V, E], events []E) {
		first := b.Len()
		keys, times, values := b.Extend(len(events))
		for from := 0; from < len(events); from++ {
			n, role := a.leadingData(events[from:])
			data := events[from : from+n]
			readColumn(times[from:], data, a.Time)
			readColumn(keys[from:], data, keyOf)
			readColumn(values[from:], data, valueOf)
			if from += n; from < len(events) {
				keys[from], times[from] = readAs(role, &a, keyOf, &events[from])
				values[from] = *new(V)
				b.SetRole(first+from, role)
			}
		}
		ReadOptional(&a, b, events)
	}
}

// readColumn fills one column. With a single call in the loop, few registers have to be saved
// around it.
func readColumn[E, T any](into []T, events []E, of func(E) T) {
	into = into[:len(events)]
	for i := range events {
		into[i] = of(events[i])
	}
}

// leadingData returns the number of data events at the start of events, and the role of the event
// after them.
func (a *Accessors[E]) leadingData(events []E) (int, flow.Role) {
	if isLeave, isHeartbeat, isMarker := a.IsLeave, a.IsHeartbeat, a.IsMarker; a.HasRoles() {
		for i := range events {
			switch e := &events[i]; {
			case isLeave != nil && isLeave(*e):
				return i, flow.Leave
			case isHeartbeat != nil && isHeartbeat(*e):
				return i, flow.Heartbeat
			case isMarker != nil && isMarker(*e):
				return i, flow.Marker
			}
		}
	}
	return len(events), flow.Data
}

// ReadOptional appends the source, zone and punctuation columns for events, which must be the last
// rows of b.
func ReadOptional[E any, K comparable, V any](a *Accessors[E], b *flow.Batch[K, V, E], events []E) {
	if a.Source != nil {
		b.Sources = drive.Extend(b.Sources, len(events))
		readColumn(b.Sources[len(b.Sources)-len(events):], events, a.Source)
	}
	if first := len(b.Zones); a.Zone != nil {
		b.Zones = drive.Extend(b.Zones, len(events))
		for i := range events {
			if b.Role(first+i) == flow.Data {
				b.Zones[first+i] = a.Zone(events[i])
			}
		}
	}
	for i := 0; i < len(events) && a.Punctuation != nil; i++ {
		carried := eventtime.MinTime
		if b.Role(len(b.Punctuation)) <= flow.Heartbeat {
			carried = a.Punctuation(events[i])
		}
		b.Punctuation = append(b.Punctuation, carried)
	}
}

// ReadOne returns an event's role, and its key and time if that role has them.
func ReadOne[E any, K comparable](a *Accessors[E], keyOf func(E) K, e *E) (role flow.Role, key K, t eventtime.Time) {
	_, role = a.leadingData([]E{*e})
	key, t = readAs(role, a, keyOf, e)
	return role, key, t
}

func readAs[E any, K comparable](role flow.Role, a *Accessors[E], keyOf func(E) K, e *E) (key K, t eventtime.Time) {
	if role != flow.Leave {
		t = a.Time(*e)
	}
	if role <= flow.Marker || role == flow.Heartbeat && a.keyedHeartbeats {
		key = keyOf(*e)
	}
	return key, t
}
