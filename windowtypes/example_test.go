package windowtypes_test

import (
	"fmt"
	"log"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/windowtypes"
)

var noon = eventtime.FromTime(time.Date(2024, time.March, 31, 12, 0, 0, 0, time.UTC))

func ExampleSliding() {
	for w := range windowtypes.Sliding(time.Hour, 30*time.Minute).Containing(noon) {
		fmt.Println(w)
	}
	// Output:
	// [2024-03-31T11:30:00Z, 2024-03-31T12:30:00Z)
	// [2024-03-31T12:00:00Z, 2024-03-31T13:00:00Z)
}

func ExampleDefinition_Offset() {
	days := windowtypes.Tumbling(24 * time.Hour).Offset(-8 * time.Hour)
	for w := range days.Containing(noon) {
		fmt.Println(days, w)
	}
	// Output: tumbling:1d-8h [2024-03-30T16:00:00Z, 2024-03-31T16:00:00Z)
}

func ExampleCalendar() {
	berlin, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		log.Fatal(err)
	}
	for w := range windowtypes.Calendar(windowtypes.Day, berlin).Containing(noon) {
		fmt.Println(w, w.End.Sub(w.Start))
	}
	// Output: [2024-03-30T23:00:00Z, 2024-03-31T22:00:00Z) 23h0m0s
}

func ExampleBand() {
	fmt.Println(windowtypes.Band(noon, eventtime.MaxTime))
	// Output: band:2024-03-31T12:00:00Z/+inf
}

// shifts are a day shift from 06:00 to 22:00 UTC, and a night shift.
type shifts struct{}

func (shifts) Around(t eventtime.Time) eventtime.Interval {
	morning := eventtime.FromTime(t.Time().Add(-6 * time.Hour).Truncate(24 * time.Hour).Add(6 * time.Hour))
	evening := morning.Add(16 * time.Hour)
	if t < evening {
		return eventtime.Interval{Start: morning, End: evening}
	}
	return eventtime.Interval{Start: evening, End: evening.Add(8 * time.Hour)}
}

func ExampleCustom() {
	for w := range windowtypes.Custom("shifts", shifts{}).Containing(noon) {
		fmt.Println(w)
	}
	// Output: [2024-03-31T06:00:00Z, 2024-03-31T22:00:00Z)
}

func ExampleParse() {
	fmt.Println(windowtypes.Parse("90s"))
	_, err := windowtypes.Parse("sliding:1h")
	fmt.Println(err)
	// Output:
	// tumbling:1m30s <nil>
	// window "sliding:1h": want sliding:SIZE/SLIDE
}
