package partition

import (
	"fmt"

	"github.com/tidemark/tidemark/internal/flow"
	"github.com/tidemark/tidemark/watermark"
)

// batchEvents is the most events that go to the flow in one step. It also bounds the unprocessed events that a
// checkpoint can hold.
const batchEvents = 1024

// windower is what the two engines that have windows share. T is the tag of their events.
type windower[K comparable, V, R, T any] struct {
	*flow.Flow[K, V, R, T]
	p *Processor
	// locate returns an event's partition of the input, and its message.
	locate func(T) (int, origin)
	latest T
}

func (w *windower[K, V, R, T]) start(p *Processor, spec Spec[K, V, R], marks watermark.Config) (err error) {
	w.p = p
	w.Flow, err = flow.New(flow.Config[K, V, R, T]{
		Function: spec.Function, Operator: spec.Operator, Pacing: spec.Pacing, Zoned: spec.Zoned, Missed: w.miss, KeepsTags: true,
		Timing: flow.Timing[K, T]{Streams: []flow.Stream[T]{{Config: marks}}, CloneKey: spec.CloneKey, SameSources: true},
	})
	return err
}

func (w *windower[K, V, R, T]) miss(r flow.Report[T]) {
	name := r.Outcome.String()
	if r.Outcome == flow.NoEvent {
		name = unreadable
	} else if r.Err == nil {
		// The outcome is the same in both cases, so the reason names both.
		r.Err = fmt.Errorf("the event at %v missed a window that had expired by the watermark %v, or that was skipped because it was already open when its definition was added", r.Time, r.Watermark)
	}
	partition, m := w.locate(r.Tag)
	w.p.out.addDead(partition, m, name, r.Err)
}

func (w *windower[K, V, R, T]) cause() (int, int64) {
	tag, ok := w.Cause()
	if !ok {
		tag = w.latest
	}
	partition, m := w.locate(tag)
	return partition, m.position
}

func (w *windower[K, V, R, T]) tick(t flow.Tick) { w.Tick(t) }
