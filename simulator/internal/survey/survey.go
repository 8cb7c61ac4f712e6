// Package survey finds out in one pass what a recording is like, whatever the job: its order, and whose clocks are wrong.
package survey

import (
	"slices"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/simulator/internal/tape"
)

// Survey is what was found.
type Survey struct {
	Oldest, Newest tape.Entry
	// Early and Tardy count the entries that are dated after their arrival, and before it.
	Early, Tardy int
	// Shared is the order of all entries, and PerKey the order within each key.
	Shared, PerKey Order
	// Clocks are those of sources if any of them is wrong, and otherwise those of keys. The furthest off comes first.
	Clocks []Clock
	// Quickest is about how long a usual key's quick events take to arrive.
	Quickest time.Duration
}

// Order says how far the order of arrival follows the event times.
type Order struct {
	Sorted bool
	// Backward is the share of pairs of entries, among those of different times, in which the later is the older.
	Backward float64
	// Disorder has, for each key, the sum of how far its events lay behind the newest before them.
	Disorder []float64
}

type keyOrder struct{ first, newest eventtime.Time }

// Of surveys a tape.
func Of[V any](t *tape.Tape[V]) *Survey {
	s := &Survey{Shared: Order{Sorted: true, Disorder: make([]float64, t.Keys)}, PerKey: Order{Sorted: true, Disorder: make([]float64, t.Keys)}}
	if t.Len == 0 {
		return s
	}
	s.Oldest, s.Newest = *t.At(0), *t.At(0)
	keys := slices.Repeat([]keyOrder{{eventtime.MinTime, eventtime.MinTime}}, t.Keys)
	byKey, bySource := make([]transits, t.Keys), make([]transits, len(t.Sources))
	// A sample of the whole would hold few events of any one key, so within a key each is paired with the first.
	var backward, forward int
	var sample []eventtime.Time
	sampled := min(t.Len, 256)
	for first := 0; first < t.Len; first += tape.ChunkSize {
		entries := t.From(first)
		clock := neighbours{entries: entries, block: -1}
		for i := range entries {
			e := &entries[i]
			s.see(e)
			if t.Sourced && bySource[e.Source].wants() {
				bySource[e.Source].add(clock.arrival(i, t.Arrivals).Sub(e.Time))
			}
			if e.IsFiltered() {
				continue
			}
			key := &keys[e.KeyNumber()]
			switch {
			case key.first == eventtime.MinTime:
				key.first = e.Time
			case e.Time < key.first:
				backward++
			case e.Time > key.first:
				forward++
			}
			key.newest = max(key.newest, e.Time)
			if s.PerKey.Sorted = s.PerKey.Sorted && e.Time == key.newest; e.IsHeartbeat() {
				continue
			}
			s.Shared.Disorder[e.Key] += float64(uint64(s.Newest.Time - e.Time))
			s.PerKey.Disorder[e.Key] += float64(uint64(key.newest - e.Time))
			if byKey[e.Key].wants() {
				byKey[e.Key].add(clock.arrival(i, t.Arrivals).Sub(e.Time))
			}
		}
		for next := len(sample) * t.Len / sampled; len(sample) < sampled && next < first+len(entries); next = len(sample) * t.Len / sampled {
			sample = append(sample, entries[next-first].Time)
		}
	}
	s.Shared.Backward, s.PerKey.Backward = backwardShare(sample), float64(backward)/float64(max(backward+forward, 1))
	s.Clocks, s.Quickest = wrongClocks(byKey, false), quickest(byKey)
	if clocks := wrongClocks(bySource, true); len(clocks) > 0 {
		s.Clocks = clocks
	}
	return s
}

func (s *Survey) see(e *tape.Entry) {
	if e.Time < s.Oldest.Time {
		s.Oldest = *e
	} else if e.Time > s.Newest.Time {
		s.Newest = *e
	}
	if s.Shared.Sorted = s.Shared.Sorted && e.Time == s.Newest.Time; e.Time > e.Arrival {
		s.Early++
	} else if e.Time < e.Arrival {
		s.Tardy++
	}
}

func backwardShare(times []eventtime.Time) float64 {
	var backward, pairs float64
	for i, later := range times {
		for _, earlier := range times[:i] {
			if earlier != later {
				pairs++
			}
			if earlier > later {
				backward++
			}
		}
	}
	return backward / max(pairs, 1)
}
