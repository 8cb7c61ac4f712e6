package tidemark

import (
	"context"
	"io"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/live"
	"github.com/tidemark/tidemark/slicer"
)

// Service is a running pipeline that accepts events and queries from any goroutine.
//
// The service has one goroutine that owns the state and calls emit, Config.OnAdvance and the
// [OnDropped] handler. Those functions must not call the service, because that can deadlock.
//
// Peek, Query, Ranking and Checkpoint still work after Stop or Finish. They also work after the
// context given to Serve has ended, even if their own context has ended too, so a program can save
// its state after a signal. If the service fails, every method returns an error that wraps the
// cause.
type Service[E any, K comparable, R any] live.Service[E, K, R]

func (s *Service[E, K, R]) inner() *live.Service[E, K, R] { return (*live.Service[E, K, R])(s) }

// Serve starts a run whose input is [Service.Push]. The run lasts until you call Stop or Finish,
// ctx ends, or emit fails. As with [Pipeline.Run], nothing is lost when it ends: every event that
// Push accepted is in the pipeline's state.
func (p *Pipeline[E, K, R]) Serve(ctx context.Context, emit func(slicer.Result[K, R]) error) (*Service[E, K, R], error) {
	if emit == nil {
		return nil, errNilArgument
	}
	s, err := p.inner().Serve(ctx, emit)
	return (*Service[E, K, R])(s), err
}

// Push queues events for the pipeline. They stay in order, and no other push comes between them.
// Push accepts all of them, or returns an error and accepts none. It blocks only while a few
// thousand events are already queued.
//
// Push copies the slice, but not the memory that the events refer to, so do not change that
// afterwards. The functions that extract an event's time, key and value may run on the caller's
// goroutine, for one Push at a time.
//
// The error is the cause of ctx, [ErrFinished] after Finish, or else wraps [ErrStopped]. An event
// that is dropped or rejected causes no error here. Use [OnDropped] to see those.
//
// On a service from checkpoint.Serve, Push also waits until the events are on disk. It may then
// return [ErrUnconfirmed], which leaves open whether they were accepted.
func (s *Service[E, K, R]) Push(ctx context.Context, events ...E) error {
	return s.inner().Push(ctx, events)
}

// PushAndQuery pushes one event, and returns the exact aggregate of its key's events in (t -
// length, t], where t is the event's time. For example, a fraud check can count a card's payments
// in the last ten minutes. The aggregate includes this event and those accepted before it, but none
// pushed after it. The call does not wait for the watermark, and costs O(log events) merges.
//
// The job must have a [windowtypes.Trailing] definition of at least that length, because that is
// what keeps the events. It must not have a series function, such as aggregate.Rate, or a later
// stage. Set Config.AnswersOnly if you do not want the trailing window's own results. Without
// AnswersOnly, the first query copies the earlier events, so the accumulators must be storable by
// [Pipeline.Snapshot].
//
// If the error wraps [ErrNoAnswer], the event was pushed, and the error also wraps the cause: ctx
// ended, the event was rejected, or it was too late ([slicer.ErrNotRetained]). [ErrUnconfirmed]
// means what it does for Push. After any other error, the event was not pushed.
func (s *Service[E, K, R]) PushAndQuery(ctx context.Context, event E, length time.Duration) (R, error) {
	return s.inner().PushAndQuery(ctx, event, length)
}

// Peek returns the current values of a key's unexpired windows, ordered by their end. They include
// every event pushed before the call. A window that has not been emitted yet has the kind Early.
// Peek does not change the state.
//
// Some jobs make it cost more, or change what it returns:
//
//   - Windows that depend on the order of events, such as count windows, and the results of a join
//     of events, are shown as if the input ended now. That takes a pass over all buffered events.
//   - After [Top], Peek returns the key's results only for the windows in which it is currently
//     among the leaders.
//   - After Top or [Rollup], Peek has to read the windows of all keys.
//   - Roll-ups and windows that depend on order are read from a copy of the state, so their keys
//     and accumulators must be storable by [Pipeline.Snapshot].
//   - With Config.AnswersOnly, trailing windows are left out.
func (s *Service[E, K, R]) Peek(ctx context.Context, key K) ([]slicer.Result[K, R], error) {
	return s.inner().Peek(ctx, key)
}

// Query returns the aggregate of a key's events in any span of time, including every event pushed
// before the call.
//
// The pipeline keeps partial aggregates for slices of time, not events, so it may not match span
// exactly. The interval covered is span, widened to the edges of those slices and then narrowed to
// the time that unexpired windows still retain. If nothing is left, the error wraps
// [slicer.ErrNotRetained]. See [slicer.Operator.Query].
//
// A top, a roll-up and a join of events cannot be queried.
func (s *Service[E, K, R]) Query(ctx context.Context, key K, span eventtime.Interval) (value R, covered eventtime.Interval, err error) {
	return s.inner().Query(ctx, key, span)
}

// Ranked is a result and its rank, as returned by [Service.Ranking].
type Ranked[K comparable, R any] struct {
	slicer.Result[K, R]
	// Rank is 1 for the greatest result of a window. Equal results share a rank, as in 1, 2, 2, 4.
	// A result with an error has rank 0.
	Rank int
}

// Ranking returns the current leaders of each unexpired window of a [Top], including every event
// pushed before the call. Windows are ordered by their end, and the results of a window from
// greatest to least. Results of an incomplete window have the kind Early.
//
// Ranking does not change the state. It reads the windows of all keys, and no events are processed
// meanwhile.
func (s *Service[E, K, R]) Ranking(ctx context.Context) ([]Ranked[K, R], error) {
	rows, ranks, err := s.inner().Ranking(ctx)
	ranking := make([]Ranked[K, R], len(rows))
	for i := range rows {
		ranking[i] = Ranked[K, R]{rows[i], ranks[i]}
	}
	return ranking, err
}

// Checkpoint writes a snapshot of the running service, for [Pipeline.Restore]. The snapshot holds
// exactly the first taken events, as [Pipeline.Taken] counts them, which include all events pushed
// before the call. Their results have been delivered, except for corrections that
// Config.CorrectEvery is holding back.
//
// No events are processed while Checkpoint writes, and ctx can cancel it only before it starts to
// write. For a large state, use package checkpoint, which writes only what has changed.
func (s *Service[E, K, R]) Checkpoint(ctx context.Context, w io.Writer) (taken int64, err error) {
	return s.inner().Save(ctx, w, nil)
}

// Stop shuts the service down and leaves its windows open. It refuses new events, processes those
// already pushed, and delivers the results that are due, including corrections that
// Config.CorrectEvery held back. It then returns what [Service.Wait] returns. You can run or serve
// the pipeline again afterwards.
func (s *Service[E, K, R]) Stop(ctx context.Context) error { return s.inner().Stop(ctx) }

// Finish is like Stop, but declares that the input has ended, so it emits all remaining windows. If
// Stop was called first, Finish emits nothing more and returns [ErrStopped].
func (s *Service[E, K, R]) Finish(ctx context.Context) error { return s.inner().Finish(ctx) }

// Wait blocks until the service has ended. It returns nil after Stop or Finish, and otherwise the
// error that ended the service, which is an [ErrPanicked] after a panic. If ctx ends first, Wait
// returns its cause, and the service keeps running.
func (s *Service[E, K, R]) Wait(ctx context.Context) error { return s.inner().Wait(ctx) }
