package layout

import (
	"math"
	"slices"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/shape"
	"github.com/tidemark/tidemark/slicer/internal/grid"
)

// Merging implements Config.MergeSlices. Behind the horizon no window can end any more, so only the starts of
// unexpired windows have to remain as edges of slices. Each time the horizon passes a multiple of period, the
// slices between two such starts are merged into one.
//
// This depends on the watermark alone. So every shard merges the same slices, and adds floats in the same order.
type Merging struct {
	// Before MergedTo, slices are cut only at the starts of windows that end after it.
	MergedTo eventtime.Time
	starts   []eventtime.Time
	listedTo eventtime.Time // the MergedTo for which starts was computed
	period   eventtime.Time // 0 if nothing is merged
}

// planMerging picks the period. It spans more bins than there are window starts to list, which keeps the cost at
// O(1) for each slice. Merging is turned on only if it would save most slices.
func (s *State) planMerging() {
	var starts, longest float64
	mixed := len(s.Fixed) > 1
	for _, d := range s.Fixed {
		switch size := float64(d.Shape.Size); {
		case d.Shape.Kind == shape.Cumulative:
			starts, longest, mixed = starts+1, max(longest, size), true
		case d.Slides():
			starts, longest = starts+math.Ceil(size/float64(d.Shape.Slide)), max(longest, size)
		case size > 0:
			starts, longest = starts+1, max(longest, size)
		default: // a band, or a custom definition
			starts, longest = starts+1, math.MaxInt64
		}
	}
	s.period = 0
	if period := 2 * starts * float64(s.Grid.Width()); s.MergeSlices && mixed && 4*period < longest {
		s.period = eventtime.Time(period)
	}
	s.listedTo = eventtime.MinTime
}

func (s *State) listStarts() {
	s.starts, s.listedTo = s.starts[:0], s.MergedTo
	for _, d := range s.Fixed {
		for w, ok := d.After(s.MergedTo); ok && w.Start < s.MergedTo; w, ok = d.Windows.Next(w) {
			s.starts = append(s.starts, w.Start)
			w, _ = d.Shape.Latest(w.Start) // skip the other cumulative windows with this start
		}
	}
	slices.Sort(s.starts)
}

func (s *State) periodStart(t eventtime.Time) eventtime.Time {
	since := t % s.period
	if since < 0 {
		since += s.period
	}
	return max(t, eventtime.MinTime+since) - since
}

// NextMerge returns the watermark at which a slice that starts at t may next be merged.
func (s *State) NextMerge(t eventtime.Time) eventtime.Time {
	if s.period == 0 {
		return eventtime.MaxTime
	}
	return s.ExpiresAt(min(s.periodStart(max(t, s.Horizon())), eventtime.MaxTime-s.period) + s.period)
}

func (s *State) moveMergedTo() {
	if s.period == 0 {
		return
	}
	if to := s.periodStart(s.Horizon()); to > s.Before.Horizon && s.Valid.Contains(to) {
		s.MergedTo = max(s.MergedTo, s.TrailingBin(to).Start)
	}
}

// Bounds returns the bounds of the slice for t, which lies in bin. That is the bin itself, or a longer interval
// where old slices are merged.
func (s *State) Bounds(t eventtime.Time, bin *grid.Bin) eventtime.Interval {
	bounds := eventtime.Interval{Start: max(bin.Start, s.MergedTo), End: bin.End}
	if t < s.MergedTo {
		if s.listedTo != s.MergedTo {
			s.listStarts()
		}
		bounds = eventtime.Interval{Start: eventtime.MinTime, End: s.MergedTo}
		n, _ := slices.BinarySearch(s.starts, t+1)
		if n > 0 {
			bounds.Start = s.starts[n-1]
		}
		if n < len(s.starts) {
			bounds.End = s.starts[n]
		}
	}
	bounds.Start = max(bounds.Start, shape.AnyTime().Start) // not s.Valid, which an added definition moves
	return bounds
}

// Merges reports whether old slices are merged.
func (m *Merging) Merges() bool { return m.period > 0 }
