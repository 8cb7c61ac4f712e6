package simtest

import (
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/spec/scenario"
	"github.com/tidemark/tidemark/slicer"
)

// OperatorScript drives a slicer.Operator in a test. The watermark moves only when the test calls
// Advance or Flush.
type OperatorScript[K comparable, V, R any] struct {
	Timeline[K, R]
	op *slicer.Operator[K, V, R]
}

// Operator returns a script that drives op.
func Operator[K comparable, V, R any](t T, op *slicer.Operator[K, V, R]) *OperatorScript[K, V, R] {
	return &OperatorScript[K, V, R]{Timeline[K, R]{t: t, watermark: op.Watermark()}, op}
}

// Send adds an event, and returns its outcome.
func (s *OperatorScript[K, V, R]) Send(key K, at eventtime.Time, value V) slicer.Outcome {
	outcome, err := s.op.Add(key, at, value)
	s.notef("send %v at %s, %+v: %s", key, scenario.FormatTime(at), value, outcomeText(outcome, err))
	return outcome
}

// Mark adds a marker, and returns its outcome.
func (s *OperatorScript[K, V, R]) Mark(key K, at eventtime.Time) slicer.Outcome {
	outcome, err := s.op.Mark(key, at)
	s.notef("mark %v at %s: %s", key, scenario.FormatTime(at), outcomeText(outcome, err))
	return outcome
}

// Advance moves the watermark to w.
func (s *OperatorScript[K, V, R]) Advance(w eventtime.Time) {
	s.notef("advance to %s", scenario.FormatTime(w))
	s.op.Advance(w, s.emit)
	s.watermark = s.op.Watermark()
}

// Early emits early results for the windows that are still open.
func (s *OperatorScript[K, V, R]) Early() {
	s.notef("early")
	s.op.Early(s.emit)
}

// Flush ends the input, which completes every window.
func (s *OperatorScript[K, V, R]) Flush() { s.Advance(eventtime.MaxTime) }
