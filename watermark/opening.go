package watermark

import (
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/drive"
)

// opening is the state of the start of a stream. The first events have nothing to be compared with,
// and may be the ones with the wrong clock. So the tracker follows them, but the guard hides the
// watermark and can still reset it. The opening ends when two clocks agree, or when enough rows
// agree and the watermark would cause a result.

type opening struct {
	open bool `tidemark:"1"`
	rows int  `tidemark:"2"`
	// due is the lowest watermark that could cause a result. newest is the time of the newest
	// event.
	due    eventtime.Time `tidemark:"3"`
	newest eventtime.Time `tidemark:"4"`
	events tally          `tidemark:"5"`
}

func newOpening(open bool) opening {
	return opening{open: open, due: eventtime.MaxTime, newest: eventtime.MinTime}
}

// open adds a believed row to the opening, and ends the opening if it can. met is the watermark
// before the row.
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

// agreed reports whether enough rows agree that they can be believed once a result depends on it.
// By default two are enough.
func (g *Guard) agreed() bool { return g.opening.rows >= max(g.tracker.cfg.Confirm-1, 2) }

// clocks estimates how many independent clocks have been believed. It counts the sources, up to
// two, or the keys if there are no named sources.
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

// review runs after each poll. If the input is idle, no further event will confirm the opening, so
// it is compared with the clock instead.
func (g *Guard) review(now time.Time) {
	if !g.opening.open || !g.tracker.isQuiet() {
		g.reviewOpening()
		return
	}
	// A mock clock starts in 1970, so it cannot show that a real date is wrong.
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

// contradictsOpening reports whether a row is so far behind the opening that the opening may have
// the wrong clock. Once one clock has sent Confirm rows, only a row from another key or source can
// overrule it.
func (g *Guard) contradictsOpening(s *suspect) bool {
	if s.at.Add(g.limit()) >= g.front {
		return false
	}
	src := g.tracker.known(s.source)
	otherKey := s.witness <= drive.Marker && len(g.keys) == 1 && g.keys[0] != s.key
	return g.opening.rows < g.tracker.cfg.Confirm || src == nil || src.front == eventtime.MinTime || otherKey
}

// reopen discards the opening and starts a new one. The earlier time wins, because a watermark that
// is too low drops no events.
func (g *Guard) reopen() {
	strays := g.strays
	strays.add(g.opening.events)
	strays.add(g.witnesses.events)
	g.guardState = newGuardState(true)
	g.strays, g.tracker.watermark, g.tracker.earned, g.tracker.quiet = strays, eventtime.MinTime, eventtime.MinTime, newQuiet()
	g.tracker.forgetSources()
}
