// Package bytime is the layout for windows with fixed edges and accumulators of
// bounded size. Such windows cut time in the same places for every key, so all
// keys share one tree of slices. A slice holds a stripe of accumulators, one for
// each key that has an event in it. A window is merged a stripe at a time, and has one timer.
package bytime

import (
	"github.com/tidemark/tidemark/aggstore"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/base/shape"
	"github.com/tidemark/tidemark/slicer/internal/keys"
	"github.com/tidemark/tidemark/slicer/internal/layout"
	"github.com/tidemark/tidemark/slicer/internal/timers"
)

// Layout implements layout.Layout.
type Layout struct {
	*layout.State
	routes  routes
	stripes stripes
	// slices has one slice for each stretch of State.Bounds with an event.
	slices aggstore.Tree[stripeID]
	uses   []int32 // by key: how many slices have it
	// unmended are the changes to slices that shared partials do not show yet.
	unmended layout.Touches

	upcoming []eventtime.Interval // by index: the next window to end
	closings timers.Queue         // of the definitions, by the end of that window
	expiry   eventtime.Time       // the watermark at which the first slice expires, or earlier

	swept  layout.Due
	ending []int32
	parts  []stripeID
	slots  []column.Slot
	rows   rows
}

// Suits reports whether a job can run in this layout.
func Suits(s *layout.State) bool {
	for _, d := range s.All {
		if !d.Shape.Fixed() {
			return false
		}
	}
	return s.Needs == column.Needs{} && s.EmptyWindows == 0 && !s.Rules.NeedOperator()
}

// New returns the layout of a state that has no keys yet.
func New(s *layout.State) *Layout {
	l := &Layout{State: s, stripes: stripes{pool: s.Pool, accs: s.Accs}}
	s.Pool.Attach(&l.stripes.owners)
	l.restart()
	return l
}

var allTime = shape.AnyTime()

// restart sets the timers and the routes from nothing.
func (l *Layout) restart() {
	l.routes.reset(l.Grid.Width())
	l.upcoming, l.closings, l.expiry = make([]eventtime.Interval, len(l.All)), timers.Queue{}, eventtime.MinTime
	emitted, _ := l.Settled()
	for _, d := range l.Fixed {
		l.awaitAfter(d, emitted)
	}
}

// Redefine implements layout.Layout.
func (l *Layout) Redefine(d *layout.Definition) {
	if l.restart(); d.Removed {
		l.unshare()
		l.expire()
		l.regroup(allTime)
	}
}

// Resume implements layout.Layout.
func (l *Layout) Resume() {
	for id := range l.Keys.Each {
		if l.uses[id] == 0 {
			l.Keys.Forget(id)
		}
	}
	l.restart()
	l.regroup(allTime) // version 1 kept the cuts of a removed definition
}

// unshare drops the shared partials, which reads make again.
func (l *Layout) unshare() {
	l.slices.Forget(eventtime.MinTime)
	l.unmended = layout.Touches{}
}

// Renumber implements layout.Layout.
func (l *Layout) Renumber(n keys.Renumbering) {
	l.unshare()
	l.routes.reset(l.Grid.Width())
	l.uses = keys.Reorder(l.uses, n)
	for slice := range l.slices.In(allTime) {
		l.stripes.renumber(slice.Partial, n.New)
	}
}

// Blocks implements layout.Layout.
func (l *Layout) Blocks() (blocks []column.Block) {
	l.unshare()
	l.routes.reset(l.Grid.Width())
	live := make([]stripe, 0, l.slices.Len())
	for slice := range l.slices.In(allTime) {
		live, slice.Partial = append(live, l.stripes.all[slice.Partial]), stripeID(len(live))
		s := &live[slice.Partial]
		blocks = append(blocks, column.Block{Base: &s.base, Bits: s.bits})
	}
	l.stripes.all, l.stripes.spare, l.rows.sorted = live, nil, nil
	return blocks
}

// Dissolve hands every accumulator to another layout, which must move it away.
// Each key's come in order of time.
func (l *Layout) Dissolve(take func(id keys.ID, start eventtime.Time, leaf column.Slot)) {
	l.unshare()
	for slice := range l.slices.In(allTime) {
		for id, slot := range l.stripes.each(slice.Partial) {
			take(id, slice.Start, slot)
		}
		l.stripes.Release(slice.Partial)
	}
	l.Pool.Attach(nil)
}
