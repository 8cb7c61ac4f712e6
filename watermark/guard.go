package watermark

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/tidemark/tidemark/eventtime"
)

// Guard keeps events with wild times away from a [Tracker] and its operator,
// by the tracker's Config.MaxAhead and Config.MaxAheadOfClock.
//
// An event more than MaxAhead beyond both its source's largest time and the
// watermark is held back. If the source then goes on where it was, the event is
// rejected. If Config.Confirm such events come in a row, time has really
// jumped, and they pass. A stream's first events are held likewise, until
// enough of them agree on what time it is.
//
// A guard holds fewer than 2×Confirm events of a source, and decides each
// source's events in the order they came, except that those ahead of the clock
// are rejected at once.
type Guard[E any] struct {
	tracker *Tracker
	decide  func(E, error)
	held    map[string][]suspect[E]
	horizon eventtime.Time // the clock's limit when it was last read
}

type suspect[E any] struct {
	at      eventtime.Time
	vouched bool // it was part of a run that confirmed a jump
	event   E
}

// NewGuard returns a guard that calls decide once for every event, with nil or
// an [ErrAhead]. On nil, decide should pass the event's time to the tracker.
// It must not call the guard.
func NewGuard[E any](tracker *Tracker, decide func(event E, err error)) *Guard[E] {
	return &Guard[E]{tracker: tracker, decide: decide, held: map[string][]suspect[E]{}, horizon: eventtime.MinTime}
}

// Suspects reports whether [Guard.Offer] might hold back an event at that time.
// A caller that reuses an event's memory has to copy only such events.
func (g *Guard[E]) Suspects(source string, at eventtime.Time) bool {
	return g.ahead(at, g.tracker.front(source))
}

// Offer takes an event. It may decide it, and earlier ones of the source too.
func (g *Guard[E]) Offer(source string, at eventtime.Time, event E) {
	if err := g.checkClock(at); err != nil {
		g.decide(event, err)
		return
	}
	if len(g.held) == 0 && !g.Suspects(source, at) {
		g.decide(event, nil)
		return
	}
	if g.starting(source) {
		g.tracker.Join(source) // or the others would make its first events late
	}
	run := g.sift(source, append(g.held[source], suspect[E]{at: at, event: event}), eventtime.MinTime)
	if floor, ok := g.confirmed(source, run); ok {
		for i := range run {
			run[i].vouched = true
		}
		run = g.sift(source, run, floor)
	}
	g.hold(source, run)
}

// Held returns the number of events that await a decision.
func (g *Guard[E]) Held() int {
	n := 0
	for _, run := range g.held {
		n += len(run)
	}
	return n
}

// Poll passes the held events that the stream has caught up with. It also
// passes a stream's first events if none has come to confirm them within
// Config.Idle or Config.SourceIdle, unless they are MaxAhead ahead of the clock.
func (g *Guard[E]) Poll() {
	if len(g.held) == 0 {
		return
	}
	g.tracker.Poll()
	for _, source := range slices.Sorted(maps.Keys(g.held)) {
		run, floor := g.held[source], eventtime.MinTime
		if src := g.tracker.sources[source]; src != nil && g.starting(source) && g.tracker.silent(src) {
			if middle := median(run); !g.ahead(middle, eventtime.FromTime(g.tracker.clock.Now())) {
				floor = middle
			}
		}
		g.hold(source, g.sift(source, run, floor))
	}
}

// starting reports whether there is nothing yet to compare a source's events with.
func (g *Guard[E]) starting(source string) bool { return g.tracker.front(source) == eventtime.MinTime }

// Flush decides all held events, at the end of the input.
func (g *Guard[E]) Flush() {
	for _, source := range slices.Sorted(maps.Keys(g.held)) {
		g.FlushSource(source)
	}
}

// FlushSource decides the held events of a source that is about to leave.
func (g *Guard[E]) FlushSource(source string) {
	run, floor := g.held[source], eventtime.MinTime
	delete(g.held, source)
	if len(run) > 0 && g.starting(source) {
		floor = median(run)
	}
	for _, s := range g.sift(source, run, floor) {
		if front := max(floor, g.tracker.front(source)); s.vouched || !g.ahead(s.at, front) {
			g.decide(s.event, nil)
		} else {
			g.reject(s, front)
		}
	}
}

// sift passes each event of run that is not ahead of the stream, which has come
// at least to floor, and rejects those that such an event shows to be wild.
// It returns the rest, which is the end of run.
func (g *Guard[E]) sift(source string, run []suspect[E], floor eventtime.Time) []suspect[E] {
	undecided := 0
	for i, s := range run {
		front := max(floor, g.tracker.front(source))
		if g.ahead(s.at, front) {
			continue
		}
		front = max(front, s.at)
		for _, earlier := range run[undecided : i+1] {
			if g.ahead(earlier.at, front) {
				g.reject(earlier, front)
			} else {
				g.decide(earlier.event, nil)
			}
		}
		undecided = i + 1
	}
	return run[undecided:]
}

// confirmed reports whether run proves a jump, and to what time at least.
func (g *Guard[E]) confirmed(source string, run []suspect[E]) (floor eventtime.Time, ok bool) {
	confirm := g.tracker.cfg.Confirm
	if len(run) < confirm {
		return 0, false
	}
	least := slices.MinFunc(run, byTime).at
	if !g.starting(source) || !g.ahead(slices.MaxFunc(run, byTime).at, least) {
		return least, true
	}
	// The first events disagree, and the wild ones may be either the early or
	// the late ones: the majority decides.
	return median(run), len(run) >= 2*confirm-1
}

func (g *Guard[E]) hold(source string, run []suspect[E]) {
	if len(run) == 0 {
		delete(g.held, source)
	} else {
		g.held[source] = run
	}
}

func (g *Guard[E]) ahead(at, front eventtime.Time) bool {
	limit := g.tracker.cfg.MaxAhead
	return limit > 0 && limit != eventtime.Forever && at > front.Add(limit)
}

func (g *Guard[E]) reject(s suspect[E], front eventtime.Time) {
	g.decide(s.event, errAhead(s.at, "the stream", front, g.tracker.cfg.MaxAhead))
}

// checkClock reads the clock only for an event beyond the last known limit.
func (g *Guard[E]) checkClock(at eventtime.Time) error {
	limit := g.tracker.cfg.MaxAheadOfClock
	if limit == 0 || at <= g.horizon {
		return nil
	}
	now := eventtime.FromTime(g.tracker.clock.Now())
	if g.horizon = now.Add(limit); at <= g.horizon {
		return nil
	}
	return errAhead(at, "the clock", now, limit)
}

func errAhead(at eventtime.Time, what string, reference eventtime.Time, limit time.Duration) error {
	return fmt.Errorf("%w: %v is more than %s ahead of %s, at %v", ErrAhead, at, eventtime.FormatDuration(limit), what, reference)
}

func byTime[E any](a, b suspect[E]) int { return cmp.Compare(a.at, b.at) }

func median[E any](run []suspect[E]) eventtime.Time {
	return slices.SortedFunc(slices.Values(run), byTime)[(len(run)-1)/2].at
}
