// Package lateness works out what a delay would drop from the watermark that
// each event meets at no delay, and so without running a job.
package lateness

import (
	"iter"
	"math/bits"
	"slices"
	"time"

	"github.com/tidemark/tidemark/eventtime"
)

// Day has 24 hours.
const Day = 24 * time.Hour

// rounds are the durations that a person would type. From 2 ms on, none is over half as long again as the one before.
var rounds = func() []time.Duration {
	counts := []float64{1, 1.5, 2, 2.5, 3, 4, 5, 6, 7, 8, 9, 10, 12, 15, 20, 25, 30, 35, 40, 45, 50, 60, 70, 80, 90}
	for scale := 100.0; scale < 1e5; scale *= 10 {
		for _, count := range counts[:11] {
			counts = append(counts, count*scale)
		}
	}
	all := []time.Duration{0}
	units := []time.Duration{time.Millisecond, time.Second, time.Minute, time.Hour, Day, eventtime.Forever}
	for i, unit := range units[:len(units)-1] {
		for _, count := range counts {
			if d := time.Duration(count*2) * (unit / 2); d < units[i+1] && d%time.Millisecond == 0 {
				all = append(all, d)
			}
		}
	}
	return append(all, eventtime.Forever)
}()

// firstOfLength has, for each number of bits, the place of the first round duration that has at least so many.
var firstOfLength = func() (places [64]int) {
	for length := 1; length < len(places); length++ {
		places[length], _ = slices.BinarySearch(rounds, 1<<(length-1))
	}
	return places
}()

// placeOf is called for every late event of a pass, so it starts near the answer.
func placeOf(d time.Duration) int {
	place := firstOfLength[bits.Len64(uint64(max(d, 0)))]
	for rounds[place] < d {
		place++
	}
	return place
}

// Round returns the shortest duration of at least d that a person would type, such as 6s or 40m.
func Round(d time.Duration) time.Duration { return rounds[placeOf(d)] }

// RoundDown returns the longest such duration of at most d.
func RoundDown(d time.Duration) time.Duration {
	if place := placeOf(d); place > 0 && rounds[place] > d {
		return rounds[place-1]
	}
	return Round(d)
}

// Spread counts durations by what they round to. The zero value is empty.
type Spread struct {
	counts []int64
	Total  int64
	Max    time.Duration
}

// Add counts d, as 0 if it is negative.
func (s *Spread) Add(d time.Duration) {
	place := 0
	if d > 0 {
		place, s.Max = placeOf(d), max(s.Max, d)
	}
	if s.counts == nil {
		s.counts = make([]int64, len(rounds))
	}
	s.counts[place]++
	s.Total++
}

// With returns the sum of two spreads.
func (s *Spread) With(other *Spread) *Spread {
	sum := &Spread{make([]int64, len(rounds)), s.Total + other.Total, max(s.Max, other.Max)}
	copy(sum.counts, s.counts)
	for place, count := range other.counts {
		sum.counts[place] += count
	}
	return sum
}

// Without returns s less its longest durations, after which the longest is next.
func (s *Spread) Without(longest []time.Duration, next time.Duration) *Spread {
	rest := &Spread{slices.Clone(s.counts), s.Total - int64(len(longest)), next}
	for _, d := range longest {
		rest.counts[placeOf(d)]--
	}
	return rest
}

// Over returns how many exceed a round duration.
func (s *Spread) Over(round time.Duration) (n int64) {
	for d, over := range s.Tails() {
		if d >= round {
			return over
		}
	}
	return 0
}

// Covering returns the shortest round duration that at most allowed exceed.
func (s *Spread) Covering(allowed int64) time.Duration {
	for d, over := range s.Tails() {
		if over <= allowed {
			return d
		}
	}
	return 0
}

// Tails yields each round duration with how many exceed it, until none does.
func (s *Spread) Tails() iter.Seq2[time.Duration, int64] {
	return func(yield func(time.Duration, int64) bool) {
		over := s.Total
		for place, count := range s.counts {
			if over -= count; !yield(rounds[place], over) || over == 0 {
				return
			}
		}
	}
}
