// Package pairs is the operator for as-of joins and interval joins, which pair the events of two
// streams.
//
// Each event is held until the horizon, which is the watermark minus the lateness, has passed it.
// No earlier event can be accepted after that. The event is then released, and paired with the
// other stream's events that were released before it. So the join runs in order of event time, and
// emits each row once, whatever the order of arrival.
package pairs

import (
	"cmp"
	"fmt"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/drive"
	"github.com/tidemark/tidemark/internal/base/fault"
	"github.com/tidemark/tidemark/internal/base/keys"
	"github.com/tidemark/tidemark/internal/base/simd"
	"github.com/tidemark/tidemark/internal/base/timers"
	"github.com/tidemark/tidemark/slicer"
)

// Types say how to take an event apart, and how to put a row together.
type Types[V, A, B, R any] struct {
	// Split returns the event that a value holds, and nil for the other stream.
	Split func(*V) (*A, *B)
	// Pair sets a row. One of its events may be nil.
	Pair func(row *R, left *A, right *B)
}

// Operator implements drive.Core. It emits results in order of end and then of birth, wherever the
// advances fall.
type Operator[K comparable, V, A, B, R any] struct {
	state[K]
	types Types[V, A, B, R]
	left  stream[A, B, R]
	right stream[B, A, R]
	// An as-of join keeps only each key's latest right event, by the key's number.
	latest   []event[B]
	expiries timers.Alarms
}

// state is the part of an operator that is the same for both streams.
type state[K comparable] struct {
	Config
	births bool // the results need them
	table  keys.Table[K]
	keys   []key // by number
	// stats also holds the watermark. Its Slices is the number of events in memory.
	stats slicer.Stats
	// Events before the horizon are dropped, and the steps before it are due.
	horizon  eventtime.Time
	arrivals uint64 // the number of the next event
	ids      [keys.MostAtOnce]keys.ID
}

// key is the state of one key. A key without events stays until the next sweep, since most keys
// soon get another.
type key struct {
	events int32
	chains [2]chain // by side
	// rows counts the key's rows that end at rowsEnd, for their Seq.
	rowsEnd eventtime.Time
	rows    int64
}

// New returns an operator that has had no event. The configuration must have passed its Check.
func New[K comparable, V, A, B, R any](cfg Config, types Types[V, A, B, R], births bool) *Operator[K, V, A, B, R] {
	cfg.Limits.Keys, cfg.Limits.Slices = cmp.Or(cfg.Limits.Keys, drive.DefaultKeys), cmp.Or(cfg.Limits.Slices, drive.MostSlices)
	return &Operator[K, V, A, B, R]{
		state: state[K]{
			Config: cfg, births: births, table: keys.NewTable[K](), stats: slicer.Stats{Watermark: eventtime.MinTime}, horizon: eventtime.MinTime, arrivals: 1,
		},
		types: types,
		left:  stream[A, B, R]{side: left, ahead: cfg.After, showsLone: cfg.LoneLeft, pair: types.Pair},
		right: stream[B, A, R]{side: right, ahead: cfg.Before, showsLone: cfg.LoneRight, pair: func(row *R, b *B, a *A) { types.Pair(row, a, b) }},
	}
}

// Fill implements drive.Core. It normally leaves all due work to the following Advance. It stops
// early before an event that would be dropped or rejected, because that advance must come first and
// may make room.
func (op *Operator[K, V, A, B, R]) Fill(events *drive.Events[K, V], from, end int, _ *drive.Results[K, R]) (next int, last slicer.Outcome, err error) {
	valid := op.Valid()
	for next = from; next < end; {
		ids := op.ids[:min(end-next, len(op.ids))]
		op.table.FindEach(events.Keys[next:][:len(ids)], ids)
		simd.Prefetch(op.keys, ids)
		for _, id := range ids {
			w, t := max(op.stats.Watermark, events.Watermarks[next]), events.Times[next]
			if id == keys.None {
				id = op.table.Find(events.Keys[next]) // again, since an earlier event may have brought it
			}
			if id == keys.None || t < w || !valid.Contains(t) || op.stats.Slices >= op.Limits.Slices || op.stats.Keys >= op.Limits.Keys {
				if last, err = op.judge(events.Keys[next], id, t, w); last > slicer.Late && next > from {
					return next, slicer.OnTime, nil
				} else if last > slicer.Late {
					op.miss(last, t, w)
					return next + 1, last, err
				}
				id = op.admit(events.Keys[next], id)
			}
			if events.Births != nil {
				op.arrivals = events.Births[next]
			}
			if a, b := op.types.Split(&events.Values[next]); a != nil {
				op.left.held.add(id, t, op.arrivals).value = *a
			} else {
				op.right.held.add(id, t, op.arrivals).value = *b
			}
			if op.count(id, 1); t < w {
				last, op.stats.Late = slicer.Late, op.stats.Late+1
			} else {
				last, op.stats.OnTime = slicer.OnTime, op.stats.OnTime+1
			}
			next, op.arrivals, op.stats.Watermark = next+1, op.arrivals+1, w
		}
	}
	return next, last, nil
}

