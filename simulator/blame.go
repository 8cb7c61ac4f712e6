package simulator

import "github.com/tidemark/tidemark/slicer"

// blame finds the watermark under which most events were dropped.
type blame struct{ latest, heaviest drops }

type drops struct {
	mover int
	count int64
}

func (b *blame) add(mover int) {
	if mover != b.latest.mover {
		b.latest = drops{mover: mover}
	}
	if b.latest.count++; b.latest.count > b.heaviest.count {
		b.heaviest = b.latest
	}
}

// culprit is an event whose date is probably wrong, and how many drops it caused.
type culprit[K comparable] struct {
	Event[K]
	dropped int64
}

// culpritOf returns the mover behind d, if that caused most of the drops, and is
// far ahead of the events that follow and of its own arrival.
func culpritOf[K comparable, V any](rec *Recording[K, V], d drops, stats slicer.Stats) *culprit[K] {
	if d.mover == byClock || d.count <= max(mostOutliers, (stats.PartlyDropped+stats.Dropped)/2) {
		return nil
	}
	e := rec.event(d.mover)
	if e.Time.Sub(rec.tape.timeAfter(d.mover)) <= stats.LatenessNeeded/2 || rec.tape.arrivals && e.Time <= e.Arrival {
		return nil
	}
	return &culprit[K]{e, d.count}
}
