// Package parts joins the two layouts and the empty windows into one operator, still without types.
//
// Each definition has its layout. Windows with fixed edges lie by time, unless the function rules
// that out, and all others lie by key. An event updates one slice in each layout that is in use.
// The parts share the numbers of the keys, the column and the agenda, and so one order of results.
package parts

import (
	"slices"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/slicer/internal/bykey"
	"github.com/tidemark/tidemark/slicer/internal/bytime"
	"github.com/tidemark/tidemark/slicer/internal/empty"
	"github.com/tidemark/tidemark/slicer/internal/keys"
	"github.com/tidemark/tidemark/slicer/internal/layout"
	"github.com/tidemark/tidemark/windowtypes"
)

// Set is the parts of one operator.
type Set struct {
	*layout.State
	// Each of these three is nil until something needs it.
	byTime *bytime.Layout
	byKey  *bykey.Layout
	empty  *empty.Windows
	// These are the same, but nil while no definition gives them events.
	timeTakes *bytime.Layout
	keyTakes  *bykey.Layout

	all         []layout.Part
	layouts     []layout.Layout
	fixed       layout.Layout // the one with the fixed windows, if there are any
	fixedByTime bool
	unseen      map[uint64][]unseen // by birth
	host        Host

	id   [1]keys.ID
	view [1]column.Slot
}

// Host is the part of the operator that knows the types. Its methods are as in layout.Whole.
type Host interface {
	Deliver(w *layout.Due, ids []keys.ID, views []column.Slot)
	WarmKeys(ids []keys.ID)
}

// Init readies a set for a state that has no definitions yet. Tests may ask for all of them to lie by key.
func (s *Set) Init(state *layout.State, host Host, allByKey bool) {
	*s = Set{State: state, host: host, unseen: map[uint64][]unseen{}, fixedByTime: state.Needs == column.Needs{} && !state.Rules.Series && !allByKey}
	state.Whole = s
}

// Arrange follows a change of the definitions, and makes the parts that they need.
func (s *Set) Arrange() {
	s.State.Arrange()
	s.timeTakes, s.keyTakes = nil, nil
	if len(s.Fixed) > 0 && s.fixedByTime {
		s.timeTakes = s.timeLayout()
	}
	if s.timeTakes == nil || len(s.Sessions) > 0 || s.Holds() || s.Rules.IDs {
		s.keyTakes = s.keyLayout()
	}
	if s.EmptyWindows > 0 && s.empty == nil {
		if s.fixedByTime {
			s.timeLayout()
		}
		s.empty = empty.New(s.State, s.fixed)
		s.all = append(s.all, s.empty)
	}
}

func (s *Set) timeLayout() *bytime.Layout {
	if s.byTime == nil {
		s.byTime = bytime.New(s.State)
		s.use(s.byTime, s.fixedByTime)
	}
	return s.byTime
}

func (s *Set) keyLayout() *bykey.Layout {
	if s.byKey == nil {
		s.byKey = bykey.New(s.State, !s.fixedByTime)
		s.use(s.byKey, !s.fixedByTime)
	}
	return s.byKey
}

// use puts a layout before the empty windows, which read it.
func (s *Set) use(l layout.Layout, hasFixed bool) {
	s.all, s.layouts = slices.Insert(s.all, 0, layout.Part(l)), append(s.layouts, l)
	if hasFixed {
		s.fixed = l
	}
}

// Abandon implements layout.Whole.
func (s *Set) Abandon(id keys.ID) {
	for _, part := range s.all {
		if part.Has(id) {
			return
		}
	}
	s.Keys.Forget(id)
}

// WarmKeys implements layout.Whole.
func (s *Set) WarmKeys(ids []keys.ID) { s.host.WarmKeys(ids) }

// Add adds a checked definition, which reports only the windows that it sees whole.
func (s *Set) Add(window windowtypes.Definition) (index int, err error) {
	d, err := s.Define(window, s.Newest)
	if err != nil {
		return 0, err
	}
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

// Renumber follows that of the keys.
func (s *Set) Renumber(n keys.Renumbering) {
	for _, part := range s.all {
		part.Renumber(n)
	}
	s.RenumberGathered(n)
}

// Pack gives back the memory of the slots that are not in use.
func (s *Set) Pack() {
	blocks := []column.Block{{Base: &s.Scratch}}
	for _, part := range s.all {
		blocks = part.Blocks(blocks)
	}
	s.Pool.Pack(blocks)
	s.Owed, s.Agenda = layout.Owed{}, layout.Agenda{}
}

// Query reads the layout that has all events of span. If both do, that by time has the finer slices.
func (s *Set) Query(id keys.ID, span eventtime.Interval) (view column.Slot, covered eventtime.Interval) {
	s.Frame.Empty = false
	if s.timeTakes != nil && (s.keyTakes == nil || s.RetainedFrom() <= max(span.Start, s.keyTakes.Retains(id))) {
		return s.timeTakes.Query(id, span)
	}
	return s.keyTakes.Query(id, span)
}

// Peek emits a key's unexpired sessions and fixed windows, those of one layout after those of the other.
func (s *Set) Peek(id keys.ID) {
	for _, l := range s.layouts {
		if l.Has(id) {
			l.Peek(id)
		}
	}
}
