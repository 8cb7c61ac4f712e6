package simulator

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"math"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/simulator/internal/tape"
	"github.com/tidemark/tidemark/slicer"
)

// Test for these with errors.Is.
var (
	// ErrNoEvents means that a recording holds nothing to go by.
	ErrNoEvents = errors.New("the recording has no events")
	// ErrNoLine means that no event of a recording has the line asked for.
	ErrNoLine = errors.New("no such event")
)

// Stamp says when and where an event was recorded. Only Time is required.
type Stamp struct {
	// Time is when the event happened.
	Time eventtime.Time
	// Arrival is when it was received. If that is zero for all events, they
	// keep their order, and the virtual clock shows the newest event time.
	Arrival eventtime.Time
	// Line identifies the event, for [Explain] and in reports. The default is
	// its position, from 1.
	Line int64
	// Source is the partition it came from, if each has a watermark of its own.
	Source string
	// Watermark is the one that it carries, if not zero. See watermark.Punctuated.
	Watermark eventtime.Time
	// Heartbeat says that it only moves the watermark. It is in no window, and is not counted.
	// With a watermark for each key, it moves that of its key.
	Heartbeat bool `json:",omitempty"`
	// Filtered says that the job leaves the event out. It is like a Heartbeat, but moves no key's own watermark.
	Filtered bool `json:",omitempty"`
}

// Event names one event of a recording.
type Event[K comparable] struct {
	Key K
	Stamp
}

// Recording holds events in order of arrival, ties in the order given. It never
// changes, so goroutines may share it. An event takes 28 bytes beside its value.
type Recording[K comparable, V any] struct {
	tape tape.Tape[V]
	keys []K
}

// Record reads all of events. Values are kept, so read must not reuse their memory.
func Record[E any, K comparable, V any](events iter.Seq[E], read func(E) (K, V, Stamp)) (*Recording[K, V], error) {
	r := new(Recording[K, V])
	numbers := map[K]uint32{}
	for event := range events {
		key, value, stamp := read(event)
		stamp.Line = cmp.Or(stamp.Line, int64(r.tape.Len)+1)
		number, known := numbers[key]
		if !known {
			number = uint32(len(r.keys))
			numbers[key], r.keys = number, append(r.keys, key)
			if _, found := numbers[key]; !found {
				return nil, fmt.Errorf("line %d: %w: %v", stamp.Line, slicer.ErrKey, key)
			}
		}
		if r.tape.Len == math.MaxInt32 || len(r.keys) > tape.MostKeys {
			return nil, fmt.Errorf("%w: a recording holds at most %d events and %d keys", slicer.ErrLimit, math.MaxInt32, tape.MostKeys)
		}
		if stamp.Filtered {
			number |= tape.Heartbeat | tape.Filtered
		} else if stamp.Heartbeat {
			number |= tape.Heartbeat
		}
		e := tape.Entry[V]{Time: stamp.Time, Arrival: stamp.Arrival, Line: stamp.Line, Key: number, Value: value}
		r.tape.Append(e, tape.Note{Source: stamp.Source, Watermark: stamp.Watermark})
	}
	r.tape.Keys = len(r.keys)
	r.tape.SortByArrival()
	return r, nil
}

// Len returns the number of events.
func (r *Recording[K, V]) Len() int { return r.tape.Len - r.tape.Heartbeats }

// under returns the recording as a job with cfg's watermark sees it. The two share their events.
func (r *Recording[K, V]) under(cfg Config) *Recording[K, V] {
	view := *r
	view.tape.PerKey = cfg.Watermark.PerKey
	return &view
}

func (r *Recording[K, V]) event(i int) Event[K] {
	e, note := r.tape.At(i), r.tape.Note(i)
	return Event[K]{r.keys[e.KeyNumber()], Stamp{
		Time: e.Time, Arrival: e.Arrival, Line: e.Line, Source: note.Source, Watermark: note.Watermark, Heartbeat: e.IsHeartbeat(), Filtered: e.IsFiltered(),
	}}
}
