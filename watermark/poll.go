package watermark

import (
	"cmp"
	"container/list"
	"slices"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/marks"
)

// Poll reads the clock, and applies Config.Idle, Config.SourceIdle and [ClockLag]. Call it at the
// interval that [Tracker.PollEvery] returns.
//
// A source's silence is measured from the first Poll after its last event. So polling too rarely
// detects idleness late, but never early.
//
// Poll costs O(1) for each source that has sent an event since the last call, and O(log sources)
// for each that goes idle. Once the input has been quiet for Idle, it costs O(sources).
func (t *Tracker) Poll() {
	now := t.clock.Now()
	if !t.paused {
		t.elapse(now)
	}
	t.tick(now)
}

// quiet is the state of Config.Idle.
type quiet struct {
	// heard is true if any row has arrived since the last poll. renewed is true if one was the
	// newest of its source.
	heard, renewed bool
	since          time.Duration // the uptime at the poll after the last event
	// While the input is quiet, the watermark is a starting point plus the length of the pause, and
	// to is the latest such value. The starting point is normally where the sources stand. But an
	// out-of-order event must not undo the previous pause's progress, so after one it is at least
	// from, where that pause ended.
	from, to eventtime.Time
}

func newQuiet() quiet { return quiet{from: eventtime.MinTime, to: eventtime.MinTime} }

// hear notes that a source is active. Call it before the source observes the time.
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

// Pause tells the tracker that you cannot read events, for example because of back-pressure. The
// time until [Tracker.Resume] does not count towards Idle or SourceIdle. Pauses do not nest.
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

// PollEvery returns how often to call [Tracker.Poll] or [Guard.Poll]. It returns 0 if the
// configuration needs no polling.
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

// minds reports whether the configuration depends on idleness.
func (t *Tracker) minds() bool { return t.cfg.Idle > 0 || t.cfg.SourceIdle > 0 }

func (t *Tracker) elapse(now time.Time) {
	t.listen(now.Sub(t.since))
	t.since = now
}

// listen adds d to the uptime. It ignores a negative d, since a clock may be set back.
func (t *Tracker) listen(d time.Duration) { t.uptime += min(max(d, 0), eventtime.Forever-t.uptime) }

// requeue moves a source to the back of the queue in which sources go idle.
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

// reached returns where event time stood when the input went quiet. The current watermark cannot
// serve, because it already includes the pause, which each poll would then add again.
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
