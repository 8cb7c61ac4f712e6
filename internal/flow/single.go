package flow

import (
	"io"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/base/drive"
	"github.com/tidemark/tidemark/internal/flow/backlog"
	"github.com/tidemark/tidemark/slicer"
)

// single is the target that is one operator, on the caller's goroutine.
type single[K comparable, V, R, T any] struct {
	backlog.Runner[K, V, R, T]
	taken func(T, eventtime.Time, slicer.Outcome, error)

	// While events are played, the last one added is number last of these.
	tag  func(int) T
	last int
}

func (s *single[K, V, R, T]) Play(events *drive.Events[K, V], tag func(int) T) {
	next := 0
	s.tag = tag
	for end := len(events.Times); next < len(events.Times) && !s.Halted; {
		if s.taken != nil {
			end = next + 1
		}
		var outcome slicer.Outcome
		var err error
		next, outcome, err = s.Driver.Fill(events, next, end)
		s.last = next - 1
		if t := events.Times[s.last]; backlog.IsMiss(outcome) && s.Missed != nil {
			s.Missed(backlog.Step[K, V, T]{Time: t, Tag: tag(s.last), Outcome: outcome, Err: err})
		} else if !backlog.IsMiss(outcome) && s.taken != nil {
			s.taken(tag(s.last), t, outcome, nil)
		}
		s.Advance(events.Watermarks[next])
	}
	s.tag = nil
	for i := next; i < len(events.Times); i++ {
		s.Do(backlog.Step[K, V, T]{Act: backlog.Add, Key: events.Keys[i], Time: events.Times[i], Value: events.Values[i], Tag: tag(i), To: events.Watermarks[i+1]})
	}
}

func (s *single[K, V, R, T]) Watermark() eventtime.Time {
	if n := len(s.Waiting); n > 0 {
		return s.Waiting[n-1].To
	}
	return s.Op.Watermark()
}

func (s *single[K, V, R, T]) Start()              { s.CatchUp() }
func (s *single[K, V, R, T]) Stats() slicer.Stats { return s.Op.Stats() }
func (s *single[K, V, R, T]) ShardOf(K) int       { return 0 }
func (s *single[K, V, R, T]) Adopted(uint64)      { s.Halted = true }

func (s *single[K, V, R, T]) Save(w io.Writer, layer codec.Layer) error {
	return s.Driver.Save(w, layer)
}
