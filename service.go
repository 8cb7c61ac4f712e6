package tidemark

import (
	"context"
	"io"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/live"
	"github.com/tidemark/tidemark/slicer"
)

// Service is a running pipeline that takes events and questions from any goroutine.
// One goroutine of its own holds the state, and calls emit, OnAdvance and OnDropped.
// Those must not call the service, which would wait for them.
//
// After Stop, Finish or the end of Serve's context it still answers Peek, Query, Ranking and
// Checkpoint, in the last case even if their own context has ended too. After a failure, each of its methods returns an error that wraps the cause.
type Service[E any, K comparable, R any] live.Service[E, K, R]

func (s *Service[E, K, R]) inner() *live.Service[E, K, R] { return (*live.Service[E, K, R])(s) }

// Serve starts a run whose input is [Service.Push]. It lasts until Stop or Finish, or
// until ctx ends or emit fails. Then nothing is lost, as with [Pipeline.Run]: every
// event that Push accepted is in the pipeline's state.
func (p *Pipeline[E, K, R]) Serve(ctx context.Context, emit func(slicer.Result[K, R]) error) (*Service[E, K, R], error) {
	if emit == nil {
		return nil, errNilArgument
	}
	s, err := p.inner().Serve(ctx, emit)
	return (*Service[E, K, R])(s), err
}

// Push hands over events, which stay together and in order. It takes all of them, or
// returns an error and takes none. It waits only while some thousands are queued.
// It copies the slice, but an event must not share memory that the caller goes on to change.
// It may call the functions that read an event itself, for one Push at a time.
//
// The error is ctx's cause, [ErrFinished] after Finish, or else an [ErrStopped].
// What becomes of an event, such as being dropped, goes to [OnDropped].
//
// On a service from checkpoint.Serve it also waits until the events are on the disk. An [ErrUnconfirmed] then leaves open whether they were taken.
func (s *Service[E, K, R]) Push(ctx context.Context, events ...E) error {
	return s.inner().Push(ctx, events)
}

// PushAndQuery pushes one event, and returns the exact aggregate of its key's events that were taken so far in (t - length, t],
// where t is the event's time. The event is among them, and none that is pushed after it is. It does not wait for the
// watermark, and needs O(log events) merges. The job needs a [windowtypes.Trailing] definition that is at least as long,
// no series function and no later stage. Config.AnswersOnly turns that definition's results off. Without it, events
// that were pushed before the first query are copied, so the accumulators must be fit for [Pipeline.Snapshot].
//
// An error that is an [ErrNoAnswer] came after the push, and wraps its cause: ctx has ended, or the event was rejected,
// or it was too late, which is a [slicer.ErrNotRetained]. An [ErrUnconfirmed] is as for Push. After any other error the event was not pushed.
func (s *Service[E, K, R]) PushAndQuery(ctx context.Context, event E, length time.Duration) (R, error) {
	return s.inner().PushAndQuery(ctx, event, length)
}

// Peek returns the present value of a key's unexpired windows, in order of end, with every event
// pushed before. Those that are still to be emitted have the kind Early. It changes nothing.
//
// Windows that depend on the order of their events, and the rows of a join of events, are as they would
// be if the input ended now. That takes a pass over all held events. After [Top] it gives the key's
// rows among the present leaders. After Top or [Rollup] it reads the windows of all keys.
// Windows that depend on order, and roll-ups, are read from a copy, so their keys and accumulators must be fit
// for [Pipeline.Snapshot]. With Config.AnswersOnly, trailing windows are left out.
func (s *Service[E, K, R]) Peek(ctx context.Context, key K) ([]slicer.Result[K, R], error) {
	return s.inner().Peek(ctx, key)
}

// Query returns the aggregate of a key's events in any span of time, with every event
// pushed before. It says what it covered: span, widened to the edges of the slices and
// narrowed to the time that unexpired windows retain. If that leaves nothing, the error is a [slicer.ErrNotRetained].
// See [slicer.Operator.Query]. A top, a roll-up and a join of events cannot be queried.
func (s *Service[E, K, R]) Query(ctx context.Context, key K, span eventtime.Interval) (value R, covered eventtime.Interval, err error) {
	return s.inner().Query(ctx, key, span)
}

// Ranked is a row of a ranking.
type Ranked[K comparable, R any] struct {
	slicer.Result[K, R]
	// Rank is 1 for the greatest of its window. Equal rows share a rank, as in 1, 2, 2, 4. It is 0 for a row with an error.
	Rank int
}

// Ranking returns the present leaders of each unexpired window of a [Top], with every event pushed before. The windows
// come in order of end, and each has its greatest row first. Rows of an incomplete window have the kind Early.
// It changes nothing. It reads the windows of all keys, and events wait meanwhile.
func (s *Service[E, K, R]) Ranking(ctx context.Context) ([]Ranked[K, R], error) {
	rows, ranks, err := s.inner().Ranking(ctx)
	ranking := make([]Ranked[K, R], len(rows))
	for i := range rows {
		ranking[i] = Ranked[K, R]{rows[i], ranks[i]}
	}
	return ranking, err
}

// Checkpoint writes a snapshot for [Pipeline.Restore] that holds exactly the first taken
// events, counted as by [Pipeline.Taken], and at least all pushed before. Their results
// have been delivered, but for gathered corrections. Events wait while it writes, and
// ctx can end it only before that. For large states, package checkpoint writes only what has changed.
func (s *Service[E, K, R]) Checkpoint(ctx context.Context, w io.Writer) (taken int64, err error) {
	return s.inner().Save(ctx, w, nil)
}

// Stop refuses further events, takes in those that were pushed, delivers what is due and
// all gathered corrections, and leaves the windows open. It returns as [Service.Wait] does.
// The pipeline can then be served or run again.
func (s *Service[E, K, R]) Stop(ctx context.Context) error { return s.inner().Stop(ctx) }

// Finish is Stop for an input that has ended: it emits all remaining windows.
// After Stop it is too late for that, and returns [ErrStopped].
func (s *Service[E, K, R]) Finish(ctx context.Context) error { return s.inner().Finish(ctx) }

// Wait returns nil once the service has ended by Stop or Finish, and otherwise what ended it.
// For a panic that is an [ErrPanicked]. If ctx ends first, it returns that cause and the service goes on.
func (s *Service[E, K, R]) Wait(ctx context.Context) error { return s.inner().Wait(ctx) }
