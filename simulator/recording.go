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
// changes, so goroutines may share it. An event takes 32 bytes beside its value.
type Recording[K comparable, V any] struct {
	tape *tape.Tape[V]
	keys []K
	// survey makes its pass when it is first called.
	survey func() *survey.Survey
}

// Record reads all of events into memory. Values are kept, so read must not reuse their memory.
func Record[E any, K comparable, V any](events iter.Seq[E], read func(E) (K, V, Stamp)) (*Recording[K, V], error) {
	return record(events, read, tape.NewStore[V](nil))
}

// Packing turns values into bytes and back, for [Spool].
type Packing[V any] struct {
	// Append appends a value to data.
	Append func(data []byte, value V) []byte
	// Unpack sets each of values from data, which has just so many and must not be kept. It may be called
	// concurrently. It may reuse the memory that values refer to, unless the job's function keeps its values.
	Unpack func(data []byte, values []V)
}

// Spool is [Record] for a long recording. It keeps all but the first 250,000 or so events in a temporary file,
// until Close. If the events come in order of arrival, its memory then depends only on the number of keys.
// Otherwise it holds them all while it sorts them. It also holds them if it cannot create the file.
func Spool[E any, K comparable, V any](events iter.Seq[E], read func(E) (K, V, Stamp), packing Packing[V]) (*Recording[K, V], error) {
	if packing.Append == nil || packing.Unpack == nil {
		return nil, fmt.Errorf("%w: a Packing needs both of its functions", slicer.ErrConfig)
	}
	return record(events, read, tape.NewStore(new(tape.Packing[V](packing))))
}

func record[E any, K comparable, V any](events iter.Seq[E], read func(E) (K, V, Stamp), store *tape.Store[V]) (_ *Recording[K, V], err error) {
	defer func() {
		if err != nil {
			_ = store.Close() // the first error is the one to tell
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

// Close removes the temporary file of a recording from [Spool], which is of no use afterwards. Others need no Close.
func (r *Recording[K, V]) Close() error { return r.tape.Close() }

// Len returns the number of events.
func (r *Recording[K, V]) Len() int { return r.tape.Len - r.tape.Heartbeats }

// under returns the recording as a job with cfg's watermark sees it. The two share their events,
// and the result is for one goroutine.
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
