// Package parts combines the two layouts, the zoned windows and the empty windows into one operator that has no
// type parameters. Package layout defines the terms used here.
//
// Each definition is stored in one layout. Fixed windows are stored by time, unless the aggregate function rules
// that out, and all others by key. An event updates one slice in each layout that is in use. The parts share the
// key IDs, the column of accumulators and the agenda, so their results come out in one order.
package parts

import (
	"cmp"
	"slices"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/base/drive"
	"github.com/tidemark/tidemark/internal/base/keys"
	"github.com/tidemark/tidemark/internal/base/marks"
	"github.com/tidemark/tidemark/internal/base/timers"
	"github.com/tidemark/tidemark/slicer/internal/bykey"
	"github.com/tidemark/tidemark/slicer/internal/bytime"
	"github.com/tidemark/tidemark/slicer/internal/empty"
	"github.com/tidemark/tidemark/slicer/internal/layout"
	"github.com/tidemark/tidemark/slicer/internal/silence"
	"github.com/tidemark/tidemark/slicer/internal/zoned"
	"github.com/tidemark/tidemark/windowtypes"
)

// Set is the parts of one operator.
type Set struct {
	*layout.State
	// Each of these is nil until something needs it. With PerKey, ownFixed replaces byTime.
	byTime          *bytime.Layout
	byKey, ownFixed *bykey.Layout
	zoned           *zoned.Windows
	empty           *empty.Windows
	// These are byTime, byKey and ownFixed again, but each is nil while no definition sends events to it.
	timeTakes          *bytime.Layout
	keyTakes, ownTakes *bykey.Layout

	all         []layout.Part
	layouts     []layout.Layout
	fixed       layout.Layout // the one with the fixed windows, if there are any
	fixedByTime bool
	host        Host

	// These serve added definitions: see hidden.go. ahead has the times of each key's events that have counted as
	// far ahead, in order.
	ahead   map[keys.ID][]eventtime.Interval
	unseen  map[keys.ID][]unseen
	reviews timers.Alarms // of both

	own    ownTimes
	watch  *silence.Watch // nil unless silence has any effect
	tour   tour
	stored storedTour // while a snapshot is written or read
	// With PerKey, Met is the watermark that applied to the last row, and FarAhead is as in slicer.Stats.
	Met      eventtime.Time
	FarAhead int64

	id   [1]keys.ID
	view [1]column.Slot
}

// Host is the part of the operator that knows the types. Its methods are as in layout.Whole.
type Host interface {
	Deliver(w *layout.Due, ids []keys.ID, views []column.Slot)
	WarmKeys(ids []keys.ID)
	// Alert reports that a key has been silent for a span of the clock.
	Alert(id keys.ID, span eventtime.Interval)
	// Shown is called when a round of early results has ended, for all keys.
	Shown()
}

// Options are as in drive.Options. AllByKey, which is for tests, stores every definition in the layout by key.
type Options struct {
	PerKey *marks.Rule
	drive.Silences
	AllByKey bool
}

// Init readies a set for a state that has no definitions yet.
func (s *Set) Init(state *layout.State, host Host, o Options) {
	*s = Set{
		State: state, host: host, fixedByTime: state.Needs == column.Needs{} && !state.Rules.Series && !o.AllByKey,
		unseen: map[keys.ID][]unseen{}, ahead: map[keys.ID][]eventtime.Interval{},
		own: ownTimes{rule: *cmp.Or(o.PerKey, new(marks.Rule)), since: map[keys.ID][]since{}}, watch: silence.New(o.Silences, state.Keys),
	}
	state.Whole = s
}

