package aggregate_test

import (
	"fmt"
	"log"
	"math"
	"time"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/windowtypes"
)

// Which company moved most in the last two days, every minute.
func ExampleArgMax() {
	type move struct {
		company string
		percent float64
	}
	topMover := aggregate.ArgMax(
		func(m move) float64 { return math.Abs(m.percent) },
		func(m move) string { return m.company },
	)
	op, err := slicer.New[string](topMover, slicer.Config{
		Windows: []windowtypes.Definition{windowtypes.Sliding(48*time.Hour, time.Minute)},
	})
	if err != nil {
		log.Fatal(err)
	}

	monday := eventtime.FromTime(time.Date(2024, 5, 6, 9, 0, 0, 0, time.UTC))
	for hour, m := range []move{{"ACME", 2.5}, {"Globex", -7.1}, {"Initech", 4}} {
		if _, err := op.Add("market", monday.Add(time.Duration(hour)*time.Hour), m); err != nil {
			log.Fatal(err)
		}
	}
	var leader string
	op.Flush(func(r slicer.Result[string, string]) {
		if r.Value != leader { // there is a result every minute; print the changes
			leader = r.Value
			fmt.Println(r.End.Time().Format("Mon 15:04"), leader)
		}
	})
	// Output:
	// Mon 09:01 ACME
	// Mon 10:01 Globex
	// Wed 10:01 Initech
}

// Several aggregates in one pass, from your event type into your result type.
func ExampleAll() {
	type ride struct {
		zone string
		fare float64
	}
	type summary struct {
		Rides      int64
		MedianFare float64
		Dearest    string
	}
	fare := func(r ride) float64 { return r.fare }
	zone := func(r ride) string { return r.zone }

	fn := aggregate.All(
		aggregate.Into(aggregate.Count[ride](), func(s *summary, n int64) { s.Rides = n }),
		aggregate.Into(aggregate.Over(fare, aggregate.Median[float64]()), func(s *summary, m float64) { s.MedianFare = m }),
		aggregate.Into(aggregate.ArgMax(fare, zone), func(s *summary, z string) { s.Dearest = z }),
	)
	fmt.Printf("%+v\n", result(fn, ride{"centre", 8}, ride{"airport", 52}, ride{"harbour", 11.5}))
	// Output: {Rides:3 MedianFare:11.5 Dearest:airport}
}

// A geometric mean. Its accumulator is plain data, so snapshots need no more code.
func ExampleDefine() {
	type logs struct{ sum, count float64 }
	geometricMean := aggregate.Define(aggregate.Spec[float64, logs, float64]{
		Name:       "geometric mean",
		Properties: aggregate.Properties{Associative: true, Commutative: true, SizePreserving: true},
		Add:        func(l logs, v float64) logs { return logs{l.sum + math.Log(v), l.count + 1} },
		Merge:      func(a, b logs) logs { return logs{a.sum + b.sum, a.count + b.count} },
		Result:     func(l logs) float64 { return math.Exp(l.sum / l.count) },
	})
	fmt.Printf("%.3f\n", result(geometricMean, 1, 10, 100))
	// Output: 10.000
}
