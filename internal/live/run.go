package live

import (
	"context"
	"errors"
	"time"

	"github.com/benbjohnson/clock"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/shard"
	"github.com/tidemark/tidemark/slicer"
)

// Run feeds the pipeline from the reader that open returns, until that ends or
// fails, ctx ends, or emit fails.
func (p *Pipeline[E, K, R]) Run(ctx context.Context, open func() Reader[E], emit func(slicer.Result[K, R]) error) error {
	if !p.busy.CompareAndSwap(false, true) {
		return ErrRunning
	}
	defer p.busy.Store(false)
	if p.finished && len(p.outlet.backlog) == 0 {
		return ErrFinished
	}
	if p.outlet.open(ctx, emit); p.finished || p.outlet.closed() {
		return p.outlet.err
	}

	if !p.started {
		p.started = true
		p.engine.RestartEarly()
	}
	p.engine.Resume()
	defer p.engine.Pause()
	if p.engine.shards != nil {
		p.engine.shards.Start()
		defer p.engine.shards.Stop()
	}
	var ticks <-chan time.Time
	if period := p.engine.PollEvery(); period > 0 {
		ticker := newTicker(p.job.Clock, period)
		defer ticker.Stop()
		ticks = ticker.C
	}
	in := open()
	defer in.Close() // in case of a panic
	p.read(in, ticks)
	for p.pending() > 0 {
		p.collect()
	}
	if err := in.Err(); err != nil && !errors.Is(err, p.outlet.err) {
		return errors.Join(p.outlet.err, err)
	}
	return p.outlet.err
}

// PollEvery returns how often a run reads the clock, or 0 if it never does.
func (p *Pipeline[E, K, R]) PollEvery() time.Duration { return p.engine.PollEvery() }

// newTicker ticks by c if that can. A tick only says when to read the clock,
// so it does no harm if some are dropped.
func newTicker(c eventtime.Clock, period time.Duration) *clock.Ticker {
	if ticking, ok := c.(interface {
		Ticker(time.Duration) *clock.Ticker
	}); ok {
		return ticking.Ticker(period)
	}
	return clock.New().Ticker(period)
}

// read takes whatever input is ready, and never waits for more while it owes a
// result. So batches grow with the load, and delay nothing on a slow input.
func (p *Pipeline[E, K, R]) read(in Reader[E], ticks <-chan time.Time) {
	for !p.outlet.closed() {
		events, ended := in.Take()
		p.engine.add(events)
		if ended && in.Err() != nil {
			break
		}
		// An input that ends because ctx did is cut short, not complete.
		if ended && !p.outlet.closed() {
			p.finished = true
			p.engine.Flush()
			p.dispatch()
			return
		}
		if ticks != nil {
			p.engine.Poll()
		}
		p.dispatch()
		if len(events) > 0 {
			continue
		}
		for p.pending() > 0 {
			p.collect()
		}
		if !p.outlet.closed() {
			in.Wait(p.outlet.ctx.Done(), ticks)
		}
	}
	p.engine.add(in.Close())
	p.dispatch()
}

func (p *Pipeline[E, K, R]) pending() int {
	if p.engine.shards == nil {
		return 0
	}
	return p.engine.shards.Pending()
}

// dispatch ends a batch.
func (p *Pipeline[E, K, R]) dispatch() {
	if p.engine.shards == nil {
		p.publish()
		return
	}
	if p.engine.shards.Dispatch(); p.pending() == shard.Depth {
		p.collect()
	}
}

func (p *Pipeline[E, K, R]) collect() {
	p.engine.Pause()
	p.engine.shards.Collect(p.outlet.deliver, p.job.Dropped)
	p.engine.Resume()
	p.publish()
}
