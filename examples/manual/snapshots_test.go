package manual_test

import (
	"bytes"
	"context"
	"fmt"
	"time"

	"github.com/tidemark/tidemark"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/windowtypes"
)

func Example_snapshot() {
	ctx := context.Background()

	p := newPipeline(perMinute)
	svc := must(p.Serve(ctx, show))
	check(svc.Push(ctx, sale("12:00:10", "north", 250), sale("12:00:40", "north", 100)))
	check(svc.Stop(ctx)) // leaves the window open

	var saved bytes.Buffer
	check(p.Snapshot(&saved))

	next := newPipeline(perMinute) // the same job, perhaps in another process
	check(next.Restore(&saved))
	fmt.Println("events restored:", next.Taken())

	svc = must(next.Serve(ctx, show))
	check(svc.Push(ctx, sale("12:00:50", "north", 50)))
	check(svc.Finish(ctx)) // ends the input, and emits the open windows
	// Output:
	// events restored: 2
	// tumbling:1m north 12:00 on_time 400
}

func Example_adopt() {
	ctx := context.Background()
	p := newPipeline(perMinute)
	svc := must(p.Serve(ctx, show))
	check(svc.Push(ctx, sale("12:00:10", "north", 250), sale("12:00:40", "north", 100)))
	check(svc.Stop(ctx))
	var saved bytes.Buffer
	check(p.Snapshot(&saved))

	changed := perMinute
	changed.Windows = []windowtypes.Definition{windowtypes.Tumbling(time.Minute), windowtypes.Tumbling(5 * time.Minute)}
	next := newPipeline(changed, tidemark.OnDropped(func(s Sale, outcome slicer.Outcome, _ error) {
		fmt.Println(outcome, s.When().Format(time.TimeOnly))
	}))
	check(next.Adopt(&saved))

	svc = must(next.Serve(ctx, show))
	check(svc.Push(ctx, sale("12:00:50", "north", 50), sale("12:05:30", "north", 700)))
	check(svc.Finish(ctx))
	// Output:
	// partly_dropped 12:00:50
	// tumbling:1m north 12:00 on_time 400
	// tumbling:1m north 12:05 on_time 700
	// tumbling:5m north 12:05 on_time 700
}
