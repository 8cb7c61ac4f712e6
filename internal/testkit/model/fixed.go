package model

import (
	"slices"
	"time"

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

func newFixed(d *definition, g gaps) *fixed {
	return &fixed{definition: d, events: map[eventtime.Interval][]event{}, pending: map[eventtime.Interval]bool{}, gaps: g}
}

func (d *definition) shifted(w eventtime.Interval, by time.Duration) eventtime.Interval {
	if !d.right {
		return w
	}
	return eventtime.Interval{Start: w.Start.Add(by), End: w.End.Add(by)}
}

func (d *definition) stated(w eventtime.Interval) eventtime.Interval { return d.shifted(w, -1) }

// containing returns the windows that contain t and start after the definition was added.
func (d *definition) containing(t eventtime.Time) []eventtime.Interval {
	return slices.DeleteFunc(d.allContaining(t), func(w eventtime.Interval) bool { return d.since != eventtime.MinTime && w.Start <= d.since })
}

func (d *definition) allContaining(t eventtime.Time) []eventtime.Interval {
	if d.right {
		t--
	}
	all := d.halfOpen(t)
	for i, w := range all {
		all[i] = d.shifted(w, 1)
	}
	return all
}

func (d *definition) halfOpen(t eventtime.Time) (all []eventtime.Interval) {
	lastStart := func(every eventtime.Time) eventtime.Time {
		k := (t - d.Offset) / every
		if d.Offset+k*every > t {
			k--
		}
		return d.Offset + k*every
	}
	switch d.Kind {
	case shape.Cumulative:
		for start, size := lastStart(d.Size), d.Size; start+size > t; size -= d.Slide {
			all = append(all, eventtime.Interval{Start: start, End: start + size})
		}
	case shape.Tiled:
		if d.zone != nil {
			return append(all, d.In(d.zone).Around(t))
		}
		all = append(all, d.Around(t))
	case shape.Band:
		if d.Bounds.Contains(t) {
			all = append(all, d.Bounds)
		}
	default:
		for start := lastStart(d.Slide); t-start < d.Size; start -= d.Slide {
			all = append(all, eventtime.Interval{Start: start, End: start + d.Size})
		}
	}
	return all
}

// following returns the window after w, of any definition but a band.
func (d *definition) following(w eventtime.Interval) eventtime.Interval {
	switch {
	case d.Kind == shape.Tiled:
		return d.shifted(d.Around(d.stated(w).End), 1)
	case d.Kind == shape.Cumulative && w.End-w.Start < d.Size:
		return eventtime.Interval{Start: w.Start, End: w.End + d.Slide}
	case d.Kind == shape.Cumulative:
		return eventtime.Interval{Start: w.End, End: w.End + d.Slide}
	}
	return eventtime.Interval{Start: w.Start + d.Slide, End: w.End + d.Slide}
}

func (f *fixed) takes(t eventtime.Time, now progress) bool {
	if f.zone != nil { // in any zone
		return t > f.since && !now.expired(t+2*f.Size)
	}
	return slices.ContainsFunc(f.containing(t), func(w eventtime.Interval) bool { return !now.expired(w.End) })
}

func (f *fixed) add(e event, now progress, v *verdict) {
	for _, w := range f.containing(e.time) {
		switch {
		case now.expired(w.End):
			v.miss(now.watermark.Sub(w.End.Add(-1)))
		default:
			v.taken = true
			f.gaps.include(w, e.time, len(f.events) == 0)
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
