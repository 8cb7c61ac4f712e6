package main

import (
	"cmp"
	"slices"
	"time"

	"github.com/tidemark/tidemark"
	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/watermark"
	"github.com/tidemark/tidemark/windowtypes"
)

const period = 10 * time.Second

var outOfOrder = watermark.Config{Strategy: watermark.Bounded(disorder)}

// countBids counts those of each key and window.
func countBids(timeOf func(bid) eventtime.Time, keyOf func(bid) int64, window windowtypes.Definition, marks watermark.Config) (*tidemark.Pipeline[bid, int64, int64], error) {
	cfg := tidemark.Config{Windows: []windowtypes.Definition{window}, Watermark: marks}
	return tidemark.New(timeOf, keyOf, bid.Price, aggregate.Count[int64](), cfg)
}

// hotItems is query 5: every 2 seconds, the auctions with the most bids in the last 10.
func hotItems() (*tidemark.Pipeline[bid, int64, int64], error) {
	counts, err := countBids(bid.Time, bid.Auction, windowtypes.Sliding(period, 2*time.Second), outOfOrder)
	if err != nil {
		return nil, err
	}
	return tidemark.TopWithTies(counts, 1, func(a, b slicer.Result[int64, int64]) int { return cmp.Compare(a.Value, b.Value) })
}

// highestBids is query 7: the highest bids of each 10 seconds. It ranks the auctions, each by its own highest bids.
func highestBids() (*tidemark.Pipeline[bid, int64, []bid], error) {
	higher := func(best, others []bid) []bid {
		switch {
		case len(others) == 0 || len(best) > 0 && others[0].cents < best[0].cents:
			return best
		case len(best) > 0 && others[0].cents > best[0].cents:
			best = best[:0]
		}
		return append(best, others...)
	}
	highest := aggregate.Define(aggregate.Spec[bid, []bid, []bid]{
		Name: "highest bids", Properties: aggregate.Properties{Associative: true, Commutative: true},
		Add: func(best []bid, b bid) []bid { return higher(best, []bid{b}) }, Merge: higher, Result: slices.Clone[[]bid],
	})
	cfg := tidemark.Config{Windows: []windowtypes.Definition{windowtypes.Tumbling(period)}, Watermark: outOfOrder}
	auctions, err := tidemark.New(bid.Time, bid.Auction, func(b bid) bid { return b }, highest, cfg)
	if err != nil {
		return nil, err
	}
	return tidemark.TopWithTies(auctions, 1, func(a, b slicer.Result[int64, []bid]) int { return cmp.Compare(a.Value[0].cents, b.Value[0].cents) })
}

// newSellers is query 8: the people who registered and opened an auction within the same 10 seconds.
func newSellers() (*tidemark.Pipeline[tidemark.Either[person, auction], int64, tidemark.Joined[string, int64]], error) {
	people := tidemark.NewSide(person.Time, person.ID, person.Name, aggregate.First[string](), outOfOrder)
	auctions := tidemark.NewSide(auction.Time, auction.Seller, auction.ID, aggregate.Count[int64](), outOfOrder)
	return tidemark.Join(people, auctions, tidemark.InnerJoin, tidemark.Config{Windows: []windowtypes.Definition{windowtypes.Tumbling(period)}})
}

// userSessions is query 11: the number of bids in each session of a bidder.
func userSessions() (*tidemark.Pipeline[bid, int64, int64], error) {
	return countBids(bid.Time, bid.Bidder, windowtypes.Session(period), outOfOrder)
}

// bidsByClock is query 12: the number of a bidder's bids that arrive in each 10 seconds.
// Processing time is event time with the stamp of arrival. On a live stream, watermark.ClockLag closes its windows.
func bidsByClock() (*tidemark.Pipeline[bid, int64, int64], error) {
	return countBids(bid.Arrival, bid.Bidder, windowtypes.Tumbling(period), watermark.Config{Strategy: watermark.Ascending()})
}
