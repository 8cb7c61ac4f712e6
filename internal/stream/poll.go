package stream

import "time"

// Poll reads the clock, and emits what that makes due. Call it every PollEvery,
// and after each batch of input, which is when a silence starts to count.
func (s *Stream[K, V, R, T]) Poll() {
	s.guard.Poll()
	s.tracker.Poll()
	s.Advance(s.tracker.Watermark())
	if s.cfg.Early == 0 {
		return
	}
	if overdue := s.cfg.Clock.Now().Sub(s.nextEarly); overdue >= 0 {
		s.op.Early(s.emit)
		s.tracker.Resume()
		// Ticks missed, also while emitting, are skipped: a slow reader must
		// not be kept busy with early results alone.
		overdue = s.cfg.Clock.Now().Sub(s.nextEarly)
		s.nextEarly = s.nextEarly.Add(overdue.Truncate(s.cfg.Early)).Add(s.cfg.Early)
	}
}

// PollEvery returns how often Poll is needed, or 0 if it never is.
func (s *Stream[K, V, R, T]) PollEvery() time.Duration {
	period := s.tracker.PollEvery()
	if s.cfg.Early == 0 {
		return period
	}
	if period == 0 {
		period = 100 * time.Millisecond
	}
	return min(period, max(s.cfg.Early/4, time.Millisecond))
}

// RestartEarly makes the next early results due one full period from now.
func (s *Stream[K, V, R, T]) RestartEarly() { s.nextEarly = s.cfg.Clock.Now().Add(s.cfg.Early) }

// Pause says that the caller is blocked downstream, which is not idleness.
// Time spent in Emit and Missed is left out without it.
func (s *Stream[K, V, R, T]) Pause() { s.tracker.Pause() }

// Resume ends a pause. So does any call that advances.
func (s *Stream[K, V, R, T]) Resume() { s.tracker.Resume() }
