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

// mostInARow is the number of consecutive far-ahead events that confirm a jump even if one clock
// sent them all.
const mostInARow = 10_000

// Guard keeps a wrong clock from moving the watermark of a [Tracker]. It delays only the effect of
// a timestamp on the watermark, so you can give every event to the operator at once.
//
// A timestamp is far ahead if it is more than Config.MaxAhead beyond the stream's newest trusted
// time. It moves the watermark only once the jump is confirmed. That takes Config.Confirm
// consecutive far-ahead events from that many different keys and sources, or from all of them if
// the stream has fewer. A run of 10,000 such events confirms a jump whoever sends them.
//
// A stream's first timestamp has nothing to be compared with, so it counts only once a second one
// agrees with it.
type Guard struct {
	port
	tracker  *Tracker
	firstDue func(eventtime.Time) eventtime.Time // see drive.Operator; if nil, any watermark may cause results
	peer     *Guard                              // of the other stream of a join, or nil
	guardState
}

type port = drive.GuardPort

// guardState is the part of a guard that a snapshot stores. In this package, a timestamp is
// "believed" once it is allowed to move the watermark.
type guardState struct {
	on    bool           `tidemark:"1"`
	front eventtime.Time `tidemark:"2"` // the greatest time that is believed
	pace  marks.Pace     `tidemark:"3"`
	// keys has the hashes of up to Confirm distinct keys of believed events since the last jump.
	keys    []uint64 `tidemark:"4"`
	opening opening  `tidemark:"5"`
	// suspects is the current unbroken run of far-ahead rows.
	suspects []suspect `tidemark:"6"`
	// strays counts the far-ahead events whose jump was never confirmed.
	strays tally `tidemark:"7"`

	witnesses witnesses      // of the suspects
	proof     eventtime.Time // the newest event that was doubted and is now believed; Proof clears it
}

// tally counts events, and remembers the label of the first, such as its line number.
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

// NewGuard returns a guard for a tracker that has not seen any event. From then on, report events
// to the guard and not to the tracker.
func NewGuard(tracker *Tracker) *Guard {
	g := &Guard{tracker: tracker, guardState: newGuardState(tracker.cfg.guards())}
	g.port = drive.NewGuardPort((*driver)(g))
	return g
}

func newGuardState(on bool) guardState {
	return guardState{on: on, front: eventtime.MinTime, opening: newOpening(on), proof: eventtime.MinTime}
}

// guards reports whether far-ahead times are checked. By default they are whenever an event's time
// can move the watermark.
func (c *Config) guards() bool {
	moves := c.Strategy.kind != punctuated && c.Strategy.delay != eventtime.Forever || c.Idle > 0 && !c.PerKey
	return c.MaxAhead != eventtime.Forever && (moves || c.MaxAhead > 0)
}

// Observe records an event's timestamp, and reports whether it is far ahead of the stream. Pass the
// event's key, so that a single device cannot confirm a jump by itself.
func (g *Guard) Observe(source, key string, at eventtime.Time) (ahead bool) {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(key)) // it never fails
	return g.see(&suspect{source: source, at: at, punctuation: eventtime.MinTime, key: hash.Sum64()}).Ahead
}

// CheckClock returns an error that wraps [ErrAhead] if at is more than Config.MaxAheadOfClock ahead
// of the clock. Do not give such an event to the operator or to [Guard.Observe].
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

// Watermark returns the tracker's watermark. While the stream's first events are still unconfirmed,
// it returns eventtime.MinTime instead, unless the strategy is [ClockLag].
func (g *Guard) Watermark() eventtime.Time {
	if g.opening.open && g.tracker.cfg.Strategy.kind != clockLag {
		return eventtime.MinTime
	}
	return g.tracker.watermark
}

// FarAhead returns the number of far-ahead events whose jump has not been confirmed.
func (g *Guard) FarAhead() int64 { return g.farAhead().events }

func (g *Guard) farAhead() tally {
	all := g.strays
	all.add(g.witnesses.events)
	return all
}

// Poll replaces [Tracker.Poll] for a tracker that has a guard.
func (g *Guard) Poll() {
	g.tracker.Poll()
	g.review(g.tracker.clock.Now())
}

// Leave replaces [Tracker.Leave] for a tracker that has a guard. It may confirm a pending jump, if
// all remaining sources have made it.
func (g *Guard) Leave(source string) {
	g.tracker.Leave(source)
	if g.proven() {
		g.jump()
	}
	g.reviewOpening()
}

// limit returns how far ahead of the stream a time may be and still be believed at once.
func (g *Guard) limit() time.Duration { return cmp.Or(g.tracker.cfg.MaxAhead, g.pace.Limit()) }

func (g *Guard) far(at eventtime.Time) bool {
	// Idle, the clock or punctuation may have moved the watermark beyond the newest event.
	reached := max(g.front, g.tracker.watermark.Add(g.tracker.cfg.Strategy.delay))
	if g.peer != nil && !g.peer.opening.open && reached != eventtime.MinTime {
		reached = max(reached, g.peer.front)
	}
	return g.on && reached != eventtime.MinTime && at > reached.Add(g.limit())
}

// see checks one row. It either believes the row's time or adds the row to the suspects.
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

// believe lets a row's time move its source's watermark.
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
