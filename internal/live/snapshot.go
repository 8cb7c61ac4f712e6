package live

import (
	"errors"
	"fmt"
	"io"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/snapshot"
)

func (p *Pipeline[E, K, R]) subject() string {
	return fmt.Sprintf("pipeline, shards: %d", p.job.Shards)
}

// Snapshot writes a frame with the undelivered results, and then the flow.
func (p *Pipeline[E, K, R]) Snapshot(w io.Writer) error {
	if !p.busy.CompareAndSwap(false, true) {
		return ErrRunning
	}
	defer p.busy.Store(false)
	err := codec.Write(w, p.subject(), 1, func(e *codec.Encoder) {
		e.Bool(p.finished)
		encodeResults(e, p.outlet.undelivered)
	})
	if err != nil {
		return err
	}
	return p.flow.Snapshot(w)
}

// Restore reads what Snapshot wrote. After an error nothing has changed.
func (p *Pipeline[E, K, R]) Restore(r io.Reader) error {
	if !p.busy.CompareAndSwap(false, true) {
		return ErrRunning
	}
	defer p.busy.Store(false)
	var saved ending[K, R]
	err := codec.Read(r, p.subject(), saved.decodeV1)
	if err != nil {
		return err
	}
	f, err := p.newFlow(p.job, p.outlet.deliver)
	if err != nil {
		return err
	}
	if err := f.Restore(r); err != nil {
		return err
	}
	windows, undelivered := p.job.Operator.Windows, saved.undelivered
	for i := range undelivered {
		index := undelivered[i].Index
		if index < 0 || index >= len(windows) {
			return fmt.Errorf("%w: a result is of window %d", snapshot.ErrCorrupt, index)
		}
		undelivered[i].Window = windows[index]
	}
	p.finished, p.outlet.undelivered = saved.finished, undelivered
	p.install(f)
	return nil
}

// ending is the pipeline's own frame: how the last run ended.
type ending[K comparable, R any] struct {
	finished    bool
	undelivered []slicer.Result[K, R]
}

func (e *ending[K, R]) decodeV1(d *codec.Decoder) {
	e.finished, e.undelivered = d.Bool(), decodeResults[K, R](d)
}

func encodeResults[K comparable, R any](e *codec.Encoder, results []slicer.Result[K, R]) {
	if e.Len(len(results)); len(results) == 0 {
		return
	}
	keys, values := codec.For[K](), codec.For[R]()
	e.String(keys.Layout + " " + values.Layout)
	for _, r := range results {
		keys.Encode(e, &r.Key)
		e.Int(int64(r.Index))
		e.Time(r.Start)
		e.Time(r.End)
		e.Int(r.Seq)
		e.Uint(uint64(r.Kind))
		e.Bool(r.Empty)
		values.Encode(e, &r.Value)
		if e.Bool(r.Err != nil); r.Err != nil {
			e.String(r.Err.Error())
			e.Bool(errors.Is(r.Err, aggregate.ErrOverflow))
		}
	}
}

func decodeResults[K comparable, R any](d *codec.Decoder) (results []slicer.Result[K, R]) {
	n := d.Len()
	if n == 0 {
		return nil
	}
	keys, values := codec.For[K](), codec.For[R]()
	if theirs, ours := d.String(), keys.Layout+" "+values.Layout; theirs != ours {
		d.Fail(fmt.Errorf("%w: its keys and results are %q, and these are %q", snapshot.ErrOtherJob, theirs, ours))
	}
	for ; n > 0 && d.OK(); n-- {
		var r slicer.Result[K, R]
		keys.Decode(d, &r.Key)
		r.Index, r.Start, r.End, r.Seq, r.Kind, r.Empty = int(d.Int()), d.Time(), d.Time(), d.Int(), slicer.Kind(d.Uint()), d.Bool()
		values.Decode(d, &r.Value)
		if d.Bool() {
			r.Err = savedError{text: d.String(), overflow: d.Bool()}
		}
		results = append(results, r)
	}
	return results
}

// savedError is a result's error after a snapshot.
type savedError struct {
	text     string
	overflow bool
}

func (e savedError) Error() string        { return e.text }
func (e savedError) Is(target error) bool { return e.overflow && target == aggregate.ErrOverflow }
