package flow

import (
	"cmp"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/flow/backlog"
)

// routine is an act that the clock calls for, unless its period is 0.
type routine struct {
	act    backlog.Act
	period time.Duration
	next   time.Time
}

// Poll reads the clock, and emits what that makes due. Call it every PollEvery,
// and after each batch of input, which is when a silence starts to count.
func (f *Flow[K, V, R, T]) Poll() {
	f.Play()
	for _, g := range f.gates {
		g.guard.Poll()
		g.Poll()
	}
	f.Advance(f.gates.watermark())
	for i := range f.routines {
		r := &f.routines[i]
		if r.period == 0 || f.cfg.Clock.Now().Before(r.next) {
			continue
		}
		f.do(backlog.Step[K, V, T]{Act: r.act, To: eventtime.MinTime})
		// Ticks missed, also while emitting, are skipped: a slow reader must
		// not be kept busy with these results alone.
		overdue := f.cfg.Clock.Now().Sub(r.next)
		r.next = r.next.Add(overdue.Truncate(r.period)).Add(r.period)
	}
}

// Correct emits the gathered corrections now.
func (f *Flow[K, V, R, T]) Correct() {
	if f.cfg.CorrectEvery > 0 {
		f.do(backlog.Step[K, V, T]{Act: backlog.Correct, To: eventtime.MinTime})
	}
}

// PollEvery returns how often Poll is needed, or 0 if it never is.
func (f *Flow[K, V, R, T]) PollEvery() time.Duration {
	period := f.gates.pollEvery()
	for _, r := range f.routines {
		if r.period > 0 {
			period = min(cmp.Or(period, 100*time.Millisecond), max(r.period/4, time.Millisecond))
		}
	}
	return period
}

// RestartRoutines makes the next early results, and gathered corrections, due one full period from now.
func (f *Flow[K, V, R, T]) RestartRoutines() {
	for i, r := range f.routines {
		f.routines[i].next = f.cfg.Clock.Now().Add(r.period)
	}
}

// Pause says that the caller is blocked downstream, which is not idleness.
// Time spent in Emit and Missed is left out without it.
func (f *Flow[K, V, R, T]) Pause() { f.gates.pause() }

// Resume ends a pause. So does any call that advances.
func (f *Flow[K, V, R, T]) Resume() { f.gates.resume() }
