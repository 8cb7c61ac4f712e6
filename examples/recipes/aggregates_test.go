package recipes_test

import (
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/tidemark/tidemark"
	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/aggstore/rolling"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/simulator/simtest"
)

func Example_median() {
	p := must(tidemark.New(Event.Time, Event.Key, Event.Value, aggregate.Median[int](), perMinute))
	run(p, []Event{ // the value is a latency in milliseconds
		{at("12:00:10"), "/pay", 20},
		{at("12:00:20"), "/pay", 900},
		{at("12:00:30"), "/pay", 30},
		{at("12:00:40"), "/pay", 10},
	})
	// Output:
	// tumbling:1m /pay 12:00:00-12:01:00 on_time 25
}

func Example_define() {
	spec := aggregate.Spec[int, int, int]{ // the types of the value, the accumulator and the result
		Name:       "sum of squares",
		Properties: aggregate.Properties{Associative: true, Commutative: true, SizePreserving: true},
		Add:        func(acc, v int) int { return acc + v*v },
		Merge:      func(a, b int) int { return a + b },
		Result:     func(acc int) int { return acc },
	}
	// In a test: try the declared properties on random values.
	simtest.CheckFunction(t, spec, func(r *rand.Rand) int { return r.IntN(100) }, simtest.FunctionConfig{})

	p := must(tidemark.New(Event.Time, Event.Key, Event.Value, aggregate.Define(spec), perMinute))
	run(p, []Event{{at("12:00:10"), "probe", 3}, {at("12:00:20"), "probe", 4}})
	// Output:
	// tumbling:1m probe 12:00:00-12:01:00 on_time 25
}

func Example_rolling() {
	w := must(rolling.New(aggregate.Max[int](), rolling.Config{Age: time.Minute}))
	for i, reading := range []int{9, 4, 6, 2} { // one reading every 25 seconds
		check(w.Insert(eventtime.Unix(int64(25*i)), reading))
		fmt.Println("read", reading, "highest", must(w.Query()))
	}
	// Output:
	// read 9 highest 9
	// read 4 highest 9
	// read 6 highest 9
	// read 2 highest 6
}
