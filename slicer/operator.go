package slicer

import (
	"errors"
	"fmt"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/base/drive"
	"github.com/tidemark/tidemark/internal/base/keys"
	"github.com/tidemark/tidemark/slicer/internal/layout"
	"github.com/tidemark/tidemark/slicer/internal/parts"
)

// errReentered protects the state in the middle of an advance, from an emit function that calls back or has
// panicked.
var errReentered = errors.New("the operator was called from its own emit function, or after a panic in an advance")

// Operator aggregates values of type V to results of type R, for each key of type K and each window. Create one
// with [New]. It is not safe for concurrent use.
//
// The methods that emit results take an emit function, which may be nil to discard them. That function may call
// Query, Stats and Watermark. If it calls another method, the method returns an error, or does nothing if it has
// no error result.
type Operator[K comparable, V, R any] struct {
	port[K, V, R]
	// m is a pointer, so that Restore can replace the whole state at once. It is not embedded, here or elsewhere:
	// that would compile a wrapper of each of its methods, for each of the user's types.
	m *machine[K, V, R]
}

type port[K comparable, V, R any] = drive.Port[K, V, R, Outcome, Stats]

// machine is the whole state of an operator. An event passes through it in three steps: the table turns its key
// into an ID, each layout turns the ID and the timestamp into a slot, and the column adds the value to that slot.
type machine[K comparable, V, R any] struct {
	busy     bool // in an advance
	streak   streak
	parts    parts.Set
	column   column.Column[V, R]
	outcomes outcomeCounts
	state    layout.State
	table    keys.Table[K]

	config    Config
	recipe    column.Recipe[V, R]
	tuning    tuning[K]
	shrunk    bool // tidy has freed memory before
	forgotten int  // forgotten keys that still had their IDs after the last advance
	placement layout.Placement
	batch     *batch[V]  // made on first use
	parted    *parted[V] // likewise
	outlet    outlet[K, R]
	stamped   *column.Stamped[V, R] // the column again, if early results are only for the windows that changed
}

// tuning holds the settings that are not in Config: only this module and its tests can set them.
type tuning[K comparable] struct {
	drive.Options[K]
	allByKey bool
	// tidy tolerates this many forgotten keys and unused slots.
	spareKeys, spareSlots int
}

// New returns an operator that computes fn over the windows of cfg. Go infers V and R from fn, so you write only
// the key type: slicer.New[string](fn, cfg). If fn or cfg is invalid, the error wraps [ErrConfig].
func New[K comparable, V, R any](fn aggregate.Function[V, R], cfg Config) (*Operator[K, V, R], error) {
	recipe, cfg := column.Ref[V, R](fn).Recipe(), cfg.withDefaults()
	if recipe.Err != nil {
		return nil, fmt.Errorf("%w: function %s: %w", ErrConfig, recipe.Name, recipe.Err)
	}
	if err := cfg.check(recipe.Rules); err != nil {
		return nil, err
	}
	op := &Operator[K, V, R]{m: newMachine[K](recipe, cfg, tuning[K]{spareKeys: 64, spareSlots: 1 << 16})}
	for _, window := range cfg.Windows {
		if _, err := op.m.state.Define(window, eventtime.MinTime); err != nil {
			return nil, err
		}
	}
	op.m.parts.Arrange()
	op.port = drive.NewPort[K, V, R, Outcome, Stats]((*driver[K, V, R])(op))
	return op, nil
}

// newMachine returns a machine that has no definitions yet.
func newMachine[K comparable, V, R any](recipe column.Recipe[V, R], c Config, t tuning[K]) *machine[K, V, R] {
	m := &machine[K, V, R]{config: c, recipe: recipe, tuning: t, column: recipe.New(), table: keys.NewTable[K]()}
	needs := recipe.Needs
	if t.ChangedOnly {
		m.stamped, needs.OnlyViews = column.Stamp(m.column), false
		m.column = m.stamped
	}
	m.state = layout.NewState(layout.Settings{
		Lateness: c.Lateness, EvictAfter: c.EvictAfter, Final: c.Final, MergeSlices: c.MergeSlices,
		EmptyWindows: c.EmptyWindows, Silent: c.Silent, ClosedRight: c.ClosedRight, MaxKeys: c.Limits.Keys, MaxSlices: c.Limits.Slices,
		PerKey: t.PerKey != nil, AnswersOnly: t.AnswersOnly,
	}, &m.table.Roster, layout.Function{Accs: m.column, Needs: needs, Rules: recipe.Rules, Bulky: recipe.Bulky})
	m.state.Gathers = t.Gather
	m.parts.Init(&m.state, m, parts.Options{PerKey: t.PerKey, Silences: t.Silences, AllByKey: t.allByKey})
	return m
}

// blank returns an empty machine with m's definitions and tuning. m must not have had an event.
func (m *machine[K, V, R]) blank() *machine[K, V, R] {
	blank := newMachine(m.recipe, m.config, m.tuning)
	blank.state.All = m.state.All
	blank.parts.Arrange()
	return blank
}

