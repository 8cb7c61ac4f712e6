package tidemark

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"iter"
	"slices"
	"sync"

	"github.com/tidemark/tidemark/aggstore/aggregate"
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
)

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
	switch {
	case timeOf == nil || keyOf == nil || valueOf == nil:
		return nil, fmt.Errorf("%w: the functions for time, key and value are all needed", slicer.ErrConfig)
	case cfg.Final && cfg.Early > 0:
		return nil, fmt.Errorf("%w: Final emits each window once, so it cannot go with Early", slicer.ErrConfig)
	}
	job := live.Job[E]{
		Operator: slicer.Config{
			Windows: slices.Clone(cfg.Windows), Lateness: cfg.Lateness, Final: cfg.Final,
			EmptyWindows: cfg.EmptyWindows, EvictAfter: cfg.EvictAfter, Limits: cfg.Limits,
		},
		Watermark: cfg.Watermark, Early: cfg.Early, Shards: cmp.Or(cfg.Shards, 1), Clock: cfg.Clock,
		Time: asEventTime(timeOf),
	}
	for _, option := range options {
		if option.apply != nil {
			option.apply(&job)
		}
	}
	p, err := live.New(job, keyOf, valueOf, fn)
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
func (p *Pipeline[E, K, R]) Run(ctx context.Context, in Input[E], emit func(slicer.Result[K, R]) error) error {
	if in.open == nil || emit == nil {
		return fmt.Errorf("%w: the input or the function for results is nil", slicer.ErrConfig)
	}
	return p.inner().Run(ctx, in.open, emit)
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
// the run's error.
func (p *Pipeline[E, K, R]) Start(ctx context.Context, in Input[E]) (results <-chan slicer.Result[K, R], wait func() error) {
	out := make(chan slicer.Result[K, R])
	var running sync.WaitGroup
	var err error
	running.Go(func() {
		defer close(out)
		err = p.Run(ctx, in, func(r slicer.Result[K, R]) error {
			select {
			case out <- r:
				return nil
			case <-ctx.Done():
				return context.Cause(ctx)
			}
		})
	})
	return out, func() error {
		running.Wait()
		return err
	}
}

// Stats returns the counters, in O(1). During a run they are those after the
// last batch of input. An event that the guard holds back is not counted yet.
func (p *Pipeline[E, K, R]) Stats() slicer.Stats { return p.inner().Stats() }

// Snapshot writes the whole state, between runs. To take one of a live
// pipeline, end the run's context, call Snapshot, and run again on the same
// input. See package snapshot.
//
// Undelivered results are part of the state, and so are events held back under
// watermark.Config.MaxAhead. Those types must be plain data, or have
// MarshalBinary and UnmarshalBinary.
func (p *Pipeline[E, K, R]) Snapshot(w io.Writer) error { return p.inner().Snapshot(w) }

// Restore replaces the state with that of a snapshot, between runs. The job
// must be the same, the number of shards included.
func (p *Pipeline[E, K, R]) Restore(r io.Reader) error { return p.inner().Restore(r) }
