package flow

import (
	"cmp"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/drive"
)

// Tick is a reading of the clock. It is an input like a batch, so the same inputs always give the
// same output.
type Tick struct {
	Now time.Time
	// Listened is how long the owner was able to take input since the last tick. Only that time
	// counts as idleness or silence.
	Listened time.Duration
}

// routine is a row that is added periodically by the clock. A period of 0 turns it off.
type routine struct {
	role   Role
	period time.Duration
	next   time.Time
	// started says that next is set, and fired that the last tick added the row.
	started, fired bool
}

func (r *routine) due(t Tick) bool {
	if listening := t.Now.Add(-t.Listened); !r.started {
		r.started, r.next = true, listening.Add(r.period)
	} else if r.fired { // skip the turns that passed during delivery, or a slow reader would get nothing else
		r.skip(listening)
	}
	r.fired = !t.Now.Before(r.next)
	r.skip(t.Now)
	return r.fired
}

// skip moves next to the first turn after upTo.
func (r *routine) skip(upTo time.Time) {
	if !upTo.Before(r.next) {
		r.next = r.next.Add(upTo.Sub(r.next).Truncate(r.period)).Add(r.period)
	}
}

// Tick gives the flow a reading of the clock. Call it before the first batch, so that a watermark
// that follows the clock applies to that too. Then call it every PollEvery, and also after each
// batch, because a silence is measured from the first tick after the last event.
func (f *Flow[K, V, R, T]) Tick(t Tick) { f.TickWith(t, f.Turns(t)) }

// Turns says whether a tick emits the held corrections, and whether it emits the early results.
type Turns [2]bool

// Turns is the first half of Tick. Snapshots do not store when those results are next due, so a log
// must record what Turns returned.
func (f *Flow[K, V, R, T]) Turns(t Tick) (turns Turns) {
	for i := range f.routines {
		turns[i] = f.routines[i].period > 0 && f.routines[i].due(t)
	}
	return turns
}

// TickWith is the second half of Tick.
func (f *Flow[K, V, R, T]) TickWith(t Tick, turns Turns) {
	b := f.NewBatch()
	f.Hear(t, b)
	for i, due := range turns {
		if due {
			b.Tell(f.routines[i].role, 0)
		}
	}
	if f.silences != (drive.Silences{}) {
		b.Tell(Listen, eventtime.Time(t.Listened))
		b.Tell(Ring, eventtime.FromTime(t.Now))
	}
	f.Step(b)
}

// PollEvery returns how often a tick is needed, or 0 if it never is.
func (f *Flow[K, V, R, T]) PollEvery() time.Duration {
	period := f.Gate.PollEvery()
	for _, span := range [...]time.Duration{f.cfg.Early, f.cfg.CorrectEvery, f.silences.Show, f.silences.Alert, f.silences.Evict} {
		if span > 0 {
			period = min(cmp.Or(period, 100*time.Millisecond), max(span/4, time.Millisecond))
		}
	}
	return period
}

// Stopwatch creates the ticks for an owner that has a clock, and measures Tick.Listened. It starts
// paused. Without a Clock, Pause and Resume do nothing.
type Stopwatch struct {
	Clock    eventtime.Clock
	running  bool
	since    time.Time
	listened time.Duration
}

// Pause says that the owner cannot take input, for example while it delivers results.
func (s *Stopwatch) Pause() {
	if s.running {
		s.running, s.listened = false, s.listened+max(s.Clock.Now().Sub(s.since), 0) // a clock may be set back
	}
}

// Resume ends a pause, if there is one.
func (s *Stopwatch) Resume() {
	if !s.running && s.Clock != nil {
		s.running, s.since = true, s.Clock.Now()
	}
}

// Tick reads the clock.
func (s *Stopwatch) Tick() Tick {
	t := Tick{s.Clock.Now(), s.listened}
	if s.running {
		t.Listened += max(t.Now.Sub(s.since), 0)
	}
	s.since, s.listened = t.Now, 0
	return t
}
