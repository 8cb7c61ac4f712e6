package simulator

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"math"
	"sync"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/simulator/internal/survey"
	"github.com/tidemark/tidemark/simulator/internal/tape"
	"github.com/tidemark/tidemark/slicer"
)

// Errors to test for with errors.Is.
var (
	// ErrNoEvents means that a recording has no events to work from.
	ErrNoEvents = errors.New("the recording has no events")
	// ErrNoLine means that no event in the recording has the requested Line.
	ErrNoLine = errors.New("no such event")
)

// Stamp holds the times and the origin of a recorded event. Only Time is required.
type Stamp struct {
	// Time is the event's own timestamp.
	Time eventtime.Time
	// Arrival is when the event was received. If it is zero for all events, they are replayed in
	// the order given, and the newest timestamp serves as the virtual clock.
	Arrival eventtime.Time
	// Line identifies the event in reports and for [Explain]. The default is its position in the
	// input, counting from 1.
	Line int64
	// Source is the partition that the event came from. Set it if each partition has its own
	// watermark.
	Source string
	// Watermark is the watermark that the event carries, or zero for none. See
	// watermark.Punctuated.
	Watermark eventtime.Time
	// Heartbeat marks a row that only moves the watermark. It belongs to no window, and is not
	// counted as an event. With a watermark for each key, it moves that of its own key.
	Heartbeat bool `json:",omitempty"`
	// Filtered marks an event that the job's filter leaves out. It moves a shared watermark as a
	// Heartbeat does, but does not move a key's own watermark.
	Filtered bool `json:",omitempty"`
}

// Event identifies one event of a recording.
type Event[K comparable] struct {
	Key K
	Stamp
}

// Recording holds events in order of arrival. Events with equal arrival times stay in the order
// given. A Recording is immutable, and safe for concurrent use. Each event takes 32 bytes plus its
// value.
type Recording[K comparable, V any] struct {
	tape *tape.Tape[V]
	keys []K
	// survey scans the recording on its first call, and caches the result.
	survey func() *survey.Survey
}

// Record reads all events into memory. It calls read to get each event's key, value and [Stamp].
// The recording keeps the values, so read must not reuse the memory that they refer to.
func Record[E any, K comparable, V any](events iter.Seq[E], read func(E) (K, V, Stamp)) (*Recording[K, V], error) {
	return record(events, read, tape.NewStore[V](nil))
}

// Packing converts values to bytes and back, so that [Spool] can write them to a file.
type Packing[V any] struct {
	// Append appends the encoding of value to data, and returns the extended slice.
	Append func(data []byte, value V) []byte
	// Unpack decodes data, which holds exactly len(values) encoded values, into values. It must not
	// retain data, and may be called concurrently. It may reuse memory that the old contents of
	// values refer to, unless the job's aggregate function retains its values.
	Unpack func(data []byte, values []V)
}

// Spool is [Record] for a stream that is too long to hold in memory. It writes all but the first
// 250,000 or so events to a temporary file, which [Recording.Close] removes.
//
// If the events are already in order of arrival, memory use depends only on the number of keys.
// Otherwise Spool loads all events to sort them. It also keeps them in memory if it cannot create
// the file.
func Spool[E any, K comparable, V any](events iter.Seq[E], read func(E) (K, V, Stamp), packing Packing[V]) (*Recording[K, V], error) {
	if packing.Append == nil || packing.Unpack == nil {
		return nil, fmt.Errorf("%w: a Packing needs both Append and Unpack", slicer.ErrConfig)
	}
	return record(events, read, tape.NewStore(new(tape.Packing[V](packing))))
}

func record[E any, K comparable, V any](events iter.Seq[E], read func(E) (K, V, Stamp), store *tape.Store[V]) (_ *Recording[K, V], err error) {
	defer func() {
		if err != nil {
			_ = store.Close() // report the first error
		}
	}()
	r := new(Recording[K, V])
	keys, sources := map[K]uint32{}, map[string]uint32{}
	for event := range events {
		key, value, stamp := read(event)
		e := tape.Entry{Time: stamp.Time, Arrival: stamp.Arrival, Line: cmp.Or(stamp.Line, int64(store.Len)+1)}
		var known bool
		if e.Key, known = keys[key]; !known {
			e.Key = uint32(len(r.keys))
			keys[key], r.keys = e.Key, append(r.keys, key)
			if _, found := keys[key]; !found {
				return nil, fmt.Errorf("line %d: %w: %v", e.Line, slicer.ErrKey, key)
			}
		}
		if store.Len == math.MaxInt32 || len(r.keys) > tape.MostKeys {
			return nil, fmt.Errorf("%w: a recording holds at most %d events and %d keys", slicer.ErrLimit, math.MaxInt32, tape.MostKeys)
		}
		if stamp.Source != "" {
			if e.Source, known = sources[stamp.Source]; !known {
				e.Source = uint32(len(store.Sources))
				sources[stamp.Source], store.Sources = e.Source, append(store.Sources, stamp.Source)
			}
		}
		if stamp.Filtered {
			e.Key |= tape.Heartbeat | tape.Filtered
		} else if stamp.Heartbeat {
			e.Key |= tape.Heartbeat
		}
		store.Append(e, stamp.Watermark, value)
	}
	store.Keys = len(r.keys)
	if store, err = store.Finish(); err != nil {
		return nil, err
	}
	r.tape = &tape.Tape[V]{Store: store}
	r.survey = sync.OnceValue(func() *survey.Survey { return survey.Of(r.tape.Fork()) })
	return r, nil
}

// Close removes the temporary file of a recording made by [Spool]. The recording must not be used
// afterwards. A recording made by [Record] need not be closed.
func (r *Recording[K, V]) Close() error { return r.tape.Close() }

// Len returns the number of events, not counting heartbeats and filtered events.
func (r *Recording[K, V]) Len() int { return r.tape.Len - r.tape.Heartbeats }

// under returns a view of the recording for a job with cfg's watermark. The view shares the events,
// and is not safe for concurrent use.
func (r *Recording[K, V]) under(cfg Config) *Recording[K, V] {
	view := *r
	view.tape = r.tape.Fork()
	view.tape.PerKey = cfg.Watermark.PerKey
	return &view
}

func (r *Recording[K, V]) event(i int) Event[K] {
	e := r.tape.At(i)
	return Event[K]{r.keys[e.KeyNumber()], Stamp{
		Time: e.Time, Arrival: e.Arrival, Line: e.Line, Source: r.tape.Sources[e.Source], Watermark: r.tape.Punctuation(i),
		Heartbeat: e.IsHeartbeat(), Filtered: e.IsFiltered(),
	}}
}

func (r *Recording[K, V]) setting(cfg Config) setting {
	return setting{cfg, r.tape.Arrivals, r.tape.Sourced}
}
