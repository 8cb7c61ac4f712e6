package simtest

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/tidemark/tidemark"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/shape"
	"github.com/tidemark/tidemark/internal/live"
	"github.com/tidemark/tidemark/simulator/internal/shrink"
	"github.com/tidemark/tidemark/slicer"
)

// OrderConfig holds the settings of [CheckOrders]. The zero value works.
type OrderConfig struct {
	// Disorder, if positive, is the longest that an event may be delayed. If it is zero, any order
	// may be tried. A pipeline with a watermark then drops events unless its lateness covers all of
	// them.
	Disorder time.Duration
	// Runs is the number of random orders to try. The default is 100.
	Runs int
	// Seed seeds the random orders.
	Seed uint64
	// Tolerance is the relative difference allowed between floats. The default is 1e-9.
	Tolerance float64
}

// CheckOrders checks that p's final results do not depend on the order in which events arrive. The
// final results are what remains after corrections and retractions.
//
// It runs the events through copies of p, first in timestamp order and then in seeded random
// orders. If the results differ, it calls t.Fatalf with a minimal failing order: one that passes if
// any event is removed, or if any two neighbours are put back in order.
//
// It also fails if there was nothing to compare: if the events give no result, for example because
// all are rejected, or if every order tried was the timestamp order.
//
// Events with equal timestamps are shuffled too. The clock does not move, and p's handlers for
// dropped and duplicate events are not called.
func CheckOrders[E any, K comparable, R any](t T, p *tidemark.Pipeline[E, K, R], events []E, cfg OrderConfig) {
	t.Helper()
	if len(events) < 2 || cfg.Runs < 0 || cfg.Disorder < 0 || !(cfg.Tolerance >= 0 && cfg.Tolerance < 1) {
		t.Fatalf("CheckOrders needs two events or more, no negative setting, and a Tolerance below 1")
	}
	c := orderCheck[E, K, R]{t: t, pipeline: (*live.Pipeline[E, K, R])(p), tolerance: cfg.Tolerance}
	c.job = c.pipeline.Job()
	c.job.Dropped, c.job.Duplicated = nil, nil
	c.events = slices.SortedStableFunc(slices.Values(events), func(a, b E) int { return cmp.Compare(c.job.Time(a), c.job.Time(b)) })

	if why := c.vacuous(); why != "" {
		t.Fatalf("CheckOrders has nothing to compare: %s", why)
	}

	random, shuffled := rand.New(rand.NewPCG(cfg.Seed, 0)), false
	for run := range cmp.Or(cfg.Runs, 100) {
		order := c.shuffle(random, cfg.Disorder)
		if shuffled = shuffled || !slices.IsSorted(order); c.fails(order) {
			order = c.smallest(order)
			expected, got := c.differences(order)
			t.Fatalf("the results depend on the order of arrival (seed %d, run %d); %d events show it\nin order of time:%s\nin the order below:%s\n%s",
				cfg.Seed, run+1, len(order), indented(expected), indented(got), c.narrate(order))
		}
	}
	if !shuffled {
		t.Fatalf("CheckOrders has compared nothing: each run had the events in order of time. Give it more Runs, or a Disorder that is longer than the time between two events")
	}
}

// vacuous explains why no order of the events could show a difference. It returns "" if one could.
func (c *orderCheck[E, K, R]) vacuous() (why string) {
	s := newScript(c.t, c.pipeline, c.job)
	s.muted = true
	s.Send(c.events...)
	s.Flush()
	results, stats := s.Results(), s.Stats()
	switch taken := stats.OnTime + stats.Late + stats.PartlyDropped; {
	case taken < 2 && s.rejection != nil:
		return fmt.Sprintf("%d of the %d events were rejected. %s", stats.Rejected, len(c.events), s.rejectionText())
	case taken < 2:
		return fmt.Sprintf("in order of time, the windows took only %d of the %d events; %d were dropped, and %d were duplicates", taken, len(c.events), stats.Dropped, stats.Duplicate)
	case len(results) == 0:
		return "in order of time, the events give no result"
	case !slices.ContainsFunc(results, func(r slicer.Result[K, R]) bool { return r.Err == nil }):
		return "in order of time, every result is an error, such as " + line(results[0])
	}
	return ""
}

