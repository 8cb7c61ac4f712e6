// Package bytime is the layout for windows with fixed edges and accumulators of
// bounded size. Such windows cut time in the same places for every key, so all
// keys share one tree of slices. A slice holds a stripe of accumulators, one for
// each key that has an event in it. A window is merged a stripe at a time, and has one timer.
package bytime

import (
	"github.com/tidemark/tidemark/aggstore"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/base/keys"
	"github.com/tidemark/tidemark/internal/base/shape"
	"github.com/tidemark/tidemark/internal/base/timers"
	"github.com/tidemark/tidemark/slicer/internal/layout"
)

// Layout implements layout.Layout.
type Layout struct {
	*layout.State
	routes  routes
	stripes stripes
	// slices has one slice for each stretch of State.Bounds with an event.
	slices aggstore.Tree[stripeID]
	uses   []int32 // by key: how many slices have it; may be shorter than the roster
	// unmended are the changes to slices that shared partials do not show yet.
	unmended layout.Touches

	upcoming []eventtime.Interval // by index: the next window to end
	closings timers.Queue         // of the definitions, by the end of that window
	expiry   eventtime.Time       // the watermark at which the first slice expires, or earlier

	// sharedCuts says that the slices come from version 1 or 2, which also cut them for sessions.
	sharedCuts bool

	swept  layout.Due
	ending []int32
	parts  []stripeID
	slots  []column.Slot
	rows   rows
}

// New returns a layout that has no slices yet.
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

// Redefine implements layout.Part.
func (l *Layout) Redefine(d *layout.Definition) {
	if l.restart(); d.Removed {
		l.unshare()
		l.expire()
		l.regroup(allTime)
	}
}

// Resume implements layout.Part.
func (l *Layout) Resume() {
	l.restart()
	l.regroup(allTime) // version 1 also kept the cuts of a removed definition
	l.sharedCuts = false
}

// unshare drops the shared partials, which reads make again.
func (l *Layout) unshare() {
	l.slices.Forget(eventtime.MinTime)
	l.unmended = layout.Touches{}
}

// Renumber implements layout.Part.
func (l *Layout) Renumber(n keys.Renumbering) {
	l.unshare()
	l.routes.reset(l.Grid.Width())
	l.uses = keys.Reorder(l.uses, n)
	for slice := range l.slices.In(allTime) {
		l.stripes.renumber(slice.Partial, n.New)
	}
}

// Blocks implements layout.Part.
func (l *Layout) Blocks(blocks []column.Block) []column.Block {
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
