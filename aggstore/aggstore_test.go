package aggstore_test

import (
	"fmt"
	"log"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark/aggstore"
	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
)

func Example() {
	peaks, err := aggstore.New(aggregate.Max[int](), 10*time.Second)
	if err != nil {
		log.Fatal(err)
	}
	for second, load := range map[int64]int{3: 90, 41: 20, 17: 55} {
		if err := peaks.Add(eventtime.Unix(second), load); err != nil {
			log.Fatal(err)
		}
	}
	fmt.Println(peaks.Query(eventtime.Interval{Start: eventtime.Unix(15), End: eventtime.Unix(45)}))
	// Output: 55 [1970-01-01T00:00:10Z, 1970-01-01T00:00:50Z) <nil>
}

// digest depends on the order of its values, and merges in constant space.
type digest struct{ hash, scale uint64 }

func (d digest) then(next digest) digest {
	return digest{d.hash*next.scale + next.hash, d.scale * next.scale}
}

func digesting(merges *int) aggregate.Function[uint64, uint64] {
	return aggregate.Define(aggregate.Spec[uint64, digest, uint64]{
		Properties: aggregate.Properties{Associative: true, SizePreserving: true},
		New:        func() digest { return digest{0, 1} },
		Add:        func(d digest, v uint64) digest { return d.then(digest{v, 1_000_003}) },
		Merge:      func(a, b digest) digest { *merges++; return a.then(b) },
		Result:     func(d digest) uint64 { return d.hash },
	})
}

func TestQueriesMatchAListOfEvents(t *testing.T) {
	type event struct {
		t eventtime.Time
		v uint64
	}
	for seed := range uint64(30) {
		random := rand.New(rand.NewPCG(seed, 0))
		anyTime := func() eventtime.Time { return eventtime.Time(random.IntN(20_000) - 10_000) }
		store, err := aggstore.New(digesting(new(int)), 4)
		require.NoError(t, err)
		var events []event
		for range 3000 {
			switch roll := random.IntN(400); {
			case roll == 0:
				upTo := anyTime()
				store.Expire(upTo)
				events = slices.DeleteFunc(events, func(e event) bool { return e.t&^3+4 <= upTo })
			case roll < 40:
				span := eventtime.Interval{Start: anyTime(), End: anyTime()}
				got, covered, err := store.Query(span)
				require.NoError(t, err)
				if span.Start < span.End {
					require.Equal(t, eventtime.Interval{Start: span.Start &^ 3, End: (span.End + 3) &^ 3}, covered)
				}
				want := digest{0, 1}
				for _, e := range events {
					if covered.Contains(e.t) {
						want = want.then(digest{e.v, 1_000_003})
					}
				}
				require.Equal(t, want.hash, got, "seed %d", seed)
			default:
				e := event{anyTime(), random.Uint64()}
				require.NoError(t, store.Add(e.t, e.v))
				i := len(events)
				for i > 0 && events[i-1].t > e.t {
					i--
				}
				events = slices.Insert(events, i, e)
			}
		}
		store.Expire(eventtime.MaxTime)
		require.Zero(t, store.Len())
	}
}

func TestALateEventIsRepairedWithFewMerges(t *testing.T) {
	var merges int
	store, err := aggstore.New(digesting(&merges), 1)
	require.NoError(t, err)
	for i := range eventtime.Time(100_000) {
		require.NoError(t, store.Add(i, 1))
	}
	everything := eventtime.Interval{Start: eventtime.MinTime, End: eventtime.MaxTime}
	before, _, err := store.Query(everything)
	require.NoError(t, err)

	merges = 0
	require.NoError(t, store.Add(31_415, 2))
	after, covered, err := store.Query(everything)
	require.NoError(t, err)
	require.NotEqual(t, before, after)
	require.Equal(t, everything, covered)
	require.Less(t, merges, 100)
}

func TestBadInputIsRefused(t *testing.T) {
	_, err := aggstore.New(aggregate.Sum[int](), 0)
	require.ErrorIs(t, err, aggstore.ErrConfig)
	_, err = aggstore.New(aggregate.Function[int, int]{}, time.Second)
	require.ErrorIs(t, err, aggstore.ErrConfig)
	store, err := aggstore.New(aggregate.Sum[int](), time.Second)
	require.NoError(t, err)
	require.ErrorIs(t, store.Add(eventtime.MaxTime, 1), aggstore.ErrTimeRange)
}
