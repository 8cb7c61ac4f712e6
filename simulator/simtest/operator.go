package simtest

import (
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/spec/scenario"
	"github.com/tidemark/tidemark/slicer"
)

// OperatorScript drives an operator, whose watermark only the script moves.
type OperatorScript[K comparable, V, R any] struct {
	Timeline[K, R]
	op *slicer.Operator[K, V, R]
}

// Operator starts a script for op.
func Operator[K comparable, V, R any](t T, op *slicer.Operator[K, V, R]) *OperatorScript[K, V, R] {
	return &OperatorScript[K, V, R]{Timeline[K, R]{t: t, watermark: op.Watermark()}, op}
}

// Send adds an event, and returns what became of it.
func (s *OperatorScript[K, V, R]) Send(key K, at eventtime.Time, value V) slicer.Outcome {
	outcome, err := s.op.Add(key, at, value)
	s.notef("send %v at %s, %+v: %s", key, scenario.FormatTime(at), value, outcomeText(outcome, err))
	return outcome
}

// Mark adds a marker, and returns what became of it.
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

// Early asks for the incomplete windows.
func (s *OperatorScript[K, V, R]) Early() {
	s.notef("early")
	s.op.Early(s.emit)
}

// Flush ends the input.
func (s *OperatorScript[K, V, R]) Flush() { s.Advance(eventtime.MaxTime) }
