package recipes_test

import (
	"strings"
	"time"

	"github.com/tidemark/tidemark"
	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/windowtypes"
)

func Example_windows() {
	p := must(tidemark.New(Event.Time, Event.Key, Event.Value, aggregate.Sum[int](), tidemark.Config{
		Windows: []windowtypes.Definition{
			windowtypes.Tumbling(time.Minute),               // each minute
			windowtypes.Sliding(2*time.Minute, time.Minute), // the last two minutes, every minute
			windowtypes.Session(30 * time.Second),           // each burst, until a pause of 30 seconds
		},
	}))
	run(p, []Event{
		{at("12:00:10"), "north", 5},
		{at("12:00:30"), "north", 3},
		{at("12:01:20"), "north", 4},
	})
	// Output:
	// tumbling:1m north 12:00:00-12:01:00 on_time 8
	// sliding:2m/1m north 11:59:00-12:01:00 on_time 8
	// session:30s north 12:00:10-12:01:00 on_time 8
	// session:30s north 12:01:20-12:01:50 on_time 4
	// tumbling:1m north 12:01:00-12:02:00 on_time 4
	// sliding:2m/1m north 12:00:00-12:02:00 on_time 12
	// sliding:2m/1m north 12:01:00-12:03:00 on_time 4
}

func Example_until() {
	const click, logout = 0, 1
	count := slicer.Until(func(action int) bool { return action == logout }, aggregate.Count[int]())
	p := must(tidemark.New(Event.Time, Event.Key, Event.Value, count, tidemark.Config{
		Windows: []windowtypes.Definition{windowtypes.Session(30 * time.Minute)},
	}))
	run(p, []Event{
		{at("12:00:00"), "user-1", click},
		{at("12:02:00"), "user-1", logout},
		{at("12:03:00"), "user-1", click},
	})
	// Output:
	// session:30m user-1 12:00:00-12:02:00 on_time 2
	// session:30m user-1 12:03:00-12:33:00 on_time 1
}

func Example_rollup() {
	hosts := must(tidemark.New(Event.Time, Event.Key, Event.Value, aggregate.Sum[int](), perMinute))
	regionOf := func(host string) string { return strings.Split(host, "/")[0] }
	busiest := must(tidemark.Rollup(hosts, regionOf, aggregate.Max[int](), windowtypes.Tumbling(time.Hour)))
	run(busiest, []Event{
		{at("12:00:10"), "eu/web-1", 5},
		{at("12:00:20"), "eu/web-2", 7},
		{at("12:01:30"), "us/web-3", 2},
		{at("12:00:40"), "eu/web-1", 4}, // late: corrects this host's minute from 5 to 9
	})
	// Output:
	// tumbling:1h eu 12:00:00-13:00:00 on_time 9
	// tumbling:1h us 12:00:00-13:00:00 on_time 2
}
