package model

import (
	"slices"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/shape"
	"github.com/tidemark/tidemark/slicer"
)

// fixed is a key's windows under a definition whose edges do not depend on the events.
type fixed struct {
	*definition
	events  map[eventtime.Interval][]event
	changed []eventtime.Interval // since they were last emitted
	pending map[eventtime.Interval]bool
	gaps    gaps
}

func newFixed(d *definition, emptyLimit int, gapsCut *int64) *fixed {
	return &fixed{
		definition: d, events: map[eventtime.Interval][]event{}, pending: map[eventtime.Interval]bool{},
		gaps: gaps{limit: emptyLimit, cut: gapsCut},
	}
}

// containing returns the windows that contain t.
func (d *definition) containing(t eventtime.Time) (all []eventtime.Interval) {
	switch d.Kind {
	case shape.Tiled:
		all = append(all, d.Around(t))
	case shape.Band:
		if d.Bounds.Contains(t) {
			all = append(all, d.Bounds)
		}
	default:
		k := (t - d.Offset) / d.Slide
		if d.Offset+k*d.Slide > t {
			k--
		}
		for start := d.Offset + k*d.Slide; t-start < d.Size; start -= d.Slide {
			all = append(all, eventtime.Interval{Start: start, End: start + d.Size})
		}
	}
	return all
}

// following returns the window after w, of any definition but a band.
func (d *definition) following(w eventtime.Interval) eventtime.Interval {
	if d.Kind == shape.Tiled {
		return d.Around(w.End)
	}
	return eventtime.Interval{Start: w.Start + d.Slide, End: w.End + d.Slide}
}

func (f *fixed) add(e event, now progress, v *verdict) {
	for _, w := range f.containing(e.time) {
		switch {
		case f.since != eventtime.MinTime && w.Start <= f.since:
		case now.expired(w.End):
			v.miss(now.watermark.Sub(w.End.Add(-1)))
		default:
			v.taken = true
			f.gaps.include(w, len(f.events) == 0)
			f.events[w] = append(f.events[w], e)
			if !f.pending[w] {
				f.pending[w], f.changed = true, append(f.changed, w)
			}
		}
	}
}

func (f *fixed) due(now progress) (rows []row) {
	f.changed = slices.DeleteFunc(f.changed, func(w eventtime.Interval) bool {
		if !now.fires(w.End) {
			return false
		}
		rows = append(rows, f.row(w, now.kind(w.End)))
		delete(f.pending, w)
		return true
	})
	for _, w := range f.emptyWindows(now) {
		rows = append(rows, f.row(w, now.kind(w.End)))
	}
	return rows
}

func (f *fixed) incomplete(progress) (rows []row) {
	for _, w := range f.changed {
		rows = append(rows, f.row(w, slicer.Early))
	}
	return rows
}

func (f *fixed) unexpired(now progress) (events []event) {
	for w, in := range f.events {
		if !now.expired(w.End) {
			events = append(events, in...)
		}
	}
	return events
}

func (f *fixed) row(w eventtime.Interval, kind slicer.Kind) row {
	return row{definition: f.definition, bounds: w, kind: kind, events: f.events[w]}
}

func (f *fixed) claim(now progress, n *need) {
	for w := range f.events {
		if !now.expired(w.End) {
			n.key, n.from = true, min(n.from, w.Start)
		}
	}
	n.key = n.key || f.gaps.limit > 0 && len(f.events) > 0 && !now.flushed()
}
