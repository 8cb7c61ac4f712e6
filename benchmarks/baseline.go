package benchmarks

import (
	"slices"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/shape"
)

const floorName = "floor"

// floor is the least that any windowing can do: add each value to its second's bucket.
func floor(from source) Trial {
	return Trial{Name: floorName, Per: "event", Prepare: func() (Run, error) {
		s := from.generate()
		var total int64
		for _, v := range s.values {
			total += v
		}
		buckets := make([]int64, slices.Max(s.times)/eventtime.Time(time.Second)+1)
		return func(watch *Watch) (Sample, error) {
			clear(buckets)
			watch.measure(func() { fillBuckets(buckets, s.times, s.values) })
			var got Tally
			for _, sum := range buckets {
				got.Sum += sum
			}
			return Sample{Units: int64(len(s.times))}, got.check(Tally{Sum: total})
		}, nil
	}}
}

//go:noinline
func fillBuckets(buckets []int64, times []eventtime.Time, values []int64) {
	values = values[:len(times)]
	for i, t := range times {
		buckets[t/eventtime.Time(time.Second)] += values[i]
	}
}

// byHand is what people write without a library: one map update for each
// window that an event is in.
type byHand struct {
	shapes   []*shape.Shape
	max      bool
	open     map[openWindow]int64
	sessions map[sessionOwner][]openSession
	tally    Tally
}

type openWindow struct {
	key, definition int32
	end             eventtime.Time
}

type sessionOwner struct{ key, definition int32 }

type openSession struct {
	eventtime.Interval
	value int64
}

func mapTrial(w *workload[int32, int64]) Trial {
	return Trial{Name: "map", Per: "event", Against: floorName, Prepare: func() (Run, error) {
		want, s := w.want(), w.stream()
		return func(watch *Watch) (Sample, error) {
			h := &byHand{max: w.max, open: map[openWindow]int64{}, sessions: map[sessionOwner][]openSession{}}
			for _, window := range w.config.Windows {
				h.shapes = append(h.shapes, shape.Ref(window).Shape())
			}
			watch.measure(func() {
				s.play(func(lo, hi int) {
					for i := lo; i < hi; i++ {
						h.add(s.keys[i], s.times[i], s.values[i])
					}
				}, h.advance)
			})
			return Sample{Units: int64(len(s.times)), Tally: h.tally}, h.tally.check(want)
		}, nil
	}}
}

func (h *byHand) add(key int32, t eventtime.Time, v int64) {
	for i, s := range h.shapes {
		if s.Kind == shape.Session {
			h.addToSession(sessionOwner{key, int32(i)}, openSession{eventtime.Interval{Start: t, End: t + s.Size}, v})
			continue
		}
		for end := t - t%s.Slide + s.Size; end > t; end -= s.Slide {
			if w := (openWindow{key, int32(i), end}); h.max {
				h.open[w] = max(h.open[w], v)
			} else {
				h.open[w] += v
			}
		}
	}
}

func (h *byHand) addToSession(owner sessionOwner, merged openSession) {
	own := merged.Interval
	others := slices.DeleteFunc(h.sessions[owner], func(s openSession) bool {
		overlaps := s.Start < own.End && own.Start < s.End
		if overlaps {
			merged = openSession{eventtime.Interval{Start: min(s.Start, merged.Start), End: max(s.End, merged.End)}, s.value + merged.value}
		}
		return overlaps
	})
	h.sessions[owner] = append(others, merged)
}

func (h *byHand) advance(watermark eventtime.Time) {
	for w, value := range h.open {
		if w.end <= watermark {
			h.tally.add(value)
			delete(h.open, w)
		}
	}
	for owner, sessions := range h.sessions {
		h.sessions[owner] = slices.DeleteFunc(sessions, func(s openSession) bool {
			if s.End <= watermark {
				h.tally.add(s.value)
			}
			return s.End <= watermark
		})
	}
}
