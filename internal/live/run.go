package live

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/benbjohnson/clock"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/relay"
	"github.com/tidemark/tidemark/internal/base/simd"
	"github.com/tidemark/tidemark/internal/flow"
	"github.com/tidemark/tidemark/slicer"
)

// Run feeds the pipeline from the reader that open returns, until that ends or
// fails, ctx ends, or emit fails.
func (p *Pipeline[E, K, R]) Run(ctx context.Context, open func() Reader[E], emit func(slicer.Result[K, R]) error) error {
	if err := p.acquire(); err != nil {
		return err
	}
	defer p.busy.Store(false)
	return p.run(ctx, open, emit)
}

// Start is Run for a new goroutine, where a panic would crash the program. It passes the run's
// error to done, and converts a panic to an ErrPanicked.
func (p *Pipeline[E, K, R]) Start(ctx context.Context, open func() Reader[E], emit func(slicer.Result[K, R]) error, done func(error)) {
	if err := p.acquire(); err != nil {
		done(err)
		return
	}
	p.runAcquired(ctx, open, emit, done)
}

func (p *Pipeline[E, K, R]) acquire() error {
	if !p.busy.CompareAndSwap(false, true) {
		return ErrRunning
	}
	err := p.runnable()
	p.busy.Store(err == nil)
	return err
}

func (p *Pipeline[E, K, R]) runAcquired(ctx context.Context, open func() Reader[E], emit func(slicer.Result[K, R]) error, done func(error)) {
	var err error
	defer func() {
		err = p.closeJournal(err)
		p.busy.Store(false)
		done(err)
	}()
	relay.Catch(func() { err = p.run(ctx, open, emit) }, func(*relay.Panic) { err = p.broken })
}

func (p *Pipeline[E, K, R]) runnable() error {
	if p.broken == nil && p.Spent() {
		return ErrFinished
	}
	return p.broken
}

// Spent reports whether the input has ended and every result has been delivered. Only the
// pipeline's goroutine may call it.
func (p *Pipeline[E, K, R]) Spent() bool {
	return p.finished && p.outlet.undelivered.Spent() && !p.output.Pending()
}

func (p *Pipeline[E, K, R]) run(ctx context.Context, open func() Reader[E], emit func(slicer.Result[K, R]) error) error {
	var inputErr error
	p.watch(func() {
		if p.outlet.open(ctx, emit); p.Spent() || p.outlet.closed() {
			return
		}
		defer p.stopwatch.Pause() // the time between runs does not count as idleness
		defer p.input.Rest()
		if p.deliver(true); !p.finished && !p.outlet.closed() {
			inputErr = p.listen(open)
			p.checkpointAtEnd()
		}
	})
	if p.Spent() { // even if ctx has ended since the last result
		return nil
	}
	if inputErr != nil && !errors.Is(inputErr, p.outlet.err) {
		return errors.Join(p.outlet.err, inputErr)
	}
	return p.outlet.err
}

// listen runs the read loop with a ticker, and returns the input's error.
func (p *Pipeline[E, K, R]) listen(open func() Reader[E]) error {
	var ticks <-chan time.Time
	if period := p.input.PollEvery(); period > 0 {
		ticker := newTicker(p.job.Clock, period)
		defer ticker.Stop()
		ticks = ticker.C
		p.input.Tick(p.stopwatch.Tick()) // so that a watermark that follows the clock applies to the first batch too
		p.deliver(false)
	}
	in := open()
	defer in.Close(nil) // in case of a panic
	p.read(in, ticks)
	p.deliver(true)
	return in.Err()
}

// PollEvery returns how often a run reads the clock, or 0 if it never does.
func (p *Pipeline[E, K, R]) PollEvery() time.Duration { return p.input.PollEvery() }

// newTicker returns a ticker of c, or of the system clock if c has none. A tick only prompts a
// reading of the clock, so dropped ticks do no harm.
func newTicker(c eventtime.Clock, period time.Duration) *clock.Ticker {
	if ticking, ok := c.(interface {
		Ticker(time.Duration) *clock.Ticker
	}); ok {
		return ticking.Ticker(period)
	}
	return clock.New().Ticker(period)
}

// read is the main loop. It takes whatever input is available, and delivers all results before it
// waits for more. So batches grow under load, and add no latency on a slow input.
func (p *Pipeline[E, K, R]) read(in Reader[E], ticks <-chan time.Time) {
	add := p.add
	for !p.outlet.closed() {
		n, ended := in.Take(add)
		p.taken += int64(n)
		if ended && in.Err() != nil {
			break
		}
		// An input that ended because ctx did is incomplete, so its windows are not flushed.
		if ended && !p.outlet.closed() {
			p.finished = true
			p.input.Do(flow.Advance, eventtime.MaxTime)
			return
		}
		if ticks != nil {
			p.input.Tick(p.stopwatch.Tick())
		}
		p.deliver(n == 0)
		if p.checkpointIfDue(); n == 0 && !p.outlet.closed() {
			in.Wait(p.outlet.ctx.Done(), ticks)
		}
	}
	p.taken += int64(in.Close(add))
}

// add gives events to the flow, in batches small enough for the L1 cache. Shards need larger
// batches to pay off.
func (p *Pipeline[E, K, R]) add(events []E) {
	size := 512
	if p.job.Shards > 1 {
		size = batchSize
	}
	for batch := range slices.Chunk(events, size) {
		events = events[len(batch):]
		p.input.Add(batch)
		simd.Claim(events[:min(size, len(events))])
		p.pull(false, mostUndelivered)
	}
}

// pull delivers the flow's output until there is none, or until the outlet has buffered most
// results.
func (p *Pipeline[E, K, R]) pull(wait bool, most int) {
	for p.outlet.undelivered.Left() < most {
		if wait || p.job.Shards > 1 {
			p.stopwatch.Pause() // waiting for shards does not count as idleness
		}
		ready := p.output.Next(wait)
		if ready == nil {
			break
		}
		p.stopwatch.Pause() // nor does waiting for a slow emit
		if len(ready.Keys) > 0 {
			p.secure()
		}
		p.outlet.take(ready)
	}
	p.stopwatch.Resume()
}

// deliver finishes a batch of input: it acknowledges pushes, emits results, publishes the counters
// and calls OnAdvance.
func (p *Pipeline[E, K, R]) deliver(wait bool) {
	p.acknowledge()
	p.pull(wait, mostUndelivered)
	if stats := p.publish(); p.job.OnAdvance != nil && p.outlet.undelivered.Left() < mostUndelivered {
		if p.stopwatch.Pause(); stats.Watermark > p.outlet.announced {
			p.secure()
		}
		p.outlet.reached(stats.Watermark)
		p.stopwatch.Resume()
	}
	p.drops.flush(p.job.clock())
}
