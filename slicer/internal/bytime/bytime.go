// Package bytime is the layout for fixed windows whose accumulators have a bounded size. Package layout defines
// the terms used here.
//
// Fixed windows cut time in the same places for every key, so all keys share one tree of slices. Each slice holds
// a stripe: a block with one accumulator for each key that has an event in the slice. A window is computed for all
// keys at once by merging stripes, and needs only one timer.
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
	// slices has one slice for each interval of State.Bounds that has an event.
	slices aggstore.Tree[stripeID]
	uses   []int32 // by key: how many slices have it; may be shorter than the roster
	// unmended has the changes to slices that the cached partials do not reflect yet.
	unmended layout.Touches

	upcoming []eventtime.Interval // by definition index: the next window to end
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

// restart rebuilds the timers, and clears the routes.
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

// unshare drops the cached partials. Reads rebuild them.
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
