package slicer

import (
	"errors"
	"fmt"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/base/drive"
	"github.com/tidemark/tidemark/internal/base/keys"
	"github.com/tidemark/tidemark/internal/base/marks"
	"github.com/tidemark/tidemark/slicer/internal/layout"
	"github.com/tidemark/tidemark/slicer/internal/parts"
)

// errReentered guards the state from an emit function that calls back, or that did not return.
var errReentered = errors.New("the operator was called from its own emit function, or after a panic in an advance")

// Operator aggregates values of type V to results of type R, for each key and
// window. It is not safe for concurrent use.
//
// The emit function of an advance may call Query, Stats and Watermark. Other
// methods return an error there, or do nothing if they cannot. A nil emit
// function discards the results.
type Operator[K comparable, V, R any] struct {
	port[K, V, R]
	*machine[K, V, R] // which Restore replaces
}

type port[K comparable, V, R any] = drive.Port[K, V, R, Outcome, Stats]

// machine is the way of an event through an operator. The table turns its key into a number,
// each layout turns that and its time into a slot, and the column adds its value there.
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
	shrunk    bool // it has given memory back before
	forgotten int  // keys that still had their numbers after the last advance
	placement layout.Placement
	batch     *batch[V]  // made on first use
	parted    *parted[V] // likewise
	outlet    outlet[K, R]
	stamped   *column.Stamped[V, R] // the column, where only changed early results are wanted
}

// tuning is what only this module and its tests can set.
type tuning[K comparable] struct {
	drive.Options[K]
	allByKey bool
	// So many forgotten keys, and unused slots, are not worth giving back.
	spareKeys, spareSlots int
}

// New returns an operator that computes fn over the windows of cfg. Only
// the key type has to be spelled: slicer.New[string](fn, cfg).
func New[K comparable, V, R any](fn aggregate.Function[V, R], cfg Config) (*Operator[K, V, R], error) {
	recipe, cfg := column.Ref[V, R](fn).Recipe(), cfg.withDefaults()
	if recipe.Err != nil {
		return nil, fmt.Errorf("%w: function %s: %w", ErrConfig, recipe.Name, recipe.Err)
	}
	if err := cfg.check(recipe.Rules); err != nil {
		return nil, err
	}
	op := &Operator[K, V, R]{machine: newMachine[K](recipe, cfg, tuning[K]{spareKeys: 64, spareSlots: 1 << 16})}
	for _, window := range cfg.Windows {
		if _, err := op.state.Define(window, eventtime.MinTime); err != nil {
			return nil, err
		}
	}
	op.parts.Arrange()
	op.port = drive.NewPort[K, V, R, Outcome, Stats](driver[K, V, R]{op})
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
	m.parts.Init(&m.state, host[K, V, R]{m}, parts.Options{PerKey: t.PerKey, Silences: t.Silences, AllByKey: t.allByKey})
	return m
}

// blank returns a machine of the same job and tuning, for one that has had no event.
func (m *machine[K, V, R]) blank() *machine[K, V, R] {
	blank := newMachine(m.recipe, m.config, m.tuning)
	blank.state.All = m.state.All
	blank.parts.Arrange()
	return blank
}

// Add adds an event, and says what became of it. A recent event costs O(1) and
// no allocation, and one far back O(log slices). Results wait for an advance.
func (op *Operator[K, V, R]) Add(key K, t eventtime.Time, v V) (Outcome, error) {
	m := op.machine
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

// place does all for any event but add its value, to the slots in m.placement.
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

// name gives a key to the table, if it has become live with a new number.
func (m *machine[K, V, R]) name(key K, before, id keys.ID) {
	if id == before {
		return
	}
	if m.tuning.CloneKey != nil {
		key = m.tuning.CloneKey(key)
	}
	m.table.Name(key)
}

// see shows a row to the watermark of its key, which gets the focus. After an error nothing has changed.
func (m *machine[K, V, R]) see(key K, id keys.ID, row marks.Row) (live keys.ID, ahead bool, err error) {
	if err = m.check(key, id); err == nil {
		live, err = m.parts.Admit(id, row.Time)
	}
	if err != nil {
		return id, false, err
	}
	m.name(key, id, live)
	return live, m.parts.See(live, row), nil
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

// Mark cuts a key's marker windows at t. An event at t belongs to the window
// that the marker opens. Markers are not counted as events.
//
// A marker is [Dropped] once the watermark has reached t plus the lateness.
func (op *Operator[K, V, R]) Mark(key K, t eventtime.Time) (Outcome, error) {
	id := op.table.Find(key)
	if err := op.check(key, id); err != nil {
		return Rejected, err
	}
	liveID, outcome, err := op.caughtUp().Mark(id, t)
	op.name(key, id, liveID)
	op.table.Change(liveID)
	return Outcome(outcome), err
}

// Watermark returns the watermark, which starts at eventtime.MinTime.
func (op *Operator[K, V, R]) Watermark() eventtime.Time { return op.state.Watermark }

// Stats returns the counters, in O(1).
func (op *Operator[K, V, R]) Stats() Stats {
	s := &op.state
	return Stats{
		Outcomes: op.outcomes.public(), Watermark: op.parts.Common(), Keys: s.Keys.Live(), Slices: s.Slices,
		LatenessNeeded: s.LatenessNeeded(), EmptyGapsCut: s.EmptyGapsCut, FarAhead: op.parts.FarAhead,
	}
}
