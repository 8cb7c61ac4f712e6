package simulator

import (
	"slices"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/simulator/internal/play"
	"github.com/tidemark/tidemark/slicer"
)

// blame finds the longest run of drops under one value of the watermark. If a single event caused
// most drops, its timestamp is probably wrong.
type blame struct {
	latest   []drops // one for each watermark; see tape.Lane
	heaviest drops
}

// drops counts the events that were dropped after the event at position mover set the watermark.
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

// culprit is an event whose timestamp is probably wrong, with the number of drops that it caused.
type culprit[K comparable] struct {
	Event[K]
	dropped int64
}

// culpritOf returns the event that set the watermark for d, if it caused most of the drops and its
// timestamp is far ahead of both its arrival and the events after it. Otherwise it returns nil.
func (r *Recording[K, V]) culpritOf(d drops, stats slicer.Stats) *culprit[K] {
	if d.mover == play.ByClock || d.count <= max(mostOutliers, (stats.PartlyDropped+stats.Dropped)/2) {
		return nil
	}
	e := r.event(d.mover)
	if r.tape.Arrivals && e.Time <= e.Arrival || e.Time.Sub(r.timeAfter(d.mover)) <= stats.LatenessNeeded/2 {
		return nil
	}
	return &culprit[K]{e, d.count}
}

// timeAfter returns the median timestamp of the next few events that share a watermark with the
// event at position. It returns MaxTime if there are none.
func (r *Recording[K, V]) timeAfter(position int) eventtime.Time {
	const enough = 21 // so that ten wrong timestamps do not move the median
	var times []eventtime.Time
	lane := r.tape.Lane(r.tape.At(position))
	for i := position + 1; i < r.tape.Len && len(times) < enough; i++ {
		if e := r.tape.At(i); !e.IsHeartbeat() && r.tape.Lane(e) == lane {
			times = append(times, e.Time)
		}
	}
	if len(times) == 0 {
		return eventtime.MaxTime
	}
	slices.Sort(times)
	return times[(len(times)-1)/2]
}