// Arrange creates the parts that the definitions need. Call it after they change.
func (s *Set) Arrange() {
	s.State.Arrange()
	s.timeTakes, s.ownTakes, s.keyTakes = nil, nil, nil
	apart := len(s.Fixed) > 0 && s.fixedByTime
	if apart {
		s.fixedLayout()
		s.timeTakes, s.ownTakes = s.byTime, s.ownFixed
	}
	if !apart && (len(s.Fixed) > 0 || len(s.Zoned) == 0) || len(s.Sessions) > 0 || s.Holds() || s.Rules.IDs {
		s.keyTakes = s.keyLayout()
	}
	if len(s.Zoned) > 0 && s.zoned == nil {
		s.zoned = zoned.New(s.State)
		s.all = append(s.all, s.zoned)
	}
	if s.PerKey {
		s.awaitCommon()
	}
	if s.EmptyWindows > 0 && s.empty == nil {
		if s.fixedByTime {
			s.fixedLayout()
		}
		s.empty = empty.New(s.State, s.fixed)
		s.all = append(s.all, s.empty)
	}
}

// fixedLayout creates the separate layout for fixed windows, unless it exists.
func (s *Set) fixedLayout() {
	switch {
	case s.fixed != nil:
	case s.PerKey:
		s.ownFixed = bykey.New(s.State, true, false)
		s.use(s.ownFixed, true)
	default:
		s.byTime = bytime.New(s.State)
		s.use(s.byTime, true)
	}
}

func (s *Set) keyLayout() *bykey.Layout {
	if s.byKey == nil {
		s.byKey = bykey.New(s.State, !s.fixedByTime, true)
		s.use(s.byKey, !s.fixedByTime)
	}
	return s.byKey
}

// use registers a layout. It goes first in s.all, because the part for empty windows reads it.
func (s *Set) use(l layout.Layout, hasFixed bool) {
	s.all, s.layouts = slices.Insert(s.all, 0, layout.Part(l)), append(s.layouts, l)
	if hasFixed {
		s.fixed = l
	}
}

// Abandon implements layout.Whole.
func (s *Set) Abandon(id keys.ID) {
	if s.own.has(id) || s.watch != nil && s.watch.Has(id) || s.anyPartHas(id) || s.remembers(id) {
		return
	}
	if s.reviews.Cancel(id); len(s.ahead) > 0 {
		delete(s.ahead, id)
	}
	s.Keys.Forget(id)
}

func (s *Set) anyPartHas(id keys.ID) bool {
	for _, part := range s.all {
		if part.Has(id) {
			return true
		}
	}
	return false
}

// WarmKeys implements layout.Whole.
func (s *Set) WarmKeys(ids []keys.ID) { s.host.WarmKeys(ids) }

// Add adds a definition that has been validated. It will not report the windows that may contain earlier events.
func (s *Set) Add(window windowtypes.Definition) (index int, err error) {
	d, err := s.Define(window, s.Newest)
	if err != nil {
		return 0, err
	}
	s.addOwn(d)
	s.hideAhead(d)
	s.redefine(d)
	return int(d.Index), nil
}

// Remove removes a definition that is in use.
func (s *Set) Remove(index int) {
	s.All[index].Removed = true
	s.redefine(s.All[index])
	s.Disown()
}

func (s *Set) redefine(d *layout.Definition) {
	if s.empty != nil {
		s.empty.Settle()
	}
	known := slices.Clone(s.all) // a new part knows the definition already
	s.Arrange()
	for _, part := range known {
		part.Redefine(d)
	}
}

// Renumber applies new key IDs.
func (s *Set) Renumber(n keys.Renumbering) {
	for _, part := range s.all {
		part.Renumber(n)
	}
	s.RenumberGathered(n)
	s.own.renumber(n)
	s.reviews.Renumber(n)
	if s.unseen, s.ahead = keys.Rekey(s.unseen, n), keys.Rekey(s.ahead, n); s.watch != nil {
		s.watch.Renumber(n)
	}
}

// Pack compacts the column, which frees the memory of unused slots.
func (s *Set) Pack() {
	blocks := []column.Block{{Base: &s.Scratch}}
	for _, part := range s.all {
		blocks = part.Blocks(blocks)
	}
	s.Pool.Pack(blocks)
	s.Owed, s.Agenda = layout.Owed{}, layout.Agenda{}
}

func (s *Set) hasFixedApart() bool { return s.timeTakes != nil || s.ownTakes != nil }
