package stream

import (
	"io"

	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/watermark"
)

const job = "stream"

// Snapshot writes four frames: the stream's own counter, the tracker, the
// guard and the operator.
func (s *Stream[K, V, R, T]) Snapshot(w io.Writer) error {
	if err := codec.Write(w, job, 1, func(e *codec.Encoder) { e.Int(s.rejected) }); err != nil {
		return err
	}
	if err := s.tracker.Snapshot(w); err != nil {
		return err
	}
	if err := s.guard.Snapshot(w); err != nil {
		return err
	}
	return s.op.Snapshot(w)
}

// Restore reads what Snapshot wrote. After an error nothing has changed.
func (s *Stream[K, V, R, T]) Restore(r io.Reader) error {
	var rejected int64
	if err := codec.Read(r, job, func(d *codec.Decoder) { rejected = d.Int() }); err != nil {
		return err
	}
	tracker, err := watermark.NewTracker(s.cfg.Watermark, s.cfg.Clock)
	if err != nil {
		return err
	}
	if err := tracker.Restore(r); err != nil {
		return err
	}
	guard := watermark.NewGuard(tracker, s.decide)
	if err := guard.Restore(r); err != nil {
		return err
	}
	if err := s.op.Restore(r); err != nil {
		return err
	}
	s.rejected, s.tracker, s.guard = rejected, tracker, guard
	return nil
}
