package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/slicer"
)

// errAsked is the cause with which Stop cancels a service's run.
var errAsked = errors.New("the service was asked to stop")

// Service is a run on its own goroutine, to which other goroutines send events and queries.
type Service[E any, K comparable, R any] struct {
	pipeline *Pipeline[E, K, R]
	asker    asker[E, R] // a copy, since a Restore after the run may replace the pipeline's
	calls    sync.Pool
	inbox    inbox[E]
	ctx      context.Context // the one that was given to Serve
	ended    chan struct{}
	err      error      // set before ended
	late     sync.Mutex // serialises the requests that come after the run has ended
}

// Serve starts a service.
func (p *Pipeline[E, K, R]) Serve(ctx context.Context, emit func(slicer.Result[K, R]) error) (*Service[E, K, R], error) {
	if err := p.acquire(); err != nil {
		return nil, err
	}
	return p.serve(ctx, emit), nil
}

func (p *Pipeline[E, K, R]) serve(ctx context.Context, emit func(slicer.Result[K, R]) error) *Service[E, K, R] {
	s := &Service[E, K, R]{pipeline: p, asker: p.asker, calls: sync.Pool{New: newCall[R]}, ctx: ctx, ended: make(chan struct{})}
	ctx, cancel := context.WithCancelCause(ctx)
	s.inbox.ready, s.inbox.settle = make(chan struct{}, 1), p.settle
	s.inbox.events, s.inbox.taken = p.input.NewQueue(), p.input.NewQueue()
	s.inbox.stop = func() {
		p.Correct()
		p.settle()
		cancel(errAsked)
	}
	if p.finished {
		s.inbox.refusal = ErrFinished
	}
	go p.runAcquired(ctx, s.inbox.open, emit, func(err error) {
		if cancel(nil); err != nil && !errors.Is(err, errAsked) {
			s.err = err
			_ = s.inbox.shut(fmt.Errorf("%w: %w", ErrStopped, err)) // an earlier reason takes precedence
		}
		close(s.ended)
	})
	return s
}

// settle delivers the results of all events taken so far, and reports whether the run continues.
func (p *Pipeline[E, K, R]) settle() bool {
	p.deliver(true)
	return !p.outlet.closed()
}

// Pipeline returns the pipeline that s runs.
func (s *Service[E, K, R]) Pipeline() *Pipeline[E, K, R] { return s.pipeline }

// Push queues all of events, or none.
func (s *Service[E, K, R]) Push(ctx context.Context, events []E) error {
	return s.push(ctx, events, nil)
}

// push queues events. If the service is durable, it also waits until they are on disk.
func (s *Service[E, K, R]) push(ctx context.Context, events []E, also func(queue[E])) error {
	receipt, err := s.inbox.push(ctx, events, also)
	if receipt == nil {
		return err
	}
	select {
	case <-receipt:
		return nil
	case <-ctx.Done():
		err = context.Cause(ctx)
	case <-s.ended:
		err = cmp.Or(s.err, ErrStopped)
	}
	select {
	case <-receipt:
		return nil
	default:
		return fmt.Errorf("%w: %w", ErrUnconfirmed, err)
	}
}

// PushAndQuery queues an event, and waits for the aggregate of its key over the given length of
// time up to it.
func (s *Service[E, K, R]) PushAndQuery(ctx context.Context, event E, length time.Duration) (value R, err error) {
	if err := checkQuestion(s.asker, length); err != nil {
		return value, err
	}
	c := s.calls.Get().(*call[R])
	if err := s.push(ctx, []E{event}, func(q queue[E]) { s.asker.askIn(q, length, c.answer) }); err != nil {
		return value, err
	}
	var got reply[R]
	select {
	case got = <-c.replies:
		s.calls.Put(c)
	case <-ctx.Done():
		got.err = context.Cause(ctx)
	case <-s.ended:
		select {
		case got = <-c.replies:
		default:
			got.err = cmp.Or(s.err, ErrStopped)
		}
	}
	if got.err != nil {
		return value, fmt.Errorf("%w: %w", ErrNoAnswer, got.err)
	}
	return got.value, nil
}

// call carries the reply to a PushAndQuery. It returns to the pool only once the reply has been
// received.
type call[R any] struct {
	replies chan reply[R]
	answer  func(R, error)
}

type reply[R any] struct {
	value R
	err   error
}

