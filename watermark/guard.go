package watermark

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"slices"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/drive"
	"github.com/tidemark/tidemark/internal/base/marks"
)

// mostInARow events far ahead prove a jump, whoever sends them.
const mostInARow = 10_000

// Guard keeps a wrong clock from moving the watermark of a [Tracker]. It holds back
// only times: every event can go to the operator at once, into its own windows.
//
// A time more than Config.MaxAhead beyond the stream counts only once the stream has followed it.
// That takes Config.Confirm such events in a row, of as many different keys and sources (or of
// all that there are), or else 10,000 in a row. A stream's first time counts once a second agrees with it.
type Guard struct {
	port
	tracker  *Tracker
	firstDue func(eventtime.Time) eventtime.Time // nil if any watermark may matter
	peer     *Guard                              // of the other stream of a join, or nil
	guardState
}

type port = drive.GuardPort

// guardState is what a snapshot holds.
type guardState struct {
	on    bool           `tidemark:"1"`
	front eventtime.Time `tidemark:"2"` // the greatest time that is believed
	pace  marks.Pace     `tidemark:"3"`
	// keys has the different ones of the believed events since the last jump, up to Confirm.
	keys    []uint64 `tidemark:"4"`
	opening opening  `tidemark:"5"`
	// suspects are the rows far ahead that have come since the last that was not.
	suspects []suspect `tidemark:"6"`
	// strays counts the events far ahead that the stream did not follow.
	strays tally `tidemark:"7"`

	witnesses witnesses      // of the suspects
	proof     eventtime.Time // the newest event that has come to be believed, until the driver takes it
}

// tally counts events, and has the label of the first.
type tally struct {
	events int64 `tidemark:"1"`
	first  int64 `tidemark:"2"`
}

func (t *tally) add(other tally) {
	if t.events == 0 {
		t.first = other.first
	}
	t.events += other.events
}

// NewGuard returns the guard of a tracker that has had no event. From then on, give events only to the guard.
func NewGuard(tracker *Tracker) *Guard {
	g := &Guard{tracker: tracker, guardState: newGuardState(tracker.cfg.guards())}
	g.port = drive.NewGuardPort((*driver)(g))
	return g
}

func newGuardState(on bool) guardState {
	return guardState{on: on, front: eventtime.MinTime, opening: newOpening(on), proof: eventtime.MinTime}
}

// guards reports whether the rule is on. By default it is wherever a time can move the watermark.
func (c *Config) guards() bool {
	moves := c.Strategy.kind != punctuated && c.Strategy.delay != eventtime.Forever || c.Idle > 0 && !c.PerKey
	return c.MaxAhead != eventtime.Forever && (moves || c.MaxAhead > 0)
}

// Observe takes the time of an event, and reports whether that is far ahead of the stream.
// Name the event's key, so that one device cannot prove a jump in time by itself.
func (g *Guard) Observe(source, key string, at eventtime.Time) (ahead bool) {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(key)) // it never fails
	return g.see(&suspect{source: source, at: at, punctuation: eventtime.MinTime, key: hash.Sum64()}).Ahead
}

// CheckClock returns an [ErrAhead] if a time is more than Config.MaxAheadOfClock ahead of the clock.
// Give such an event to neither the operator nor the guard.
func (g *Guard) CheckClock(at eventtime.Time) error {
	if g.tracker.cfg.MaxAheadOfClock == 0 {
		return nil
	}
	return g.checkClock(at, eventtime.FromTime(g.tracker.clock.Now()))
}

func (g *Guard) checkClock(at, now eventtime.Time) error {
	if limit := g.tracker.cfg.MaxAheadOfClock; limit > 0 && at > now.Add(limit) {
		return fmt.Errorf("%w: %v is more than %s ahead of the clock, at %v", ErrAhead, at, eventtime.FormatDuration(limit), now)
	}
	return nil
}

// Watermark is the tracker's, once the stream's first events are believed.
func (g *Guard) Watermark() eventtime.Time {
	if g.opening.open && g.tracker.cfg.Strategy.kind != clockLag {
		return eventtime.MinTime
	}
	return g.tracker.watermark
}

// FarAhead returns how many events were far ahead of the stream, and have not been followed by it.
func (g *Guard) FarAhead() int64 { return g.farAhead().events }

func (g *Guard) farAhead() tally {
	all := g.strays
	all.add(g.witnesses.events)
	return all
}

// Poll is [Tracker.Poll].
func (g *Guard) Poll() {
	g.tracker.Poll()
	g.review(g.tracker.clock.Now())
}

// Leave is [Tracker.Leave]. The sources that remain may be enough to prove a jump.
func (g *Guard) Leave(source string) {
	g.tracker.Leave(source)
	if g.proven() {
		g.jump()
	}
	g.reviewOpening()
}

// limit returns how far a time may be ahead.
func (g *Guard) limit() time.Duration { return cmp.Or(g.tracker.cfg.MaxAhead, g.pace.Limit()) }

func (g *Guard) far(at eventtime.Time) bool {
	// Idleness, the clock or punctuation may have taken the watermark beyond the events.
	reached := max(g.front, g.tracker.watermark.Add(g.tracker.cfg.Strategy.delay))
	if g.peer != nil && !g.peer.opening.open && reached != eventtime.MinTime {
		reached = max(reached, g.peer.front)
	}
	return g.on && reached != eventtime.MinTime && at > reached.Add(g.limit())
}

func (g *Guard) see(s *suspect) drive.Verdict {
	if g.opening.open && g.contradictsOpening(s) {
		g.reopen()
	}
	met := g.tracker.watermark
	if g.far(s.at) {
		g.doubt(s)
		if g.proven() {
			g.jump()
		}
	} else {
		g.acquit()
		g.believe(s)
		if g.opening.open {
			g.open(s, met)
		}
	}
	return drive.Verdict{Ahead: g.opening.open || g.on && s.at > g.front, Met: min(met, g.Watermark())}
}

func (g *Guard) believe(s *suspect) {
	t := g.tracker
	if s.at > g.front {
		if g.front != eventtime.MinTime {
			g.pace.Step(s.at.Sub(g.front))
		}
		g.front = s.at
	}
	if s.witness <= drive.Marker {
		g.count(s.key)
	}
	src := t.source(s.source)
	if src.strays > 0 {
		src.strays = 0
		t.stand(src, eventtime.MinTime)
	}
	t.hear(src, s.at)
	t.raise(src, max(src.observe(s.at), s.punctuation))
}

func (g *Guard) count(key uint64) {
	if len(g.keys) < g.tracker.cfg.Confirm && !slices.Contains(g.keys, key) {
		g.keys = append(g.keys, key)
	}
}