// orderCheck represents an order as a list of indexes into events, which are sorted by timestamp.
type orderCheck[E any, K comparable, R any] struct {
	t         T
	pipeline  *live.Pipeline[E, K, R]
	job       live.Job[E]
	events    []E
	tolerance float64
}

func (c *orderCheck[E, K, R]) shuffle(random *rand.Rand, disorder time.Duration) []int {
	order := random.Perm(len(c.events))
	if disorder > 0 {
		arrivals := make([]eventtime.Time, len(order))
		for i, e := range c.events {
			arrivals[i] = c.job.Time(e).Add(time.Duration(random.Uint64N(uint64(disorder) + 1)))
		}
		slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(arrivals[a], arrivals[b]) })
	}
	return order
}

func (c *orderCheck[E, K, R]) pick(order []int) []E {
	events := make([]E, len(order))
	for i, index := range order {
		events[i] = c.events[index]
	}
	return events
}

func (c *orderCheck[E, K, R]) fails(order []int) bool {
	expected, got := c.differences(order)
	return len(expected) > 0 || len(got) > 0
}

// smallest removes events, and puts neighbours back in order, as long as the order still fails.
func (c *orderCheck[E, K, R]) smallest(order []int) []int {
	for swapped := true; swapped; {
		order, swapped = shrink.While(order, c.fails), false
		for i := 1; i < len(order); i++ {
			if order[i-1] < order[i] {
				continue
			}
			calmer := slices.Clone(order)
			calmer[i-1], calmer[i] = calmer[i], calmer[i-1]
			if c.fails(calmer) {
				order, swapped = calmer, true
			}
		}
	}
	return order
}

// differences returns the final rows that only the sorted order has, and those
// that only order has.
func (c *orderCheck[E, K, R]) differences(order []int) (expected, got []string) {
	sorted, shuffled := c.finalRows(slices.Sorted(slices.Values(order))), c.finalRows(order)
	return c.unmatched(sorted, shuffled), c.unmatched(shuffled, sorted)
}

type rowID[K comparable] struct {
	key        K
	index      int
	start, end eventtime.Time
	seq        int64
}

// table holds the final rows by ID. Only a join of events can have several rows for one ID: their
// Seq depends on the order of arrival, so it is left out.
type table[K comparable, R any] map[rowID[K]][]slicer.Result[K, R]

func (c *orderCheck[E, K, R]) finalRows(order []int) table[K, R] {
	s := newScript(c.t, c.pipeline, c.job)
	s.muted = true
	s.run(func(in *scriptReader[E]) bool {
		in.events, in.ended = c.pick(order), true
		return true
	})
	rows := table[K, R]{}
	for _, r := range s.Results() {
		switch id := (rowID[K]{r.Key, r.Index, r.Start, r.End, r.Seq}); {
		case r.Kind == slicer.Retract:
			delete(rows, id)
		case shape.Ref(r.Window).Shape().Kind == shape.Pairs:
			id.seq = 0
			rows[id] = append(rows[id], r)
		default:
			rows[id] = []slicer.Result[K, R]{r}
		}
	}
	return rows
}

func (c *orderCheck[E, K, R]) unmatched(rows, others table[K, R]) (lines []string) {
	for id := range rows {
		left := slices.Clone(others[id])
		for _, r := range rows[id] {
			alike := func(other slicer.Result[K, R]) bool {
				return near(r.Value, other.Value, c.tolerance) && (r.Err == nil) == (other.Err == nil)
			}
			if i := slices.IndexFunc(left, alike); i >= 0 {
				left = slices.Delete(left, i, i+1)
			} else {
				lines = append(lines, line(r))
			}
		}
	}
	slices.Sort(lines)
	return lines
}

func (c *orderCheck[E, K, R]) narrate(order []int) string {
	s := newScript(c.t, c.pipeline, c.job)
	s.Send(c.pick(order)...)
	s.Flush()
	return s.String()
}