func newCall[R any]() any {
	replies := make(chan reply[R], 1)
	return &call[R]{replies, func(value R, err error) { replies <- reply[R]{value, err} }}
}

func checkQuestion[E, R any](a asker[E, R], length time.Duration) error {
	if a == nil {
		return fmt.Errorf("%w: PushAndQuery reads a trailing window directly, so it does not work in a job with a later stage such as Top or Rollup", slicer.ErrConfig)
	}
	return a.CheckQuestion(length)
}

// Stop ends the service after it has processed every pushed event.
func (s *Service[E, K, R]) Stop(ctx context.Context) error {
	_ = s.inbox.shut(ErrStopped) // an earlier reason ends it too
	return s.Wait(ctx)
}

// Finish ends the input.
func (s *Service[E, K, R]) Finish(ctx context.Context) error {
	reason := s.inbox.shut(ErrFinished)
	if err := s.Wait(ctx); err != nil || errors.Is(reason, ErrFinished) {
		return err
	}
	return reason
}

// Wait returns the run's error, once it has ended.
func (s *Service[E, K, R]) Wait(ctx context.Context) error {
	select {
	case <-s.ended:
	case <-ctx.Done():
	}
	select {
	case <-s.ended:
		return s.err
	default:
		return context.Cause(ctx)
	}
}

// request is work for the goroutine that owns the state.
type request struct {
	work    func()
	claimed atomic.Bool // by that goroutine, or by the caller who no longer waits for it
	served  chan struct{}
}

func (r *request) serve() {
	if r.claimed.CompareAndSwap(false, true) {
		r.work()
		close(r.served)
	}
}

// ask runs work on the service's goroutine, after all events pushed so far. Work never runs after
// ask has returned.
func (s *Service[E, K, R]) ask(ctx context.Context, work func() error) (err error) {
	if ctx.Err() != nil {
		return s.askLate(ctx, work)
	}
	p := s.pipeline
	r := &request{served: make(chan struct{}), work: func() {
		p.stopwatch.Pause()
		defer p.stopwatch.Resume()
		err = work()
	}}
	s.inbox.ask(r)
	select {
	case <-r.served:
	case <-s.ended:
	case <-ctx.Done():
	}
	if r.claimed.CompareAndSwap(false, true) {
		return s.askLate(ctx, work)
	}
	select {
	case <-r.served:
	case <-s.ended:
	}
	select {
	case <-r.served:
		return err
	default: // the work panicked
		return s.err
	}
}

// askLate runs work after the run has ended, unless the run failed. The end of Serve's context is
// not a failure, since that is how a program stops on a signal. The caller then usually has no
// other context, so ctx may have ended too.
func (s *Service[E, K, R]) askLate(ctx context.Context, work func() error) error {
	if s.ctx.Err() != nil {
		ctx = context.WithoutCancel(ctx)
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err := s.Wait(ctx); err != nil && (s.ctx.Err() == nil || !errors.Is(err, context.Cause(s.ctx)) && !errors.Is(err, s.ctx.Err())) {
		return err
	}
	s.late.Lock()
	defer s.late.Unlock()
	return s.pipeline.own(work)
}

// Peek returns a key's unexpired windows.
func (s *Service[E, K, R]) Peek(ctx context.Context, key K) (open []slicer.Result[K, R], err error) {
	err = s.ask(ctx, func() (err error) {
		open, err = s.pipeline.peek(&key)
		return err
	})
	return open, err
}

// Query returns the aggregate of a key's events in a span.
func (s *Service[E, K, R]) Query(ctx context.Context, key K, span eventtime.Interval) (value R, covered eventtime.Interval, err error) {
	err = s.ask(ctx, func() (err error) {
		value, covered, err = s.pipeline.query(key, span)
		return err
	})
	return value, covered, err
}

// Ranking is Pipeline.Ranking for a running pipeline.
func (s *Service[E, K, R]) Ranking(ctx context.Context) (rows []slicer.Result[K, R], ranks []int, err error) {
	err = s.ask(ctx, func() (err error) {
		rows, ranks, err = s.pipeline.ranking()
		return err
	})
	return rows, ranks, err
}

// Save is Pipeline.Save for a running pipeline.
func (s *Service[E, K, R]) Save(ctx context.Context, w io.Writer, chain *Chain) (taken int64, err error) {
	err = s.ask(ctx, func() (err error) {
		taken, err = s.pipeline.save(w, chain)
		return err
	})
	return taken, err
}
