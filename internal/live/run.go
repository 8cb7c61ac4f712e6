package live

import (
	"context"
	"errors"
	"time"

	"github.com/benbjohnson/clock"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/slicer"
)

// Run feeds the pipeline from the reader that open returns, until that ends or
// fails, ctx ends, or emit fails.
func (p *Pipeline[E, K, R]) Run(ctx context.Context, open func() Reader[E], emit func(slicer.Result[K, R]) error) error {
	if !p.busy.CompareAndSwap(false, true) {
		return ErrRunning
	}
	defer p.busy.Store(false)
	if p.finished && len(p.outlet.undelivered) == 0 {
		return ErrFinished
	}
	if p.outlet.open(ctx, emit); p.finished || p.outlet.closed() {
		return p.outlet.err
	}

	if !p.started {
		p.started = true
		p.flow.RestartEarly()
	}
	p.flow.Resume()
	defer p.flow.Pause()
	p.flow.Start()
	defer p.flow.Stop()
	var ticks <-chan time.Time
	if period := p.flow.PollEvery(); period > 0 {
		ticker := newTicker(p.job.Clock, period)
		defer ticker.Stop()
		ticks = ticker.C
	}
	in := open()
	defer in.Close() // in case of a panic
	p.read(in, ticks)
	p.drain()
	if err := in.Err(); err != nil && !errors.Is(err, p.outlet.err) {
		return errors.Join(p.outlet.err, err)
	}
	return p.outlet.err
}

// PollEvery returns how often a run reads the clock, or 0 if it never does.
func (p *Pipeline[E, K, R]) PollEvery() time.Duration { return p.flow.PollEvery() }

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
		p.flow.Add(events)
		if ended && in.Err() != nil {
			break
		}
		// An input that ends because ctx did is cut short, not complete.
		if ended && !p.outlet.closed() {
			p.finished = true
			p.flow.Flush()
			p.dispatch()
			return
		}
		if ticks != nil {
			p.flow.Poll()
		}
		p.dispatch()
		if len(events) > 0 {
			continue
		}
		p.drain()
		if !p.outlet.closed() {
			in.Wait(p.outlet.ctx.Done(), ticks)
		}
	}
	p.flow.Add(in.Close())
	p.dispatch()
}

// dispatch ends a batch.
func (p *Pipeline[E, K, R]) dispatch() {
	p.flow.Dispatch()
	p.publish()
}

func (p *Pipeline[E, K, R]) drain() {
	p.flow.Drain()
	p.publish()
}
