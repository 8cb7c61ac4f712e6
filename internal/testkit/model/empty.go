package model

import (
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/shape"
	"github.com/tidemark/tidemark/slicer"
)

// gaps is the state of the search for a key's empty windows.
type gaps struct {
	limit  int
	silent time.Duration
	waits  bool // a linear fill waits for the next non-empty window
	cut    *int64

	first, last eventtime.Interval // of the windows that have taken an event
	newest      eventtime.Time     // of those events
	started     bool
	from, to    eventtime.Interval // the first and last window considered, once started
	run         int                // empty windows in a row, up to and including to
}

func (g *gaps) include(w eventtime.Interval, t eventtime.Time, only bool) {
	if only {
		g.first, g.last, g.newest = w, w, t
	}
	if w.End < g.first.End {
		g.first = w
	}
	if w.End > g.last.End {
		g.last = w
	}
	g.newest = max(g.newest, t)
}

// emptyWindows returns the empty ones among the complete windows that no earlier advance has considered.
func (f *fixed) emptyWindows(now progress) (empty []eventtime.Interval) {
	g := &f.gaps
	if g.limit == 0 || len(f.events) == 0 || !now.fires(g.first.End) {
		return nil
	}
	consider := func(w eventtime.Interval, run *int) {
		*run++
		switch {
		case len(f.events[w]) > 0:
			*run = 0
		case *run <= g.limit:
			empty = append(empty, w)
		case *run == g.limit+1:
			*g.cut++
		}
	}
	if !g.started {
		g.started, g.from, g.to = true, g.first, g.first
	}
	for w, run := g.first, 0; w != g.from; w = f.following(w) {
		consider(w, &run)
	}
	g.from = g.first
	for f.Kind != shape.Band && (g.to != g.last || g.silent > 0) && f.isDue(f.following(g.to), now) {
		g.to = f.following(g.to)
		consider(g.to, &g.run)
	}
	return empty
}

// isDue reports whether a window after the key's first may be emitted, should it be empty.
func (f *fixed) isDue(w eventtime.Interval, now progress) bool {
	g := &f.gaps
	switch {
	case !now.fires(w.End):
		return false
	case w.End > g.last.End:
		return g.silent > 0 && now.before != eventtime.MaxTime && w.Start < g.newest.Add(g.silent) && (!now.flushed() || w.Start <= now.newest)
	case g.waits && len(f.events[w]) == 0:
		_, next := f.neighbours(w)
		return now.fires(next.bounds.End)
	}
	return true
}

// neighbours returns the nearest non-empty window on each side of an empty one.
func (f *fixed) neighbours(empty eventtime.Interval) (previous, next row) {
	before, after := f.gaps.first, f.gaps.last
	for w := range f.events {
		if before.End < w.End && w.End < empty.End {
			before = w
		}
		if empty.End < w.End && w.End < after.End {
			after = w
		}
	}
	return f.row(before, slicer.Complete), f.row(after, slicer.Complete)
}
