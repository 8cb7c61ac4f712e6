package slicer_test

import (
	"bytes"
	"fmt"
	"log"
	"time"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/windowtypes"
)

type row = slicer.Result[string, int64]

func show(r row) {
	fmt.Println(r.Window, r.Key, r.Start.Sub(0), r.End.Sub(0), r.Kind, r.Value)
}

// summing returns an operator that sums over the given windows.
func summing(config slicer.Config, windows ...windowtypes.Definition) *slicer.Operator[string, int64, int64] {
	config.Windows = windows
	op, err := slicer.New[string](aggregate.Sum[int64](), config)
	if err != nil {
		log.Fatal(err)
	}
	return op
}

// addAt adds the value 1 to key "a" at each of some seconds.
func addAt(op *slicer.Operator[string, int64, int64], seconds ...int64) {
	for _, s := range seconds {
		if _, err := op.Add("a", eventtime.Unix(s), 1); err != nil {
			log.Fatal(err)
		}
	}
}

// A late event corrects a tumbling window and joins two sessions.
func Example() {
	op, err := slicer.New[string](aggregate.Sum[int64](), slicer.Config{
		Windows:  []windowtypes.Definition{windowtypes.Tumbling(10 * time.Second), windowtypes.Session(5 * time.Second)},
		Lateness: time.Minute,
	})
	if err != nil {
		log.Fatal(err)
	}
	if _, err := op.AddBatch("a", []eventtime.Time{eventtime.Unix(0), eventtime.Unix(8)}, []int64{1, 2}); err != nil {
		log.Fatal(err)
	}
	op.Advance(eventtime.Unix(15), show)

	fmt.Println(op.Add("a", eventtime.Unix(4), 4))
	op.Flush(show)
	// Output:
	// session:5s a 0s 5s on_time 1
	// tumbling:10s a 0s 10s on_time 3
	// session:5s a 8s 13s on_time 2
	// late <nil>
	// session:5s a 0s 5s retract 0
	// session:5s a 8s 13s retract 0
	// tumbling:10s a 0s 10s late 7
	// session:5s a 0s 13s late 7
}

func ExampleConfig_emptyWindows() {
	op := summing(slicer.Config{EmptyWindows: 100}, windowtypes.Tumbling(10*time.Second))
	addAt(op, 1, 35)
	op.Flush(show)
	// Output:
	// tumbling:10s a 0s 10s on_time 1
	// tumbling:10s a 10s 20s on_time 0
	// tumbling:10s a 20s 30s on_time 0
	// tumbling:10s a 30s 40s on_time 1
}

func ExampleConfig_evictAfter() {
	op := summing(slicer.Config{EvictAfter: time.Minute}, windowtypes.Count(3, 3))
	addAt(op, 4, 1, 3, 2)
	op.Advance(eventtime.Unix(64), show)
	fmt.Println(op.Stats().Keys, "keys")
	// Output:
	// count:3 a 1s 3s on_time 3
	// count:3 a 4s 4s partial 1
	// 0 keys
}

func ExampleOperator_Mark() {
	op := summing(slicer.Config{}, windowtypes.Marker())
	addAt(op, 1, 2, 7)
	if _, err := op.Mark("a", eventtime.Unix(5)); err != nil {
		log.Fatal(err)
	}
	op.Advance(eventtime.Unix(10), show)
	// Output:
	// marker a 1s 5s on_time 2
}

func ExampleOperator_Early() {
	op := summing(slicer.Config{}, windowtypes.Tumbling(time.Minute))
	addAt(op, 1, 2)
	op.Early(show)
	// Output:
	// tumbling:1m a 0s 1m0s early 2
}

// The last 90 seconds, from slices of 20.
func ExampleOperator_Query() {
	op := summing(slicer.Config{}, windowtypes.Sliding(time.Hour, 20*time.Second))
	addAt(op, 5, 105, 150, 199)
	now := eventtime.Unix(200)
	sum, covered, err := op.Query("a", eventtime.Interval{Start: now.Add(-90 * time.Second), End: now})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(sum, "in", covered.End.Sub(covered.Start))
	// Output:
	// 3 in 1m40s
}

func ExampleOperator_AddWindow() {
	op := summing(slicer.Config{}, windowtypes.Tumbling(time.Minute))
	addAt(op, 1)
	if _, err := op.AddWindow(windowtypes.Tumbling(10 * time.Second)); err != nil {
		log.Fatal(err)
	}
	if err := op.RemoveWindow(0); err != nil {
		log.Fatal(err)
	}
	addAt(op, 2, 12) // the new definition has not seen the window from 0s whole
	op.Flush(show)
	// Output:
	// tumbling:10s a 10s 20s on_time 1
}

func ExampleOperator_Snapshot() {
	op := summing(slicer.Config{}, windowtypes.Session(time.Minute))
	addAt(op, 1)
	var saved bytes.Buffer
	if err := op.Snapshot(&saved); err != nil {
		log.Fatal(err)
	}

	resumed := summing(slicer.Config{}, windowtypes.Session(time.Minute))
	if err := resumed.Restore(&saved); err != nil {
		log.Fatal(err)
	}
	addAt(resumed, 30)
	resumed.Flush(show)
	// Output:
	// session:1m a 1s 1m30s on_time 2
}
