package eventtime_test

import (
	"fmt"
	"time"

	"github.com/tidemark/tidemark/eventtime"
)

func Example() {
	t := eventtime.UnixMilli(1714564800250)
	fmt.Println(t, t.Add(time.Minute).Sub(t))
	fmt.Println(eventtime.FromTime(time.Date(3000, 1, 1, 0, 0, 0, 0, time.UTC)))
	// Output:
	// 2024-05-01T12:00:00.25Z 1m0s
	// +inf
}

func ExampleParseDuration() {
	d, err := eventtime.ParseDuration("1.5d")
	fmt.Println(d, eventtime.FormatDuration(d), err)
	// Output: 36h0m0s 1d12h <nil>
}
