package play

import (
	"slices"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/simulator/internal/tape"
	"github.com/tidemark/tidemark/slicer"
)

// Truth runs a job so that no event is dropped. It feeds the events in order of arrival under a
// perfect watermark: the earliest timestamp that is still to come.
type Truth[V, R any] struct {
	Emit     func(slicer.Result[uint32, R])
	Advanced func(eventtime.Time)

	op        *slicer.Operator[uint32, V, R]
	uncounted tape.Set
	// toCome holds, for each chunk not yet added, the earliest timestamp in it or any later chunk.
	toCome []eventtime.Time

	keys   []uint32
	times  []eventtime.Time
	values []V
}

// NewTruth returns a Truth at the start of t.
func NewTruth[V, R any](s *Study[V], t *tape.Tape[V], fn aggregate.Function[V, R], emit func(slicer.Result[uint32, R])) (_ *Truth[V, R], err error) {
	job := Unlimited(s.Operator)
	job.Lateness, job.Final = 0, false
	truth := &Truth[V, R]{Emit: emit, Advanced: func(eventtime.Time) {}, toCome: slices.Concat(t.Earliest, []eventtime.Time{eventtime.MaxTime})}
	for i := len(t.Earliest) - 1; i >= 0; i-- {
		truth.toCome[i] = min(truth.toCome[i], truth.toCome[i+1])
	}
	if truth.op, err = slicer.New[uint32](fn, job); err != nil {
		return nil, err
	}
	truth.uncounted, err = neverCounted(s, t)
	return truth, err
}

// neverCounted returns the events that are not in the true results either: duplicates, and those
// that MaxAheadOfClock rejects.
func neverCounted[V any](s *Study[V], t *tape.Tape[V]) (positions tape.Set, err error) {
	if s.Watermark.MaxAheadOfClock == 0 && !s.Rules.IDs {
		return positions, nil
	}
	job := Unlimited(s.Operator)
	if job.Lateness = 0; s.Rules.IDs {
		job.Lateness, job.Final = eventtime.Forever, true
	}
	marks := s.Watermark
	marks.PerKey = false // otherwise an evicted key would forget its ids
	p, err := NewCounter(s, t, job, marks, true)
	if err != nil {
		return positions, err
	}
	p.Decided = func(d *Decision) {
		if d.Outcome == slicer.Rejected || d.Outcome == slicer.Duplicate {
			positions.Add(d.Position)
		}
	}
	err = p.Feed()
	return positions, err
}

// Add feeds the next chunk, which starts at position first.
func (t *Truth[V, R]) Add(from *tape.Tape[V], first int) {
	t.keys, t.times, t.values, t.toCome = t.keys[:0], t.times[:0], t.values[:0], t.toCome[1:]
	entries, values := from.From(first), from.Values(first)
	for i := range entries {
		if e := &entries[i]; !e.IsHeartbeat() && !t.uncounted.Has(first+i) {
			t.keys, t.times, t.values = append(t.keys, e.Key), append(t.times, e.Time), append(t.values, values[i])
		}
	}
	// Out-of-range timestamps are rejected here too. The replay counts them.
	_, _ = t.op.AddColumns(t.keys, t.times, t.values)
}

// Advance moves the watermark towards w, but not past any event that is still to come. It returns
// the watermark that it reached.
func (t *Truth[V, R]) Advance(w eventtime.Time) eventtime.Time {
	w = min(w, t.toCome[0].Add(-1)) // a count window still accepts an event at exactly the watermark
	t.op.Advance(w, t.Emit)
	t.Advanced(w)
	return w
}
