package run

import (
	"bytes"
	"cmp"
	"io"
	"time"

	"github.com/tidemark/tidemark/cmd/tidemark/internal/checkpoint"
	"github.com/tidemark/tidemark/cmd/tidemark/internal/record"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
)

// Checkpoint says where and how often a run saves its state. It needs
// Config.Out, and an input that is a file. An empty Dir turns it off.
type Checkpoint struct {
	Dir   string
	Every time.Duration
	// Flags are the flags that were given, which must be the same for a run to resume.
	Flags map[string]string
}

type saver struct {
	dir   *checkpoint.Dir
	clock eventtime.Clock
	next  time.Time
	// begun says that the directory has a checkpoint of this run.
	begun bool
}

func (s *saver) due() bool { return !s.clock.Now().Before(s.next) }

func (r *runner) resume(paths []string) (opened []io.Closer, err error) {
	fingerprint, err := r.Input.Fingerprint()
	if err != nil {
		return nil, err
	}
	dir, err := checkpoint.Open(r.Checkpoint.Dir, checkpoint.Identity{Flags: r.Checkpoint.Flags, Input: fingerprint})
	if err != nil {
		return nil, err
	}
	opened = append(opened, dir)
	files, resumed, err := dir.Resume(paths, r.restore)
	if err != nil {
		return opened, err
	}
	r.files, r.saver = files, &saver{dir, r.Clock, r.Clock.Now().Add(r.Checkpoint.Every), resumed}
	switch {
	case !resumed:
	case r.finished:
		r.Note("the checkpoint is of a finished run, so there is nothing to do")
	default:
		r.Note("resuming after " + plural(r.summary().events(), "event"))
	}
	return opened, nil
}

const progressFrame = "run"

func (r *runner) save() error {
	var small bytes.Buffer
	err := codec.Write(&small, progressFrame, 3, func(e *codec.Encoder) {
		e.Bool(r.finished)
		e.Bytes(r.position)
		e.Int(r.unreadable)
		e.Int(r.written)
		e.Int(r.filtered)
		e.Int(r.blanked)
		codec.For[[]string]().Encode(e, &r.remarks)
		codec.For[record.Causes]().Encode(e, &r.causes)
	})
	if err := cmp.Or(err, r.rows.Snapshot(&small), r.dropped.flush()); err != nil {
		return err
	}
	err = r.saver.dir.Save(r.files, r.finished, func(w io.Writer, layer codec.Layer) error {
		if _, err := small.WriteTo(w); err != nil {
			return err
		}
		return r.results.Save(w, layer)
	})
	r.saver.next, r.saver.begun = r.Clock.Now().Add(r.Checkpoint.Every), true
	return err
}

func (r *runner) restore(state codec.Layers) error {
	err := codec.Read(state, progressFrame, r.decodeV1, r.decodeV2, r.decodeV3)
	if err == nil {
		err = r.rows.Restore(state)
	}
	if err == nil {
		err = r.results.Load(state)
	}
	return err
}

func (p *progress) decodeV1(d *codec.Decoder) {
	p.finished, p.position, p.unreadable, p.written = d.Bool(), d.Bytes(), d.Int(), d.Int()
}

func (p *progress) decodeV2(d *codec.Decoder) {
	p.decodeV1(d)
	p.filtered, p.blanked = d.Int(), d.Int()
}

func (p *progress) decodeV3(d *codec.Decoder) {
	p.decodeV2(d)
	codec.For[[]string]().Decode(d, &p.remarks)
	codec.For[record.Causes]().Decode(d, &p.causes)
}
