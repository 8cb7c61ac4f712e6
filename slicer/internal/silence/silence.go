// Package silence finds the keys that have sent nothing for a while, in processing time. It never reads a clock.
// The caller tells it how much time has passed while the job could take input, and the total is called the uptime.
package silence

import (
	"slices"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/drive"
	"github.com/tidemark/tidemark/internal/base/keys"
	"github.com/tidemark/tidemark/internal/base/timers"
)

// Step is an action for a silent key, taken once in each silence. Snapshots store these values.
type Step uint8

// The steps, as in drive.Silences.
const (
	Show Step = 1 << iota
	Alert
	Evict
)

// Watch keeps the time of each key's last row.
type Watch struct {
	after  drive.Silences
	steps  Step // those that the job has
	roster *keys.Roster
	uptime time.Duration

	stamps []stamp   // by key
	heard  []keys.ID // since the last Listen
	// A row does not move its key's alarm, so an alarm may ring too soon and be set again. That way a busy key
	// seldom touches the timer queue.
	alarms timers.Alarms
}

// stamp is one key's state. A silence starts at the first Listen after the key's last row, so it may be detected
// late, but never early.
type stamp struct {
	// heardAt is the uptime after the key's last row, and takenAt that after its last row that was not dropped.
	heardAt, takenAt time.Duration
	owed             Step
	heard, taken     bool // since the last Listen
	known            bool
}

// New returns a watch that has no keys yet, or nil if there is nothing to watch for.
func New(after drive.Silences, roster *keys.Roster) *Watch {
	w := &Watch{after: after, roster: roster}
	for i, d := range [...]time.Duration{after.Show, after.Alert, after.Evict} {
		if d > 0 {
			w.steps |= 1 << i
		}
	}
	if w.steps == 0 {
		return nil
	}
	return w
}

// Has reports whether any step is still to come for a key.
func (w *Watch) Has(id keys.ID) bool { return uint(id) < uint(len(w.stamps)) && w.stamps[id].owed != 0 }

// Hear records a row of a live key. taken says that the row was not dropped.
func (w *Watch) Hear(id keys.ID, taken bool) {
	w.stamps = keys.Reach(w.stamps, id)
	s := &w.stamps[id]
	if !s.heard {
		w.heard = append(w.heard, id)
	}
	s.known, s.heard, s.taken, s.owed = true, true, s.taken || taken || s.owed&Evict == 0, w.steps
}

// Listen says that d more has passed on the clock.
func (w *Watch) Listen(d time.Duration) {
	w.uptime += min(max(d, 0), eventtime.Forever-1-w.uptime)
	for _, id := range w.heard {
		s := &w.stamps[id]
		if s.heardAt = w.uptime; s.taken {
			s.takenAt = w.uptime
		}
		s.heard, s.taken = false, false
		w.roster.Change(id)
		w.schedule(id)
	}
	w.heard = w.heard[:0]
}

// next returns a key's earliest pending step, and the uptime at which it is due, or MaxTime if there is none.
func (w *Watch) next(id keys.ID) (step Step, at eventtime.Time) {
	s, at := &w.stamps[id], eventtime.MaxTime
	consider := func(one Step, since, after time.Duration) {
		if due := eventtime.Time(since).Add(after); s.owed&one != 0 && !s.heard && due < at {
			step, at = one, due
		}
	}
	consider(Alert, s.heardAt, w.after.Alert)
	consider(Evict, s.takenAt, w.after.Evict)
	consider(Show, s.heardAt, w.after.Show)
	return step, at
}

func (w *Watch) schedule(id keys.ID) {
	if _, at := w.next(id); at != eventtime.MaxTime {
		w.alarms.Set(id, at)
	}
}

// Due appends the keys that may have a step due, in order. Call Take for each, until it has none.
func (w *Watch) Due(ids []keys.ID) []keys.ID {
	for timer, ok := w.alarms.Ring(eventtime.Time(w.uptime)); ok; timer, ok = w.alarms.Ring(eventtime.Time(w.uptime)) {
		ids = append(ids, timer.ID)
	}
	slices.Sort(ids)
	return ids
}

// Take returns a key's next step and for how long it has been silent, or 0 if none is due.
func (w *Watch) Take(id keys.ID) (step Step, silent time.Duration) {
	step, at := w.next(id)
	if at > eventtime.Time(w.uptime) {
		w.schedule(id)
		return 0, 0
	}
	s := &w.stamps[id]
	s.owed &^= step
	w.roster.Change(id)
	return step, w.uptime - s.heardAt
}

// Drop cancels some of a key's pending steps.
func (w *Watch) Drop(id keys.ID, steps Step) {
	if w.Has(id) {
		w.stamps[id].owed &^= steps
	}
}

// Renumber applies new key IDs.
func (w *Watch) Renumber(n keys.Renumbering) {
	w.stamps, w.heard = keys.Reorder(w.stamps, n), w.heard[:0]
	for id, s := range w.stamps {
		if s.heard {
			w.heard = append(w.heard, keys.ID(id))
		}
	}
	w.alarms.Renumber(n)
}
