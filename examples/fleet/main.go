// Fleet watches electricity meters. Each reports a counter that a restart resets, and
// its temperature. Every minute gets a row, and a meter that falls silent an alert.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"slices"
	"time"

	"github.com/tidemark/tidemark"
	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/watermark"
	"github.com/tidemark/tidemark/windowtypes"
)

type reading struct {
	at      time.Time
	meter   string
	joules  int64 // since the meter started
	celsius float64
}

type minute struct{ watts, celsius float64 }

func watch(readings []reading, out io.Writer) error {
	power := aggregate.Over(func(r reading) int64 { return r.joules }, aggregate.Rate[int64]())
	heat := aggregate.Over(func(r reading) float64 { return r.celsius }, aggregate.Mean[float64]())
	p, err := tidemark.New(
		func(r reading) time.Time { return r.at },
		func(r reading) string { return r.meter },
		func(r reading) reading { return r },
		aggregate.All(
			aggregate.Into(power, func(m *minute, watts float64) { m.watts = watts }),
			aggregate.Into(aggregate.FillPrevious(heat), func(m *minute, celsius float64) { m.celsius = celsius }),
		),
		tidemark.Config{
			Windows:      []windowtypes.Definition{windowtypes.Tumbling(time.Minute)},
			Watermark:    watermark.Config{Strategy: watermark.Bounded(45 * time.Second), Idle: time.Minute},
			EmptyWindows: 60,
			Silent:       time.Hour,
		},
	)
	if err != nil {
		return err
	}
	return p.Run(context.Background(), tidemark.FromSeq(slices.Values(readings)), func(r slicer.Result[string, minute]) error {
		state := fmt.Sprintf("%.0f W, %.1f °C", r.Value.watts, r.Value.celsius)
		if r.Empty {
			state = fmt.Sprintf("ALERT: silent, last at %.1f °C", r.Value.celsius)
		}
		_, err := fmt.Fprintln(out, r.Start.Time().Format("15:04"), r.Key, state)
		return err
	})
}

func main() {
	if err := watch(sample, os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func second(n int) time.Time {
	return time.Date(2024, time.May, 1, 12, 0, n, 0, time.UTC)
}

// sample is in order of arrival.
var sample = []reading{
	{second(0), "kitchen", 50_000, 20},
	{second(0), "garage", 0, 8},
	{second(50), "kitchen", 56_000, 21},
	{second(50), "garage", 1200, 9},
	{second(110), "kitchen", 3000, 23},  // it has restarted
	{second(80), "kitchen", 62_000, 22}, // out of order
	{second(170), "kitchen", 9000, 22},
	{second(230), "kitchen", 12_000, 21},
}
