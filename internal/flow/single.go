package flow

import (
	"io"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/drive"
	"github.com/tidemark/tidemark/slicer"
)

// single is the target that is one operator, on the caller's goroutine.
type single[K comparable, V, R, T any] struct {
	op            *slicer.Operator[K, V, R]
	driver        drive.Driver[K, V, slicer.Outcome]
	emit          func(slicer.Result[K, R])
	taken, missed func(T, eventtime.Time, slicer.Outcome, error)

	// While events are played, the last one added is number last of these.
	tag  func(int) T
	last int
}

func (s *single[K, V, R, T]) Play(events *drive.Events[K, V], tag func(int) T) {
	s.tag = tag
	for next, end := 0, len(events.Times); next < len(events.Times); {
		if s.taken != nil {
			end = next + 1
		}
		var outcome slicer.Outcome
		var err error
		next, outcome, err = s.driver.Fill(events, next, end)
		s.last = next - 1
		if t := events.Times[s.last]; outcome > slicer.Late && s.missed != nil {
			s.missed(tag(s.last), t, outcome, err)
		} else if outcome <= slicer.Late && s.taken != nil {
			s.taken(tag(s.last), t, outcome, nil)
		}
		s.op.Advance(events.Watermarks[next], s.emit)
	}
	s.tag = nil
}

func (s *single[K, V, R, T]) Mark(key K, t eventtime.Time, tag T) {
	if outcome, err := s.op.Mark(key, t); outcome > slicer.Late && s.missed != nil {
		s.missed(tag, t, outcome, err)
	}
}

func (s *single[K, V, R, T]) Refuse(t eventtime.Time, tag T, err error) {
	if s.missed != nil {
		s.missed(tag, t, slicer.Rejected, err)
	}
}

func (s *single[K, V, R, T]) Advance(w eventtime.Time)           { s.op.Advance(w, s.emit) }
func (s *single[K, V, R, T]) Early()                             { s.op.Early(s.emit) }
func (s *single[K, V, R, T]) Watermark() eventtime.Time          { return s.op.Watermark() }
func (s *single[K, V, R, T]) Valid() eventtime.Interval          { return s.driver.Valid() }
func (s *single[K, V, R, T]) Stats() slicer.Stats                { return s.op.Stats() }
func (s *single[K, V, R, T]) Snapshot(w io.Writer) error         { return s.op.Snapshot(w) }
func (s *single[K, V, R, T]) Restore(r io.Reader) (int64, error) { return 0, s.op.Restore(r) }
