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

// Test for these with errors.Is.
var (
	// ErrRunning means that the pipeline is busy with another run, or a snapshot.
	ErrRunning = live.ErrRunning
	// ErrFinished means that an earlier run read its input to the end, and
	// delivered all results.
	ErrFinished = live.ErrFinished
	// ErrStopped means that a [Service] takes no more events.
	ErrStopped = live.ErrStopped
	// ErrNoAnswer means that [Service.PushAndQuery] has pushed its event, so that to repeat the call would push it twice.
	ErrNoAnswer = live.ErrNoAnswer
	// ErrUnconfirmed means that a push to a durable service has ended before its events were known to be on the disk.
	// They count, unless the service dies before they are logged. See checkpoint.Serve.
	ErrUnconfirmed = live.ErrUnconfirmed
	// ErrPanicked means that a function of the caller's panicked in a run. The
	// error gives the value and the stack. Only Restore and Adopt work after that.
	ErrPanicked = live.ErrPanicked
)

var errNilArgument = fmt.Errorf("%w: the input or the function for results is nil", slicer.ErrConfig)

// Pipeline turns events of type E into results of type R, for each key K.
// Its methods may be called from any goroutine.
type Pipeline[E any, K comparable, R any] live.Pipeline[E, K, R]

func (p *Pipeline[E, K, R]) inner() *live.Pipeline[E, K, R] {
	return (*live.Pipeline[E, K, R])(p)
}

// New returns a pipeline that applies fn to the values of each key and window.
// The first three functions read an event. A bad setting is a [slicer.ErrConfig].
func New[E any, T Timestamp, K comparable, V, R any](
	timeOf func(E) T, keyOf func(E) K, valueOf func(E) V,
	fn aggregate.Function[V, R], cfg Config, options ...Option[E],
) (*Pipeline[E, K, R], error) {
	if timeOf == nil || keyOf == nil || valueOf == nil {
		return nil, fmt.Errorf("%w: the functions for time, key and value are all needed", slicer.ErrConfig)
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

// Run reads in, and calls emit with each result, on the caller's goroutine. A
// slow emit slows the reading. At the end of the input it emits all remaining
// windows, and returns nil. It leaves no goroutine behind.
//
// If ctx ends, or emit or the input fails, Run returns that cause, without closing
// any window early. Nothing is lost: the events that were read are in the
// pipeline's state, and so are the results that were not delivered, the failed one
// included. Another run goes on from there, as does one after [Pipeline.Restore].
// Its input must start after the first [Pipeline.Taken] events: a channel does
// that by itself, but an iterator that starts again would have them counted twice.
//
// A panic in any function of the job or the input comes out of Run, on whichever
// goroutine it happened. The pipeline then refuses work with [ErrPanicked].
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

// Results is [Pipeline.Run] as an iterator. An error comes last, with a zero
// result. Leaving the loop stops the run. What concerns one window alone, such
// as an overflow, is in that result's Err, and stops nothing.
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

// Start is [Pipeline.Run] on a new goroutine, with the results on an unbuffered
// channel. Either read that until it is closed, or end ctx. Then wait returns
// the run's error, which for a panic is an [ErrPanicked].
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

// Stats returns the counters, in O(1). During a run they are those after the last batch
// of input. An event that a stopped run has not come to is not counted yet.
func (p *Pipeline[E, K, R]) Stats() slicer.Stats { return p.inner().Stats() }

// Taken returns how many events the state holds, over all runs and restores, whatever
// became of them. Heartbeats, markers and leaves count too. So it is the position in the input
// from which to go on. During a run it is that after the last batch.
func (p *Pipeline[E, K, R]) Taken() int64 { return p.inner().Taken() }

// Snapshot writes the whole state, between runs. For one of a pipeline that goes
// on running, see [Service.Checkpoint]. See also package snapshot.
//
// Undelivered results are part of the state, so their type must be plain data,
// or have MarshalBinary and UnmarshalBinary.
func (p *Pipeline[E, K, R]) Snapshot(w io.Writer) error {
	_, err := p.inner().Save(w, nil)
	return err
}

// Restore replaces the state with that of a snapshot, between runs. The job
// must be the same, the number of shards included.
func (p *Pipeline[E, K, R]) Restore(r io.Reader) error {
	return p.inner().Restore(codec.Layers{Reader: r})
}

// Adopt is [Pipeline.Restore] from a job with another watermark, lateness, number of
// shards or set of windows. The watermark does not go back, and what has expired stays
// expired. A definition that both have keeps its windows, wherever it is in the list.
// A new one has not seen the earlier events, so it leaves out the windows that are open: see [Pipeline.CompleteFrom].
// Later events in those count as dropped or partly dropped. What the change makes due comes with the next run.
//
// The key type, the function, Final, EmptyWindows, Silent and ClosedRight cannot change. Nor can the
// later stages, the definition that a [Rollup] reads, or whether that has a lateness. The error is then
// a snapshot.ErrOtherJob that names the difference, and the state is as it was.
func (p *Pipeline[E, K, R]) Adopt(r io.Reader) error { return p.inner().Adopt(codec.Layers{Reader: r}) }

// CompleteFrom returns, for each of Config.Windows, the time from which it has had all
// events. No window that starts earlier is emitted. It is eventtime.MinTime unless
// the definition came with [Pipeline.Adopt]. With a watermark for each key, each key has its own such time, and this is the latest.
func (p *Pipeline[E, K, R]) CompleteFrom() []eventtime.Time { return p.inner().CompleteFrom() }
