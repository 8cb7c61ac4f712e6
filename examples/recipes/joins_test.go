package recipes_test

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/tidemark/tidemark"
	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/watermark"
	"github.com/tidemark/tidemark/windowtypes"
)

func Example_intervalJoin() {
	marks := watermark.Config{Strategy: watermark.Bounded(time.Minute)}
	p := must(tidemark.IntervalJoin(
		tidemark.NewStream(Event.Time, Event.Key, marks), // the left stream: orders
		tidemark.NewStream(Event.Time, Event.Key, marks), // the right stream: payments
		0, time.Hour, // from 0 before the order to an hour after it
		tidemark.LeftJoin, tidemark.Config{}))

	orders := []Event{{at("12:00:00"), "order-1", 40}, {at("12:05:00"), "order-2", 25}}
	payments := []Event{{at("12:10:00"), "order-1", 30}, {at("12:20:00"), "order-1", 10}}
	both := tidemark.FromBoth(tidemark.FromSeq(slices.Values(orders)), tidemark.FromSeq(slices.Values(payments)))

	for r, err := range p.Results(context.Background(), both) {
		check(err)
		if row := r.Value; row.HasRight {
			fmt.Println(r.Key, "paid", row.Right.Value(), "of", row.Left.Value())
		} else {
			fmt.Println(r.Key, "was not paid within an hour")
		}
	}
	// Output:
	// order-1 paid 30 of 40
	// order-1 paid 10 of 40
	// order-2 was not paid within an hour
}

func Example_joinRollup() {
	stream := tidemark.NewStream(Event.Time, Event.Key, watermark.Config{Strategy: watermark.Bounded(time.Minute)})
	p := must(tidemark.IntervalJoin(stream, stream, 0, time.Hour, tidemark.LeftJoin, tidemark.Config{}))
	orders := []Event{{at("12:00:00"), "order-1", 40}, {at("12:05:00"), "order-2", 25}}
	payments := []Event{{at("12:10:00"), "order-1", 30}, {at("12:20:00"), "order-1", 10}}
	both := tidemark.FromBoth(tidemark.FromSeq(slices.Values(orders)), tidemark.FromSeq(slices.Values(payments)))

	type row = tidemark.Joined[Event, Event]
	status := func(_ string, r row) string { // the first argument is the join's key
		if r.HasRight {
			return "paid"
		}
		return "unpaid"
	}
	amount := func(r row) int {
		if r.HasRight {
			return r.Right.Value()
		}
		return r.Left.Value()
	}
	totals := must(tidemark.RollupBy(p, status, amount, aggregate.Sum[int](), windowtypes.Tumbling(time.Hour)))
	check(totals.Run(context.Background(), both, show[int]))
	// Output:
	// tumbling:1h paid 12:00:00-13:00:00 on_time 40
	// tumbling:1h unpaid 12:00:00-13:00:00 on_time 25
}

func Example_windowJoin() {
	marks := watermark.Config{Strategy: watermark.Bounded(time.Minute)}
	p := must(tidemark.Join(
		tidemark.NewSide(Event.Time, Event.Key, Event.Value, aggregate.Sum[int](), marks), // sales
		tidemark.NewSide(Event.Time, Event.Key, Event.Value, aggregate.Sum[int](), marks), // refunds
		tidemark.LeftJoin,
		tidemark.Config{Windows: []windowtypes.Definition{windowtypes.Tumbling(time.Hour)}}))

	sales := []Event{{at("12:00:00"), "north", 40}, {at("12:05:00"), "south", 25}, {at("12:08:00"), "north", 20}}
	refunds := []Event{{at("12:10:00"), "north", 15}}
	both := tidemark.FromBoth(tidemark.FromSeq(slices.Values(sales)), tidemark.FromSeq(slices.Values(refunds)))

	for r, err := range p.Results(context.Background(), both) {
		check(err)
		fmt.Println(r.Key, "sold", r.Value.Left, "refunded", r.Value.Right)
	}
	// Output:
	// north sold 60 refunded 15
	// south sold 25 refunded 0
}
