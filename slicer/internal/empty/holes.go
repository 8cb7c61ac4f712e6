package empty

import (
	"slices"
	"sort"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/slicer/internal/layout"
)

// hole is a run of empty windows: those with after < End < before.
type hole struct {
	after, before eventtime.Time
	// newest is the timestamp of the last event before the hole. Config.Silent counts from it.
	newest eventtime.Time
	// awaits is the timestamp of the event after the hole, while that event is far ahead of the stream. It is
	// eventtime.MaxTime if there is no such event yet, and closed once the event is trusted.
	awaits eventtime.Time
	inARow int // how many empty windows in a row end at or before after
}

const closed = eventtime.MinTime

var endless = hole{eventtime.MinTime, eventtime.MaxTime, eventtime.MinTime, eventtime.MaxTime, 0}

// fill removes from the holes the windows with first <= End <= last, which have an event at t.
func (tr *track) fill(d *layout.Definition, first, last, t eventtime.Time, ahead bool) {
	if tr.holes == nil {
		tr.holes = append(make([]hole, 0, 2), endless)
	}
	from := sort.Search(len(tr.holes), func(i int) bool { return tr.holes[i].before > first })
	to := from
	for to < len(tr.holes) && tr.holes[to].after < last {
		to++
	}
	rests := make([]hole, 0, 2)
	if from < to {
		left, right := tr.holes[from], tr.holes[to-1]
		left.before, left.awaits, right.after, right.inARow = first, t, last, 0
		for _, rest := range [...]hole{left, right} {
			if rest.hasWindow(d) {
				rests = append(rests, rest)
			}
		}
	}
	tr.holes = slices.Replace(tr.holes, from, to, rests...)
	next := from
	for next < len(tr.holes) && tr.holes[next].before <= last {
		next++
	}
	if next < len(tr.holes) {
		tr.holes[next].newest = max(tr.holes[next].newest, t)
	}
	// Holes that await an event come last, so this loop ends at once unless some timestamps were far ahead.
	for i := next - 1; i >= 0 && !ahead && tr.holes[i].awaits != closed; i-- {
		tr.holes[i].awaits = closed
	}
}

func (h *hole) hasWindow(d *layout.Definition) bool {
	if h.after == eventtime.MinTime || h.before == eventtime.MaxTime {
		return true
	}
	first, ok := d.After(h.after)
	return ok && first.End < h.before
}
