package watermark

import (
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/drive"
)

// A stream's first events have nothing to be compared with, and may be the ones with the wrong clock.
// So the tracker follows them, but the guard shows its watermark to nobody, and can take it back. That
// opening lasts until two clocks agree, or else for as long as the watermark would change no result.

type opening struct {
	open bool `tidemark:"1"`
	rows int  `tidemark:"2"`
	// due is a watermark before which no result can come, and newest the time of the newest event.
	due    eventtime.Time `tidemark:"3"`
	newest eventtime.Time `tidemark:"4"`
	events tally          `tidemark:"5"`
}

func newOpening(open bool) opening {
	return opening{open: open, due: eventtime.MaxTime, newest: eventtime.MinTime}
}

// open adds a believed row to the opening. It has met a watermark.
func (g *Guard) open(s *suspect, met eventtime.Time) {
	o, due := &g.opening, eventtime.MinTime
	if o.events.add(s.tally()); s.witness == drive.Event {
		o.newest = max(o.newest, s.at)
	}
	if g.firstDue != nil {
		due = g.firstDue(s.at)
	}
	o.rows, o.due = o.rows+1, min(o.due, due)
	if peer := g.peer; peer != nil && peer.front != eventtime.MinTime && s.at.Sub(peer.front).Abs() <= g.limit() {
		g.endOpening()
		peer.endOpening()
	}
	if g.agreed() && (s.at < met || g.clocks() > 1) || s.punctuation != eventtime.MinTime && s.punctuation >= o.due || o.rows >= mostInARow {
		g.endOpening()
	}
	g.reviewOpening()
}

// agreed reports whether enough rows agree to be believed, if a result depends on it. By default that is two.
func (g *Guard) agreed() bool { return g.opening.rows >= max(g.tracker.cfg.Confirm-1, 2) }

// clocks counts the sources that have had a believed time, up to two, or else the keys.
func (g *Guard) clocks() (n int) {
	if g.tracker.known("") != nil && len(g.tracker.sources) == 1 {
		return len(g.keys)
	}
	for _, src := range g.tracker.sources {
		if src.front != eventtime.MinTime {
			if n++; n == 2 {
				break
			}
		}
	}
	return n
}

func (g *Guard) reviewOpening() {
	if g.opening.open && g.agreed() && g.tracker.watermark >= g.opening.due {
		g.endOpening()
	}
}

// review follows a poll. Once the input is idle, the clock is the only other witness.
func (g *Guard) review(now time.Time) {
	if !g.opening.open || !g.tracker.isQuiet() {
		g.reviewOpening()
		return
	}
	// A mock clock starts in 1970, and says nothing about real dates.
	const year2000 = 946_684_800
	unset := now.Unix() < year2000 && g.front > eventtime.Unix(year2000)
	if g.tracker.watermark >= g.opening.due && (unset || g.front <= eventtime.FromTime(now).Add(g.limit())) {
		g.endOpening()
	}
}

func (g *Guard) endOpening() {
	if g.opening.open && g.opening.rows > 0 {
		g.proof, g.opening = max(g.proof, g.opening.newest), newOpening(false)
	}
}

// contradictsOpening reports whether a row is far behind the opening, and that may be what is wrong.
// One clock that has sent Confirm rows is believed against itself, but not against another.
func (g *Guard) contradictsOpening(s *suspect) bool {
	if s.at.Add(g.limit()) >= g.front {
		return false
	}
	src := g.tracker.known(s.source)
	otherKey := s.witness <= drive.Marker && len(g.keys) == 1 && g.keys[0] != s.key
	return g.opening.rows < g.tracker.cfg.Confirm || src == nil || src.front == eventtime.MinTime || otherKey
}

// reopen starts afresh. A watermark that is too low loses no event, so the earlier time wins.
func (g *Guard) reopen() {
	strays := g.strays
	strays.add(g.opening.events)
	strays.add(g.witnesses.events)
	g.guardState = newGuardState(true)
	g.strays, g.tracker.watermark, g.tracker.earned, g.tracker.quiet = strays, eventtime.MinTime, eventtime.MinTime, newQuiet()
	g.tracker.forgetSources()
}
