package runner

import (
	"bytes"
	"fmt"
	"time"

	"github.com/tidemark/tidemark/internal/codec"
	"github.com/tidemark/tidemark/internal/stream"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/snapshot"
)

// processor is a [windower] without its types.
type processor interface {
	process(messages []Message, now time.Time, quiet time.Duration)
	outbox() *outbox
	position() int64
	stats() slicer.Stats
	checkpoint() ([]byte, error)
	restore(checkpoint []byte) error
}

// windower turns a partition's messages into outputs. It does no I/O.
type windower[K comparable, V, R any] struct {
	source string
	next   int64
	format Format[K, V, R]
	stream *stream.Stream[K, V, R, Message]
	clock  setClock
	out    outbox
}

// setClock stands still between calls, so that only a silence that the broker
// has confirmed counts as idleness.
type setClock struct{ now time.Time }

func (c *setClock) Now() time.Time { return c.now }

func newWindower[K comparable, V, R any](spec Spec[K, V, R], source string, now time.Time) (processor, error) {
	op, err := slicer.New[K](spec.Function, spec.Operator)
	if err != nil {
		return nil, err
	}
	w := &windower[K, V, R]{source: source, clock: setClock{now}}
	if w.format, err = spec.NewFormat(); err != nil {
		return nil, err
	}
	w.stream, err = stream.New(op, stream.Config[K, V, R, Message]{
		Watermark: spec.Watermark, Early: spec.Early, Clock: &w.clock, Emit: w.emit, Missed: w.miss,
	})
	if err != nil {
		return nil, err
	}
	w.stream.Pause()
	return w, nil
}

// process takes the next messages, or the news that none came during the last quiet.
func (w *windower[K, V, R]) process(messages []Message, now time.Time, quiet time.Duration) {
	w.clock.now = now.Add(-quiet)
	w.stream.Resume()
	w.clock.now = now
	for _, m := range messages {
		w.next = m.Position + 1
		event, err := w.format.Decode(m)
		if err != nil {
			w.out.addDead(m, unreadable, err)
			continue
		}
		event.Tag = m
		w.stream.Add(&event)
	}
	w.stream.Poll()
	w.stream.Pause()
}

func (w *windower[K, V, R]) emit(r slicer.Result[K, R]) {
	key, value, err := w.format.Encode(r)
	if err == nil {
		err = w.out.addResult(key, value)
	}
	if err != nil {
		what := fmt.Appendf(nil, "%s result of key %v in window %s from %v to %v: %v", r.Kind, r.Key, r.Window, r.Start, r.End, r.Value)
		w.out.addDead(Message{Key: key, Value: what, Position: w.next - 1}, unpublishable, err)
	}
}

func (w *windower[K, V, R]) miss(e stream.Event[K, V, Message], outcome slicer.Outcome, err error) {
	if err == nil {
		err = fmt.Errorf("the event at %v missed a window that had expired by the watermark %v", e.Time, w.stream.Watermark())
	}
	w.out.addDead(e.Tag, outcome.String(), err)
}

func (w *windower[K, V, R]) outbox() *outbox     { return &w.out }
func (w *windower[K, V, R]) position() int64     { return w.next }
func (w *windower[K, V, R]) stats() slicer.Stats { return w.stream.Stats() }

// checkpoint has the layout given in docs/scaling.md.
func (w *windower[K, V, R]) checkpoint() ([]byte, error) {
	var data bytes.Buffer
	err := codec.Write(&data, w.source, func(e *codec.Encoder) {
		e.Int(w.next)
		e.Bytes(w.format.State())
	})
	if err == nil {
		err = w.stream.Snapshot(&data)
	}
	return data.Bytes(), err
}

func (w *windower[K, V, R]) restore(checkpoint []byte) error {
	data := bytes.NewReader(checkpoint)
	var learned []byte
	err := codec.Read(data, w.source, func(d *codec.Decoder) {
		w.next, learned = d.Int(), d.Bytes()
		d.Check(w.next >= 0, "the position is negative")
	})
	if err != nil {
		return err
	}
	if err := w.format.Restore(learned); err != nil {
		return err
	}
	if err := w.stream.Restore(data); err != nil {
		return err
	}
	if data.Len() > 0 {
		return fmt.Errorf("%w: bytes are left over", snapshot.ErrCorrupt)
	}
	return nil
}
