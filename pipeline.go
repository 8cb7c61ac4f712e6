package tidemark

import (
	"context"
	"fmt"
	"io"
	"iter"
	"sync"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/flow"
	"github.com/tidemark/tidemark/internal/live"
	"github.com/tidemark/tidemark/slicer"
)

// Errors of pipelines and services. Test for them with errors.Is.
var (
	// ErrRunning means that the pipeline is already in use, by a run or by a call such as Snapshot.
	ErrRunning = live.ErrRunning
	// ErrFinished means that the input has ended, so the pipeline accepts no more events. An
	// earlier run read its input to the end and delivered all results, or [Service.Finish] was
	// called.
	ErrFinished = live.ErrFinished
	// ErrStopped means that a [Service] has stopped, and accepts no more events.
	ErrStopped = live.ErrStopped
	// ErrNoAnswer means that [Service.PushAndQuery] pushed its event but could not answer the
	// query. Do not retry the call, which would push the event twice.
	ErrNoAnswer = live.ErrNoAnswer
	// ErrUnconfirmed means that a push to a service from checkpoint.Serve returned before its
	// events were known to be on disk. The events count, unless the service dies before it has
	// logged them.
	ErrUnconfirmed = live.ErrUnconfirmed
	// ErrPanicked means that one of your functions panicked during a run, which may have left the
	// state half updated. The error includes the panic's value and stack. The pipeline is unusable
	// until Restore or Adopt replaces its state.
	ErrPanicked = live.ErrPanicked
)

var errNilArgument = fmt.Errorf("%w: the input or the emit function is nil", slicer.ErrConfig)

// Pipeline turns events of type E into results of type R, for each key K.
// Its methods may be called from any goroutine.
type Pipeline[E any, K comparable, R any] live.Pipeline[E, K, R]

func (p *Pipeline[E, K, R]) inner() *live.Pipeline[E, K, R] {
	return (*live.Pipeline[E, K, R])(p)
}

// New returns a pipeline that applies fn to the values of each key and window. The functions
// timeOf, keyOf and valueOf extract an event's timestamp, key and value. If a setting is invalid,
// the error wraps [slicer.ErrConfig].
func New[E any, T Timestamp, K comparable, V, R any](
	timeOf func(E) T, keyOf func(E) K, valueOf func(E) V,
	fn aggregate.Function[V, R], cfg Config, options ...Option[E],
) (*Pipeline[E, K, R], error) {
	if timeOf == nil || keyOf == nil || valueOf == nil {
		return nil, fmt.Errorf("%w: the functions for time, key and value must not be nil", slicer.ErrConfig)
	}
	job, err := jobOf[E](cfg)
	if err != nil {
		return nil, err
	}
	o := optionsOf(timeOf, options)
	stream, err := o.Stream(cfg.Watermark)
	if err != nil {
		return nil, err
	}
	if job.Time, job.Streams, job.Zoned, job.Duplicated = o.Time, []flow.Stream[E]{stream}, o.Zone != nil, o.duplicated; o.dropped != nil {
		job.Dropped = o.handle
	}
	p, err := live.New(job, live.ReadWith(o.Accessors, keyOf, valueOf), fn)
	return (*Pipeline[E, K, R])(p), err
}

// Run reads events from in, and calls emit with each result on the caller's goroutine. A slow emit
// slows the reading. When the input ends, Run emits all remaining windows and returns nil. It
// leaves no goroutine running.
//
// If ctx ends, or if emit or the input fails, Run returns that error and leaves open windows open.
// Nothing is lost. The pipeline's state has every event that was read and every result that was not
// delivered, including the one on which emit failed. The next run continues from that state, also
// after [Pipeline.Snapshot] and [Pipeline.Restore].
//
// The input of that next run must skip the first [Pipeline.Taken] events. A channel does so by
// nature. An iterator that restarts from the beginning would have those events counted twice.
//
// If any function of the job or the input panics, on any goroutine, Run panics. Later calls then
// return [ErrPanicked].
func (p *Pipeline[E, K, R]) Run(ctx context.Context, in Input[E], emit func(slicer.Result[K, R]) error) error {
	if in.open == nil || emit == nil {
		return errNilArgument
	}
	return p.inner().Run(ctx, p.opener(ctx, in), emit)
}

func (p *Pipeline[E, K, R]) opener(ctx context.Context, in Input[E]) func() live.Reader[E] {
	return func() live.Reader[E] {
		return in.open(ctx, live.Order[E]{Time: p.inner().Job().Time, Doubts: p.inner().Doubts})
	}
}

