package tape

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/tidemark/tidemark/eventtime"
)

// Extremes returns the oldest event and the newest.
func (t *Tape[V]) Extremes() (first, last *Entry[V]) {
	first, last = t.At(0), t.At(0)
	for i := range t.Len {
		if e := t.At(i); e.Time < first.Time {
			first = e
		} else if e.Time > last.Time {
			last = e
		}
	}
	return first, last
}

// CompareTimes counts the events dated after and before their arrival, and reports whether each lane is in order of time.
func (t *Tape[V]) CompareTimes() (ahead, behind int, sorted bool) {
	sorted, last := true, t.ForLanes(eventtime.MinTime)
	for _, e := range t.Timed {
		if sorted, last[t.Lane(e)] = sorted && last[t.Lane(e)] <= e.Time, e.Time; e.Time > e.Arrival {
			ahead++
		} else if e.Time < e.Arrival {
			behind++
		}
	}
	return ahead, behind, sorted
}

// BackwardShare returns the share of pairs, among evenly spread events of different times, in which the later is the older.
func (t *Tape[V]) BackwardShare() float64 {
	if t.PerKey {
		return t.backwardShareByKey()
	}
	times := make([]eventtime.Time, min(t.Len, 256))
	var backward, pairs float64
	for i := range times {
		times[i] = t.At(int(int64(i) * int64(t.Len) / int64(len(times)))).Time
		for _, earlier := range times[:i] {
			if earlier != times[i] {
				pairs++
			}
			if earlier > times[i] {
				backward++
			}
		}
	}
	return backward / max(pairs, 1)
}

// backwardShareByKey pairs each event with the first of its key, since a sample would hold few of any one key.
func (t *Tape[V]) backwardShareByKey() float64 {
	first := t.ForLanes(eventtime.MinTime)
	var backward, pairs float64
	for _, e := range t.Timed {
		if own := &first[t.Lane(e)]; *own == eventtime.MinTime {
			*own = e.Time
		} else if e.Time < *own {
			backward, pairs = backward+1, pairs+1
		} else if e.Time > *own {
			pairs++
		}
	}
	return backward / max(pairs, 1)
}

// Transit describes the time from an origin's events to their arrival.
type Transit struct {
	Origin         Origin
	Median, Spread time.Duration
}

// Origin is a source, or a key where there are none.
type Origin struct {
	Source string
	Key    uint32
}

// Transits has those of the origins with enough events in a sample. Without arrival times, the times of an event's neighbours stand in.
func (t *Tape[V]) Transits() (transits []Transit) {
	const sample, fewest = 50_000, 10
	samples, timeAfter := map[Origin][]time.Duration{}, t.TimesAfter()
	// Runs of neighbours, since a stride could fall into step with sources that take turns.
	for i, skipped := 0, t.Len/sample*100; i < t.Len; i++ {
		e := t.At(i)
		from, arrival := Origin{Source: t.Note(i).Source}, e.Arrival
		if !t.Sourced {
			from.Key = e.Key
		}
		if !t.Arrivals {
			arrival = timeAfter(i)
		}
		if arrival != eventtime.MaxTime && (t.Sourced || !e.IsHeartbeat()) {
			samples[from] = append(samples[from], arrival.Sub(e.Time))
		}
		if i%100 == 99 {
			i += skipped
		}
	}
	for _, from := range slices.SortedFunc(maps.Keys(samples), func(a, b Origin) int {
		return cmp.Or(cmp.Compare(a.Source, b.Source), cmp.Compare(a.Key, b.Key))
	}) {
		if s := samples[from]; len(s) >= fewest {
			slices.Sort(s)
			transits = append(transits, Transit{from, s[len(s)/2], eventtime.Time(s[len(s)*3/4]).Sub(eventtime.Time(s[len(s)/10]))})
		}
	}
	return transits
}

// TimesAfter returns a function that gives the median time of the events that follow a position
// in its lane, or MaxTime if none does.
func (t *Tape[V]) TimesAfter() func(position int) eventtime.Time {
	next := t.successors()
	return func(i int) eventtime.Time {
		var buffer [21]eventtime.Time // so that ten wild dates do not move it
		times := buffer[:0]
		for i = next(i); i < t.Len && len(times) < len(buffer); i = next(i) {
			times = append(times, t.At(i).Time)
		}
		if len(times) == 0 {
			return eventtime.MaxTime
		}
		slices.Sort(times)
		return times[(len(times)-1)/2]
	}
}

// successors returns a function that gives the next position in the same lane, or Len.
func (t *Tape[V]) successors() func(position int) int {
	if !t.PerKey {
		return func(i int) int { return i + 1 }
	}
	next, upcoming := make([]int32, t.Len), slices.Repeat([]int32{int32(t.Len)}, t.Keys)
	for i := t.Len - 1; i >= 0; i-- {
		e := t.At(i)
		if next[i] = upcoming[t.Lane(e)]; !e.IsFiltered() {
			upcoming[t.Lane(e)] = int32(i)
		}
	}
	return func(i int) int { return int(next[i]) }
}
