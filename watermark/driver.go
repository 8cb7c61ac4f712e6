package watermark

import (
	"io"
	"math"
	"strings"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/base/drive"
	"github.com/tidemark/tidemark/internal/base/marks"
	"github.com/tidemark/tidemark/internal/base/simd"
)

// driver implements drive.Guard, the internal interface through which package flow feeds a guard
// whole batches.
type driver Guard

func (d *driver) guard() *Guard { return (*Guard)(d) }

func (d *driver) Configure(firstDue func(eventtime.Time) eventtime.Time, punctuated bool, peer drive.Guard) {
	if punctuated && d.tracker.cfg.MaxAhead != eventtime.Forever {
		d.guardState = newGuardState(true)
	}
	if d.firstDue = firstDue; peer != nil {
		d.peer = peer.(*driver).guard()
	}
}

func (d *driver) KeyRule() *marks.Rule {
	cfg, s := &d.tracker.cfg, d.tracker.cfg.Strategy
	rule := &marks.Rule{Delay: s.delay, MaxDelay: s.maxDelay, Quantile: s.quantile, MaxAhead: cfg.MaxAhead, Confirm: cfg.Confirm}
	if s.kind == punctuated {
		rule.Delay, rule.Punctuated = eventtime.Forever, true
	}
	if !d.on {
		rule.MaxAhead = eventtime.Forever
	}
	return rule
}

func (d *driver) CheckClock(at, now eventtime.Time) error { return d.guard().checkClock(at, now) }

func (d *driver) See(s *drive.Sighting) (drive.Verdict, error) {
	if err := d.guard().checkClock(s.Time, s.Now); err != nil {
		return drive.Verdict{}, err
	}
	return d.guard().see(&suspect{s.Source, s.Time, s.Punctuation, s.Witness, s.Key, s.Label}), nil
}

// stride returns how far a row may raise the stream's newest time and still take the fast path,
// Follow. If ok is false, every row needs the full check in See.
func (g *Guard) stride() (stride uint64, ok bool) {
	switch {
	case !g.on:
		return math.MaxUint64, true
	case g.tracker.cfg.MaxAhead > 0:
		stride = uint64(g.tracker.cfg.MaxAhead)
	case g.pace.Brisk():
		stride = uint64(marks.ShortStep)
	}
	return stride, !g.opening.open && len(g.suspects) == 0
}

// lane caches the state of one stream for the loop in Follow. A join has two.
type lane struct {
	guard  *Guard
	src    *source // the source of rows that do not name one
	stride uint64
	usual  bool
}

func (d *driver) Follow(rows drive.Rows, after []eventtime.Time) int {
	var lanes [2]lane
	for side, g := range [...]*Guard{d.guard(), d.peer} {
		if l := &lanes[side]; g != nil {
			l.guard, l.src = g, g.tracker.known("")
			l.stride, l.usual = g.stride()
		}
	}
	if l, t := &lanes[0], d.tracker; rows.Sides == nil && rows.Sources == nil && rows.Punctuation == nil &&
		l.usual && t.cfg.Strategy.kind != clockLag && len(t.sources) == 1 && l.src != nil && l.src.place == 0 && l.src.strays == 0 {
		return d.followAlone(l.src, l.stride, rows.Times, after)
	}
	after = after[:len(rows.Times)]
	for i, at := range rows.Times {
		l := &lanes[0]
		if rows.Sides != nil {
			l = &lanes[rows.Sides[i]&1]
		}
		t, src := l.guard.tracker, l.src
		if rows.Sources != nil {
			src = t.known(rows.Sources[i])
		}
		// Using max avoids a branch on whether the event is in order, which the processor could not
		// predict.
		front := max(l.guard.front, at)
		if !l.usual || uint64(front-l.guard.front) > l.stride || src == nil || src.strays > 0 || src.place == idle {
			return i
		}
		if l.guard.front = front; t.minds() {
			t.hear(src, at)
		}
		if src.front = max(src.front, at); src.disorder != nil {
			src.adapt(src.front, at)
		}
		if src.mark = max(src.mark, marks.Behind(src.front, src.delay)); rows.Punctuation != nil {
			src.mark = max(src.mark, rows.Punctuation[i])
		}
		if t.unsettled(src) {
			t.settle()
		}
		after[i] = t.watermark
	}
	return len(rows.Times)
}

