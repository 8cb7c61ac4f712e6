package play

import (
	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/simulator/internal/tape"
	"github.com/tidemark/tidemark/slicer"
)

// Truth runs a job with nothing dropped, by taking the events in order of their
// own time. It goes only as far as it is asked, so that it can keep step with a
// replay and hold as little.
type Truth[V, R any] struct {
	Tape     tape.Tape[V]
	Next     int
	op       *slicer.Operator[uint32, V, R]
	Emit     func(slicer.Result[uint32, R])
	Advanced func(eventtime.Time)
}

// NewTruth returns one that has not started.
func NewTruth[V, R any](s *Study[V], t tape.Tape[V], fn aggregate.Function[V, R], emit func(slicer.Result[uint32, R])) (*Truth[V, R], error) {
	job := Unlimited(s.Operator)
	job.Lateness, job.Final = 0, false
	op, err := slicer.New[uint32](fn, job)
	if err != nil {
		return nil, err
	}
	uncounted, err := neverCounted(s, t)
	if err != nil {
		return nil, err
	}
	t = t.Without(uncounted).SortedBy(func(e *tape.Entry[V]) eventtime.Time { return e.Time })
	return &Truth[V, R]{Tape: t, op: op, Emit: emit, Advanced: func(eventtime.Time) {}}, nil
}

// neverCounted returns the positions of the events that are ahead of the clock, and of
// the duplicates. Both depend on the order of arrival.
func neverCounted[V any](s *Study[V], t tape.Tape[V]) (positions []int, err error) {
	if s.Watermark.MaxAheadOfClock == 0 && !s.Rules.IDs {
		return nil, nil
	}
	job := Unlimited(s.Operator)
	if job.Lateness = 0; s.Rules.IDs {
		job.Lateness, job.Final = eventtime.Forever, true
	}
	marks := s.Watermark
	marks.PerKey = false // or an evicted key would forget its ids
	p, err := NewCounter(s, t, job, marks)
	if err != nil {
		return nil, err
	}
	p.Decided = func(d Decision, _ *tape.Entry[V]) {
		if d.Outcome == slicer.Rejected || d.Outcome == slicer.Duplicate {
			positions = append(positions, d.Position)
		}
	}
	err = p.Play()
	return positions, err
}

// Advance emits the windows that end at or before w.
func (t *Truth[V, R]) Advance(w eventtime.Time) {
	for ; t.Next < t.Tape.Len && t.Tape.At(t.Next).Time <= w; t.Next++ {
		e := t.Tape.At(t.Next)
		if t.Next%256 == 0 {
			t.op.Advance(e.Time, t.Emit)
		}
		if !e.IsHeartbeat() {
			// A time out of range is rejected here as it is in the replay, which counts it.
			_, _ = t.op.Add(e.Key, e.Time, e.Value)
		}
	}
	t.op.Advance(w, t.Emit)
	t.Advanced(w)
}
