// Package lateness computes what a delay and a lateness would drop, without running the job. It
// needs only the watermark that each event would meet at zero delay.
package lateness

import (
	"iter"
	"math/bits"
	"slices"
	"time"

	"github.com/tidemark/tidemark/eventtime"
)

// Day is 24 hours.
const Day = 24 * time.Hour

// rounds lists the round durations, which are those that a person would type. From 2 ms up, each is
// at most 1.5 times the one before.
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

// firstOfLength[n] is the index of the first round duration that is at least n bits long.
var firstOfLength = func() (places [64]int) {
	for length := 1; length < len(places); length++ {
		places[length], _ = slices.BinarySearch(rounds, 1<<(length-1))
	}
	return places
}()

// placeOf returns the index of the first round duration that is at least d. It runs for every late
// event, so it starts its search near the answer.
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

// Spread is a histogram of durations, each rounded up by Round. The zero value is empty.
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

// Without returns a copy of s without its longest durations. next is the longest that remains.
func (s *Spread) Without(longest []time.Duration, next time.Duration) *Spread {
	rest := &Spread{slices.Clone(s.counts), s.Total - int64(len(longest)), next}
	for _, d := range longest {
		rest.counts[placeOf(d)]--
	}
	return rest
}

// Over returns how many durations exceed round, which must be a round duration.
func (s *Spread) Over(round time.Duration) int64 {
	for d, over := range s.Tails() {
		if d >= round {
			return over
		}
	}
	return 0
}

// Covering returns the shortest round duration that at most allowed durations exceed.
func (s *Spread) Covering(allowed int64) time.Duration {
	for d, over := range s.Tails() {
		if over <= allowed {
			return d
		}
	}
	return 0
}

// Tails yields each round duration with the number of durations that exceed it, until that number
// is 0.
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
