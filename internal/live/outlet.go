package live

import (
	"context"

	"github.com/tidemark/tidemark/slicer"
)

// outlet hands results to the reader. An operator cannot stop in the middle of
// an advance, so once the run is to end, the rest is kept for the next run.
type outlet[K comparable, R any] struct {
	ctx         context.Context
	emit        func(slicer.Result[K, R]) error
	err         error // why the run ends
	undelivered []slicer.Result[K, R]
}

// open starts a run, with the results that the last one could not deliver.
func (o *outlet[K, R]) open(ctx context.Context, emit func(slicer.Result[K, R]) error) {
	undelivered := o.undelivered
	*o = outlet[K, R]{ctx: ctx, emit: emit}
	for _, r := range undelivered {
		o.deliver(r)
	}
}

func (o *outlet[K, R]) closed() bool {
	if o.err == nil && o.ctx.Err() != nil {
		o.err = context.Cause(o.ctx)
	}
	return o.err != nil
}

func (o *outlet[K, R]) deliver(r slicer.Result[K, R]) {
	if !o.closed() {
		if o.err = o.emit(r); o.err == nil {
			return
		}
	}
	o.undelivered = append(o.undelivered, r)
}
