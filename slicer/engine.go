package slicer

import (
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/store"
	"github.com/tidemark/tidemark/internal/tiebreak"
	"github.com/tidemark/tidemark/slicer/internal/timers"
)

// engine is the part of the operator that knows keys by id and values by slot,
// and so needs no type parameters.
type engine struct {
	watermark eventtime.Time
	nextDue   eventtime.Time // no advance to an earlier watermark has anything to do
	hot       routes
	outcomes  outcomeCounts
	busy      bool // in an advance

	config Config
	definitions
	owner    owner
	store    *store.Store
	hasViews bool
	sessions *sessionIndex

	keys     []keyState
	freeKeys []keyID
	ledger   tiebreak.Ledger
	newest   eventtime.Time // of all events but those in hot.newest
	arrivals uint64         // numbers the held events

	queues   [timerKinds]timers.Queue // of keys
	closings timers.Queue             // of fixed definitions with armed keys, by the end of their window

	touched   touchLog
	retracted []due
	agenda    agenda
	warming   warming

	// thresholds are the constants of the same names, which tests lower.
	thresholds struct{ crowd, worthShrinking int }

	misses       misses
	emptyGapsCut int64
}

// owner is the part of the operator that knows the types.
type owner interface {
	deliver(w *due, view column.Slot)
	forget(id keyID)
	// renumber says that the key with id oldIDs[i] now has id i.
	renumber(oldIDs []keyID)
}

func newEngine(config Config, accs column.Accumulators, needs column.Needs, owner owner) engine {
	e := engine{
		watermark: eventtime.MinTime, nextDue: eventtime.MaxTime, newest: eventtime.MinTime,
		config: config, owner: owner, hot: newRoutes(),
		store: store.New(accs, needs), hasViews: needs.Views, sessions: newSessionIndex(),
	}
	e.thresholds.crowd, e.thresholds.worthShrinking = crowd, worthShrinking
	return e
}

// horizon is the time up to which windows have expired.
func (e *engine) horizon() eventtime.Time {
	if e.config.Lateness == eventtime.Forever && e.watermark != eventtime.MaxTime {
		return eventtime.MinTime
	}
	return e.watermark.Add(-e.config.Lateness)
}

// closed is the time up to which windows are due to be emitted.
func (e *engine) closed() eventtime.Time {
	if e.config.Final {
		return e.horizon()
	}
	return e.watermark
}

// expiresAt returns the watermark at which the horizon reaches t.
func (e *engine) expiresAt(t eventtime.Time) eventtime.Time { return later(t, e.config.Lateness) }

// closesAt returns the watermark at which a window that ends at t is due.
func (e *engine) closesAt(t eventtime.Time) eventtime.Time {
	if e.config.Final {
		return e.expiresAt(t)
	}
	return t
}

func later(t eventtime.Time, d time.Duration) eventtime.Time {
	if d == eventtime.Forever {
		return eventtime.MaxTime
	}
	return t.Add(d)
}

type outcomeCounts [Rejected + 1]int64

func (c *outcomeCounts) public() Outcomes {
	return Outcomes{c[OnTime], c[Late], c[PartlyDropped], c[Dropped], c[Rejected]}
}

// misses works out Stats.LatenessNeeded.
type misses struct {
	needed time.Duration // by fixed, count and marker windows
	// More lateness changes the sessions themselves. No session ends before
	// one of its events, though, so the lateness of the latest event is enough.
	latest    time.Duration
	bySession bool
}

func (e *engine) stats() Stats {
	needed := e.misses.needed
	if e.misses.bySession {
		needed = max(needed, e.misses.latest)
	}
	return Stats{
		Outcomes: e.outcomes.public(), Watermark: e.watermark,
		Keys: e.liveKeys(), Slices: e.store.Len(),
		LatenessNeeded: needed, EmptyGapsCut: e.emptyGapsCut,
	}
}
