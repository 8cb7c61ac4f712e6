package watermark

import (
	"container/heap"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
)

const subjectHead = "watermark "

func (t *Tracker) subject() string { return subjectHead + t.cfg.Strategy.String() }

// Snapshot writes the tracker's state. See package snapshot.
func (t *Tracker) Snapshot(w io.Writer) error {
	return codec.Write(w, t.subject(), 3, func(e *codec.Encoder) {
		e.Time(t.watermark)
		e.Int(int64(t.uptime))
		e.Int(int64(t.quiet.since))
		e.Len(len(t.sources))
		for _, name := range slices.Sorted(maps.Keys(t.sources)) {
			e.String(name)
			t.sources[name].encode(e)
		}
		e.Time(t.earned)
		e.Time(t.quiet.from)
		e.Time(t.quiet.to)
		e.Bool(t.quiet.heard)
		e.Bool(t.quiet.renewed)
	})
}

// Restore replaces the tracker's state, including its sources, with a snapshot of a tracker that
// had the same strategy. The time since the snapshot does not count towards Idle or SourceIdle.
func (t *Tracker) Restore(r io.Reader) error {
	frame, err := codec.Open(r)
	if err != nil {
		return err
	}
	return t.decode(frame, t.subject())
}

func (t *Tracker) decode(frame codec.Frame, subject string) error {
	next := storedTracker{
		Tracker:     Tracker{cfg: t.cfg, sources: map[string]*source{}, earned: eventtime.MinTime, quiet: newQuiet(), clock: t.clock, since: t.clock.Now(), paused: t.paused},
		version:     frame.Version,
		wasAdaptive: strings.HasPrefix(subject, subjectHead+"adaptive"),
	}
	err := frame.Decode(subject, next.decode, next.decode, next.decode)
	if err == nil {
		*t = next.Tracker
	}
	return err
}

func (src *source) encode(e *codec.Encoder) {
	e.Time(src.front)
	e.Time(src.mark)
	e.Bool(src.heard)
	e.Int(int64(src.heardAt))
	e.Bool(src.place != idle)
	e.Time(src.claim)
	e.Time(src.strayedAt)
	e.Int(int64(src.strays))
	if src.disorder != nil {
		src.disorder.Encode(e)
	}
}

func (src *source) decode(d *codec.Decoder, version uint32, wasAdaptive bool) (awaited bool) {
	src.front, src.mark, src.heard, src.heardAt, awaited = d.Time(), d.Time(), d.Bool(), decodeDuration(d), d.Bool()
	if version > 2 {
		src.claim, src.strayedAt, src.strays = d.Time(), d.Time(), int(d.Int())
	}
	if wasAdaptive && src.disorder.Decode(d) {
		src.delay = min(max(src.disorder.Delay(), src.least), src.most)
	}
	return awaited
}

func decodeDuration(d *codec.Decoder) time.Duration {
	n := d.Int()
	d.Check(n >= 0, "a duration is negative")
	return time.Duration(n)
}

// storedTracker is a tracker that is being decoded from a snapshot.
type storedTracker struct {
	Tracker
	version     uint32
	wasAdaptive bool
}

func (t *storedTracker) decode(d *codec.Decoder) {
	t.watermark, t.uptime, t.quiet.since = d.Time(), decodeDuration(d), decodeDuration(d)
	for n := d.Len(); n > 0 && d.OK(); n-- {
		src := newSource(d.String(), t.cfg.Strategy)
		d.Check(t.sources[src.name] == nil, "a source comes twice")
		t.sources[src.name] = src
		if awaited := src.decode(d, t.version, t.wasAdaptive); awaited {
			heap.Push(&t.awaited, src)
		}
		if src.heard {
			t.heard, t.quiet.heard = append(t.heard, src), true
		}
	}
	switch q := &t.quiet; t.version {
	case 2:
		q.from = d.Time()
		q.to = q.from
	case 3:
		t.earned, q.from, q.to, q.heard, q.renewed = d.Time(), d.Time(), d.Time(), d.Bool(), d.Bool()
	}
}
