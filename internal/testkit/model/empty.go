package model

import "github.com/tidemark/tidemark/eventtime"

// gaps follows the search for a key's empty windows.
type gaps struct {
	limit int
	cut   *int64

	first, last eventtime.Interval // of the windows that have taken an event
	started     bool
	from, to    eventtime.Interval // the first and last window considered, once started
	run         int                // empty windows in a row, up to and including to
}

func (g *gaps) include(w eventtime.Interval, only bool) {
	if only || w.Start < g.first.Start {
		g.first = w
	}
	if only || w.Start > g.last.Start {
		g.last = w
	}
}

// emptyWindows visits, one by one, the complete windows that no earlier advance has.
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
	for g.to != g.last && now.fires(f.following(g.to).End) {
		g.to = f.following(g.to)
		consider(g.to, &g.run)
	}
	return empty
}
