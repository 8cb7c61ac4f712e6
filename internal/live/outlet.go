package live

import (
	"context"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/flow/changelog"
	"github.com/tidemark/tidemark/slicer"
)

// mostUndelivered is how many results a stopping run buffers before it leaves the flow's remaining
// work unfinished. Most runs finish their last events with fewer.
const mostUndelivered = 1 << 16

// outlet delivers results to the caller. Once the run is stopping, it buffers them for the next run
// instead.
type outlet[K comparable, R any] struct {
	onAdvance func(eventtime.Time) error // may be nil
	ctx       context.Context
	reader    changelog.Sink[K, R]
	err       error // why the run ends

	// undelivered is that buffer. It includes the end of an advance only if onAdvance must be
	// called for it.
	undelivered changelog.Ready[K, R]
	unended     bool           // there have been results since onAdvance was last due
	announced   eventtime.Time // the watermark that onAdvance got then
}

// open starts a run, and first delivers what the previous run left in the buffer.
func (o *outlet[K, R]) open(ctx context.Context, emit func(slicer.Result[K, R]) error) {
	o.ctx, o.reader = ctx, o.sink(emit, o.onAdvance)
	if o.err = o.undelivered.Deliver(ctx, &changelog.Sink[K, R]{Result: emit, Ended: o.onAdvance}); o.err == nil {
		o.undelivered = changelog.Ready[K, R]{Windows: o.undelivered.Windows}
	}
}

// sink returns a sink that calls emit for each result, and announce after each advance that had
// results.
func (o *outlet[K, R]) sink(emit func(slicer.Result[K, R]) error, announce func(eventtime.Time) error) changelog.Sink[K, R] {
	if o.onAdvance == nil {
		return changelog.Sink[K, R]{Result: emit}
	}
	result := func(r slicer.Result[K, R]) error {
		o.unended = true
		return emit(r)
	}
	return changelog.Sink[K, R]{Result: result, Ended: func(w eventtime.Time) (err error) {
		if o.unended {
			if err = announce(w); err == nil {
				o.unended, o.announced = false, w
			}
		}
		return err
	}}
}

func (o *outlet[K, R]) closed() bool {
	if o.err == nil && o.ctx.Err() != nil {
		o.err = context.Cause(o.ctx)
	}
	return o.err != nil
}

func (o *outlet[K, R]) take(ready *changelog.Ready[K, R]) {
	if o.err == nil {
		o.err = ready.Deliver(o.ctx, &o.reader)
	}
	if o.err != nil {
		keeper := o.sink(
			func(r slicer.Result[K, R]) error { o.undelivered.Add(r); return nil },
			func(w eventtime.Time) error { o.undelivered.End(w); return nil })
		_ = ready.Deliver(context.Background(), &keeper) // which never fails
	}
}

// reached calls onAdvance after a batch that moved the watermark without results.
func (o *outlet[K, R]) reached(w eventtime.Time) {
	if w <= o.announced || o.unended {
		return
	}
	if o.announced = w; !o.closed() {
		o.err = o.onAdvance(w)
	}
	if o.err != nil {
		o.undelivered.End(w)
	}
}
