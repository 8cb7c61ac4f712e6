package simulator

import (
	"github.com/tidemark/tidemark/simulator/internal/play"
	"github.com/tidemark/tidemark/simulator/internal/prose"
	"github.com/tidemark/tidemark/slicer"
)

// blame finds the watermark under which most events were dropped.
type blame struct {
	latest   []drops // by lane
	heaviest drops
}

type drops struct {
	mover int
	count int64
}

func (b *blame) add(lane uint32, mover int) {
	latest := &b.latest[lane]
	if mover != latest.mover {
		*latest = drops{mover: mover}
	}
	if latest.count++; latest.count > b.heaviest.count {
		b.heaviest = *latest
	}
}

// culpritOf returns the mover behind d, if that caused most of the drops, and is
// far ahead of the events that follow and of its own arrival.
func culpritOf[K comparable, V any](rec *Recording[K, V], d drops, stats slicer.Stats) *prose.Culprit {
	if d.mover == play.ByClock || d.count <= max(mostOutliers, (stats.PartlyDropped+stats.Dropped)/2) {
		return nil
	}
	e := rec.event(d.mover)
	if e.Time.Sub(rec.tape.TimesAfter()(d.mover)) <= stats.LatenessNeeded/2 || rec.tape.Arrivals && e.Time <= e.Arrival {
		return nil
	}
	return &prose.Culprit{Event: e.told(), Dropped: d.count}
}
