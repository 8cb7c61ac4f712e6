package survey

import (
	"cmp"
	"slices"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/simulator/internal/tape"
)

// Clock describes a key or a source whose transit time, from timestamp to arrival, is much longer
// or much shorter than that of the others.
type Clock struct {
	// Number is the number of the key or the source.
	Number   uint32
	OfSource bool
	// Offset is positive if the clock is fast.
	Offset time.Duration
	Events int64
}

// transits is an evenly spaced sample of the transit times of one key or source.
type transits struct {
	sample []time.Duration
	seen   uint32
	halved uint8 // how often the sample has been halved
}

const fewestTransits, mostTransits = 10, 64

// wants counts an event, and reports whether it belongs in the sample.
func (t *transits) wants() bool {
	t.seen++
	return (t.seen-1)&(1<<t.halved-1) == 0
}

func (t *transits) add(d time.Duration) {
	if len(t.sample) == mostTransits {
		for i := range mostTransits / 2 {
			t.sample[i] = t.sample[2*i]
		}
		t.sample, t.halved = t.sample[:mostTransits/2], t.halved+1
	}
	t.sample = append(t.sample, d)
}

// neighbours estimates arrival times for a recording that has none, as the median timestamp of the
// nearby entries.
type neighbours struct {
	entries []tape.Entry
	block   int
	median  eventtime.Time
}

func (n *neighbours) arrival(i int, recorded bool) eventtime.Time {
	const size = 15
	if recorded {
		return n.entries[i].Arrival
	}
	if i/size != n.block {
		var buffer [size]eventtime.Time
		times, end := buffer[:0], min(i-i%size+size, len(n.entries))
		for _, e := range n.entries[max(end-size, 0):end] {
			times = append(times, e.Time)
		}
		slices.Sort(times)
		n.block, n.median = i/size, times[len(times)/2]
	}
	return n.median
}

// between returns a - b, saturating instead of overflowing.
func between(a, b time.Duration) time.Duration { return eventtime.Time(a).Sub(eventtime.Time(b)) }

// wrongClocks returns the senders whose median transit time differs from the typical sender's by
// far more than either varies. A backlog does not qualify, because its events have very different
// transit times.
func wrongClocks(senders []transits, ofSource bool) (wrong []Clock) {
	type typical struct {
		number         int
		median, spread time.Duration
	}
	var all []typical
	for number, t := range senders {
		if n := len(t.sample); n >= fewestTransits {
			slices.Sort(t.sample)
			all = append(all, typical{number, t.sample[n/2], between(t.sample[n*3/4], t.sample[n/10])})
		}
	}
	if len(all) == 0 {
		return nil
	}
	slices.SortStableFunc(all, func(a, b typical) int { return cmp.Compare(a.median, b.median) })
	usual := all[len(all)/2]
	if other := all[(len(all)-1)/2]; other.median.Abs() <= usual.median.Abs() {
		usual = other
	}
	for _, t := range all {
		if offset := between(usual.median, t.median); offset.Abs() > time.Second && offset.Abs()/5 > max(t.spread, usual.spread) {
			wrong = append(wrong, Clock{uint32(t.number), ofSource, offset, int64(senders[t.number].seen)})
		}
	}
	slices.SortStableFunc(wrong, func(a, b Clock) int { return cmp.Compare(b.Offset.Abs(), a.Offset.Abs()) })
	return wrong
}

// quickest returns the median, among the senders, of the shortest transit of each.
func quickest(senders []transits) time.Duration {
	var all []time.Duration
	for _, t := range senders {
		if len(t.sample) > 0 {
			all = append(all, slices.Min(t.sample))
		}
	}
	if slices.Sort(all); len(all) == 0 {
		return 0
	}
	return all[len(all)/2]
}
