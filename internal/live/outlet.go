package live

import (
	"context"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/flow/stage"
	"github.com/tidemark/tidemark/slicer"
)

// mostUndelivered is how many results are kept once a run is to end, before the flow is halted.
// The usual run gets through its last events with fewer, and leaves no unfinished work.
const mostUndelivered = 1 << 16

// outlet hands results to the reader. Once the run is to end, it keeps them for the next.
type outlet[K comparable, R any] struct {
	onAdvance func(eventtime.Time) error // may be nil
	halt      func()                     // likewise

	ctx  context.Context
	emit func(slicer.Result[K, R]) error
	err  error // why the run ends

	undelivered[K, R]
	announced eventtime.Time // the watermark of the last advance that has ended
}

// undelivered is what the reader has yet to get.
type undelivered[K comparable, R any] struct {
	results []slicer.Result[K, R]
	ends    []advanceEnd
	// unended counts the results since the last of the ends. Without any, those that were delivered count too.
	unended int
}

// advanceEnd is a call of onAdvance, after so many more results.
type advanceEnd struct {
	after     int
	watermark eventtime.Time
}

func (u *undelivered[K, R]) empty() bool { return len(u.results) == 0 && len(u.ends) == 0 }

func (o *outlet[K, R]) sink() stage.Sink[K, R] {
	s := stage.Sink[K, R]{Emit: o.deliver, Halt: o.haltFlow}
	if o.onAdvance != nil {
		s.Advanced = o.advanced
	}
	return s
}

func (o *outlet[K, R]) haltFlow() {
	if o.halt != nil {
		o.halt()
	}
}

// open starts a run, with what the last one could not deliver.
func (o *outlet[K, R]) open(ctx context.Context, emit func(slicer.Result[K, R]) error) {
	o.ctx, o.emit, o.err = ctx, emit, nil
	for !o.empty() && !o.closed() {
		if len(o.ends) > 0 && o.ends[0].after == 0 {
			if o.err = o.onAdvance(o.ends[0].watermark); o.err == nil {
				o.ends = o.ends[1:]
			}
		} else if o.err = emit(o.results[0]); o.err == nil {
			if o.results = o.results[1:]; len(o.ends) > 0 {
				o.ends[0].after--
			}
		}
	}
	if o.empty() {
		o.results, o.ends = nil, nil
	}
}

func (o *outlet[K, R]) closed() bool {
	if o.err == nil && o.ctx.Err() != nil {
		o.err = context.Cause(o.ctx)
	}
	return o.err != nil
}

func (o *outlet[K, R]) deliver(r slicer.Result[K, R]) {
	if o.unended++; !o.closed() {
		if o.err = o.emit(r); o.err == nil {
			return
		}
	}
	if o.results = append(o.results, r); len(o.results) >= mostUndelivered {
		o.haltFlow()
	}
}

// advanced follows an advance, which is announced if it had results.
func (o *outlet[K, R]) advanced(w eventtime.Time) {
	if o.unended > 0 {
		o.announce(w)
	}
}

// reached follows a batch, whose watermark is announced if it is new.
func (o *outlet[K, R]) reached(w eventtime.Time) {
	if o.onAdvance != nil && w > o.announced {
		o.announce(w)
	}
}

func (o *outlet[K, R]) announce(w eventtime.Time) {
	waiting := min(o.unended, len(o.results))
	if o.unended, o.announced = 0, w; !o.closed() {
		if o.err = o.onAdvance(w); o.err == nil {
			return
		}
	}
	o.ends = append(o.ends, advanceEnd{waiting, w})
}
