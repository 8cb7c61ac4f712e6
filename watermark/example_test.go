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
	tracker, err := watermark.NewTracker(watermark.Config{Strategy: watermark.Ascending(), MaxAhead: time.Minute}, nil)
	if err != nil {
		log.Fatal(err)
	}
	guard := watermark.NewGuard(tracker, func(at eventtime.Time, err error) {
		if err != nil {
			fmt.Println(err)
			return
		}
		tracker.Observe("", at)
	})
	for _, seconds := range []int64{1, 2, 3, 365 * 86400, 4} {
		guard.Offer("", eventtime.Unix(seconds), eventtime.Unix(seconds))
	}
	fmt.Println(tracker.Watermark())
	// Output:
	// event time too far ahead: 1971-01-01T00:00:00Z is more than 1m ahead of the stream, at 1970-01-01T00:00:04Z
	// 1970-01-01T00:00:04Z
}
