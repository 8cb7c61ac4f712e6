// Topmover prints, every minute, the symbol whose price has moved most in the last two days.
package main

import (
	"cmp"
	"context"
	"fmt"
	"log"
	"math"
	"time"

	"github.com/tidemark/tidemark"
	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/watermark"
	"github.com/tidemark/tidemark/windowtypes"
)

const (
	period = 48 * time.Hour
	every  = time.Minute
	delay  = 5 * time.Second // how long to wait for trades that are out of order
)

type trade struct {
	at     time.Time
	symbol string
	price  float64
}

type prices struct{ first, last float64 }

func (p prices) percent() float64 { return 100 * (p.last - p.first) / p.first }

// move is a symbol's, in percent.
type move = slicer.Result[string, float64]

func topMover() (*tidemark.Pipeline[trade, string, float64], error) {
	firstAndLast := aggregate.All(
		aggregate.Into(aggregate.First[float64](), func(p *prices, v float64) { p.first = v }),
		aggregate.Into(aggregate.Last[float64](), func(p *prices, v float64) { p.last = v }),
	)
	moves, err := tidemark.New(
		func(t trade) time.Time { return t.at },
		func(t trade) string { return t.symbol },
		func(t trade) float64 { return t.price },
		aggregate.Map(firstAndLast, prices.percent),
		tidemark.Config{
			Windows:   []windowtypes.Definition{windowtypes.Sliding(period, every)},
			Watermark: watermark.Config{Strategy: watermark.Bounded(delay)},
		})
	if err != nil {
		return nil, err
	}
	return tidemark.Top(moves, 1, func(a, b move) int {
		return cmp.Or(cmp.Compare(math.Abs(a.Value), math.Abs(b.Value)), cmp.Compare(b.Key, a.Key))
	})
}

func main() {
	p, err := topMover()
	if err != nil {
		log.Fatal(err)
	}
	ctx := context.Background()
	svc, err := p.Serve(ctx, func(top move) error {
		_, err := fmt.Printf("%v  %s  %+.1f%%\n", top.End, top.Key, top.Value)
		return err
	})
	if err != nil {
		log.Fatal(err)
	}
	// Finish would also print the two days of windows that are still open.
	if err := cmp.Or(svc.Push(ctx, sample...), svc.Stop(ctx)); err != nil {
		log.Fatal(err)
	}
}

var noon = time.Date(2024, time.May, 1, 12, 0, 0, 0, time.UTC)

// sample is in order of arrival.
var sample = []trade{
	{noon, "AAA", 100},
	{noon.Add(10 * time.Second), "BBB", 20},
	{noon.Add(62 * time.Second), "BBB", 19},
	{noon.Add(58 * time.Second), "AAA", 102}, // out of order
	{noon.Add(150 * time.Second), "AAA", 108},
	{noon.Add(190 * time.Second), "BBB", 21},
}
