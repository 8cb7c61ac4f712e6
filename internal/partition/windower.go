package partition

import (
	"bytes"
	"fmt"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/flow"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/snapshot"
)

// Processor is the state of one partition.
type Processor interface {
	// Process takes the next messages, or the news that none came during the last quiet.
	Process(messages []Message, now time.Time, quiet time.Duration)
	Outbox() *Outbox
	// Position is that of the next message.
	Position() int64
	Stats() slicer.Stats
	Checkpoint() ([]byte, error)
	Restore(checkpoint []byte) error
}

// windower is a Processor.
type windower[K comparable, V, R any] struct {
	source string
	next   int64
	format Format[K, V, R]
	flow   *flow.Flow[K, V, R, Message]
	clock  setClock
	out    Outbox
}

// setClock stands still between calls, so that only a silence that the broker
// has confirmed counts as idleness.
type setClock struct{ now time.Time }

func (c *setClock) Now() time.Time { return c.now }

func newWindower[K comparable, V, R any](spec Spec[K, V, R], source string, now time.Time) (Processor, error) {
	w := &windower[K, V, R]{source: source, clock: setClock{now}}
	var err error
	if w.format, err = spec.NewFormat(); err != nil {
		return nil, err
	}
	w.flow, err = flow.New(flow.Config[K, V, R, Message]{
		Function: spec.Function, Operator: spec.Operator, CloneKey: spec.CloneKey,
		Watermark: spec.Watermark, Pacing: spec.Pacing, Clock: &w.clock, Emit: w.emit, Missed: w.miss,
	})
	if err != nil {
		return nil, err
	}
	w.flow.Pause()
	return w, nil
}

func (w *windower[K, V, R]) Process(messages []Message, now time.Time, quiet time.Duration) {
	w.clock.now = now.Add(-quiet)
	w.flow.Resume()
	w.clock.now = now
	for _, m := range messages {
		w.next = m.Position + 1
		event, err := w.format.Decode(m)
		if err != nil {
			w.flow.Play() // its dead letter comes after the output of the earlier ones
			w.out.addDead(m, unreadable, err)
			continue
		}
		if event.Tag = m; event.Role == flow.Heartbeat {
			w.out.filtered++
		}
		if event.Role == flow.Heartbeat && event.Time == eventtime.MinTime {
			continue
		}
		w.flow.Offer(&event)
	}
	w.flow.Poll()
	w.flow.Pause()
}

func (w *windower[K, V, R]) emit(r slicer.Result[K, R]) {
	key, value, err := w.format.Encode(r)
	if err == nil {
		err = w.out.addResult(key, value)
	}
	if err != nil {
		position := w.next - 1
		if cause, ok := w.flow.Cause(); ok {
			position = cause.Position
		}
		what := fmt.Appendf(nil, "%s result of key %v in window %s from %v to %v: %v", r.Kind, r.Key, r.Window, r.Start, r.End, r.Value)
		w.out.addDead(Message{Key: key, Value: what, Position: position}, unpublishable, err)
	}
}

func (w *windower[K, V, R]) miss(m Message, t eventtime.Time, outcome slicer.Outcome, err error) {
	if err == nil {
		err = fmt.Errorf("the event at %v missed a window that had expired by the watermark %v", t, w.flow.Watermark())
	}
	w.out.addDead(m, outcome.String(), err)
}

func (w *windower[K, V, R]) Outbox() *Outbox     { return &w.out }
func (w *windower[K, V, R]) Position() int64     { return w.next }
func (w *windower[K, V, R]) Stats() slicer.Stats { return w.flow.Stats() }

// Checkpoint has the layout given in docs/scaling.md.
func (w *windower[K, V, R]) Checkpoint() ([]byte, error) {
	var data bytes.Buffer
	err := codec.Write(&data, w.source, 1, func(e *codec.Encoder) {
		e.Int(w.next)
		e.Bytes(w.format.State())
	})
	if err == nil {
		err = w.flow.Save(&data, codec.Alone)
	}
	return data.Bytes(), err
}

func (w *windower[K, V, R]) Restore(checkpoint []byte) error {
	data := bytes.NewReader(checkpoint)
	var saved progress
	err := codec.Read(data, w.source, saved.decodeV1)
	if err != nil {
		return err
	}
	w.next = saved.next
	if err := w.format.Restore(saved.learned); err != nil {
		return err
	}
	if err := w.flow.Load(codec.Layers{Reader: data}); err != nil {
		return err
	}
	if data.Len() > 0 {
		return fmt.Errorf("%w: bytes are left over", snapshot.ErrCorrupt)
	}
	return nil
}

// progress is how far a partition has read, and what its format has learned.
type progress struct {
	next    int64
	learned []byte
}

func (p *progress) decodeV1(d *codec.Decoder) {
	p.next, p.learned = d.Int(), d.Bytes()
	d.Check(p.next >= 0, "the position is negative")
}
