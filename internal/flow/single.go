package flow

import (
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/fifo"
	"github.com/tidemark/tidemark/internal/flow/changelog"
	"github.com/tidemark/tidemark/slicer"
)

// single is the player for a job without shards. It runs the operator on the caller's goroutine.
type single[K comparable, V, R, T any] struct {
	flow    *Flow[K, V, R, T]
	op      Operator[K, V, R]
	waiting fifo.Queue[*Batch[K, V, T]]
	// share is the batch in progress, if its batch is not nil. It borrows the columns of a batch
	// that has only events. For any other batch it is a copy of gathered, whose buffers are reused.
	share, gathered share[K, V, R, T]
	told            eventtime.Time // the watermark that the output has come to
}

func newSingle[K comparable, V, R, T any](f *Flow[K, V, R, T]) *single[K, V, R, T] {
	return &single[K, V, R, T]{flow: f, op: f.operators[0], told: eventtime.MinTime}
}

func (s *single[K, V, R, T]) take(b *Batch[K, V, T]) { s.waiting.Push(b) }
func (s *single[K, V, R, T]) rest()                  {}
func (s *single[K, V, R, T]) stats() slicer.Stats    { return s.op.Stats() }
func (s *single[K, V, R, T]) shardOf(K) int          { return 0 }

func (s *single[K, V, R, T]) pending() bool {
	return s.op.Paused() || s.waiting.Len() > 0 || s.share.batch != nil && !s.share.done()
}

// next returns after each advance that has results, so that reports and results stay in order.
func (s *single[K, V, R, T]) next(out *changelog.Ready[K, R], _ bool) bool {
	for len(out.Runs) == 0 {
		paused := s.op.Paused()
		switch {
		case paused:
			s.op.Proceed(&out.Results)
		case s.share.batch != nil && !s.share.done():
			s.share.play(s.op, &out.Results, s.report)
		case s.share.batch != nil:
			s.flow.recycle(s.share.batch)
			s.share.batch = nil
			if w, _ := s.op.Watermarks(); w > s.told {
				out.Reach(w, 0)
				s.told = w
			}
		case s.waiting.Len() > 0:
			s.open(s.waiting.Pop())
			s.share.reportsTaken = s.flow.cfg.Taken != nil
			s.share.oneByOne = s.share.reportsTaken && !s.flow.cfg.TakenInRuns
		default:
			return false
		}
		if paused || len(out.Keys) > 0 {
			s.conclude(out)
		}
	}
	return true
}

func (s *single[K, V, R, T]) conclude(out *changelog.Ready[K, R]) {
	w, before := s.op.Watermarks()
	for position := 0; position < len(out.Runs) && before > s.told; position++ {
		if changelog.Revises(out.Runs[position]) {
			out.Reach(before, position)
			s.told = before
		}
	}
	if !s.op.Paused() {
		out.End(w)
		s.told = w
	}
}

func (s *single[K, V, R, T]) open(b *Batch[K, V, T]) {
	if len(b.Roles) == 0 {
		s.share.borrow(b, s.flow.perKey)
		return
	}
	s.gathered.reset(b, 0, s.flow.perKey)
	s.gathered.gather(nil, 0)
	s.share = s.gathered
}

func (s *single[K, V, R, T]) report(f fate) { s.flow.report(s.share.batch, f) }

func (s *single[K, V, R, T]) unread(yield func(storedRow[K, V, T]) bool) {
	more := s.share.batch == nil || s.share.batch.each(s.share.row, 0, yield)
	for i := s.waiting.Head; i < s.waiting.Tail && more; i++ {
		more = (*s.waiting.At(i)).each(0, 0, yield)
	}
}