// judge returns the outcome of an event that arrives at watermark w. It changes nothing.
func (s *state[K]) judge(key K, id keys.ID, t, w eventtime.Time) (slicer.Outcome, error) {
	if err := s.table.Check(key); err != nil {
		return slicer.Rejected, fmt.Errorf("%w: %w", slicer.ErrKey, err)
	}
	switch valid := s.Valid(); {
	case !valid.Contains(t):
		return slicer.Rejected, fmt.Errorf("%w: %v is not in %v", slicer.ErrTimeRange, t, valid)
	case t < s.horizonAt(w):
		return slicer.Dropped, nil
	case s.stats.Keys >= s.Limits.Keys && (id == keys.None || s.keys[id].events == 0):
		return slicer.Rejected, fault.TooMany("key", s.Limits.Keys)
	case s.stats.Slices >= s.Limits.Slices:
		return slicer.Rejected, fault.TooMany("event", s.Limits.Slices)
	}
	return slicer.OnTime, nil
}

func (s *state[K]) miss(outcome slicer.Outcome, t, w eventtime.Time) {
	if s.stats.Watermark = w; outcome == slicer.Rejected {
		s.stats.Rejected++
	} else if s.stats.Dropped++; w != eventtime.MaxTime { // after the flush, no lateness helps
		s.stats.LatenessNeeded = max(s.stats.LatenessNeeded, w.Sub(t))
	}
}

func (s *state[K]) horizonAt(w eventtime.Time) eventtime.Time {
	switch {
	case w == eventtime.MaxTime:
		return w
	case s.Lateness == eventtime.Forever:
		return s.horizon
	}
	return max(s.horizon, w.Add(-s.Lateness))
}

// admit gives a key a number, unless it has one.
func (s *state[K]) admit(name K, id keys.ID) keys.ID {
	if id == keys.None {
		id = s.table.Admit()
		s.table.Name(name)
		s.keys = keys.Append(s.keys, key{rowsEnd: eventtime.MinTime})
	}
	return id
}

// count updates the counters when a key gains an event (change is 1) or loses one (-1).
func (s *state[K]) count(id keys.ID, change int32) {
	k := &s.keys[id]
	s.stats.Keys += int(min(k.events+change, 1) - min(k.events, 1))
	k.events, s.stats.Slices = k.events+change, s.stats.Slices+int(change)
}

// sweep forgets the keys that have no events. It needs a pass over all events, so it waits until
// there are enough such keys to pay for that.
func (op *Operator[K, V, A, B, R]) sweep() {
	const spare = 1 << 14
	if len(op.keys) <= 2*op.stats.Keys+op.stats.Slices+spare {
		return
	}
	for id := range op.keys {
		if op.keys[id].events == 0 {
			op.table.Forget(keys.ID(id))
		}
	}
	n := op.table.Renumber(true)
	op.keys, op.latest = keys.Reorder(op.keys, n), keys.Reorder(op.latest, n)
	op.expiries.Renumber(n)
	op.left.renumber(n)
	op.right.renumber(n)
	for id := range op.latest {
		op.latest[id].id = keys.ID(id)
	}
}

// Stats implements drive.Core.
func (s *state[K]) Stats() slicer.Stats { return s.stats }

// Met implements drive.Core.
func (s *state[K]) Met() eventtime.Time { return s.stats.Watermark }

// Watermarks implements drive.Core. No row is ever revised, so the earlier watermark does not matter.
func (s *state[K]) Watermarks() (present, before eventtime.Time) {
	return s.stats.Watermark, eventtime.MinTime
}

// later returns t+d. For eventtime.Forever that is a time that only the flush passes.
func later(t eventtime.Time, d time.Duration) eventtime.Time {
	if d == eventtime.Forever {
		return eventtime.MaxTime - 1
	}
	return t + eventtime.Time(d)
}
