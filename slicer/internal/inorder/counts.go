package inorder

import (
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/keys"
	"github.com/tidemark/tidemark/slicer/internal/layout"
)

// Count and marker windows have no end in time, so a flush or an eviction cuts them short.

func (w *Windows) nextCountEdge(k *key) rank {
	next := eventtime.MaxTime
	for _, d := range w.Counts {
		next = min(next, k.origin+d.Shape.Bin(k.count-k.origin).End)
	}
	return next
}

// listCounts lists the count windows that the last event has filled.
func (w *Windows) listCounts(id keys.ID, k *key, h *held) {
	for _, d := range w.Counts {
		if h.t <= d.Since {
			k.lanes[d.Lane].first = k.count
		}
	}
	if !h.counted {
		return
	}
	if k.lastEvent, k.lastSeen = h.t, h.t; k.count < k.nextEdge {
		return
	}
	for _, d := range w.Counts {
		if ranks := k.unfinished(d, k.count-1); ranks.End == k.count {
			w.listCount(id, k, d, ranks, layout.Complete)
		}
	}
}

// unfinished returns the ranks of d's first window that is not full once the key has n events.
func (k *key) unfinished(d *layout.Definition, n rank) eventtime.Interval {
	from := max(k.origin, k.lanes[d.Lane].first)
	ranks, _ := d.Shape.After(max(n, from+d.Shape.Size-1) - k.origin)
	return eventtime.Interval{Start: k.origin + ranks.Start, End: k.origin + ranks.End}
}

func (w *Windows) listCount(id keys.ID, k *key, d *layout.Definition, ranks eventtime.Interval, kind layout.Kind) {
	if p := k.position(ranks.Start); p < k.slices.Tail {
		due := w.Agenda.Listed.Add(id, d, eventtime.Interval{Start: k.slices.At(p).t, End: k.lastEvent}, kind)
		due.Ranks, due.Seq = ranks, int64((ranks.Start-k.origin)/d.Shape.Slide)
	}
}

// openMarked starts a key's first marker window at its first event.
func (w *Windows) openMarked(k *key, t eventtime.Time) {
	if d := w.Marker; d != nil && d.Since == eventtime.MinTime && k.lanes[d.Lane].start == never {
		k.lanes[d.Lane].start, k.lanes[d.Lane].first = t, k.count
	}
}

func (w *Windows) cutAtMarker(id keys.ID, k *key, t eventtime.Time) {
	if k.lastSeen = t; w.Marker != nil && t > w.Marker.Since {
		w.listOpen(id, k, w.Marker, t, layout.Complete)
		l := &k.lanes[w.Marker.Lane]
		l.start, l.first, k.nextEdge = t, k.count, k.count
	}
}

// evict lists what is unfinished, and starts the key's ranks afresh.
func (w *Windows) evict(id keys.ID, k *key) {
	for _, d := range w.Counts {
		ranks := k.unfinished(d, k.count)
		unreported := ranks.Start
		if ranks != k.unfinished(d, 0) {
			unreported = max(ranks.Start, ranks.End-d.Shape.Slide)
		}
		if unreported < k.count {
			w.listCount(id, k, d, eventtime.Interval{Start: ranks.Start, End: k.count}, layout.Partial)
		}
	}
	if w.Marker != nil {
		w.listOpen(id, k, w.Marker, k.lastEvent+1, layout.Partial)
	}
	k.origin, k.nextEdge, k.lastEvent, k.lastSeen = k.count, k.count, never, never
}
