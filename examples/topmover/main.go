// Topmover prints, every minute, the symbol whose price has moved most in the
// last two days. A result is for one key, so comparing keys takes two operators:
// one finds each symbol's move, and one picks the largest of each minute.
package main

import (
	"cmp"
	"fmt"
	"log"
	"math"
	"time"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/windowtypes"
)

const (
	period = 48 * time.Hour
	every  = time.Minute
	delay  = 5 * time.Second // how long to wait for trades that are out of order
)

type trade struct {
	at     eventtime.Time
	symbol string
	price  float64
}

type prices struct{ first, last float64 }

type move struct {
	symbol  string
	percent float64
}

// ranking turns trades into a top mover for each minute.
type ranking struct {
	bySymbol *slicer.Operator[string, float64, prices]
	overall  *slicer.Operator[struct{}, move, move]
}

func newRanking() (*ranking, error) {
	firstAndLast := aggregate.All(
		aggregate.Into(aggregate.First[float64](), func(p *prices, v float64) { p.first = v }),
		aggregate.Into(aggregate.Last[float64](), func(p *prices, v float64) { p.last = v }),
	)
	bySymbol, err := slicer.New[string](firstAndLast, slicer.Config{
		Windows: []windowtypes.Definition{windowtypes.Sliding(period, every)},
	})
	if err != nil {
		return nil, err
	}
	largest := aggregate.MaxFunc(func(a, b move) int { return cmp.Compare(math.Abs(a.percent), math.Abs(b.percent)) })
	overall, err := slicer.New[struct{}](largest, slicer.Config{
		Windows: []windowtypes.Definition{windowtypes.Tumbling(every)},
	})
	if err != nil {
		return nil, err
	}
	return &ranking{bySymbol, overall}, nil
}

// add takes a trade, and reports the top mover of each minute that it completes.
func (r *ranking) add(t trade, report func(end eventtime.Time, top move)) error {
	_, err := r.bySymbol.Add(t.symbol, t.at, t.price)
	if err != nil {
		return err
	}
	watermark := t.at.Add(-delay)
	r.bySymbol.Advance(watermark, func(w slicer.Result[string, prices]) {
		m := move{w.Key, 100 * (w.Value.last - w.Value.first) / w.Value.first}
		// A window does not contain its end, so the move is dated just before.
		_, rejected := r.overall.Add(struct{}{}, w.End.Add(-time.Nanosecond), m)
		err = cmp.Or(err, rejected)
	})
	r.overall.Advance(watermark, func(w slicer.Result[struct{}, move]) { report(w.End, w.Value) })
	return err
}

func main() {
	r, err := newRanking()
	if err != nil {
		log.Fatal(err)
	}
	report := func(end eventtime.Time, top move) { fmt.Printf("%v  %s  %+.1f%%\n", end, top.symbol, top.percent) }
	for _, t := range sample {
		if err := r.add(t, report); err != nil {
			log.Fatal(err)
		}
	}
}

var noon = eventtime.FromTime(time.Date(2024, time.May, 1, 12, 0, 0, 0, time.UTC))

// sample is in order of arrival.
var sample = []trade{
	{noon, "AAA", 100},
	{noon.Add(10 * time.Second), "BBB", 20},
	{noon.Add(62 * time.Second), "BBB", 19},
	{noon.Add(58 * time.Second), "AAA", 102}, // out of order
	{noon.Add(150 * time.Second), "AAA", 108},
	{noon.Add(190 * time.Second), "BBB", 21},
}
