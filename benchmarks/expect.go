package benchmarks

import (
	"cmp"
	"slices"
	"sort"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/shape"
	"github.com/tidemark/tidemark/windowtypes"
)

type point struct {
	time  eventtime.Time
	value int64
}

// expect computes the final results of tumbling, sliding and session windows
// from each key's sorted events. The naive model is too slow for these sizes.
func expect[K comparable, V number](s *stream[K, V], windows []windowtypes.Definition, useMax bool) (tally Tally) {
	byKey := map[K][]point{}
	for i, key := range s.keys {
		byKey[key] = append(byKey[key], point{s.times[i], int64(s.values[i])})
	}
	for _, points := range byKey {
		slices.SortFunc(points, func(a, b point) int { return cmp.Compare(a.time, b.time) })
		sums := make([]int64, len(points)+1)
		for i, p := range points {
			sums[i+1] = sums[i] + p.value
		}
		for _, window := range windows {
			value := func(lo, hi int) int64 { return sums[hi] - sums[lo] }
			if useMax {
				value = slidingMax(points)
			}
			eachWindow(points, shape.Ref(window).Shape(), func(lo, hi int) { tally.add(value(lo, hi)) })
		}
	}
	return tally
}

// eachWindow calls visit with the bounds in points of each non-empty window, in order.
func eachWindow(points []point, s *shape.Shape, visit func(lo, hi int)) {
	if s.Kind == shape.Session {
		for lo, hi := 0, 1; lo < len(points); hi++ {
			if hi == len(points) || points[hi].time-points[hi-1].time >= s.Size {
				visit(lo, hi)
				lo = hi
			}
		}
		return
	}
	for start, lo, hi := eventtime.MinTime, 0, 0; lo < len(points); lo = seek(points, lo, start) {
		start = max(start, firstStart(s, points[lo].time))
		hi = seek(points, hi, start+s.Size)
		visit(lo, hi)
		start += s.Slide
	}
}

// firstStart returns the start of the first window that contains t. No workload
// has an offset, or a slide that exceeds its size.
func firstStart(s *shape.Shape, t eventtime.Time) eventtime.Time {
	before := t - s.Size
	return before - (before%s.Slide+s.Slide)%s.Slide + s.Slide
}

// seek returns the position of the first point at or after t, from from on.
func seek(points []point, from int, t eventtime.Time) int {
	reach := 1
	for from+reach < len(points) && points[from+reach].time < t {
		reach *= 2
	}
	return from + sort.Search(min(reach, len(points)-from), func(i int) bool { return points[from+i].time >= t })
}

// slidingMax returns the greatest value of ranges whose bounds never move back.
func slidingMax(points []point) func(lo, hi int) int64 {
	var candidates []int
	next := 0
	return func(lo, hi int) int64 {
		for ; next < hi; next++ {
			for len(candidates) > 0 && points[candidates[len(candidates)-1]].value <= points[next].value {
				candidates = candidates[:len(candidates)-1]
			}
			candidates = append(candidates, next)
		}
		for candidates[0] < lo {
			candidates = candidates[1:]
		}
		return points[candidates[0]].value
	}
}
