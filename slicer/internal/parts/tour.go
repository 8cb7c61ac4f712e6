package parts

import (
	"slices"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/drive"
	"github.com/tidemark/tidemark/internal/base/keys"
	"github.com/tidemark/tidemark/slicer/internal/layout"
	"github.com/tidemark/tidemark/slicer/internal/silence"
)

// tour is an operation that visits many keys one by one, in order of birth, such as a flush with PerKey. It can
// pause, like an advance.
type tour struct {
	kind tourKind
	// time is the common watermark before the advance, or in a ringing tour the reading of the clock.
	time eventtime.Time
	ids  []keys.ID
	next int
}

// tourKind says what is done for each key. Snapshots store these values.
type tourKind uint8

const (
	noTour tourKind = iota
	advancing
	adopting // advances each key from where the adopted job left it
	showing
	correcting
	ringing
)

// Paused reports whether an advance or a tour has yet to be finished.
func (s *Set) Paused() bool { return s.Stage != layout.Idle || s.tour.kind != noTour }

// Advance begins an advance, and reports whether there is work for Proceed.
func (s *Set) Advance(w eventtime.Time, extra drive.Extra) bool {
	switch {
	case s.Focus != keys.None:
		s.Move(max(s.Watermark, s.own.keys[s.Focus].Watermark()))
	case s.PerKey:
		s.advanceAll(w, extra)
	case extra == drive.Early:
		s.Show()
	default:
		s.Correcting = extra == drive.Corrections && s.HasGathered()
		if w = max(w, s.Watermark); w >= s.NextDue || s.Correcting {
			s.Move(w)
		}
		s.Watermark = w
	}
	return s.Paused()
}

// Show begins the early results.
func (s *Set) Show() { s.Stage, s.Swept = layout.Showing, s.Closed() }

func (s *Set) advanceAll(w eventtime.Time, extra drive.Extra) {
	switch {
	case extra == drive.Early:
		s.begin(showing, 0)
	case extra == drive.Corrections:
		s.begin(correcting, 0)
	case w > s.Watermark:
		s.begin(advancing, s.Watermark)
		s.Watermark = w
	}
	s.awaitCommon()
}

// Listen says that d more has passed on the clock.
func (s *Set) Listen(d time.Duration) { s.watch.Listen(d) }

// Ring begins a tour of the keys that have been silent for too long.
func (s *Set) Ring(now eventtime.Time) {
	if s.begin(ringing, now); len(s.tour.ids) == 0 {
		s.tour.kind = noTour
	}
}

func (s *Set) begin(kind tourKind, at eventtime.Time) {
	switch s.tour = (tour{kind: kind, time: at, ids: s.tour.ids[:0]}); kind {
	case ringing:
		s.tour.ids = s.watch.Due(s.tour.ids)
	case correcting:
		s.tour.ids = s.Parked()
	default:
		s.tour.ids = slices.AppendSeq(s.tour.ids, s.Keys.Each)
	}
}

// Proceed continues an advance, a round of early results or a tour, until it ends or pauses.
func (s *Set) Proceed() {
	for s.Paused() && (s.Stage != layout.Idle || !s.Pausing) {
		if s.Stage == layout.Idle {
			s.visitNext()
			continue
		}
		advances := s.Stage != layout.Showing
		if s.proceedStage(); s.Stage != layout.Idle {
			break
		}
		s.finish(advances)
	}
	s.Pausing = false
}

// finish cleans up after an advance, or after early results if advanced is false.
func (s *Set) finish(advanced bool) {
	id, ended := s.Focus, s.Watermark == eventtime.MaxTime
	switch {
	case s.PerKey:
		if advanced {
			s.forgetPast()
		}
		if s.Leave(); advanced && ended && (s.tour.kind == ringing || s.Watermark == eventtime.MaxTime) {
			s.end(id)
		}
	case !advanced:
		s.host.Shown()
	case ended && s.watch != nil:
		for id := range s.Keys.Each {
			s.watch.Drop(id, silence.Alert)
			s.Abandon(id)
		}
	default:
		s.review()
	}
}

// visitNext begins the work for the tour's next key, or ends the tour.
func (s *Set) visitNext() {
	const mostKept = 1024
	t := &s.tour
	if t.next == len(t.ids) {
		if t.kind == showing {
			s.host.Shown()
		}
		if t.kind = noTour; cap(t.ids) > mostKept {
			t.ids = nil
		}
		return
	}
	id, to := t.ids[t.next], s.Watermark
	if t.kind == ringing {
		s.ring(id)
		return
	}
	if atOnce := s.AtOnce(); t.next%atOnce == 0 {
		s.warmOwn(t.ids[t.next:min(t.next+atOnce, len(t.ids))], nil)
	}
	t.next++
	if s.Enter(id); s.Focus != id { // the key was evicted, and is live only until its silence is reported
		if to == eventtime.MaxTime && s.Keys.IsLive(id) {
			s.end(id)
		}
		return
	}
	switch t.kind {
	case showing:
		s.Show()
		return
	case advancing:
		s.reach(to)
	case adopting:
		s.Move(s.Watermark)
		if s.Before.Horizon = s.LeastHorizon; s.Final {
			s.Before.Closed, s.Swept = s.LeastHorizon, s.LeastHorizon
		}
	default:
		s.Correcting = true
		s.Move(s.Watermark)
	}
	s.Keys.Change(id)
}

// reach begins an advance of the key in focus that comes from outside, such as a flush, and not from one of its
// rows.
func (s *Set) reach(w eventtime.Time) {
	key := &s.own.keys[s.Focus]
	verdict := s.own.rule.Reach(key, w)
	s.FarAhead += int64(verdict.Strays)
	s.heed(verdict)
	s.Move(max(w, s.Watermark, key.Watermark()))
}

// ring begins a silent key's next step, or goes on to the next key.
func (s *Set) ring(id keys.ID) {
	step, silent := s.watch.Take(id)
	if step == silence.Show || step == silence.Evict {
		s.Enter(id)
	}
	switch {
	case step == 0:
		s.tour.next++
	case step == silence.Alert:
		s.host.Alert(id, eventtime.Interval{Start: s.tour.time.Add(-silent), End: s.tour.time})
		s.Abandon(id)
	case s.Focus != id:
		s.Abandon(id)
	case step == silence.Show:
		s.Show()
	default:
		s.reach(eventtime.MaxTime)
	}
}