// followAlone is Follow for a stream with one source. It keeps the state in local variables, and
// updates the tracker once at the end.
func (d *driver) followAlone(src *source, stride uint64, times, after []eventtime.Time) (n int) {
	t, delay := d.tracker, eventtime.Time(src.delay)
	switch {
	case src.disorder != nil:
		n = src.followAdapting(stride, times, after, t.watermark)
	case src.delay == eventtime.Forever:
		n = follow(src.front, stride, times, after, eventtime.MinTime, 0, t.watermark, t.watermark)
	default:
		n = follow(src.front, stride, times, after, eventtime.MinTime+delay, delay, t.watermark, eventtime.MaxTime)
	}
	if n > 0 {
		newest := simd.Latest(eventtime.MinTime, times[:n])
		t.hear(src, newest)
		d.front, src.front = max(d.front, newest), max(src.front, newest)
		t.raise(src, max(src.mark, marks.Behind(src.front, src.delay)))
	}
	return n
}

// followAdapting is follow for an adaptive delay, which any event may change. It also raises the
// source's own watermark.
func (src *source) followAdapting(stride uint64, times, after []eventtime.Time, least eventtime.Time) int {
	front, after := src.front, after[:len(times)]
	for i, at := range times {
		next := max(front, at)
		if uint64(next-front) > stride {
			return i
		}
		front = next
		src.adapt(front, at)
		src.mark = max(src.mark, marks.Behind(front, src.delay))
		after[i] = max(least, src.mark)
	}
	return len(times)
}

// follow sets after[i] to the newest time so far minus delay, clamped to [least, most]. It stops at
// a time that jumps by more than stride, and returns the number of rows done. The floor keeps the
// subtraction from overflowing. No branch depends on the order of the events.
func follow(front eventtime.Time, stride uint64, times, after []eventtime.Time, floor, delay, least, most eventtime.Time) int {
	after = after[:len(times)]
	for i, at := range times {
		next := max(front, at)
		if uint64(next-front) > stride {
			return i
		}
		front, after[i] = next, min(max(max(next, floor)-delay, least), most)
	}
	return len(times)
}

func (d *driver) Tick(now time.Time, listened time.Duration) {
	d.tracker.listen(listened)
	d.tracker.tick(now)
	d.guard().review(now)
}

func (d *driver) Reach(w eventtime.Time) {
	g := d.guard()
	// At the end of the input, accept a jump that follows a single first event. One event says
	// nothing about the stream's pace, and no more will come to confirm the jump.
	if w == eventtime.MaxTime && g.opening.rows == 1 && len(g.suspects) > 1 {
		g.jump()
	}
	if g.endOpening(); w != eventtime.MaxTime && !g.opening.open {
		g.front = max(g.front, w)
	}
}

func (d *driver) Proof() (t eventtime.Time) {
	t, d.proof = d.proof, eventtime.MinTime
	return t
}

func (d *driver) Doubts(t eventtime.Time) bool { return d.opening.open || d.guard().far(t) }
func (d *driver) Counted() bool                { return !d.on || len(d.keys) >= d.tracker.cfg.Confirm }
func (d *driver) Count(key uint64)             { d.guard().count(key) }

func (d *driver) Absent() bool {
	return d.front == eventtime.MinTime && d.tracker.watermark == eventtime.MinTime && d.tracker.isQuiet()
}

func (d *driver) Reached() eventtime.Time {
	if d.opening.open {
		return eventtime.MinTime
	}
	return d.tracker.reached()
}

func (d *driver) Status() drive.GuardStatus {
	g := d.guard()
	status := drive.GuardStatus{Front: g.front, Shown: g.Watermark(), Agreed: eventtime.MinTime, FirstAhead: g.farAhead().first}
	if g.agreed() {
		status.Agreed = g.opening.newest
	}
	if g.opening.rows >= g.tracker.cfg.Confirm {
		status.Shown = g.tracker.watermark
	}
	return status
}

func (d *driver) Load(r io.Reader, adoption *drive.Sources) (drive.Held, error) {
	t := d.tracker
	frame, err := codec.Open(r)
	if err != nil {
		return drive.Held{}, err
	}
	subject := t.subject()
	if adoption != nil {
		subject = subjectHead + strings.TrimPrefix(frame.Subject, subjectHead)
	}
	if err := t.decode(frame, subject); err != nil {
		return drive.Held{}, err
	}
	held, err := d.guard().restore(r)
	if adoption != nil {
		if named := len(t.sources) > 1 || t.sources[""] == nil; !adoption.Same && named != adoption.Named {
			t.forgetSources()
			d.guard().acquit()
		}
		t.awaitListed()
	}
	return held, err
}
