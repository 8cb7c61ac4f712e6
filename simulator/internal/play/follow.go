package play

import (
	"context"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/flow"
	"github.com/tidemark/tidemark/simulator/internal/tape"
	"github.com/tidemark/tidemark/watermark"
)

// Passage is an event on its way past a watermark.
type Passage[V any] struct {
	*tape.Entry[V]
	Position int
	Source   string
	// Met is the watermark before the event, and Left the one after it. Clock is as in Player.ClockOf.
	Met, Left, Clock eventtime.Time
}

// Follow runs a watermark alone over the events that are not rejected, for as long as
// visit says so. Unless bySource, they all count as from one source. Without windows, any time is valid.
// evictAfter is as in Study.EvictsAfter, for a job that takes every event.
func Follow[V any](
	ctx context.Context, windows flow.Geometry, t *tape.Tape[V], rejected map[int]bool,
	marks watermark.Config, evictAfter time.Duration, bySource bool, visit func(*Passage[V]) bool,
) error {
	if !bySource {
		marks.Sources, marks.SourceIdle = nil, 0
	}
	gate, err := flow.NewGate[uint32, V](timingOf(t, marks), windows)
	if err != nil || t.Len == 0 {
		return err
	}
	own, err := newKeyTimes(t, marks, windows, evictAfter)
	if err != nil {
		return err
	}
	var b flow.Batch[uint32, V, int]
	s, ticked, polls := Passage[V]{}, t.At(0).Time, marks.Idle > 0 || marks.SourceIdle > 0
	if t.Arrivals {
		ticked = t.At(0).Arrival
	}
	poll := func() {
		if b.Reset(); polls {
			gate.Hear(tickAt(&ticked, s.Clock), &b)
			gate.Judge(&b)
			b.Reset()
		}
	}
	for i := range t.Len {
		if i%tape.ChunkSize == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		if rejected[i] {
			continue
		}
		if s.Entry, s.Position, s.Source = t.At(i), i, t.Note(i).Source; !bySource {
			s.Source = ""
		}
		if t.Arrivals {
			s.Clock = s.Arrival
			poll()
		}
		fill(&b, t, i, s.Source)
		if gate.Judge(&b); own == nil {
			if s.Met = b.Watermarks[b.Len()-1]; !t.Arrivals {
				s.Clock = gate.Front()
			}
			poll()
			s.Left = gate.Watermark()
		} else if role := b.Role(0); role == flow.Data || role == flow.Pulse {
			s.Met = own.see(i, true).Watermark
			s.Left, s.Clock = own.keys[s.KeyNumber()].Watermark(), own.clock(s.KeyNumber(), s.Arrival)
		}
		if b.Reset(); !s.IsHeartbeat() && !visit(&s) {
			break
		}
	}
	return nil
}
