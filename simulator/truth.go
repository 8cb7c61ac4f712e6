package simulator

import (
	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/slicer"
)

// truth runs a job with nothing dropped, by taking the events in order of their
// own time. It goes only as far as it is asked, so that it can keep step with a
// replay and hold as little.
type truth[V, R any] struct {
	tape     tape[V]
	next     int
	op       *slicer.Operator[uint32, V, R]
	emit     func(slicer.Result[uint32, R])
	advanced func(eventtime.Time)
}

func newTruth[V, R any](s *study[V], t tape[V], fn aggregate.Function[V, R], emit func(slicer.Result[uint32, R])) (*truth[V, R], error) {
	job := unlimited(s.Operator)
	job.Lateness, job.Final = 0, false
	op, err := slicer.New[uint32](fn, job)
	if err != nil {
		return nil, err
	}
	uncounted, err := neverCounted(s, t)
	if err != nil {
		return nil, err
	}
	t = t.without(uncounted).sortedBy(func(e *entry[V]) eventtime.Time { return e.time })
	return &truth[V, R]{tape: t, op: op, emit: emit, advanced: func(eventtime.Time) {}}, nil
}

// neverCounted returns the positions of the events that the job's guard rejects, and of
// the duplicates. Both depend on the order of arrival.
func neverCounted[V any](s *study[V], t tape[V]) (positions []int, err error) {
	if s.Watermark.MaxAhead == 0 && s.Watermark.MaxAheadOfClock == 0 && !s.rules.IDs {
		return nil, nil
	}
	job := unlimited(s.Operator)
	if job.Lateness = 0; s.rules.IDs {
		job.Lateness, job.Final = eventtime.Forever, true
	}
	p, err := newCounter(s, t, job, s.Watermark)
	if err != nil {
		return nil, err
	}
	p.decided = func(d decision, _ *entry[V]) {
		if d.outcome == slicer.Rejected || d.outcome == slicer.Duplicate {
			positions = append(positions, d.position)
		}
	}
	err = p.play()
	return positions, err
}

// advance emits the windows that end at or before w.
func (t *truth[V, R]) advance(w eventtime.Time) {
	for ; t.next < t.tape.len && t.tape.at(t.next).time <= w; t.next++ {
		e := t.tape.at(t.next)
		if t.next%256 == 0 {
			t.op.Advance(e.time, t.emit)
		}
		if !e.isHeartbeat() {
			// A time out of range is rejected here as it is in the replay, which counts it.
			_, _ = t.op.Add(e.key, e.time, e.value)
		}
	}
	t.op.Advance(w, t.emit)
	t.advanced(w)
}
