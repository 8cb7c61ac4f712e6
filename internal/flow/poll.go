package flow

import "time"

// Poll reads the clock, and emits what that makes due. Call it every PollEvery,
// and after each batch of input, which is when a silence starts to count.
func (f *Flow[K, V, R, T]) Poll() {
	f.Play()
	f.guard.Poll()
	f.tracker.Poll()
	f.Advance(f.tracker.Watermark())
	if f.cfg.Early == 0 {
		return
	}
	if overdue := f.cfg.Clock.Now().Sub(f.nextEarly); overdue >= 0 {
		f.target.Early()
		f.tracker.Resume()
		// Ticks missed, also while emitting, are skipped: a slow reader must
		// not be kept busy with early results alone.
		overdue = f.cfg.Clock.Now().Sub(f.nextEarly)
		f.nextEarly = f.nextEarly.Add(overdue.Truncate(f.cfg.Early)).Add(f.cfg.Early)
	}
}

// PollEvery returns how often Poll is needed, or 0 if it never is.
func (f *Flow[K, V, R, T]) PollEvery() time.Duration {
	period := f.tracker.PollEvery()
	if f.cfg.Early == 0 {
		return period
	}
	if period == 0 {
		period = 100 * time.Millisecond
	}
	return min(period, max(f.cfg.Early/4, time.Millisecond))
}

// RestartEarly makes the next early results due one full period from now.
func (f *Flow[K, V, R, T]) RestartEarly() { f.nextEarly = f.cfg.Clock.Now().Add(f.cfg.Early) }

// Pause says that the caller is blocked downstream, which is not idleness.
// Time spent in Emit and Missed is left out without it.
func (f *Flow[K, V, R, T]) Pause() { f.tracker.Pause() }

// Resume ends a pause. So does any call that advances.
func (f *Flow[K, V, R, T]) Resume() { f.tracker.Resume() }
