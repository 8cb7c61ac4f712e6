package watermark

import (
	"cmp"
	"container/list"
	"slices"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/marks"
)

// Poll reads the clock, and applies Config.Idle, Config.SourceIdle and
// [ClockLag]. It costs O(sources) once the input has been quiet for Idle, and otherwise
// O(1) for each source heard since the last call, and O(log sources) for each that goes idle.
//
// A source's silence starts at the first Poll after its last event, so a rare
// Poll finds idleness late, and never early.
func (t *Tracker) Poll() {
	now := t.clock.Now()
	if !t.paused {
		t.elapse(now)
	}
	t.tick(now)
}

// quiet is the state of Config.Idle.
type quiet struct {
	// heard says that something has come since the last poll, and renewed that a source had its newest event.
	heard, renewed bool
	since          time.Duration // the uptime at the poll after the last event
	// The quiet counts from where the sources stand. But a straggler must not start it
	// again, so then it counts from where the last one had come to.
	from, to eventtime.Time
}

func newQuiet() quiet { return quiet{from: eventtime.MinTime, to: eventtime.MinTime} }

// hear precedes the observation of a time.
func (t *Tracker) hear(src *source, at eventtime.Time) {
	if t.minds() {
		t.quiet.heard, t.quiet.renewed = true, t.quiet.renewed || at >= src.front && at != eventtime.MinTime
		t.hearOf(src)
	}
}

func (t *Tracker) hearOf(src *source) {
	if !src.heard && t.minds() {
		src.heard, t.heard = true, append(t.heard, src)
	}
}

func (t *Tracker) tick(now time.Time) {
	if t.cfg.Strategy.kind == clockLag {
		t.watermark = max(t.watermark, marks.Behind(eventtime.FromTime(now), t.cfg.Strategy.delay))
	}
	for _, src := range t.heard {
		if src.heard { // unless it has left
			src.heard, src.heardAt = false, t.uptime
			t.requeue(src)
		}
	}
	t.heard = t.heard[:0]
	q := &t.quiet
	if q.renewed {
		q.to = eventtime.MinTime
	}
	if q.heard {
		*q = quiet{since: t.uptime, from: q.to, to: q.to}
	}
	if t.cfg.SourceIdle > 0 {
		t.dropIdle()
	}
	if t.isQuiet() {
		q.to = t.reached().Add(t.uptime - q.since)
		t.watermark = max(t.watermark, q.to)
	}
}

func (t *Tracker) isQuiet() bool {
	return t.cfg.Idle > 0 && !t.quiet.heard && t.uptime-t.quiet.since >= t.cfg.Idle
}

// Pause says that the caller is blocked downstream, and cannot take events.
// The time until [Tracker.Resume] is nobody's silence. Pauses do not nest.
func (t *Tracker) Pause() {
	if !t.paused && t.minds() {
		t.elapse(t.clock.Now())
		t.paused = true
	}
}

// Resume ends a pause, if there is one.
func (t *Tracker) Resume() {
	if t.paused {
		t.since, t.paused = t.clock.Now(), false
	}
}

// PollEvery returns how often to call [Tracker.Poll] or [Guard.Poll], or 0 if
// the configuration has no use for them.
func (t *Tracker) PollEvery() time.Duration {
	if !t.minds() && t.cfg.Strategy.kind != clockLag {
		return 0
	}
	period := 100 * time.Millisecond
	for _, limit := range []time.Duration{t.cfg.Idle, t.cfg.SourceIdle} {
		if limit > 0 {
			period = min(period, max(limit/4, time.Millisecond))
		}
	}
	return period
}

// minds reports whether silence has any effect.
func (t *Tracker) minds() bool { return t.cfg.Idle > 0 || t.cfg.SourceIdle > 0 }

func (t *Tracker) elapse(now time.Time) {
	t.listen(now.Sub(t.since))
	t.since = now
}

// listen takes any duration, since a clock may be set back.
func (t *Tracker) listen(d time.Duration) { t.uptime += min(max(d, 0), eventtime.Forever-t.uptime) }

// requeue makes a source the last to go idle.
func (t *Tracker) requeue(src *source) {
	if src.queued != nil {
		t.bySilence.MoveToBack(src.queued)
	} else if t.bySilence != nil && src.place != idle {
		src.queued = t.bySilence.PushBack(src)
	}
}

// dropIdle stops waiting for the sources that have been silent for too long.
func (t *Tracker) dropIdle() {
	if t.bySilence == nil {
		t.bySilence = list.New()
		for _, src := range slices.SortedFunc(slices.Values(t.awaited), func(a, b *source) int { return cmp.Compare(a.heardAt, b.heardAt) }) {
			t.requeue(src)
		}
	}
	for first := t.bySilence.Front(); first != nil; first = t.bySilence.Front() {
		src := first.Value.(*source)
		if t.uptime-src.heardAt < t.cfg.SourceIdle {
			break
		}
		t.stopAwaiting(src)
	}
	t.settle()
}

// reached is where event time stood when the input fell quiet. The present
// watermark would not do, since it would count this quiet again at every poll.
func (t *Tracker) reached() eventtime.Time {
	least, greatest := eventtime.MaxTime, eventtime.MinTime
	for _, src := range t.sources {
		at := src.reached()
		greatest = max(greatest, at)
		if src.place != idle && at != eventtime.MinTime && src.claim == eventtime.MinTime {
			least = min(least, at)
		}
	}
	return max(min(least, greatest), t.earned, t.quiet.from)
}
