package flow

import (
	"io"

	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/flow/backlog"
)

const frame = "stream"

// ownFrame is what the flow stores of itself.
type ownFrame[K comparable, V, R, T any] struct {
	runner   *backlog.Runner[K, V, R, T]
	rejected int64
	waiting  []backlog.Step[K, V, T] // for the single operator
}

func (o *ownFrame[K, V, R, T]) decodeV1(d *codec.Decoder) { o.rejected = d.Int() }

func (o *ownFrame[K, V, R, T]) decodeV2(d *codec.Decoder) {
	o.rejected, o.waiting = d.Int(), o.runner.DecodeSteps(d)
}

// ownRunner is the one whose steps are in the flow's own frame. Shards have theirs elsewhere.
func (f *Flow[K, V, R, T]) ownRunner() *backlog.Runner[K, V, R, T] {
	if f.single == nil {
		return new(backlog.Runner[K, V, R, T])
	}
	return &f.single.Runner
}

// CanSave reports whether Save could store the work that is left.
func (f *Flow[K, V, R, T]) CanSave() bool {
	return !f.Behind() || backlog.Storable[V, T](f.cfg.Missed != nil)
}

// Save writes the flow's own frame, and then the trackers, the guards and the
// operator or the shards. No offer may wait, and shards must be drained or stopped.
func (f *Flow[K, V, R, T]) Save(w io.Writer, layer codec.Layer) error {
	err := codec.Write(w, frame, 2, func(e *codec.Encoder) {
		e.Int(f.rejected)
		f.ownRunner().EncodeSteps(e)
	})
	if err != nil {
		return err
	}
	if err := f.gates.save(w); err != nil {
		return err
	}
	return f.target.Save(w, layer)
}

// Load reads what Save wrote. If that leaves the flow Behind, Start must come next.
// After an error nothing has changed, unless there are shards: then the flow is of no use.
func (f *Flow[K, V, R, T]) Load(from codec.Layers) error {
	own := ownFrame[K, V, R, T]{runner: f.ownRunner()}
	if err := codec.Read(from, frame, own.decodeV1, own.decodeV2); err != nil {
		return err
	}
	gates, err := f.newGates()
	if err != nil {
		return err
	}
	err = gates.load(from, func(_ Side, g *gate[Event[K, V, T]]) error {
		if err := g.Restore(from); err != nil {
			return err
		}
		return g.guard.Restore(from)
	})
	if err != nil {
		return err
	}
	uncounted, err := f.loadTarget(from)
	if err != nil {
		return err
	}
	own.runner.Waiting = own.waiting
	f.rejected, f.gates, f.valid = own.rejected+uncounted, gates, f.drivers[0].Valid()
	return nil
}

// loadTarget returns the number of rejected events that no operator has counted.
func (f *Flow[K, V, R, T]) loadTarget(from codec.Layers) (rejected int64, err error) {
	if f.shards != nil {
		return f.shards.Load(from, f.cfg.Operator.Windows)
	}
	return 0, f.single.Driver.Load(from)
}
