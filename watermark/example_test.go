package watermark_test

import (
	"fmt"
	"log"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/watermark"
)

func ExampleTracker() {
	tracker, err := watermark.NewTracker(watermark.Config{
		Strategy: watermark.Bounded(5 * time.Second),
		Sources:  []string{"east", "west"},
	}, nil)
	if err != nil {
		log.Fatal(err)
	}
	tracker.Observe("east", eventtime.Unix(60))
	fmt.Println(tracker.Watermark())
	tracker.Observe("west", eventtime.Unix(30))
	fmt.Println(tracker.Watermark())
	tracker.Leave("west")
	fmt.Println(tracker.Watermark())
	// Output:
	// -inf
	// 1970-01-01T00:00:25Z
	// 1970-01-01T00:00:55Z
}

func ExampleGuard() {
	tracker, err := watermark.NewTracker(watermark.Config{Strategy: watermark.Ascending()}, nil)
	if err != nil {
		log.Fatal(err)
	}
	guard := watermark.NewGuard(tracker)
	for _, seconds := range []int64{1, 2, 3, 365 * 86400, 4} {
		guard.Observe("", "sensor", eventtime.Unix(seconds))
	}
	fmt.Println(guard.Watermark(), guard.FarAhead())
	// Output: 1970-01-01T00:00:04Z 1
}
