package flow

import (
	"cmp"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/drive"
)

// Tick is a reading of the clock. It is an input like a batch, so the same inputs always give the same output.
type Tick struct {
	Now time.Time
	// Listened is for how long since the last tick the owner could have taken input. Only that counts as silence.
	Listened time.Duration
}

// routine is a row that the clock calls for, unless its period is 0.
type routine struct {
	role   Role
	period time.Duration
	next   time.Time
	// started says that next is set, and fired that the last tick brought the row.
	started, fired bool
}

func (r *routine) due(t Tick) bool {
	if listening := t.Now.Add(-t.Listened); !r.started {
		r.started, r.next = true, listening.Add(r.period)
	} else if r.fired { // a slow reader must not be kept busy with these results alone
		r.skip(listening)
	}
	r.fired = !t.Now.Before(r.next)
	r.skip(t.Now)
	return r.fired
}

// skip passes over the turns up to a time.
func (r *routine) skip(upTo time.Time) {
	if !upTo.Before(r.next) {
		r.next = r.next.Add(upTo.Sub(r.next).Truncate(r.period)).Add(r.period)
	}
}

// Tick takes a reading of the clock. Give one every PollEvery, and after each
// batch of input, which is when a silence starts to count.
func (f *Flow[K, V, R, T]) Tick(t Tick) { f.TickWith(t, f.Turns(t)) }

// Turns says whether a tick brings the gathered corrections, and the early results.
type Turns [2]bool

// Turns is the first half of Tick. No snapshot holds when those are next due, so a log must keep the answer.
func (f *Flow[K, V, R, T]) Turns(t Tick) (turns Turns) {
	for i := range f.routines {
		turns[i] = f.routines[i].period > 0 && f.routines[i].due(t)
	}
	return turns
}

// TickWith is the second half.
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

// Stopwatch makes the ticks of an owner that has a clock. It starts paused, and one without a clock does nothing.
type Stopwatch struct {
	Clock    eventtime.Clock
	running  bool
	since    time.Time
	listened time.Duration
}

// Pause says that the owner cannot take input, as when it waits for the reader of its results.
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
