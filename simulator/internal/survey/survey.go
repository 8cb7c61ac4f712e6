// Package survey scans a recording once for properties that do not depend on the job: how ordered
// it is, and whose clocks are wrong.
package survey

import (
	"slices"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/simulator/internal/tape"
)

// Survey holds the findings for one recording.
type Survey struct {
	Oldest, Newest tape.Entry
	// Early counts the entries whose timestamp is after their arrival, and Tardy those whose
	// timestamp is before it.
	Early, Tardy int
	// Shared is the order of all entries, and PerKey the order within each key.
	Shared, PerKey Order
	// Clocks lists the sources whose clocks seem wrong or, if there are none, the keys. The largest
	// offset comes first.
	Clocks []Clock
	// Quickest is the median, over the keys, of each key's shortest transit time.
	Quickest time.Duration
}

// Order says how far the order of arrival follows the event times.
type Order struct {
	Sorted bool
	// Backward is the share of pairs of entries in which the later arrival has the older timestamp.
	// Pairs with equal timestamps are not counted.
	Backward float64
	// Disorder holds, for each key, the sum of its events' lags behind the newest earlier
	// timestamp.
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
	// A global sample would hold few events of any one key, so the per-key figure compares each
	// event with its key's first.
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
