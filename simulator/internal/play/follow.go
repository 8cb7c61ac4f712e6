package play

import (
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/flow"
	"github.com/tidemark/tidemark/simulator/internal/tape"
	"github.com/tidemark/tidemark/watermark"
)

// Follow runs a watermark over a tape without an operator, so each event is on time, late or
// rejected. It calls visit for each event, and returns those that stayed far ahead.
//
// Unless bySource is set, all events count as coming from one source. The events in rejected do not
// move the watermark. Keys are evicted as if the job accepted all the other events.
func Follow[V any](s *Study[V], t *tape.Tape[V], marks watermark.Config, bySource bool, rejected *tape.Set, visit func(*Decision)) (ahead tape.Set, err error) {
	t = t.Fork()
	if t.PerKey = marks.PerKey; !bySource {
		marks.Sources, marks.SourceIdle = nil, 0
	}
	timing := timingOf(t, marks, bySource && t.Sourced)
	timing.Recorded = marks.Idle > 0 || marks.SourceIdle > 0
	gate, err := flow.NewGate[uint32, V](timing, s.Windows)
	if err != nil {
		return ahead, err
	}
	c, err := newCourse(t, gate, marks, s.Windows, s.EvictsAfter(t))
	c.rejected = *rejected
	var b flow.Batch[uint32, V, int]
	for err == nil && c.end < t.Len {
		if c.end%tape.ChunkSize == 0 {
			err = s.enter(t, c.end)
		}
		b.Reset()
		c.cut(&b, batchSize)
		gate.Judge(&b)
		for c.judged(&b); c.next < c.end; {
			if d := c.visit(nil); d != nil {
				visit(d)
			}
		}
	}
	if err != nil {
		return ahead, err
	}
	b.Reset()
	b.Tell(flow.Advance, eventtime.MaxTime)
	gate.Judge(&b)
	return c.Ahead(), t.Err()
}
