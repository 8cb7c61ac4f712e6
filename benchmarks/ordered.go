package benchmarks

import (
	"container/heap"
	"iter"
	"math"
	"time"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/windowtypes"
)

// These jobs need each key's events in order. They have the events of tumbling-10k-keys, and the
// hand-written code sorts those in a heap. Lengths are in milliseconds.
const (
	trailLength          = 10_000
	visitGap, visitLimit = 1000, 5000
	rateLength           = 10_000
)

func orderedGroups(o Options) []Group {
	const ms = time.Millisecond
	events, level := o.users(among(10_000)), targets{1, 1, 1, 0}
	return []Group{
		{"trailing-sum", userJob[float64]{events, []windowtypes.Definition{windowtypes.Trailing(trailLength * ms)}, aggregate.Sum[float64](), quarters, sorted(trailingByHand), level}.trials()},
		{"capped-sessions", userJob[summary]{events, []windowtypes.Definition{windowtypes.CappedSession(visitGap*ms, visitLimit*ms)}, summarize, summary.weight, sorted(cappedByHand), level}.trials()},
		{"rate", userJob[float64]{events, []windowtypes.Definition{windowtypes.Tumbling(rateLength * ms)}, aggregate.Rate[float64](), rateWeight, sorted(rateByHand), level}.trials()},
	}
}

func quarters(amount float64) int64 { return int64(math.Round(4 * amount)) }
func rateWeight(rate float64) int64 {
	if math.IsNaN(rate) {
		return 0
	}
	return int64(rate * 1024)
}

type waiting struct {
	purchase
	arrival int
}

// waitingRoom is a heap that is used through heap.Fix alone, which does not allocate.
type waitingRoom []waiting

func (r *waitingRoom) Len() int      { return len(*r) }
func (r *waitingRoom) Swap(a, b int) { (*r)[a], (*r)[b] = (*r)[b], (*r)[a] }
func (r *waitingRoom) Push(any)      { panic("not used") }
func (r *waitingRoom) Pop() any      { panic("not used") }
func (r *waitingRoom) Less(a, b int) bool {
	x, y := &(*r)[a], &(*r)[b]
	return x.ms < y.ms || x.ms == y.ms && x.arrival < y.arrival
}

// sorted gives a job its events by time, each as soon as the watermark has passed it.
func sorted(job func(iter.Seq[purchase], *Tally)) way {
	return func(events []purchase, into *Tally) func() error {
		return func() error {
			job(func(yield func(purchase) bool) {
				var room waitingRoom
				release := func(watermark int64) bool {
					for len(room) > 0 && room[0].ms < watermark {
						first, last := room[0].purchase, len(room)-1
						room[0], room = room[last], room[:last]
						if heap.Fix(&room, 0); !yield(first) {
							return false
						}
					}
					return true
				}
				for i, e := range events {
					room = append(room, waiting{e, i})
					if heap.Fix(&room, len(room)-1); !release(e.ms - jobDelay.Milliseconds()) {
						return
					}
				}
				release(math.MaxInt64)
			}, into)
			return nil
		}
	}
}

// stateOf returns a user's entry. None is ever removed, which suits a fixed set of users.
func stateOf[S any](users map[string]*S, user string) *S {
	s := users[user]
	if s == nil {
		s = new(S)
		users[user] = s
	}
	return s
}

// trailingByHand has a queue and a running sum for each user. Events of one instant share a result.
func trailingByHand(events iter.Seq[purchase], into *Tally) {
	type payment struct {
		ms     int64
		amount float64
	}
	type trail struct {
		payments []payment
		sum      float64
	}
	users, instant := map[string]*trail{}, int64(0)
	var touched []*trail
	fire := func() {
		for _, t := range touched {
			into.add(quarters(t.sum))
		}
		touched = touched[:0]
	}
	for e := range events {
		if e.ms != instant {
			fire()
			instant = e.ms
		}
		t := stateOf(users, e.user)
		if n := len(t.payments); n == 0 || t.payments[n-1].ms != e.ms {
			touched = append(touched, t)
		}
		t.payments, t.sum = append(t.payments, payment{e.ms, e.amount}), t.sum+e.amount
		for t.payments[0].ms <= e.ms-trailLength {
			t.payments, t.sum = t.payments[1:], t.sum-t.payments[0].amount
		}
	}
	fire()
}

// cappedByHand has one open visit for each user, and looks for those that are over once a second.
func cappedByHand(events iter.Seq[purchase], into *Tally) {
	type visit struct {
		start, end int64
		summary
	}
	users, nextLook := map[string]*visit{}, int64(0)
	finish := func(v *visit, now int64) {
		if v.count > 0 && v.end <= now {
			into.add(v.weight())
			*v = visit{}
		}
	}
	for e := range events {
		if e.ms >= nextLook {
			nextLook = e.ms + 1000
			for _, v := range users {
				finish(v, e.ms)
			}
		}
		v := stateOf(users, e.user)
		if finish(v, e.ms); v.count == 0 {
			v.start = e.ms
		}
		v.end = min(e.ms+visitGap, v.start+visitLimit)
		v.include(e.summary())
	}
	for _, v := range users {
		finish(v, math.MaxInt64)
	}
}

// rateByHand has each user's last value, and the rise within the one window that is open.
func rateByHand(events iter.Seq[purchase], into *Tally) {
	type counter struct {
		before, last, rise     float64
		at, millis             int64
		known, stepped, active bool
	}
	users, window := map[string]*counter{}, int64(0)
	var active []*counter
	fire := func() {
		for _, c := range active {
			into.add(rateWeight(c.rise / (float64(c.millis*1e6) / 1e9)))
			c.rise, c.millis, c.active = 0, 0, false
		}
		active = active[:0]
	}
	step := func(from, to float64) float64 {
		if to < from {
			return to
		}
		return to - from
	}
	for e := range events {
		if e.ms/rateLength != window {
			fire()
			window = e.ms / rateLength
		}
		c := stateOf(users, e.user)
		switch {
		case !c.known:
		case e.ms != c.at:
			c.rise, c.millis, c.before, c.stepped = c.rise+step(c.last, e.amount), c.millis+e.ms-c.at, c.last, true
		case e.amount <= c.last:
			continue
		case c.stepped:
			c.rise += step(c.before, e.amount) - step(c.before, c.last)
		}
		if !c.active {
			active = append(active, c)
		}
		c.last, c.at, c.known, c.active = e.amount, e.ms, true, true
	}
	fire()
}