// Results is [Pipeline.Run] as an iterator. If the run fails, the last pair has a zero result and
// the error. Breaking out of the loop stops the run.
//
// An error that concerns only one window, such as an overflow, is in that result's Err field, and
// does not stop the run.
func (p *Pipeline[E, K, R]) Results(ctx context.Context, in Input[E]) iter.Seq2[slicer.Result[K, R], error] {
	return func(yield func(slicer.Result[K, R], error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		wanted := true
		err := p.Run(ctx, in, func(r slicer.Result[K, R]) error {
			if wanted = yield(r, nil); !wanted {
				cancel()
			}
			return nil
		})
		if err != nil && wanted {
			yield(slicer.Result[K, R]{}, err)
		}
	}
}

// Start calls [Pipeline.Run] on a new goroutine, and sends the results to an unbuffered channel.
// Either read the channel until it is closed, or cancel ctx. Then call wait to get the run's error.
// A panic in the run is returned as an [ErrPanicked].
func (p *Pipeline[E, K, R]) Start(ctx context.Context, in Input[E]) (results <-chan slicer.Result[K, R], wait func() error) {
	out := make(chan slicer.Result[K, R])
	if in.open == nil {
		close(out)
		return out, func() error { return errNilArgument }
	}
	send := func(r slicer.Result[K, R]) error {
		select {
		case out <- r:
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	var running sync.WaitGroup
	var err error
	running.Go(func() {
		defer close(out)
		p.inner().Start(ctx, p.opener(ctx, in), send, func(ending error) { err = ending })
	})
	return out, func() error {
		running.Wait()
		return err
	}
}

// Stats returns the pipeline's counters, in O(1). During a run they are updated after each batch of
// input. If a run was stopped, they do not yet include events that it had read but not processed.
func (p *Pipeline[E, K, R]) Stats() slicer.Stats { return p.inner().Stats() }

// Taken returns the number of events that the pipeline has consumed, across all runs and restores.
// That is the offset at which to resume the input. It includes events that were dropped or
// rejected, as well as heartbeats, markers and the events of [WithLeave]. During a run it is
// updated after each batch.
func (p *Pipeline[E, K, R]) Taken() int64 { return p.inner().Taken() }

// Snapshot writes the pipeline's whole state to w. Call it between runs. To save a running
// pipeline, use [Service.Checkpoint].
//
// The state includes results that were not delivered, so their type must be plain data. Package
// snapshot defines that term, and the errors.
func (p *Pipeline[E, K, R]) Snapshot(w io.Writer) error {
	_, err := p.inner().Save(w, nil)
	return err
}

// Restore replaces the pipeline's state with a snapshot. Call it between runs. The snapshot must be
// from the same job, with the same number of shards. If the job has changed, use [Pipeline.Adopt].
func (p *Pipeline[E, K, R]) Restore(r io.Reader) error {
	return p.inner().Restore(codec.Layers{Reader: r})
}

// Adopt is [Pipeline.Restore] for a snapshot of a job whose watermark settings, lateness, number of
// shards or windows were different.
//
//   - The watermark does not move back, and expired windows stay expired.
//   - A definition that both jobs have keeps its windows, even if its position in Config.Windows
//     has changed.
//   - A new definition has not seen the earlier events, so it skips the windows that are already
//     open. Later events in those windows count as dropped or partly dropped. See
//     [Pipeline.CompleteFrom].
//   - Results that become due because of the change are emitted by the next run.
//
// These cannot change: the key type, the aggregate function, Final, EmptyWindows, Silent,
// ClosedRight, the later stages, the definition that a [Rollup] reads, and whether a job with a
// Rollup has any lateness. If one differs, the error wraps snapshot.ErrOtherJob and names it, and
// the state is unchanged.
func (p *Pipeline[E, K, R]) Adopt(r io.Reader) error { return p.inner().Adopt(codec.Layers{Reader: r}) }

// CompleteFrom returns, for each of Config.Windows, the time from which that definition has seen
// every event. Windows that start earlier are not emitted, since events are missing from them.
// The time is eventtime.MinTime unless the definition was added by [Pipeline.Adopt].
//
// With a watermark for each key, each key has its own such time, and CompleteFrom returns the
// latest.
func (p *Pipeline[E, K, R]) CompleteFrom() []eventtime.Time { return p.inner().CompleteFrom() }
