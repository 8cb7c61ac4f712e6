package simulator

import (
	"slices"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/simulator/internal/play"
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

// culprit is an event whose date is probably wrong, and how many drops it caused.
type culprit[K comparable] struct {
	Event[K]
	dropped int64
}

// culpritOf returns the mover behind d, if that caused most of the drops, and is
// far ahead of the events that follow and of its own arrival.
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

// timeAfter returns the median time of the next events that meet the same watermark as the one at a position, or MaxTime.
func (r *Recording[K, V]) timeAfter(position int) eventtime.Time {
	const enough = 21 // so that ten wild dates do not move it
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
