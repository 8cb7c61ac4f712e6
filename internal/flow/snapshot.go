package flow

import (
	"io"

	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/watermark"
)

const frame = "stream"

// rejections is the flow's own frame.
type rejections int64

func (r *rejections) decodeV1(d *codec.Decoder) { *r = rejections(d.Int()) }

// Snapshot writes the flow's own counter, and then the tracker, the guard and
// the operator or the shards. No offer may wait, and shards must be drained.
func (f *Flow[K, V, R, T]) Snapshot(w io.Writer) error {
	if err := codec.Write(w, frame, 1, func(e *codec.Encoder) { e.Int(f.rejected) }); err != nil {
		return err
	}
	if err := f.tracker.Snapshot(w); err != nil {
		return err
	}
	if err := f.guard.Snapshot(w); err != nil {
		return err
	}
	return f.target.Snapshot(w)
}

// Restore reads what Snapshot wrote. After an error nothing has changed, unless
// there are shards: then the flow is of no use.
func (f *Flow[K, V, R, T]) Restore(r io.Reader) error {
	var byGuard rejections
	if err := codec.Read(r, frame, byGuard.decodeV1); err != nil {
		return err
	}
	tracker, err := watermark.NewTracker(f.cfg.Watermark, f.cfg.Clock)
	if err != nil {
		return err
	}
	if err := tracker.Restore(r); err != nil {
		return err
	}
	guard := watermark.NewGuard(tracker, f.decide)
	if err := guard.Restore(r); err != nil {
		return err
	}
	uncounted, err := f.target.Restore(r)
	if err != nil {
		return err
	}
	f.rejected, f.tracker, f.guard, f.valid = int64(byGuard)+uncounted, tracker, guard, f.target.Valid()
	return nil
}