// Add adds the value v for a key, with the timestamp t, and returns the event's outcome. The error is non-nil only
// if the outcome is [Rejected]. Add emits nothing: results come from the next [Operator.Advance].
//
// A recent event costs O(1) and no allocation. One that is far out of order costs O(log slices).
func (op *Operator[K, V, R]) Add(key K, t eventtime.Time, v V) (Outcome, error) {
	m := op.m
	id := m.table.Again(key)
	if id == keys.None {
		id = m.table.Find(key)
	}
	if s := &m.streak; id == s.id && uint64(t-s.start) < s.width && t >= m.state.Watermark {
		s.newest = max(s.newest, t)
		m.outcomes[OnTime]++
		if m.column.Add(s.slots[0], t, v); s.slots[1] != s.slots[0] {
			m.column.Add(s.slots[1], t, v)
		}
		return OnTime, nil
	}
	if !m.busy {
		if first, second, ok := m.parts.Locate(id, t); ok {
			m.outcomes[OnTime]++
			if m.column.Add(first, t, v); second != first {
				m.column.Add(second, t, v)
			}
			if s := &m.streak; s.width > 0 && (id != s.id || t >= s.start) || s.width == 0 && id == s.id {
				m.follow(id, t)
			}
			m.streak.id = id
			return OnTime, nil
		}
	}
	outcome, err := m.place(key, id, t, v, false)
	for _, slot := range m.placement.Slots {
		m.column.Add(slot, t, v)
	}
	return outcome, err
}

// place is the slow path, which handles any event. It does everything except add the value: the caller adds that
// to the slots in m.placement.
func (m *machine[K, V, R]) place(key K, id keys.ID, t eventtime.Time, v V, ahead bool) (Outcome, error) {
	to := &m.placement
	to.Slots, to.Ahead = to.Slots[:0], ahead
	err := m.check(key, id)
	if describe := m.recipe.Describe; describe != nil && err == nil {
		to.Note = column.Note{}
		err = describe(v, &to.Note)
	}
	if err == nil {
		err = m.caughtUp().Place(id, t, to)
	}
	if err != nil {
		m.outcomes[Rejected]++
		return Rejected, err
	}
	m.name(key, id, to.Key)
	m.outcomes[to.Outcome]++
	return Outcome(to.Outcome), nil
}

// name stores the key in the table if it has just become live, which is when its ID has changed.
func (m *machine[K, V, R]) name(key K, before, id keys.ID) {
	if id == before {
		return
	}
	if m.tuning.CloneKey != nil {
		key = m.tuning.CloneKey(key)
	}
	m.table.Name(key)
}

// admit makes a key live, with a watermark of its own, for a row at t. After an error nothing has changed.
func (m *machine[K, V, R]) admit(key K, id keys.ID, t eventtime.Time) (live keys.ID, err error) {
	if err = m.check(key, id); err == nil {
		live, err = m.parts.Admit(id, t)
	}
	if err == nil {
		m.name(key, id, live)
	}
	return live, err
}

// check refuses a call that would change the state, if it comes from emit or its key is unusable.
func (m *machine[K, V, R]) check(key K, id keys.ID) error {
	if err := m.checkKey(key, id); err != nil || !m.busy {
		return err
	}
	return errReentered
}

func (m *machine[K, V, R]) checkKey(key K, id keys.ID) error {
	if id != keys.None {
		return nil
	}
	if err := m.table.Check(key); err != nil {
		return fmt.Errorf("%w: %w", ErrKey, err)
	}
	return nil
}

// Mark adds a marker, which ends the key's current marker window at t and opens the next. An event at exactly t
// belongs to the new window. Markers are not counted as events, and the job must have a marker definition.
//
// The outcome is [Dropped] if the watermark has already reached t plus the lateness.
func (op *Operator[K, V, R]) Mark(key K, t eventtime.Time) (Outcome, error) {
	id := op.m.table.Find(key)
	if err := op.m.check(key, id); err != nil {
		return Rejected, err
	}
	liveID, outcome, err := op.m.caughtUp().Mark(id, t)
	op.m.name(key, id, liveID)
	op.m.table.Change(liveID)
	return Outcome(outcome), err
}

// Watermark returns the current watermark. It is eventtime.MinTime before the first advance.
func (op *Operator[K, V, R]) Watermark() eventtime.Time { return op.m.state.Watermark }

// Stats returns the operator's counters. It costs O(1).
func (op *Operator[K, V, R]) Stats() Stats {
	s := &op.m.state
	return Stats{
		Outcomes: op.m.outcomes.public(), Watermark: op.m.parts.Common(), Keys: s.Keys.Live(), Slices: s.Slices,
		LatenessNeeded: s.LatenessNeeded(), EmptyGapsCut: s.EmptyGapsCut, FarAhead: op.m.parts.FarAhead,
	}
}
